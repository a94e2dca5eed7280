"""A throwaway PostgreSQL server for the tests, and the databases in it."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psycopg

NOT_INSTALLED = "PostgreSQL's server is not installed (on Debian: apt-get install postgresql)"
SERVER_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "timezone": "UTC",
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "wal_level": "logical",  # For the taps that read a replication slot.
}


@dataclass(frozen=True)
class Database:
    port: int
    password: str
    database: str = "postgres"
    host: str = "127.0.0.1"
    user: str = "tester"

    @property
    def url(self) -> str:
        return f"postgresql://{self.user}:{self.password}@{self.host}:{self.port}/{self.database}"

    def execute(self, sql: str, params: Sequence | Mapping | None = None) -> list[tuple[Any, ...]]:
        """Run and commit `sql`; give its rows, if it has any."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(sql, params)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def fresh_database(self) -> Iterator["Database"]:
        """An empty database in the same server."""
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"create database {name}")
        try:
            yield replace(self, database=name)
        finally:
            self.execute(f"drop database {name} with (force)")


def find_programs() -> Path | None:
    """The folder with the server's programs. Debian keeps them off PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda initdb: float(initdb.parents[1].name), default=None)
    return newest and newest.parent


@contextmanager
def running_server(programs: Path) -> Iterator[Database]:
    # Not under pytest's folder, which the server's user may be unable to enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        folder = Path(name)
        password = secrets.token_hex(12)
        _create_cluster(programs, folder, password)
        admin = Database(_free_port(), password)  # Only now, to leave others no time to take the port.
        with _start(programs, folder, admin.port) as server:
            try:
                _wait_until_ready(server, admin, folder / "log")
                yield admin
            finally:
                server.send_signal(signal.SIGQUIT)  # At once: the data is not wanted.


def _server_user() -> dict[str, Any]:
    """Arguments for `subprocess`: PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _create_cluster(programs: Path, folder: Path, password: str) -> None:
    (folder / "password").write_text(password)
    if user := _server_user():
        for path in (folder, folder / "password"):
            os.chown(path, user["user"], user["group"])
    command = [programs / "initdb", "--pgdata=data", f"--username={Database.user}", "--pwfile=password"]
    command += ["--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **user)


def _start(programs: Path, folder: Path, port: int) -> subprocess.Popen:
    settings = [f"--{name}={value}" for name, value in {**SERVER_SETTINGS, "port": port}.items()]
    with (folder / "log").open("w") as log:
        command = [programs / "postgres", "-D", "data", *settings]
        return subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **_server_user())


def _wait_until_ready(server: subprocess.Popen, admin: Database, log: Path) -> None:
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        try:
            admin.execute("select 1")
        except psycopg.OperationalError:
            time.sleep(0.05)
        else:
            return
    raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")


def _free_port() -> int:
    """From below the range that the system hands to other sockets, which could take it meanwhile."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
