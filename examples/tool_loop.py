"""An application's own agent loop, in which the model uses the skills of a jineng server.

pip install openai
export JINENG_URL=http://127.0.0.1:7411 JINENG_TOKEN=... OPENAI_API_KEY=... MODEL=...
python tool_loop.py "What does a man of 45 pay for life insurance?"
"""

import json
import os
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from openai import OpenAI

MAX_STEPS = 20


def jineng(path: str, body: str | None = None) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['JINENG_TOKEN']}"}
    with urlopen(Request(os.environ["JINENG_URL"] + path, body.encode() if body else None, headers)) as response:
        return json.load(response)


def call_tool(name: str, arguments: str) -> str:
    """Returns what to tell the model. That includes its own mistakes, such as a tool that does not exist."""
    try:
        return str(jineng(f"/v1/tools/{quote(name, safe='')}", arguments or "{}")["text"])
    except HTTPError as error:
        if error.code not in (400, 404):
            raise
        return str(json.load(error)["detail"])


def answer(question: str) -> str:
    model = OpenAI()
    offered = jineng("/v1/tools")
    messages: list[Any] = [
        {"role": "system", "content": offered["instructions"]},
        {"role": "user", "content": question},
    ]
    for _ in range(MAX_STEPS):
        completion = model.chat.completions.create(model=os.environ["MODEL"], messages=messages, tools=offered["tools"])
        reply = completion.choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply)
        for call in reply.tool_calls:
            if call.type == "function":
                result = call_tool(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    sys.exit(f"There is no answer after {MAX_STEPS} steps.")


if __name__ == "__main__":
    print(answer(sys.argv[1]))
