"""Tests `jineng login` and the use of its tokens, against the official SDK's server and authorization server."""

import json
import os
import socket
import stat
import subprocess
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from conftest import eventually
from mcp import Client, StdioServerParameters
from mcp.server.auth.provider import AccessToken
from mcp.shared.auth import OAuthClientInformationFull
from oauth_server import OAuthServer

COMMAND = "`jineng login wiki`"


class KeepRedirect(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


def visit(url):
    """Requests a page as a browser does, but returns its status and where it redirects to."""
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({}), KeepRedirect).open(url, timeout=60)
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.headers["Location"]


def configure(world, url, rest=""):
    world.config(f"[mcpServers.wiki]\nurl = '{url}'\n{rest}")


@pytest.fixture
def wiki(world, request, monkeypatch):
    # This stands in for the browser, and only notes what it was asked to open.
    for opener in ("xdg-open", "open"):
        world.write(f"bin/{opener}", f'#!/bin/sh\necho "$@" >> "{world.root}/opened"\n')
        (world.root / "bin" / opener).chmod(0o755)
    monkeypatch.setenv("PATH", f"{world.root}/bin:{os.environ['PATH']}")
    server = OAuthServer(**getattr(request, "param", {}))
    configure(world, server.url)
    world.skill("sum", {"SKILL.rhai": 'call_tool("wiki/add", #{a: 2, b: 40}).result'})
    world.run("grant", "sum", "mcp:wiki")
    yield server
    server.stop()


@contextmanager
def login_process(world, *flags):
    """Starts a login, and gives the process and the URL that it prints."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [world.program, "--json", "login", "wiki", *flags]
    with subprocess.Popen(command, cwd=world.project, text=True, **pipes) as process:
        try:
            url = next((line.strip() for line in process.stderr if line.startswith("  http")), None)
            assert url, process.stdout.read()
            yield process, url
        finally:
            process.kill()


def result(process):
    return json.loads(process.stdout.read())


def log_in(world):
    with login_process(world, "--no-browser") as (process, url):
        assert visit(visit(url)[1])[0] == 200
        return result(process)


def add(world):
    outcome = world.json("run", "sum")
    return outcome["output"] if outcome["ok"] else "{message}; {hint}".format(**outcome["error"])


def token_files(world):
    return list((world.root / "home/.jineng/logins").glob("*.json"))


def test_a_login_opens_the_browser_stores_private_tokens_and_a_logout_deletes_them(world, wiki):
    with login_process(world) as (process, url):
        eventually(lambda: (world.root / "opened").exists() and url in (world.root / "opened").read_text())
        asked = parse_qs(urlsplit(url).query)
        assert (asked["code_challenge_method"], asked["resource"], asked["scope"]) == (["S256"], [wiki.url], ["read"])
        visit(visit(url)[1])
        assert result(process) == {"server": "wiki", "tools": ["wiki/add", "wiki/echo"]}
        assert process.wait() == 0
    assert add(world) == 42
    assert wiki.provider.refreshes == 0
    [file] = token_files(world)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]

    assert world.run("logout", "wkii").returncode == 1
    assert world.json("logout", "wiki") == {"server": "wiki", "changed": True}
    assert world.json("logout", "wiki") == {"server": "wiki", "changed": False}
    assert token_files(world) == []
    assert COMMAND in add(world)


def test_without_a_login_everything_names_the_command_and_nothing_opens_a_browser(world, wiki):
    doctor = world.run("doctor").stdout
    for text in (add(world), world.run("tools", "wiki").stderr, world.run("load", "sum").stdout, doctor):
        assert "needs a login" in text and COMMAND in text and "ask your user" in text
    assert not (world.root / "opened").exists()
    assert wiki.provider.clients == {}


def test_the_redirected_url_can_be_pasted(world, wiki):
    with login_process(world, "--no-browser") as (process, url):
        print(url, visit(url)[1], sep="\n", file=process.stdin, flush=True)
        assert result(process)["tools"]
        assert "without a `code`" in process.stderr.read()
    assert not (world.root / "opened").exists()


def test_an_answer_with_the_wrong_state_is_ignored(world, wiki):
    with login_process(world, "--no-browser") as (process, url):
        redirect = visit(url)[1]
        assert visit(redirect.replace("state=", "state=x"))[0] == 400
        assert any("`state`" in line for line in process.stderr)
        assert wiki.provider.issued == []
        visit(redirect)
        assert result(process)["tools"]


def test_a_denied_or_abandoned_login_keeps_the_earlier_one(world, wiki):
    log_in(world)
    wiki.provider.denies = True
    assert "access_denied" in log_in(world)["error"]["message"]
    abandoned = world.run("login", "wiki", "--no-browser", "--timeout", "1")
    assert abandoned.returncode == 1 and "up to 1 second" in abandoned.stderr and "within 1s" in abandoned.stderr
    assert add(world) == 42


@pytest.mark.parametrize("wiki", [{}, {"resource_path": ""}], indirect=True)
def test_an_expired_token_is_refreshed_before_it_is_sent(world, wiki):
    wiki.provider.lifetime = 2
    log_in(world)
    wiki.provider.lifetime = 3600
    time.sleep(2)
    expired = f"Bearer {wiki.provider.issued[-2]}".encode()
    wiki.requests.clear()
    assert [add(world), add(world)] == [42, 42]
    assert ("/mcp", expired) not in wiki.requests
    assert wiki.requests.count(("/token", None)) == 1


def test_processes_that_refresh_at_once_use_the_refresh_token_once(world, wiki):
    log_in(world)
    wiki.provider.access.clear()
    wiki.provider.refresh_delay = 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add, [world] * 4)) == [42] * 4
    assert wiki.provider.refreshes == 1


def test_a_failed_refresh_is_tried_again_and_a_revoked_login_is_not(world, wiki):
    log_in(world)
    wiki.provider.access.clear()
    wiki.broken = {"/token"}
    failure = add(world)
    assert "could not be refreshed" in failure and COMMAND in failure
    wiki.broken = set()
    assert add(world) == 42

    wiki.provider.revoke_all()
    wiki.requests.clear()
    for text in (add(world), world.run("tools", "wiki").stderr, world.run("doctor").stdout):
        assert "needs a new login" in text and COMMAND in text
    assert wiki.requests.count(("/token", None)) == 1


@pytest.mark.anyio
async def test_a_running_process_notices_a_login_a_refresh_and_a_logout(world, wiki):
    async with Client(StdioServerParameters(command=world.program, args=["mcp"], cwd=world.project)) as client:

        async def run():
            return (await client.call_tool("run_skill", {"skill": "sum"})).content[0].text

        assert "ask your user" in await run()
        wiki.provider.lifetime = 2
        log_in(world)
        assert await run() == "42"
        wiki.provider.lifetime = 3600
        refreshes = wiki.provider.refreshes
        time.sleep(2)
        assert await run() == "42"
        assert wiki.provider.refreshes == refreshes + 1
        # Another process rotates the tokens.
        wiki.provider.access.clear()
        assert add(world) == 42
        assert await run() == "42"
        assert wiki.provider.refreshes == refreshes + 2

        log_in(world)
        assert await run() == "42"
        wiki.provider.revoke_all()
        assert COMMAND in await run()
        log_in(world)
        assert await run() == "42"
        world.run("logout", "wiki")
        assert COMMAND in await run()


def test_a_changed_url_never_gets_the_token(world, wiki):
    log_in(world)
    other = OAuthServer()
    try:
        configure(world, other.url)
        assert "needs a login" in add(world)
        assert {header for _, header in other.requests} == {None}
    finally:
        other.stop()
    configure(world, wiki.origin + "/other")
    assert add(world) != 42
    assert {header for path, header in wiki.requests if path == "/other"} == {None}


def test_no_token_reaches_output_or_records_even_if_the_server_repeats_it(world, wiki):
    # A script that saw a token could change it enough to get it past the redaction of its output.
    script = 'let text = call_tool("wiki/echo", #{fail: fail}).result; log(text); [text, text.to_upper()]'
    world.skill("leak", {"SKILL.rhai": script})
    shown = [json.dumps(log_in(world))]

    def show(*words):
        finished = world.run(*words)
        shown.append(finished.stdout + finished.stderr)
        assert "[redacted]" in shown[-1]

    for fail in ("false", "true"):
        wiki.provider.access.clear()
        show("--json", "run", "leak", "--allow", "mcp:wiki", "--arg", f"fail:={fail}")
    for path in ("/mcp", "/token"):
        wiki.broken = set()
        log_in(world)
        wiki.broken = {path}
        if path == "/token":
            wiki.provider.access.clear()
        show("tools", "wiki")
        show("run", "sum")
        show("doctor")
    show("--json", "runs")
    files = (path for path in world.root.rglob("*") if path.is_file() and path not in token_files(world))
    everything = "".join(shown).encode() + b"".join(path.read_bytes() for path in files)
    assert [token for token in wiki.provider.issued if token[:16].lower().encode() in everything.lower()] == []


@pytest.mark.parametrize("wiki", [{"registration": False}], indirect=True)
def test_a_provider_without_registration_takes_a_configured_client(world, wiki, monkeypatch):
    assert "oauth.clientId" in world.json("login", "wiki", "--no-browser")["error"]["hint"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        client = f"client_id = 'app'\nclientSecret = '${{WIKI_KEY}}'\ncallbackPort = {port}\nscopes = ['read', 'edit']"
        configure(world, wiki.url, f"[mcpServers.wiki.oauth]\n{client}")
        monkeypatch.setenv("WIKI_KEY", "the-apps-secret")
        assert f"port {port}" in world.json("login", "wiki", "--no-browser")["error"]["message"]
    wiki.provider.clients["app"] = OAuthClientInformationFull(
        client_id="app",
        client_secret="the-apps-secret",
        token_endpoint_auth_method="client_secret_basic",
        redirect_uris=[f"http://127.0.0.1:{port}/callback"],
        scope="read edit",
    )
    assert log_in(world)["tools"]
    assert wiki.provider.access.popitem()[1].scopes == ["read", "edit"]
    assert add(world) == 42
    assert "the-apps-secret" not in token_files(world)[0].read_text()


def test_a_token_without_the_needed_scope_is_explained(world, wiki):
    log_in(world)
    for token in wiki.provider.access.values():
        token.scopes = []
    failure = add(world)
    assert "the scope `read`" in failure and "oauth.scopes" in failure


def test_a_configured_header_is_sent_instead_of_a_login(world, wiki):
    log_in(world)
    wiki.provider.access["own-token"] = AccessToken(
        token="own-token", client_id="a", scopes=["read"], resource=wiki.url
    )
    configure(world, wiki.url, "oauth = false\nheaders = {authorization = 'Bearer own-token'}")
    assert add(world) == 42
    wiki.provider.access.pop("own-token")
    assert "check the `Authorization` header" in add(world)
    assert "`Authorization` header" in world.json("login", "wiki")["error"]["message"]


def test_a_damaged_file_is_replaced_and_a_newer_one_is_left_alone(world, wiki):
    log_in(world)
    [file] = token_files(world)
    file.write_text(file.read_text()[:100])
    assert COMMAND in add(world)
    log_in(world)
    newer = json.dumps({**json.loads(file.read_text()), "version": 99})
    file.write_text(newer)
    for command in ("tools", "login", "logout"):
        assert "format version 99" in world.run(command, "wiki").stderr
    assert file.read_text() == newer
