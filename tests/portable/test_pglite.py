"""The plain-SQL edition on PGlite, which is PostgreSQL compiled to WebAssembly."""

import os
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.harness.support import PORTABLE, ROOT, SUITE, regress, wait_until

SERVE = """
    const { PGlite } = require("@electric-sql/pglite");
    const { PGLiteSocketServer } = require("@electric-sql/pglite-socket");
    (async () => {
      const db = await PGlite.create();
      await db.exec(require("fs").readFileSync(process.env.FILE, "utf8"));
      await db.exec("SET search_path = public");
      await new PGLiteSocketServer({ db, path: process.env.SOCKET, maxConnections: 4 }).start();
    })();"""


def without_copy(name, folder):
    """PGlite's socket does not serve COPY, so the vectors go in by INSERT."""
    rows = [
        str(tuple(line.split(","))) for line in (ROOT / "tests/pg_regress/vectors.csv").read_text().splitlines()[1:]
    ]
    insert = f"INSERT INTO vectors VALUES {', '.join(rows)};"
    for file in [f"sql/{name}.sql", f"expected/{name}.out"]:
        (folder / file).parent.mkdir(parents=True)
        (folder / file).write_text(re.sub(r"\\copy vectors .*", insert, (SUITE / file).read_text()))
    return folder


@pytest.mark.parametrize(
    "name", [path.stem for path in sorted(SUITE.glob("sql/*.sql")) if "extension_" not in path.stem]
)
def test_regression_files(name, tmp_path_factory):
    home = tmp_path_factory.mktemp("pglite")
    socket = home / ".s.PGSQL.5432"
    env = {**os.environ, "FILE": str(PORTABLE), "SOCKET": str(socket)}
    with subprocess.Popen(["node", "-e", SERVE], env=env) as node:
        try:
            wait_until(lambda: socket.exists() or node.poll() is not None)
            server = SimpleNamespace(home=home, bindir=Path(os.environ["TIMEFLAKE_BINDIR"]))
            suite = without_copy(name, home / "pg_regress")
            regress(SimpleNamespace(server=server, name="postgres"), "pglite", name, suite)
        finally:
            node.kill()
