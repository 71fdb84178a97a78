"""Tests the built-in chrome-control skill with Playwright's MCP server and Chromium, on a page served on loopback."""

import asyncio
import functools
import http.server
import json
import os
import re
import shutil
import threading
from pathlib import Path

import pytest
from browser import QUIET
from mcp import Client, StdioServerParameters

PAGE = """<meta charset="utf-8"><title>Kiln</title><label>Name <input id="who"></label>
<button onclick="said.textContent = '你好 ' + who.value">Greet</button><p id="said"></p>
<button onclick="said.textContent = confirm('Sure?') ? 'fired' : 'kept'">Fire</button>"""


@pytest.fixture
def site(world):
    world.write("site/index.html", PAGE)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=world.root / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_form_is_filled_in_and_no_code_can_be_run(world, site):
    launch = {"executablePath": shutil.which("chromium"), "args": QUIET, "chromiumSandbox": os.geteuid() != 0}
    world.write("browser.json", json.dumps({"browser": {"browserName": "chromium", "launchOptions": launch}}))
    server = {
        "command": str(Path(__file__).parent / "node_modules/.bin/playwright-mcp"),
        "args": ["--headless", "--isolated", "--config", str(world.root / "browser.json")],
    }
    world.write("home/.jineng/mcp.json", json.dumps({"mcpServers": {"playwright": server}}))
    world.run("grant", "chrome-control", "mcp:playwright")

    async def browse():
        async with Client(
            StdioServerParameters(command=str(world.program), args=["mcp"], env=dict(os.environ))
        ) as client:

            async def ask(name, **arguments):
                return (await client.call_tool(name, {"skill": "chrome-control", **arguments})).content[0].text

            offered = re.findall(r"^- playwright/(\w+)", await ask("load_skill"), re.MULTILINE)
            assert len(offered) == 11, offered
            page = await ask("run_skill", args={"url": site})
            assert "Greet" in page, page
            box, button = (re.search(rf"{role} .*\[ref=(\w+)\]", page)[1] for role in ("textbox", "button"))
            await ask("call_tool", tool="browser_type", arguments={"target": box, "text": "窑工"})
            await ask("call_tool", tool="browser_click", arguments={"target": button})
            assert "你好 窑工" in await ask("call_tool", tool="browser_snapshot")
            fire = re.search(r'button "Fire".*\[ref=(\w+)\]', page)[1]
            assert "Sure?" in await ask("call_tool", tool="browser_click", arguments={"target": fire})
            await ask("call_tool", tool="browser_handle_dialog", arguments={"accept": True})
            assert "fired" in await ask("call_tool", tool="browser_snapshot")
            picture = {"skill": "chrome-control", "tool": "browser_take_screenshot", "arguments": {}}
            parts = (await client.call_tool("call_tool", picture)).content
            assert [part.type for part in parts] == ["text", "image"], parts[0].text
            assert "not among its `tools`" in await ask(
                "call_tool", tool="browser_evaluate", arguments={"function": "1"}
            )
            await ask("call_tool", tool="browser_close")

    asyncio.run(browse())
