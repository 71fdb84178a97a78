"""A real PostgreSQL, which the tests start on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


class Postgres:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.folder, self.port = folder, free.getsockname()[1]
        self.url = f"postgres://postgres@127.0.0.1:{self.port}"
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.getuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")

    def run(self, program, *words):
        path = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=program)
        subprocess.run([path, "-D", self.folder, *words], user=self.user, cwd="/", check=True)

    def restore(self, name, dump):
        """Creates a database from the output of `pg_dump`, and returns its URL."""
        psql = ["psql", "--quiet", "--no-psqlrc", "--set", "ON_ERROR_STOP=1"]
        subprocess.run([*psql, self.url, "--command", f"CREATE DATABASE {name}"], check=True)
        subprocess.run([*psql, f"{self.url}/{name}", "--file", dump], check=True)
        return f"{self.url}/{name}"

    def control(self, action):
        options = f"-p {self.port} -k {self.folder} -h 127.0.0.1"
        self.run("pg_ctl", action, "--mode=immediate", "--log", f"{self.folder}/log", "-o", options)


@pytest.fixture(scope="module")
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.control("start")
        yield server
        server.control("stop")
