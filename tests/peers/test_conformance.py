"""Runs the skills scenarios of the official MCP conformance suite.

The suite speaks only HTTP, so each message is relayed unchanged to and from the server's standard streams.
"""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

SUITE = Path(__file__).parent / "node_modules/.bin/conformance"


@pytest.fixture
def url(server_command):
    with subprocess.Popen(server_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        class Relay(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.stdin.write(json.dumps(message).encode() + b"\n")
                server.stdin.flush()
                replies = (line for line in server.stdout if json.loads(line).get("id") == message["id"])
                reply = next(replies) if "id" in message else b""
                self.send_response(200 if reply else 202)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

        with HTTPServer(("127.0.0.1", 0), Relay) as relay:
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{relay.server_port}/mcp"
            relay.shutdown()


@pytest.mark.parametrize("scenario", ["enumeration", "manifest", "directory"])
def test_skills_scenario(url, scenario, tmp_path):
    command = [SUITE, "server", "--url", url, "--scenario", f"sep-2640-skills-{scenario}", "--force", "-o", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    # A scenario that finds nothing to test skips its checks and still exits 0.
    checks = json.loads(next(tmp_path.rglob("checks.json")).read_text())
    assert checks and [check for check in checks if check["status"] not in ("SUCCESS", "INFO")] == []
