"""Empty Postgres and Redis servers on loopback. A test is skipped if one is not installed."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from hardwall.testing.server.process import Process
from hardwall.testing.server.waiting import wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving_postgres():
    """Gives the port, and a function that runs a query. The user `team` needs no password."""
    found = [shutil.which("pg_ctl"), *Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]
    if not any(found):
        pytest.skip("no Postgres server is installed: pg_ctl is not on PATH")
    folder = Path(next(filter(None, found))).resolve().parent
    # Postgres refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        if user:
            shutil.chown(home, user)

        def run(program, *arguments):
            command = [folder / program, *arguments]
            env = {"LC_ALL": "C"}
            return subprocess.check_output(command, user=user, cwd=home, env=env, text=True)

        run("initdb", "-D", "data", "-U", "team", "-A", "trust", "-E", "UTF8", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -k '' -c fsync=off"
        run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "start")
        address = f"postgresql://team@127.0.0.1:{port}/postgres"
        try:
            yield port, lambda query: run("psql", "-At", "-c", query, address).split()
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@contextmanager
def serving_redis():
    """Gives the port."""
    if not shutil.which("redis-server"):
        pytest.skip("no Redis server is installed: redis-server is not on PATH")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as home,
        Process(command, log=Path(home, "log"), cwd=Path(home)) as server,
    ):
        wait_for("Redis", lambda: "Ready to accept" in server.log.read_text(), server)
        yield port
