"""A throwaway PostgreSQL server on a private Unix socket, for the tests and the benchmark."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psycopg

Connection = psycopg.Connection[tuple[Any, ...]]

# PostgreSQL refuses to run as root.
SERVER_USER = "nobody" if os.geteuid() == 0 else None

# The caller's connection settings must not lead a client to another server.
for name in [name for name in os.environ if name.startswith("PG") and name != "PG_CONFIG"]:
    del os.environ[name]


def run(*command: str | Path, **options: Any) -> str:
    """Runs a program and returns its output. A failure shows all that it printed."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command} exited with {done.returncode}\n{done.stdout}\n{done.stderr}")
    return str(done.stdout)


def value(connection: Connection, sql: str, *parameters: Any) -> Any:
    """The one value that a query returns."""
    [(result,)] = connection.execute(sql, parameters or None).fetchall()
    return result


class Server:
    """Entering starts it; leaving stops and deletes it. With `primary`, it is that server's standby."""

    def __init__(
        self,
        bindir: str | Path | None = None,
        env: Mapping[str, str] | None = None,
        primary: "Server | None" = None,
        **settings: object,
    ) -> None:
        self.bindir = Path(bindir or os.environ["TIMEFLAKE_BINDIR"])
        self.env = {**os.environ, **(env or {})}
        self.primary = primary
        self.settings = {"listen_addresses": "", "fsync": "off", "timezone": "UTC", "jit": "off", **settings}

    def __enter__(self) -> "Server":
        self.home = Path(tempfile.mkdtemp(prefix="timeflake-"))
        self.data = self.home / "data"
        try:
            self._create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.home)

    def _create(self) -> None:
        if SERVER_USER:
            shutil.chown(self.home, SERVER_USER)
        if self.primary:
            self.admin("pg_basebackup", "-D", self.data, "-d", self.primary.dsn(), "-R", "--checkpoint=fast")
        else:
            self.admin("initdb", self.data, "-Upostgres", "-Atrust", "-EUTF8", "--no-locale", "--no-sync", "-k")
        settings = {**self.settings, "unix_socket_directories": self.home}
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{setting}'\n" for name, setting in settings.items())

    def start(self) -> None:
        self.admin("pg_ctl", "start", "-D", self.data, "-l", self.home / "log", env=self.env)

    def stop(self, mode: str = "fast") -> None:
        self.admin("pg_ctl", "stop", "-D", self.data, "-m", mode)

    def admin(self, program: str, *arguments: str | Path, **options: Any) -> str:
        """Runs one of the server's programs as the owner of its files."""
        return run(self.bindir / program, *arguments, user=SERVER_USER, cwd=self.home, **options)

    def dsn(self, database: str = "postgres", user: str = "postgres") -> str:
        return psycopg.conninfo.make_conninfo(host=str(self.home), dbname=database, user=user)

    def connect(self, database: str = "postgres", user: str = "postgres") -> Connection:
        return psycopg.connect(self.dsn(database, user), autocommit=True, prepare_threshold=None)

    def psql(self, script: str, database: str = "postgres", user: str = "postgres") -> str:
        """Runs a script, stopping at the first error, and returns its unaligned output."""
        return run(self.bindir / "psql", "-XqAt", "-vON_ERROR_STOP=1", self.dsn(database, user), input=script)
