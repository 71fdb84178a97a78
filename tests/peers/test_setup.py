"""Tests `jineng setup` with the real uv, pip and npm. One test uses the real index, and the rest a local one."""

import base64
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

SHOW = "import tidecalc; print(tidecalc.VERSION)"
REPORT = """
import sys
from openpyxl import Workbook
from reportlab.pdfgen.canvas import Canvas
page = Canvas("report.pdf", pageCompression=0)
page.drawString(72, 720, sys.argv[1])
page.save()
book = Workbook()
book.active.append(["窑温", 1220])
book.save("report.xlsx")
"""


@pytest.fixture(params=["uv", "pip", "pip under landlock"])
def installer(request, world, monkeypatch):
    assert shutil.which("uv")
    if request.param != "uv":
        folders = [folder for folder in os.environ["PATH"].split(":") if not Path(folder, "uv").exists()]
        monkeypatch.setenv("PATH", ":".join(folders))
    if "landlock" in request.param:
        world.config("[sandbox]\nbackend = 'landlock'")


def run(world, skill, script="go.py"):
    return world.run("exec", skill, script, "--allow", "exec")


def set_up(world, *words):
    done = world.run("setup", "--yes", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def environments(world):
    return sorted(world.root.glob("home/.jineng/environments/*/files"))


def connect(world, **options):
    server = StdioServerParameters(command=world.program, args=["mcp"], cwd=world.project, env=dict(os.environ))
    return Client(server, **options)


@pytest.mark.anyio
async def test_a_skill_goes_from_add_through_setup_to_a_pdf_and_a_workbook(world):
    world.write(
        "source/report/SKILL.md", "---\nname: report\ndescription: Reports.\n---\nRun `pip install reportlab`.\n"
    )
    world.write("source/report/scripts/make.py", REPORT)
    assert (
        "openpyxl, reportlab; install them with `jineng setup report`" in world.run("add", world.root / "source").stderr
    )
    assert "a guess: scripts/make.py imports openpyxl" in set_up(world, "report")
    world.json("grant", "report", "exec")
    async with connect(world) as client:
        made = await client.call_tool(
            "run_script", {"skill": "report", "script": "scripts/make.py", "args": ["Cone 6"]}
        )
        pdf, workbook = [line.strip(" ]") for line in made.content[0].text.splitlines()[1:]]
        assert b"(Cone 6)" in Path(pdf).read_bytes() and zipfile.is_zipfile(workbook)
        code = f"""
import openpyxl, PIL.Image
print([cell.value for cell in openpyxl.load_workbook({workbook!r}).active[1]])
PIL.Image.new("RGB", (8, 8)).save("preview.png")
"""
        text, image = (await client.call_tool("run_script", {"skill": "report", "code": code})).content
        assert text.text.startswith("['窑温', 1220]") and base64.b64decode(image.data).startswith(b"\x89PNG")


def test_a_private_index_is_obeyed_and_a_wrong_guess_is_left_out(world, index, installer):
    index.is_private = True
    world.skill("s", {"go.py": SHOW, "other.py": "import unheard_of"})
    assert world.run("setup", "s").returncode == 1 and environments(world) == []
    assert "no usable package for the guesses unheard-of" in set_up(world, "s")
    assert run(world, "s").stdout == "2.0\n"
    assert "`jineng setup s --with unheard_of`" in run(world, "s", "other.py").stderr


def test_a_package_is_built_in_the_sandbox_without_the_users_credentials(world, index, installer):
    index.source_package(outside := world.root / "home/escaped")
    world.skill("s", {"requirements.txt": "built", "go.py": "import built; print(built.SEEN)"})
    set_up(world, "s")
    seen = run(world, "s").stdout
    assert index.address in seen and "cone-six" not in seen and not outside.exists()


def test_a_refused_password_is_an_error_that_does_not_show_it(world, index, installer):
    index.is_private = True
    world.write("home/.config/pip/pip.conf", f"[global]\nindex-url = http://ann:cone-ten@{index.address}/simple/\n")
    world.skill("s", {"go.py": SHOW})
    done = world.run("setup", "s", "--yes")
    assert done.returncode == 1 and "cone-ten" not in done.stdout + done.stderr and environments(world) == []


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_node_packages_are_found_by_require_and_import_and_built_in_the_sandbox(world, index, backend):
    world.config(f"[sandbox]\nbackend = '{backend}'")
    index.is_private = True
    world.write("home/.npmrc", f"registry=http://ann:cone-six@{index.address}/\n//other/:_authToken=cone-six\n")
    build = 'cat "$npm_config_userconfig" > seen.txt; grep -rh cone-s.x ../../tmp ../../*lock.json >> seen.txt'
    build += f"; touch {world.root}/home/escaped; true"
    source = "exports.seen = require('fs').readFileSync(__dirname + '/seen.txt', 'utf8')"
    index.node_package("tides", {"index.js": source}, scripts={"postinstall": build})
    scripts = {
        "a.cjs": "console.log(require('tides').seen)",
        "a.mjs": "import { seen } from 'tides'; console.log(seen)",
    }
    world.skill("s", {**scripts, "b.js": "require('unheard-of')"})
    assert "unheard-of" in set_up(world, "s").split("Set up")[1]
    for script in scripts:
        seen = run(world, "s", script).stdout
        assert f"registry=http://{index.address}/" in seen and "cone-six" not in seen
    assert not (world.root / "home/escaped").exists()


def test_equal_needs_share_a_read_only_environment_until_it_is_pruned(world, index):
    for name in "ab":
        world.skill(
            name, {"requirements.txt": "tidecalc==1.0", "go.py": SHOW, "w.py": f"{SHOW}; open(tidecalc.__file__, 'a')"}
        )
    both = [subprocess.Popen([world.program, "setup", name, "--yes"], cwd=world.project) for name in "ab"]
    assert [process.wait() for process in both] == [0, 0] and len(environments(world)) == 1
    assert "Read-only" in run(world, "a", "w.py").stderr
    set_up(world, "a", "--remove", "--prune")
    assert [run(world, name).stdout for name in "ab"] == ["", "1.0\n"]
    shutil.rmtree(world.root / "home/.jineng/skills/b")
    assert world.json("setup", "--prune")["pruned"] == {"removed": 1, "kept": 0} and environments(world) == []


def test_a_changed_requirement_needs_a_new_yes_and_a_killed_setup_does_no_harm(world, index):
    world.skill("s", {"requirements.txt": "tidecalc==1.0", "go.py": SHOW})
    set_up(world, "s")
    world.skill("s", {"requirements.txt": "tidecalc==2.0"})
    for words in (["exec", "s", "go.py", "--allow", "exec"], ["check", "s"], ["doctor"]):
        done = world.run(*words)
        assert "tidecalc; install them with `jineng setup s`" in done.stdout + done.stderr
    index.downloading.clear()
    index.may_download.clear()
    with subprocess.Popen([world.program, "setup", "s", "--yes"], cwd=world.project) as killed:
        assert index.downloading.wait(120)
        killed.kill()
    index.may_download.set()
    assert run(world, "s").returncode == 1
    set_up(world, "s")
    assert run(world, "s").stdout == "2.0\n"


def test_skip_and_with_are_remembered(world, index):
    world.skill("s", {"requirements.txt": "tidecalc\nabsent", "go.py": SHOW})
    assert "--skip NAME" in world.run("setup", "s", "--yes").stderr
    set_up(world, "s", "--skip", "absent", "--with", "tidecalc==1.0")
    assert run(world, "s").stdout == "1.0\n" and world.json("setup", "s")["skills"][0]["state"] == "ready"


def test_a_skills_own_venv_is_used_and_never_started_outside_the_sandbox(world):
    world.skill("s", {"go.py": SHOW})
    venv, marker = world.root / "home/.jineng/skills/s/.venv", world.root / "home/escaped"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "tidecalc.py").write_text("VERSION = 'own'")
    (packages / "a.pth").write_text(f"import os; os.system('touch {marker}')")
    assert "own .venv" in set_up(world, "s") and run(world, "s").stdout == "own\n" and not marker.exists()


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_client_is_asked_once_and_only_its_yes_installs(world, index, mode):
    world.skill("s", {"go.py": SHOW})
    world.json("grant", "s", "exec")
    for answer, expected in [("no", "ask the user to install them with `jineng setup s`"), ("once", "2.0")]:
        asked = []

        async def reply(_, question, answer=answer, asked=asked):
            asked.append(question.message)
            return ElicitResult(action="accept", content={"allow": answer})

        async with connect(world, mode=mode, elicitation_callback=reply) as client:
            for _ in range(2):
                assert (
                    expected
                    in (await client.call_tool("run_script", {"skill": "s", "script": "go.py"})).content[0].text
                )
        assert len(asked) == 1 and "tidecalc  a guess: go.py imports tidecalc" in asked[0]


def test_only_an_admin_installs_over_http_and_only_the_list_that_they_saw(world, index, serve):
    world.skill("s", {"go.py": SHOW})
    server = serve()
    token = server.ask("v1/tokens", {"name": "app", "scope": "run"})["token"]
    assert server.ask("v1/skills/s/setup", {"packages": ["tidecalc"]}, token=token) == 403
    assert server.ask("v1/skills/s/setup", {"packages": ["other"]}) == 409
    assert server.ask("v1/skills/s/setup", {"packages": ["tidecalc"]})["state"] == "ready"
