"""Opens the PostgreSQL databases and the login that releases wrote. `tests/cli/stored.rs` has the other formats."""

import pytest
from conftest import REPOSITORY
from mcp.server.auth.provider import RefreshToken
from mcp.shared.auth import OAuthClientInformationFull
from oauth_server import OAuthServer

FIXTURES = REPOSITORY / "tests/fixtures"


@pytest.mark.parametrize("version", [1, 3])
def test_a_postgresql_database_opens_whole(world, serve, postgres, monkeypatch, version):
    folder = FIXTURES / f"postgres-v{version}"
    monkeypatch.setenv("JINENG_DATABASE", postgres.restore(f"version_{version}", folder / "dump.sql"))
    world.config("run = { keep_days = 36500 }")
    assert world.json("grant", "stock-monitor")["granted"] == ["notify"]
    [schedule] = world.json("schedule", "list")["schedules"]
    assert (schedule["cron"], schedule["tz"], schedule["args"]) == ("0 8 * * *", "Asia/Shanghai", {"note": "早"})
    assert schedule["paused"] == (version == 3)
    assert [run["output"] for run in world.json("runs", "--ok")["runs"]] == [1]
    [agent] = world.json("agent", "list")["agents"]
    assert (agent["skills"], agent["instructions"]) == (["tally"], "只谈烧窑。" if version == 3 else "")
    assert world.run("schedule", "remove", "1").returncode == 0

    # The upload, its grant and its stored count, through a token that is held to an agent.
    server, token = serve(), (folder / "token").read_text().strip()
    assert server.ask("v1/skills/tally/run", {}, token=token)["output"] == 2
    assert server.ask("v1/skills/stock-monitor", token=token) == 404
    assert len(server.ask("v1/skills/tally")["revisions"]) == 2
    taught = server.ask("v1/search", {"query": "quokka zebra"})["matches"]
    assert [match["name"] for match in taught if match["score"] > 0] == ["stock-monitor"] * (version == 3)


def test_a_stored_login_is_refreshed_and_used(world):
    wiki = OAuthServer()
    try:
        [stored] = (FIXTURES / "login-v1").iterdir()
        world.write(f"home/.jineng/logins/{stored.name}", stored.read_text().replace("http://127.0.0.1:9", wiki.origin))
        wiki.provider.clients["example-client"] = OAuthClientInformationFull(
            client_id="example-client", redirect_uris=["http://127.0.0.1:9"], token_endpoint_auth_method="none"
        )
        wiki.provider.refresh["example-refresh-token"] = RefreshToken(
            token="example-refresh-token", client_id="example-client", scopes=["read"], resource=wiki.url
        )
        world.config(f"[mcpServers.wiki]\nurl = '{wiki.url}'\n")
        assert "wiki/add" in world.run("tools", "wiki").stdout
        assert wiki.provider.refreshes == 1
    finally:
        wiki.stop()
