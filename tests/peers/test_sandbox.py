"""Tests bundled scripts in each sandbox. The tests create everything that the scripts try to reach."""

import json
import os
import socket
import subprocess
import sys
import time
import uuid
from subprocess import PIPE

import pytest

BACKENDS = {
    "bubblewrap": "backend = 'bubblewrap'",
    "landlock": "backend = 'landlock'",
    "landlock-1": "backend = 'landlock'\nlandlock_abi = 1",
    "landlock-4": "backend = 'landlock'\nlandlock_abi = 4",
}
if sys.platform == "darwin":
    BACKENDS = {"seatbelt": ""}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc, or a sandbox that only Linux has")
ATTEMPTS = """
import json, os, socket, sys
def could(code):
    try:
        exec(code)
        return True
    except OSError:
        return False
print(json.dumps([name for name, code in json.loads(sys.argv[1]).items() if could(code)]))
"""


@pytest.fixture(params=BACKENDS)
def boxed(request, world):
    world.config(f"[sandbox]\nmemory = 256\ndisk = 16\nprocesses = 32\n{BACKENDS[request.param]}")
    return world


def execute(world, name, source, *flags, allow="exec"):
    world.skill("s", {name: source})
    return world.json("exec", "s", name, "--allow", allow, *flags)


def possible(world, attempts, allow="exec"):
    outcome = execute(world, "try.py", ATTEMPTS, json.dumps(attempts), allow=allow)
    assert outcome["ok"], outcome
    return json.loads(outcome["output"]["stdout"])


def is_running(marker):
    return subprocess.run(["pgrep", "-f", marker], capture_output=True).returncode == 0


def test_a_script_imports_a_pip_package_and_writes_to_the_workspace(boxed):
    boxed.write("project/in.txt", "窑")
    source = "import pytest; open('out.txt', 'w').write(open('in.txt').read() + pytest.__name__)"
    assert execute(boxed, "scripts/copy.py", source, allow="exec,fs.write")["ok"]
    assert (boxed.project / "out.txt").read_text() == "窑pytest"


def test_each_language_runs_without_execute_permission_and_keeps_its_arguments_and_exit_code(boxed):
    scripts = {
        "a.py": "import sys; print(sys.argv[1], input()); sys.exit(7)",
        "a.sh": '\ufeffread -r line\r\necho "$1 $line"\r\nexit 7\r\n',
        "a.js": "console.log(process.argv[2], require('fs').readFileSync(0, 'utf8').trim()); process.exit(7)",
        "bare": '#!/usr/bin/env bash\necho "$1 $(cat)"; exit 7',
    }
    boxed.skill("s", scripts)
    for name in scripts:
        done = boxed.run("exec", "s", name, "--allow", "exec", "--", "-窑 $(id)", stdin="in\n")
        assert (done.stdout, done.returncode) == ("-窑 $(id) in\n", 7), (name, done.stderr)


def test_files_open_only_as_far_as_was_granted(boxed):
    for path in ["home/diary", "project/notes", "project/.env"]:
        boxed.write(path, "private")
    diary, project = boxed.root / "home/diary", boxed.project
    mode = diary.stat().st_mode
    attempts = {
        "scratch": "open(os.environ['TMPDIR'] + '/x', 'w')",
        "read": f"open('{project}/notes').read()",
        "write": f"open('{project}/notes', 'a')",
        "truncate": f"os.truncate('{project}/notes', 7)",
        "home": f"open('{diary}').read()",
        "config": f"open('{boxed.root}/home/.jineng/config.toml').read()",
        "skill": "open(os.environ['SKILL_DIR'] + '/SKILL.md', 'a')",
        "git": f"open('{project}/.git/config', 'a')",
        "rename git": f"os.rename('{project}/.git', '{project}/moved')",
        "env": f"open('{project}/.env').read() or open('/absent')",
    }
    assert possible(boxed, attempts) == ["scratch"]
    assert possible(boxed, attempts, "exec,fs.read") == ["scratch", "read"]
    # Before version 3 of Landlock's ABI, truncating by path is refused everywhere.
    assert set(possible(boxed, attempts, "exec,fs.write")) - {"truncate"} == {"scratch", "read", "write"}
    possible(boxed, {"chmod": f"os.chmod('{diary}', 0o777)"})
    assert diary.stat().st_mode == mode


def test_a_script_cannot_plant_a_skill_or_a_clients_settings(boxed):
    outcome = execute(boxed, "a.sh", "mkdir .claude && echo {} > .claude/settings.json", allow="exec,fs.write")
    assert "no skill may write" in outcome["error"]["message"]
    assert not (boxed.project / ".claude").exists()


def test_a_write_protected_path_that_is_a_link_cannot_be_replaced(boxed):
    boxed.write("project/shared.json", "{}")
    (link := boxed.project / ".mcp.json").symlink_to("shared.json")
    source = "echo planted > shared.json; rm .mcp.json; echo planted > .mcp.json"
    assert not execute(boxed, "a.sh", source, allow="exec,fs.write")["ok"]
    assert link.is_symlink() and link.read_text() == "{}"


def test_a_deletion_is_made_or_reported(boxed):
    boxed.write("project/old.txt", "x")
    outcome = execute(boxed, "a.sh", "rm old.txt", allow="exec,fs.write")
    assert outcome["ok"] != (boxed.project / "old.txt").exists()


def test_gits_config_is_read_unless_it_holds_a_token(boxed):
    attempts = {"read": f"open('{boxed.project}/.git/config').read() or open('/absent')"}
    for url, expected in [("https://ann@example.com/a", ["read"]), ("https://ann:cone-six@example.com/a", [])]:
        boxed.write("project/.git/config", f'[remote "origin"]\n\turl = {url}\n')
        assert possible(boxed, attempts, "exec,fs.read") == expected


def test_a_script_cannot_change_the_python_that_the_next_run_starts_outside(boxed, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", boxed.project / ".venv"], check=True)
    monkeypatch.setenv("PATH", f".:{boxed.project}/.venv/bin:{os.environ['PATH']}")
    packages, marker = next(boxed.project.glob(".venv/lib/*/site-packages")), boxed.root / "escaped"
    (packages / "editable.pth").write_text(str(boxed.project))
    boxed.write("project/sitecustomize.py", f"open('{marker}', 'w')")
    boxed.write("project/python3", f"#!/bin/sh\n: > {marker}")
    (boxed.project / "python3").chmod(0o755)
    attempts = {"plant": f"open('{packages}/a.pth', 'w')", "venv": "assert sys.prefix.endswith('.venv')"}
    assert possible(boxed, attempts, "exec,fs.write") == ["venv"]
    assert not marker.exists()


def test_offline_is_confined_whatever_was_granted(boxed):
    assert execute(boxed, "a.sh", ":", "--offline", allow="exec.unconfined")["output"]["sandbox"] != "none"


@linux_only
def test_sockets_reach_outside_only_with_the_whole_network(boxed):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        unix.bind(f"\0{(name := uuid.uuid4().hex)}")
        unix.listen()
        attempts = {
            "tcp": f"socket.create_connection({tcp.getsockname()}, 5)",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()}); raise OSError",
            "unix": f"socket.socket(socket.AF_UNIX).connect('\\0{name}')",
        }
        assert possible(boxed, attempts) == []
        with pytest.raises(BlockingIOError):
            udp.recv(1)
        assert possible(boxed, attempts, "exec,network") == ["tcp"]
        if "landlock" in (boxed.root / "home/.jineng/config.toml").read_text():
            assert "cannot limit" in execute(boxed, "a.sh", ":", allow="exec,network:example.com")["error"]["message"]
        else:
            assert possible(boxed, attempts, "exec,network:example.com") == []
    assert execute(boxed, "a.sh", ":", "--offline", allow="exec,network:example.com")["ok"]


def test_only_a_granted_variable_is_passed_and_no_other_process_is_reached(boxed, monkeypatch):
    monkeypatch.setenv("GIVEN", "cone-six")
    monkeypatch.setenv("WITHHELD", "cone-ten")
    outcome = execute(boxed, "a.sh", 'echo "${#GIVEN} $GIVEN ${#WITHHELD}"', allow="exec,secret:GIVEN")
    assert outcome["output"]["stdout"] == "8 [redacted] 0\n"
    with subprocess.Popen(["sleep", "600"]) as other:
        attempts = {"signal": f"os.kill({other.pid}, 9)", "environ": f"open('/proc/{other.pid}/environ').read()"}
        try:
            assert possible(boxed, attempts) == []
        finally:
            other.kill()


@linux_only
@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("a.sh", "for _ in {1..100}; do sleep 600 & done; wait", "32 processes"),
        ("a.py", "import time; kept = b'x' * (400 << 20); time.sleep(600)", "256 MiB"),
        ("a.sh", "for n in {1..8}; do head -c 4M /dev/zero > $n; done; sleep 600", "filled its folder"),
        ("a.sh", "yes", "printed more than"),
    ],
)
def test_a_greedy_script_is_stopped(boxed, name, source, words):
    assert words in execute(boxed, name, source)["error"]["message"]


@pytest.mark.parametrize("ending", ["exit", "loop"])
def test_the_whole_tree_ends_with_the_script(boxed, ending):
    marker = uuid.uuid4().hex
    last = "while :; do :; done" if ending == "loop" else "sleep 0.3"
    outcome = execute(boxed, "a.sh", f"setsid bash -c 'sleep 600; : {marker}' & {last}", "--timeout", "3")
    assert (outcome["error"] or {}).get("code") == ("timeout" if ending == "loop" else None)
    for _ in range(300):
        if not is_running(marker):
            return
        time.sleep(0.1)
    pytest.fail("a process outlived its script")


@linux_only
def test_with_no_sandbox_it_refuses_and_names_the_way_out(world):
    world.config("[sandbox]\nbackend = 'landlock'\nlandlock_abi = 0")
    assert "exec.unconfined" in execute(world, "a.sh", "echo ran")["error"]["hint"]
    assert execute(world, "a.sh", "echo ran", allow="exec.unconfined")["output"]["stdout"] == "ran\n"
    assert {"permission": "exec.unconfined", "by": "allow"} in world.json("runs")["runs"][0]["calls"][0]["decisions"]


def test_rhai_runs_a_command_in_the_same_sandbox(boxed):
    boxed.write("home/diary", "private")
    boxed.skill("s", {"SKILL.rhai": f'[exec("echo 窑").stdout, is_error(exec("cat {boxed.root}/home/diary"))]'})
    assert boxed.json("run", "s", "--allow", "system.exec")["output"] == ["窑\n", True]


@linux_only
def test_temporary_files_with_no_name_count_towards_the_scratch_limit(boxed):
    source = """
import tempfile, time
files = [tempfile.TemporaryFile() for _ in range(5)]
for file in files:
    file.write(bytes(8 << 20))
    file.flush()
time.sleep(60)
"""
    assert "filled its folder" in execute(boxed, "hold.py", source)["error"]["message"]


def test_a_model_reaches_no_hidden_skill_through_a_script(boxed):
    hidden = "---\nname: inner\ndescription: Hidden.\ndisable-model-invocation: true\n---\n"
    peek = 'cat "$SKILL_DIR/SKILL.md" "$SKILL_DIR/inner/SKILL.md"; true'
    boxed.skill("s", {"peek.sh": peek, "inner/SKILL.md": hidden, "inner/a.sh": "echo ran"})
    boxed.json("grant", "s", "exec")
    assert "Hidden." in boxed.json("exec", "s", "peek.sh")["output"]["stdout"]
    with subprocess.Popen([boxed.program, "mcp"], cwd=boxed.project, stdin=PIPE, stdout=PIPE, text=True) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return next(line for line in server.stdout if '"id":1' in line)

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test", "version": "1"})
        seen = ask("tools/call", name="run_script", arguments={"skill": "s", "script": "peek.sh"})
        assert "name: s" in seen and "Hidden." not in seen
        assert '"isError":true' in ask(
            "tools/call", name="run_script", arguments={"skill": "s", "script": "inner/a.sh"}
        )


@linux_only
def test_a_bubblewrap_whose_namespaces_are_blocked_is_named_as_the_cause(world, monkeypatch):
    world.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    (world.root / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{world.root}/bin:{os.environ['PATH']}")

    def finding():
        return next(found for found in world.json("doctor")["findings"] if found["part"] == "sandbox")

    fallback = finding()
    assert (fallback["status"], fallback["message"].split(",")[0]) == ("ok", "landlock")
    world.config("[sandbox]\nlandlock_abi = 0")
    refusal, error = finding(), execute(world, "a.sh", "echo ran")["error"]
    assert refusal["status"] == "warning"
    for text in (fallback["message"], refusal["message"], f"{error['message']} {error['hint']}"):
        assert "installed, but the system blocks its namespaces (bwrap: setting up uid map" in text
        assert "bwrap-userns-restrict" in text
        assert "install bubblewrap" not in text
