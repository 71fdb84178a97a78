"""Tests the real coding clients end to end: `connect`, the hook, loading a skill, counting the use, and learning."""

import pytest
from coding_clients import CLIENTS, ClaudeCode, Codex
from scripted_model import ScriptedModel

TIDES = "Looks up the tide table of a harbour, with high and low water."


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server
        server.shutdown()


def connected(kind, world, model):
    client = kind(world, model)
    world.write("project/.git/HEAD", "ref: refs/heads/main\n")
    world.write("home/.jineng/skills/tides/SKILL.md", f"---\nname: tides\ndescription: {TIDES}\n---\nAsk the moon.\n")
    own = "---\nname: kiln\ndescription: Logs firings.\n---\nMind the cone.\n"
    world.write(f"home/{kind.own_folder}/kiln/SKILL.md", own)
    assert world.run("connect", kind.name).returncode == 0
    client.after_connect()
    return client


def uses(world):
    return {skill["name"]: skill["uses"] for skill in world.json("usage")["skills"] if skill["uses"]}


def first_match(world, request):
    match = world.json("search", request)["matches"][0]
    return match["name"] if match["score"] else None


@pytest.mark.parametrize("kind", CLIENTS)
def test_the_right_skill_reaches_the_model_and_each_load_counts_once(kind, world, model, monkeypatch):
    client = connected(kind, world, model)
    monkeypatch.setenv("JINENG_HOOK_TIMEOUT", "60")
    findings = [finding for finding in world.json("doctor")["findings"] if finding["part"] == "client"]
    assert [finding["status"] for finding in findings] == ["ok", "ok"], findings

    request = "look up the tide table for our harbour: when is high water?"
    first, *_, last = client.say(request, *client.load("tides"))
    assert "is a sure match" in first and f"- tides: {TIDES}" in first.split("[jineng]")[1]
    assert "Ask the moon." in last
    assert uses(world) == {"tides": 1}

    # No skill has any word of this request, and the client loads the skill by itself.
    first, *_, last = client.say("stoneware bisque schedule", *client.load_own("kiln"), again=True)
    assert "Mind the cone." in last
    assert (uses(world), first_match(world, "stoneware")) == ({"tides": 1, "kiln": 1}, "kiln")

    assert client.say(request, again=True)[0].count("[jineng]") == first.count("[jineng]")

    # Learning from the client's transcript gives the same result, and does not count the hook's uses again.
    world.run("learn", "--forget")
    assert first_match(world, "stoneware") is None
    assert world.json("learn", "--from", kind.name) == {"conversations": 1, "uses": 0, "learned": 2, "skipped": []}
    assert first_match(world, "stoneware") == "kiln"

    world.run("disconnect", kind.name)
    assert "jineng" not in client.say(request)[0].replace(str(world.root), "")


@pytest.mark.parametrize(("kind", "typed"), [(ClaudeCode, "/kiln cone six"), (Codex, "use $kiln for cone six")])
def test_a_skill_that_the_user_types_counts_once_and_can_be_counted_later(kind, typed, world, model):
    client = connected(kind, world, model)
    request = client.say(typed)[0]
    assert "Mind the cone." in request and "[jineng]" not in request
    assert (uses(world), world.json("learn", "--from", kind.name)["uses"]) == ({"kiln": 1}, 0)
    for file in (world.root / "home/.jineng").glob("jineng.db*"):
        file.unlink()
    assert (world.json("learn", "--from", kind.name)["uses"], uses(world)) == (1, {"kiln": 1})


def test_codex_passes_on_the_home_folder_and_the_variables_that_a_skill_needs(world, model, monkeypatch):
    client = Codex(world, model)
    world.write("project/.git/HEAD", "ref: refs/heads/main\n")
    header = "---\nname: tides\ndescription: Looks up tides.\nrequires: {env: [HARBOUR_KEY]}\n---\nAsk the moon.\n"
    world.write("my state/skills/tides/SKILL.md", header)
    monkeypatch.setenv("JINENG_HOME", str(world.root / "my state"))
    world.run("connect", "codex")
    assert "type /hooks" in world.run("doctor").stdout
    client.after_connect()
    client.environment["HARBOUR_KEY"] = "set-only-for-codex"
    first, *_, last = client.say("look up the tides", *client.load("tides"))
    assert "- tides: Looks up tides." in first and "Ask the moon." in last and "Unavailable" not in last
