"""Shared fixtures: a library with a skill in every dialect, and ways to run jineng in a temporary home folder."""

import io
import json
import os
import subprocess
import time
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

import pytest
from browser import chromium, visit
from chat_model import ChatModel
from package_index import LOGIN, Index
from postgres_server import postgres

__all__ = ["chromium", "postgres", "visit"]

REPOSITORY = Path(__file__).resolve().parents[2]
FILES = {
    "annealing/SKILL.md": "---\nname: annealing\ndescription: Plans how to cool glass.\n---\nCool $ARGUMENTS slowly.\n",
    "annealing/references/曲线 1.md": "\ufeffHold for an hour.\r\n",
    "annealing/assets/chart.png": b"\x89PNG\r\n\x1a\n\x00\xff",
    "loose/skill.md": "---\r\nname: Glaze Mixer\r\ndescription: Steps: weigh, mix\r\nversion: 1.10\r\n---\r\nGo\r\n",
    "dated/SKILL.md": "---\nname: dated\ndescription: Dates pots.\nmetadata:\n  on: 2026-01-02\n  ok: yes\n---\nGo\n",
    "烧窑/SKILL.md": "# 烧窑\n\n先升温。\n",
    "烧窑/meta.yaml": "description: 记录烧窑的温度\ntriggers: [开窑]\n",
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def library(tmp_path):
    root = tmp_path / "skills"
    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


@pytest.fixture
def jineng(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("JINENG_HOME", raising=False)
    return os.environ.get("JINENG", str(REPOSITORY / "target/debug/jineng"))


@pytest.fixture
def server_command(jineng, library):
    return [jineng, "mcp", "--skills", str(library)]


class World:
    """A home folder with a library, and a project folder to run jineng in."""

    def __init__(self, program, root):
        self.program, self.root, self.project = program, root, root / "project"
        self.write("project/.git/config", "clean")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def skill(self, name, files, header=""):
        for path, text in {"SKILL.md": f"---\nname: {name}\ndescription: Acts.\n{header}\n---\n", **files}.items():
            self.write(f"home/.jineng/skills/{name}/{path}", text)

    def config(self, text):
        self.write("home/.jineng/config.toml", text)

    def run(self, *words, stdin=""):
        return subprocess.run([self.program, *words], cwd=self.project, input=stdin, capture_output=True, text=True)

    def json(self, *words):
        return json.loads(self.run("--json", *words).stdout)


@pytest.fixture
def world(jineng, tmp_path):
    return World(jineng, tmp_path)


@pytest.fixture
def model():
    with ChatModel() as server:
        yield server


@pytest.fixture
def index(world, monkeypatch):
    """Makes a loopback index the only one, through the user's config files. It has two versions of `tidecalc`."""
    for name in [name for name in os.environ if name.upper().startswith(("PIP_", "UV_", "NPM_CONFIG_", "XDG_"))]:
        monkeypatch.delenv(name)
    index = Index()
    index.wheel("tidecalc", "1.0")
    index.wheel("tidecalc", "2.0")
    world.write("home/.config/pip/pip.conf", f"[global]\nindex-url = http://{LOGIN}@{index.address}/simple/\n")
    world.write("home/.npmrc", f"registry=http://{index.address}/\n//{index.address}/:_authToken={LOGIN}\n")
    yield index
    index.may_download.set()
    index.shutdown()
    index.server_close()


class Server:
    """A running `jineng serve` that listens on a free port."""

    TOKEN = "the-owners-long-test-token"

    def __init__(self, world, *flags, home="home"):
        environment = {**os.environ, "JINENG_TOKEN": self.TOKEN, "JINENG_HOME": str(world.root / home / ".jineng")}
        command = [world.program, "serve", "--json", "--listen", "127.0.0.1:0", *flags]
        self.process = subprocess.Popen(command, cwd=world.project, env=environment, stdout=subprocess.PIPE)
        self.url = json.loads(self.process.stdout.readline())["url"]

    def ask(self, path, body=None, method=None, token=TOKEN):
        """Sends a request. Returns the JSON response, or the HTTP status code if the request fails."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": f"Bearer {token}"}, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
                return json.loads(reply.read() or "{}")
        except urllib.error.HTTPError as error:
            return error.code

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture
def serve(world):
    servers = []

    def start(*flags, **options):
        servers.append(Server(world, *flags, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


def package(name, script="1"):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("SKILL.md", f"---\nname: {name}\ndescription: Counts kilns.\n---\n")
        files.writestr("SKILL.rhai", script)
    return archive.getvalue()


def eventually(holds):
    """Waits until `holds()` is true. The long deadline is reached only by a test that has failed."""
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)
