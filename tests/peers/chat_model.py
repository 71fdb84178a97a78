"""A mock model on loopback for chat completions, whose replies can be held back or broken off in the middle."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BREAK_OFF = object()


class ChatModel(ThreadingHTTPServer):
    """Gives `replies` in turn. Each lists texts, (tool, arguments) pairs, events to wait for and BREAK_OFF."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests = [], []
        self.was_left = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.config = f"[model]\nname = 'scripted'\nurl = '{self.url}'\n"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()


def delta_of(piece):
    if isinstance(piece, str):
        return {"content": piece}
    function = {"name": piece[0], "arguments": json.dumps(piece[1])}
    return {"tool_calls": [{"index": 0, "id": "call", "type": "function", "function": function}]}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if not self.server.replies:
            return self.send_error(400, "the script has ended")
        reply = self.server.replies.pop(0)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        if not request.get("stream"):
            message = {"role": "assistant", **delta_of(reply[0])}
            return self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())
        try:
            self.stream(reply)
        except OSError:
            self.server.was_left.set()

    def stream(self, reply):
        def send(choice, **more):
            self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0, **choice}], **more})}\n\n".encode())

        for piece in reply:
            if piece is BREAK_OFF:
                return
            if isinstance(piece, threading.Event):
                while not piece.wait(0.05):
                    self.wfile.write(b": waiting\n\n")
            else:
                send({"delta": delta_of(piece)})
        send({"delta": {}, "finish_reason": "stop"}, usage={"prompt_tokens": 100, "completion_tokens": 7})
        self.wfile.write(b"data: [DONE]\n\n")
