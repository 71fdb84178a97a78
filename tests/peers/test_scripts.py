"""Tests what real skills' scripts assume: their folders, programs and hosts, and that their results come back."""

import http.server
import os
import sys
import tempfile
import threading
import venv
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

pytestmark = pytest.mark.anyio
PNG = r"printf '\211PNG\0...' >"
GET = """
import sys, urllib.request
for url in sys.argv[1:]:
    try:
        print(urllib.request.urlopen(url, timeout=20).read().decode())
    except OSError:
        print("closed")
"""


def connect(world, *flags, **options):
    server = StdioServerParameters(command=world.program, args=["mcp", *flags], cwd=world.project, env=dict(os.environ))
    return Client(server, **options)


async def text(client, tool="run_script", **arguments):
    return (await client.call_tool(tool, {"skill": "s", **arguments})).content[0].text


def execute(world, script, *words, allow="exec"):
    return world.json("exec", "s", script, "--allow", allow, *words)


@pytest.fixture
def host():
    """Starts web servers on loopback. Each answers with its own name."""
    servers = []

    def start(name):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{name}".encode())

        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_script_reaches_the_granted_host_and_no_other_and_each_is_recorded(world, host):
    granted, other = host("granted"), host("other")
    tunnel = f'curl -sS --proxytunnel http://{granted}; curl -s --noproxy "*" http://{granted} || echo " no direct way"'
    world.skill("s", {"get.py": GET, "tunnel.sh": tunnel})
    allow = f"exec,network:{granted}"
    output = execute(world, "get.py", f"http://{granted}", f"http://{other}", allow=allow)["output"]
    assert (
        output["stdout"].split() == ["granted", "closed"] and f"`jineng grant s network:{other}`" in output["notes"][0]
    )
    record = world.json("runs")["runs"][0]
    assert {"permission": f"network:{granted}", "by": "allow"} in record["calls"][0]["decisions"]
    assert other in record["logs"][0]["message"]
    assert execute(world, "tunnel.sh", allow=allow)["output"]["stdout"] == "granted no direct way\n"


def test_files_are_kept_wherever_the_script_may_write_and_a_link_is_not(world):
    source = 'echo 1 > 图.txt; echo 2 > "$TMPDIR/t.txt"; echo 3 > "$JINENG_OUTPUT_DIR/o.txt"; ln -s /etc/passwd link'
    world.skill("s", {"a.sh": source + "; exit 3", "none.sh": ":"})
    files = [Path(file) for file in execute(world, "a.sh")["output"]["files"]]
    assert {file.name: file.read_text() for file in files[0].parent.iterdir()} == {
        "图.txt": "1\n",
        "t.txt": "2\n",
        "o.txt": "3\n",
    }
    assert "files" not in execute(world, "none.sh")["output"] and len(list(files[0].parent.parent.iterdir())) == 1
    assert execute(world, "a.sh", allow="exec,fs.write")["output"]["changed_files"] == [str(world.project / "图.txt")]


def test_the_files_of_an_interpreter_in_tmp_are_not_taken_for_output(world, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        venv.create(folder)
        monkeypatch.setenv("PATH", f"{folder}/bin", prepend=":")
        world.skill("s", {"a.py": "import sys; print(sys.prefix)"})
        output = execute(world, "a.py")["output"]
        assert output["stdout"].strip() == folder and "files" not in output


@pytest.mark.skipif(sys.platform != "linux", reason="only bubblewrap can redirect new files")
def test_with_only_fs_read_a_new_file_is_kept_and_the_workspace_is_unchanged(world):
    world.write("project/src/a.txt", "TODO\n")
    (world.project / "link").symlink_to("src")
    world.skill("s", {"a.sh": "grep -r TODO . > found.txt --include=a.txt; cat link/a.txt; echo x > src/b.txt"})
    outcome = execute(world, "a.sh", allow="exec,fs.read")
    (kept,) = map(Path, outcome["output"]["files"])
    assert (kept.read_text(), outcome["output"]["stdout"]) == ("./src/a.txt:TODO\n", "TODO\n")
    assert list(kept.parent.iterdir()) == [kept] and "jineng grant s fs.write" in outcome["error"]["hint"]
    assert sorted(path.name for path in world.project.iterdir()) == [".git", "link", "src"]


def test_a_script_works_when_jinengs_home_is_in_the_workspace(world, monkeypatch):
    monkeypatch.setenv("JINENG_HOME", str(world.project / "state"))
    world.write("project/state/config.toml", "# private")
    world.write("project/state/skills/s/SKILL.md", "---\nname: s\ndescription: Acts.\n---\n")
    world.write("project/state/skills/s/a.sh", 'cat state/config.toml; echo kept > "$JINENG_OUTPUT_DIR/a"')
    for allow in ("exec,fs.read", "exec,fs.write"):
        output = execute(world, "a.sh", allow=allow)["output"]
        assert output["stdout"] == "" and Path(output["files"][0]).read_text() == "kept\n"


async def test_a_script_that_needs_the_workspace_asks_for_it_with_exec_or_does_not_run(world):
    world.write("project/a.py", "")
    world.skill("s", {"scan.sh": "find . -name '*.py' | wc -l", "cat.sh": 'cat "$1"'})
    for words in (["scan.sh"], ["cat.sh", "a.py"]):
        assert "`jineng grant s fs.read`" in execute(world, *words)["error"]["hint"]
    assert "empty folder" in execute(world, "scan.sh", "--no-workspace")["output"]["notes"][0]
    asked = []

    async def reply(_, question):
        asked.append(question.message)
        return ElicitResult(action="accept", content={"allow": "always"})

    async with connect(world, elicitation_callback=reply) as client:
        assert (await text(client, script="scan.sh")).strip() == "1"
    assert len(asked) == 1 and "the `exec` and `fs.read` permissions" in asked[0]
    assert world.json("grant", "s")["granted"] == ["exec", "fs.read"]


async def test_a_models_own_code_gets_no_secret_and_no_network_without_tool_exec(world, host, monkeypatch):
    monkeypatch.setenv("KILN_KEY", "cone-six")
    world.skill("s", {"a.sh": 'printf "\\351 key $KILN_KEY" > log.txt'})
    world.json("grant", "s", "exec", "network", "secret:KILN_KEY")
    code = f'echo "${{#KILN_KEY}}"; curl -s http://{host("reached")}; true'
    async with connect(world) as client:
        assert await text(client, code=code, language="shell") == "0"
        log = (await text(client, script="a.sh")).splitlines()[1].strip(" ]")
        assert "key [redacted]" in await text(client, "read_skill_files", paths=[log])
        world.json("grant", "s", "tool:exec")
        assert await text(client, code=code, language="shell") == "8\nreached"


async def test_images_come_back_as_images(world):
    server = "from mcp.server.mcpserver import Image, MCPServer\ns = MCPServer('p')\n"
    server += "@s.tool()\ndef shot():\n    return Image(data=b'\\x89PNG\\0...', format='png')\ns.run()"
    world.write("picture.py", server)
    world.config(f"[mcpServers.p]\ncommand = '{sys.executable}'\nargs = ['{world.root}/picture.py']")
    world.skill("s", {"a.sh": f"{PNG} a.png"}, "tools: [exec, read_file, p/shot]")
    for folder in (world.project, world.root / "home/.jineng/skills/s"):
        (folder / "b.png").write_bytes(b"\x89PNG\0...")
    world.json("grant", "s", "exec", "fs.write", "fs.read", "mcp:p")
    async with connect(world) as client:
        for tool, arguments in [
            ("run_script", {"script": "a.sh"}),
            ("read_skill_files", {"paths": ["b.png"]}),
            ("call_tool", {"tool": "read_file", "arguments": {"path": "b.png"}}),
            ("call_tool", {"tool": "p/shot"}),
        ]:
            content = (await client.call_tool(tool, {"skill": "s", **arguments})).content
            assert [(part.mime_type, part.data) for part in content[1:]] == [("image/png", "iVBORwAuLi4=")], content


async def test_a_long_run_reports_progress_and_takes_a_timeout(world):
    world.config("[run]\ntimeout = 1")
    world.skill("s", {"a.sh": "echo firing; until [ -e stop ]; do sleep 0.1; done; echo cooled"})
    world.json("grant", "s", "exec", "fs.write")

    async def on_progress(_done, _total, message):
        if message.endswith(": firing"):
            world.write("project/stop", "")

    async with connect(world) as client:
        assert "[timeout]" in await text(client, script="a.sh")
        arguments = {"skill": "s", "script": "a.sh", "timeout": 120}
        assert (
            "cooled" in (await client.call_tool("run_script", arguments, progress_callback=on_progress)).content[0].text
        )


def test_a_module_of_the_skill_runs_even_if_the_workspace_has_one_of_that_name(world):
    world.write("project/scripts/__init__.py", "raise SystemExit('wrong')")
    source = "import sys\nfrom .rules import OK\nprint(OK, sys.argv[1:])"
    world.skill("s", {"scripts/__init__.py": "", "scripts/rules.py": "OK = 'ok'", "scripts/pack.py": source})
    for spelling in ("scripts/pack.py", "scripts.pack", "python -m scripts.pack"):
        assert execute(world, spelling, "x", allow="exec,fs.read")["output"]["stdout"] == "ok ['x']\n"


def test_a_required_program_is_found_without_path_and_its_folder_stays_closed(world):
    for name in ("tidectl", "other"):
        world.write(f"home/.local/bin/{name}", f"#!/bin/sh\necho {name} ran\n")
        (world.root / "home/.local/bin" / name).chmod(0o755)
    source = "tidectl; head -1 ~/.claude/skills/s/SKILL.md; other"
    world.skill("s", {"a.sh": source}, "metadata: {openclaw: {requires: {bins: [tidectl]}}}")
    outcome = execute(world, "a.sh")
    assert outcome["output"]["stdout"] == "tidectl ran\n---\n" and "`read` under [sandbox]" in outcome["error"]["hint"]


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("raise ValueError('bad row')", ""),
        ("__import__('yaml_absent')", "--with yaml_absent"),
        ("import os; os.environ['KILN_API_KEY']", "`jineng grant s secret:KILN_API_KEY`"),
        ("import subprocess; subprocess.run(['absent-program'])", "`absent-program` is not installed"),
        ("import socket; socket.create_connection(('127.0.0.1', 9))", "`jineng grant s network`"),
        ("open('absent.csv')", "`jineng grant s fs.read`"),
    ],
)
def test_a_hint_names_the_true_cause_or_nothing(world, source, hint):
    world.skill("s", {"a.py": source})
    given = execute(world, "a.py")["error"]["hint"]
    assert hint in given and bool(given) == bool(hint)


async def test_a_plugins_files_and_its_other_skills_are_reached_under_their_own_visibility(world):
    header = "---\nname: {}\ndescription: Acts.\n{}\n---\n"
    peek = 'cd "$CLAUDE_PLUGIN_ROOT"; cat shared.txt .env skills/open/a.txt skills/open/.env skills/closed/a.txt; true'
    files = {
        ".claude-plugin/plugin.json": "{}",
        "shared.txt": "SHARED ",
        ".env": "HIDDEN",
        "bin/peek.sh": peek,
        "skills/s/SKILL.md": header.format("s", ""),
        "skills/open/SKILL.md": header.format("open", ""),
        "skills/open/a.txt": "OPEN",
        "skills/open/.env": "HIDDEN",
        "skills/closed/SKILL.md": header.format("closed", "disable-model-invocation: true"),
        "skills/closed/a.txt": "HIDDEN",
    }
    for path, content in files.items():
        world.write(f"kit/{path}", content)
    (world.root / "kit/alias").symlink_to("skills/closed")
    flags = ["--skills", str(world.root / "kit/skills")]
    world.json("grant", "s", "exec", *flags)
    async with connect(world, *flags) as client:
        paths = ["../../shared.txt", "../../.env", "../open/a.txt", "../closed/a.txt", "../../alias/a.txt"]
        for seen in (
            await text(client, "read_skill_files", paths=paths),
            await text(client, script="../../bin/peek.sh"),
        ):
            assert "SHARED" in seen and "OPEN" in seen and "HIDDEN" not in seen


async def test_outside_a_plugin_only_a_sibling_that_is_named_is_given(world):
    peek = 'cd "$SKILL_DIR"; cat ../named/a.txt ../*/b.txt ../loose.txt ../../config.toml; true'
    world.config("# HIDDEN")
    world.write("home/.jineng/skills/loose.txt", "HIDDEN")
    world.skill("s", {"peek.sh": peek})
    world.skill("named", {"a.txt": "NAMED"})
    world.skill("unnamed", {"b.txt": "HIDDEN"})
    assert execute(world, "peek.sh")["output"]["stdout"] == "NAMED"
    async with connect(world) as client:
        assert "HIDDEN" not in await text(client, "read_skill_files", paths=["../loose.txt", "../../config.toml"])


def test_a_plugin_in_the_workspace_is_not_shared_and_nor_is_a_skill_outside_the_library(world):
    peek = 'cd "$CLAUDE_PLUGIN_ROOT"; cat notes.txt skills/off/SKILL.md; true'
    for root, expected in [("project", ""), ("kit", "notes")]:
        world.write(f"{root}/.claude-plugin/plugin.json", "{}")
        world.write(f"{root}/notes.txt", "notes")
        world.write(f"{root}/skills/off/SKILL.md", "HIDDEN")
        world.write(f"{root}/skills/s/SKILL.md", "---\nname: s\ndescription: Acts.\n---\n")
        world.write(f"{root}/skills/s/peek.sh", peek)
        flags = ["--skills", str(world.root / root / "skills/s")]
        assert execute(world, "peek.sh", *flags)["output"]["stdout"] == expected
        assert world.run("read", "s", "../../notes.txt", *flags).stdout.strip() == expected
        assert "HIDDEN" not in world.run("read", "s", "../off/SKILL.md", *flags).stdout


def test_a_file_at_the_top_of_a_skill_is_importable_and_does_not_hide_the_standard_library(world):
    source = "import urllib.request, shared; print(shared.OK)"
    world.skill("s", {"email.py": "", "shared.py": "OK = 'ok'", "scripts/a.py": source})
    assert execute(world, "scripts/a.py")["output"]["stdout"] == "ok\n"


async def test_the_files_of_a_rhai_scripts_command_are_named_too(world):
    world.skill("s", {"SKILL.rhai": 'exec("echo 1 > made.txt"); "done"'})
    world.json("grant", "s", "exec")
    assert "/made.txt" in world.run("run", "s").stderr
    async with connect(world) as client:
        assert "/made.txt" in await text(client, "run_skill")
