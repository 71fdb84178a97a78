"""Builds the Python wheel and the npm packages, installs them outside the checkout, and uses jineng from each."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import REPOSITORY


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Does what the release workflow does, with the debug build."""
    folder = tmp_path_factory.mktemp("packages")
    build = ["maturin", "build", "--compression-method", "stored", "--auditwheel", "skip", "--out", folder]
    subprocess.run(build, cwd=REPOSITORY, check=True)
    [wheel] = folder.glob("*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-index", "--target", folder / "pip", wheel], check=True
    )
    # Compressing the debug information would take a minute.
    subprocess.run(["strip", folder / "pip/bin/jineng"], check=True)
    subprocess.run(["node", REPOSITORY / "npm/pack.mjs", folder / "pip/bin/jineng", folder], check=True)
    yield folder
    shutil.rmtree(folder)


def uvx(packages, cache):
    [wheel] = packages.glob("*.whl")
    return ["uvx", "--quiet", "--offline", "--cache-dir", cache, "--python", sys.executable, "--from", wheel, "jineng"]


def npx(packages, cache):
    chosen = [f"--package={file}" for file in packages.glob("*.tgz")]
    return ["npx", "--yes", "--offline", f"--cache={cache}", *chosen, "jineng"]


@pytest.mark.parametrize("runner", [uvx, npx])
def test_a_client_still_gets_skills_after_the_runners_cache_is_cleared(world, packages, runner):
    world.write("project/.agents/skills/tides/SKILL.md", "---\ndescription: Looks up a harbour's tide table.\n---\n")
    command = runner(packages, world.root / "runner")
    assert subprocess.run([*command, "load", "unknown"], cwd=world.project).returncode == 1
    subprocess.run([*command, "connect", "claude-code"], cwd=world.project, check=True)
    shutil.rmtree(world.root / "runner")

    settings = json.loads((world.root / "home/.claude/settings.json").read_text())
    hook = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    event = json.dumps({"prompt": "look up the tide table of this harbour", "cwd": str(world.project)})
    patient = {**os.environ, "JINENG_HOOK_TIMEOUT": "60"}
    assert "- tides:" in subprocess.check_output(hook, shell=True, input=event, env=patient, text=True)
    server = json.loads((world.root / "home/.claude.json").read_text())["mcpServers"]["jineng"]["command"]
    assert Path(server) == world.root / "home/.jineng/bin/jineng"
    assert subprocess.run([server, "doctor"], cwd=world.project).returncode == 0
    Path(server).unlink()
