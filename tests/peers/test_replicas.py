"""Tests two servers that share one real PostgreSQL."""

import contextlib
import os
import subprocess
import threading

import pytest
from conftest import REPOSITORY, eventually, package

COUNT = """let n = (call_tool("storage", #{action: "get", key: "n"}).value ?? 0) + 1;
    call_tool("storage", #{action: "set", key: "n", value: n}); n"""


@pytest.fixture
def replicas(serve, postgres):
    return [serve("--database", postgres.url, home=home) for home in "ab"]


def test_the_stores_own_suite_passes_on_postgresql(postgres):
    environment = {**os.environ, "JINENG_TEST_POSTGRES": postgres.url}
    command = ["cargo", "test", "--workspace", "--test", "store"]
    subprocess.run(command, cwd=REPOSITORY, env=environment, check=True)


def test_uploads_grants_and_revocations_reach_the_other_replica_even_across_a_restart(replicas, postgres):
    a, b = replicas
    token = a.ask("v1/tokens", {"name": "app", "scope": "run"})["token"]
    a.ask("v1/skills", package("count", COUNT))
    eventually(lambda: b.ask("v1/skills/count", token=token) not in (401, 404))
    a.ask("v1/skills/count/grant", {"permissions": ["storage"]})
    assert [replica.ask("v1/skills/count/run", {}, token=token)["output"] for replica in (b, a)] == [1, 2]
    postgres.control("restart")
    a.ask("v1/skills/count/revoke", {"permissions": []})
    assert b.ask("v1/skills/count/run", {})["error"]["code"] == "permission_denied"
    a.ask("v1/tokens/app", method="DELETE")
    eventually(lambda: b.ask("v1/me", token=token) == 401)


def test_a_schedule_is_neither_doubled_nor_stopped_by_a_restart_or_a_kill(replicas, postgres):
    a, b = replicas
    a.ask("v1/skills", package("tick", "sleep(0.5); 1"))
    a.ask("v1/schedules", {"skill": "tick", "every": "1s"})

    def times():
        return [run["due_at"] for run in b.ask("v1/runs?skill=tick&limit=500")["runs"]]

    for fault in (lambda: None, lambda: postgres.control("restart"), a.kill):
        fault()
        before = len(times())
        eventually(lambda before=before: len(times()) >= before + 3)
    assert len(set(times())) == len(times())


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_kill_loses_nothing_that_was_acknowledged(serve, postgres, database):
    flags = ["--database", postgres.url] if database == "postgres" else []
    server, stored, ran = serve(*flags), [], []

    def work(worker):
        with contextlib.suppress(Exception):
            for name in (f"k{worker}-{number}" for number in range(10_000)):
                stored.append(server.ask("v1/skills", package(name))["skills"][0]["name"])
                ran.extend([name] * server.ask(f"v1/skills/{name}/run", {})["ok"])

    workers = [threading.Thread(target=work, args=[number]) for number in range(3)]
    for worker in workers:
        worker.start()
    eventually(lambda: len(ran) >= 12)
    server.kill()
    for worker in workers:
        worker.join()
    again = serve(*flags)
    assert set(stored) <= {skill["name"] for skill in again.ask("v1/skills")["skills"]}
    assert set(ran) <= {run["skill"] for run in again.ask("v1/runs?limit=500")["runs"]}
