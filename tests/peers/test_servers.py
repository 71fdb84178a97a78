"""Tests skills that call the tools of real MCP servers, and asking a real MCP client for a permission."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

FILESYSTEM = Path(__file__).parent / "node_modules/.bin/mcp-server-filesystem"
HTTP_SERVER = """
import sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("adder")
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
"""


@pytest.fixture
def servers(world):
    named = {
        "time": {"command": "mcp-server-time"},
        "files": {"command": str(FILESYSTEM), "args": [str(world.project)]},
    }
    world.write("home/.jineng/mcp.json", json.dumps({"mcpServers": named}))
    return world


def test_one_skill_calls_two_servers(servers):
    script = """
        let asked = #{source_timezone: "UTC", time: "04:30", target_timezone: "Asia/Shanghai"};
        let there = call_tool("time/convert_time", asked);
        call_tool("files/write_file", #{path: path, content: "开窑 " + str_sub(there.target.datetime, 11, 5)});
        call_tool("files/read_text_file", #{path: path}).content"""
    servers.skill("clock", {"SKILL.rhai": script}, "permissions: [mcp:time, mcp:files]")
    outcome = servers.json("run", "clock", "--arg", f"path={servers.project}/t", "--allow", "mcp:time,mcp:files")
    assert outcome["output"] == "开窑 12:30", outcome


@pytest.mark.parametrize(("header", "grant"), [("read_only: true", "mcp:files"), ("", "mcp:files,read-only")])
def test_a_read_only_boundary_refuses_a_write(servers, header, grant):
    script = 'call_tool("list_directory", #{path: path}); call_tool("write_file", #{path: path + "/t", content: ""})'
    servers.skill("reader", {"SKILL.rhai": script.replace('"write_', '"files/write_')}, header)
    servers.run("grant", "reader", grant)
    outcome = servers.json("run", "reader", "--arg", f"path={servers.project}")
    assert [call["status"] for call in outcome["calls"]] == ["ok", "denied"], outcome
    assert "read-only" in outcome["error"]["message"]
    assert not (servers.project / "t").exists()
    loaded = servers.run("load", "reader").stdout
    assert "files/read_text_file" in loaded and "files/write_file" not in loaded


def test_a_server_is_reached_over_http(world):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    world.config(f"[mcpServers.adder]\ntype = 'http'\nurl = 'http://127.0.0.1:{port}/mcp'")
    world.skill("sum", {"SKILL.rhai": 'call_tool("adder/add", #{a: 2, b: 40}).result'})
    with subprocess.Popen([sys.executable, "-c", HTTP_SERVER, str(port)]) as server:
        try:
            while not (outcome := world.json("run", "sum", "--allow", "mcp:adder"))["ok"] and server.poll() is None:
                assert "refused" in outcome["error"]["message"], outcome
                time.sleep(0.2)
        finally:
            server.kill()
    assert outcome["output"] == 42


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_run_waits_for_each_answer_and_does_nothing_twice(world, mode):
    script = """let n = (call_tool("storage", #{action: "get", key: "n"}).value ?? 0) + 1;
        call_tool("storage", #{action: "set", key: "n", value: n}); write_file("n.txt", `${n}`); n"""
    world.skill("count", {"SKILL.rhai": script})
    asked, answers = [], ["always", "once", "no"]

    async def person(context, params):
        asked.append(params.message.split("`")[3])
        return ElicitResult(action="accept", content={"allow": answers.pop(0)})

    command = StdioServerParameters(command=world.program, args=["mcp"], cwd=world.project)
    async with Client(command, mode=mode, elicitation_callback=person) as client:
        assert (await client.call_tool("run_skill", {"skill": "count"})).content[0].text == "1"
        assert (await client.call_tool("run_skill", {"skill": "count"})).is_error
    assert asked == ["storage", "fs.write", "fs.write"]
    assert (world.project / "n.txt").read_text() == "1"
