"""Tests that the reference validator and `npx skills` read what jineng writes, and importing skills-lock.json."""

import functools
import http.server
import json
import os
import subprocess
import threading
from pathlib import Path

import pytest
from skills_ref import validate

SKILLS = Path(__file__).parent / "node_modules/.bin/skills"


def npm_skills(world, *words):
    environment = {**os.environ, "DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}
    command = [SKILLS, "add", *words, "--yes", "--agent", "codex"]
    done = subprocess.run(command, cwd=world.project, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("kind", ["plain", "rhai", "knowledge"])
def test_the_reference_validator_accepts_a_new_skill(world, kind):
    assert validate(Path(world.json("new", "firing-log", "--kind", kind)["path"])) == []


def test_the_reference_validator_accepts_every_dialect_once_converted(world, library):
    world.write("skills/odd/SKILL.md", "---\ndescription: a --- b\nmetadata: {k: v}\nallowed-tools: [Read]\n---\n")
    written = world.json("convert", str(library), "--target", "spec", "-o", "out")["skills"]
    assert [validate(Path(skill["path"])) for skill in written] == [[]] * 5


@pytest.mark.parametrize(
    "header",
    [
        "description: A.\nallowed-tools: [Read, Edit]",
        "description: A.\nallowed-tools:\n  - Read",
        "description: A.\nmetadata: {}",
        "description: A.\nmetadata:\n  host:\n    bins:\n      - jq",
        "description: A.\nmetadata: text",
        "description: A.\nlicense:\n  name: MIT",
        "description: A.\ncompatibility:\n  - linux",
        "description: !!str A.",
        "description: &a A.",
        "description: 'A --- B'",
        "description: A --- B",
        "description: A: B",
    ],
)
def test_check_gives_the_verdict_of_the_reference_validator(world, header):
    world.write("kiln/SKILL.md", f"---\nname: kiln\n{header}\n---\nFire slowly.\n")
    found = world.json("check", str(world.root / "kiln"), "--target", "spec")["diagnostics"]
    assert any(one["severity"] == "error" for one in found) == bool(validate(world.root / "kiln"))


def test_npm_skills_installs_from_a_hub_that_jineng_built(world, library):
    world.run("hub", "build", str(library / "annealing"), "-o", "../site")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=world.root / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        npm_skills(world, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    for path in ["SKILL.md", "references/曲线 1.md"]:
        installed = world.project / ".agents/skills/annealing" / path
        assert installed.read_bytes() == (library / "annealing" / path).read_bytes()


def test_an_imported_lock_is_pinned_to_the_commit_that_was_installed(world, library):
    def commit():
        git = ["git", "-C", library, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for words in (["init"], ["add", "-A"], ["commit", "-m", "change"], ["rev-parse", "HEAD"]):
            done = subprocess.run([*git, *words], check=True, capture_output=True, text=True)
        return done.stdout.strip()

    first = commit()
    npm_skills(world, f"file://{library}", "--skill", "annealing")
    world.write("skills/annealing/new.md", "later")
    commit()
    assert world.run("import").returncode == 0
    assert json.loads((world.project / "jineng.lock").read_text())["skills"]["annealing"]["commit"] == first
    assert world.run("verify").returncode == 0
