"""Uses the server as an application would, through OpenAI's own Python SDK. The model behind it is a mock."""

import json
import os
import subprocess
import sys
import threading

import openai
import pytest
from chat_model import BREAK_OFF
from conftest import REPOSITORY, eventually

QUESTION = [{"role": "user", "content": "我 45 岁，交多少？"}]
LOOK_UP = [
    [("load_skill", {"skill": "rates"})],
    ["Let me look.", ("shell", {"skill": "rates", "command": "grep -r 45 ."})],
    ["The fee ", "is 812."],
]


@pytest.fixture
def desk(world, model, serve, monkeypatch):
    """Returns a function that starts a server with the agent `desk`, and returns a client for it."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    documents = {"knowledge/费率 2027.md": "| age | fee |\n|---|---|\n| 45 | 812 |\n", "knowledge/terms.md": "No fees."}
    world.skill("rates", {**documents, "SKILL.rhai": 'call_tool("storage", #{action: "list"}); "ran"'})
    world.skill("payroll", {"salaries.md": "Zq-private"})
    world.run("agent", "set", "desk", "rates", "--instructions", "Sign as Kiln Support.")

    def start(scope="run", agent="desk", config=""):
        world.config(model.config + config)
        token = world.json("token", "add", scope, "--scope", scope, *(["--agent", agent] if agent else []))["token"]
        return openai.OpenAI(base_url=f"{serve().url.rstrip('/')}/v1", api_key=token)

    return start


def test_an_agent_answers_with_its_instructions_its_history_and_its_sources(desk, model):
    client = desk()
    assert [entry.id for entry in client.models.list()] == ["desk"] == [client.models.retrieve("desk").id]
    model.replies = list(LOOK_UP)
    earlier = [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "content": "Welcome."},
        {"role": "user", "content": [{"type": "text", "text": "Hello"}]},
        {"role": "assistant", "content": "Hi"},
    ]
    reply = client.chat.completions.create(model="desk", messages=earlier + QUESTION, max_tokens=50, temperature=0)
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("The fee is 812.", "stop")
    assert reply.usage.total_tokens == 321
    [source] = reply.sources
    assert (source["skill"], source["path"]) == ("rates", "费率 2027.md")
    assert "| 45 | 812 |" in client.get(source["url"].removeprefix("/v1"), cast_to=str)
    system, *rest = [message["content"] for message in model.requests[0]["messages"]]
    assert system.endswith("Sign as Kiln Support.\n\nBe brief.") and rest[1:4] == ["Welcome.", "Hello", "Hi"]
    assert model.requests[0]["max_tokens"] == 50


def test_a_stream_arrives_while_it_is_written_and_ends_with_sources_and_usage(desk, model):
    may_go_on = threading.Event()
    model.replies = [*LOOK_UP[:2], ["The fee ", may_go_on, "is 812."]]
    options = {"stream": True, "stream_options": {"include_usage": True}}
    text, chunks = "", []
    for chunk in desk().chat.completions.create(model="desk", messages=QUESTION, **options):
        chunks.append(chunk)
        text += "".join(choice.delta.content or "" for choice in chunk.choices)
        if text.endswith("The fee "):
            may_go_on.set()
    assert text == "Let me look.\n\nThe fee is 812."
    assert (chunks[-2].sources[0]["path"], chunks[-1].usage.completion_tokens) == ("费率 2027.md", 21)


def test_a_tokens_agent_and_scope_hold(desk, model, world):
    world.run("agent", "set", "other", "payroll")
    client = desk("read")
    with pytest.raises(openai.NotFoundError, match="no agent is named `other`"):
        client.chat.completions.create(model="other", messages=QUESTION)
    model.replies = [
        [("read_skill_files", {"skill": "payroll", "paths": ["salaries.md"]})],
        [("load_skill", {"skill": "rates"})],
        [("run_skill", {"skill": "rates"})],
        ["No."],
    ]
    client.chat.completions.create(model="jineng", messages=[{"role": "user", "content": "/payroll"}])
    told = json.dumps(model.requests[-1])
    assert "this token may only read" in told and "Kiln Support" in told and "Zq-private" not in told
    with pytest.raises(openai.AuthenticationError) as refusal:
        client.with_options(api_key="wrong").models.list()
    assert refusal.value.code == "unauthorized"


def test_not_even_an_admin_approves_anything_from_here(desk, model, world):
    files = {"SKILL.md": "---\nname: made\ndescription: Made.\n---\n"}
    model.replies = [
        [("load_skill", {"skill": "rates"})],
        [("run_skill", {"skill": "rates"})],
        [("load_skill", {"skill": "skill-creator"})],
        [
            (
                "call_tool",
                {"skill": "skill-creator", "tool": "write_skill", "arguments": {"name": "made", "files": files}},
            )
        ],
        ["No."],
    ]
    desk("admin", agent=None).chat.completions.create(model="jineng", messages=QUESTION)
    assert [run["error"]["code"] for run in world.json("runs")["runs"]] == ["permission_denied"] * 2


def test_a_client_that_leaves_cancels_its_turn_and_frees_its_place(desk, model):
    client = desk(config="[serve]\nchats = 1\n").with_options(max_retries=0)
    model.replies = [["One", threading.Event()], ["Two", threading.Event()], ["Three"]]
    stream = client.chat.completions.create(model="desk", messages=QUESTION, stream=True)
    with stream, pytest.raises(openai.RateLimitError, match="too many answers"):
        client.chat.completions.create(model="desk", messages=QUESTION)
    eventually(model.was_left.is_set)
    model.was_left.clear()

    def is_left_unanswered():
        with pytest.raises((openai.APITimeoutError, openai.RateLimitError)):
            client.chat.completions.create(model="desk", messages=QUESTION, timeout=2)
        return len(model.replies) == 1

    eventually(is_left_unanswered)
    eventually(model.was_left.is_set)


def test_a_turn_ends_at_its_limit_of_tokens(desk, model):
    model.replies = [[("search_skills", {"query": str(step)})] for step in range(20)]
    with pytest.raises(openai.BadRequestError, match="more than 5000 tokens"):
        desk(config="[serve]\nchat_tokens = 5000\n").chat.completions.create(model="desk", messages=QUESTION)
    assert 1 <= len(model.requests) <= 5


def test_a_failure_is_an_error_that_is_not_retried_and_never_half_an_answer(desk, model):
    client = desk()
    for stream in (False, True):
        with pytest.raises(openai.InternalServerError, match="the script has ended"):
            client.chat.completions.create(model="desk", messages=QUESTION, stream=stream)
    assert len(model.requests) == 2
    model.replies = [["The fee is 8", BREAK_OFF], ["The fee is 812."]]
    with pytest.raises(openai.APIError):
        list(client.chat.completions.create(model="desk", messages=QUESTION, stream=True))


@pytest.mark.parametrize(
    "change",
    [
        {"tools": [{"type": "function", "function": {"name": "own"}}]},
        {"n": 2},
        {"response_format": {"type": "json_object"}},
        {"messages": []},
        {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]},
    ],
)
def test_what_an_agent_cannot_do_is_refused(desk, model, change):
    with pytest.raises(openai.BadRequestError):
        desk().chat.completions.create(**{"model": "desk", "messages": QUESTION, **change})
    assert model.requests == []


def test_the_example_of_an_applications_own_loop(desk, model):
    client = desk()
    model.replies = [[("no_such_tool", {})], LOOK_UP[0], LOOK_UP[1][1:], ["The fee is 812."]]
    settings = {"JINENG_URL": str(client.base_url).removesuffix("/v1/"), "JINENG_TOKEN": client.api_key}
    settings |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none", "MODEL": "scripted"}
    command = [sys.executable, REPOSITORY / "examples/tool_loop.py", "What do I pay?"]
    assert subprocess.check_output(command, env=os.environ | settings, text=True) == "The fee is 812.\n"
    told = [message.get("content") or "" for message in model.requests[-1]["messages"]]
    assert "Kiln Support" in told[0] and "no tool `no_such_tool`" in told[3] and "| 45 | 812 |" in told[-1]
