"""Tests servers behind a real PgBouncer with its default settings, in session and in transaction mode."""

import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import REPOSITORY, eventually, package
from test_replicas import COUNT

PGBOUNCER = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"


def sql(url, statement):
    done = subprocess.run(["psql", url, "-XAtc", statement], capture_output=True, text=True)
    return done.stdout.strip() if done.returncode == 0 else None


@pytest.fixture(scope="module", params=["session", "transaction"])
def pooler(request, postgres):
    """The URL of a PgBouncer. It rotates its sessions, so a client that relies on keeping one session fails."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "users").write_text('"postgres" ""\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {folder}/users\npool_mode = {request.param}\nserver_round_robin = 1\n"
        )
        url = f"postgres://postgres@127.0.0.1:{port}"
        with subprocess.Popen([PGBOUNCER, "--quiet", folder / "pgbouncer.ini"], user=postgres.user, cwd="/") as process:
            try:
                eventually(lambda: sql(url, "SELECT 1") == "1")
                yield url
            finally:
                process.kill()


@pytest.fixture
def database(postgres, tmp_path):
    """The name of a new, empty database."""
    name = f"d{abs(hash(tmp_path))}"
    assert sql(postgres.url, f"CREATE DATABASE {name}") == "CREATE DATABASE"
    return name


def test_the_stores_own_suite_passes_behind_pgbouncer(pooler):
    environment = {**os.environ, "JINENG_TEST_POSTGRES": pooler}
    command = ["cargo", "test", "--workspace", "--test", "store"]
    subprocess.run(command, cwd=REPOSITORY, env=environment, check=True)


def test_replicas_that_start_together_migrate_once_and_leave_no_lock(serve, pooler, database):
    url = f"{pooler}/{database}"
    with ThreadPoolExecutor() as threads:
        replicas = list(threads.map(lambda home: serve("--database", url, home=home), "abc"))
    assert [replica.ask("v1/runs")["runs"] for replica in replicas] == [[], [], []]
    assert sql(url, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == "0"


def test_changes_reach_the_other_replica_and_concurrent_runs_are_all_recorded(serve, pooler, database):
    a, b = (serve("--database", f"{pooler}/{database}", home=home) for home in "ab")
    token = a.ask("v1/tokens", {"name": "app", "scope": "run"})["token"]
    a.ask("v1/skills", package("count", COUNT))
    eventually(lambda: b.ask("v1/skills/count", token=token) not in (401, 404))
    a.ask("v1/skills/count/grant", {"permissions": ["storage"]})
    assert [replica.ask("v1/skills/count/run", {}, token=token)["output"] for replica in (b, a)] == [1, 2]
    with ThreadPoolExecutor(6) as threads:
        outcomes = list(threads.map(lambda replica: replica.ask("v1/skills/count/run", {})["ok"], [a, b] * 20))
    assert outcomes == [True] * 40
    assert len(b.ask("v1/runs?limit=500")["runs"]) == 42
    a.ask("v1/tokens/app", method="DELETE")
    eventually(lambda: b.ask("v1/me", token=token) == 401)


def test_only_a_direct_connection_listens_for_changes(serve, pooler, postgres, database):
    listeners = f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{database}' AND query LIKE 'LISTEN%'"
    serve("--database", f"{pooler}/{database}", home="a")
    serve("--database", f"{postgres.url}/{database}", home="b")
    eventually(lambda: sql(postgres.url, listeners) != "0")
    assert sql(postgres.url, listeners) == "1"
