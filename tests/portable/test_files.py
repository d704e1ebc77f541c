"""The three files of the plain-SQL edition: the whole, the core and the one that removes them."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.harness.server import run
from tests.harness.support import CORE, PORTABLE, RELEASES, Database, clean_server, raises, regress, released_portable
from tests.install.test_update import install_released

UNINSTALL = PORTABLE.with_name("timeflake-portable-uninstall.sql")
TAKEN_BY_TOOLS = {
    "a parameter of Knex or JDBC": r"\?",
    "a placeholder of Flyway or Liquibase": r"\$\{",
    "a named parameter": r"(?<!:):[A-Za-z_]|(?<![:\w]):\w",
    "a psql command": r"(?m)^\s*\\",
    "a directive in a comment": r"(?i)\s--\s*(comment|changeset|rollback|precondition|property|include|ignoreLines"
    r"|validCheckSum|liquibase|migrate|name:|[+>@/])",
    "a character that needs an encoding": r"[^\n -~]",
}
KNEX = """
    const knex = require("knex")({ client: "pg", connection: {} });
    knex.raw(require("fs").readFileSync(process.env.FILE, "utf8")).then(() => knex.destroy());"""
ALEMBIC = """
import os
from pathlib import Path

import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations

sql = Path(os.environ["FILE"]).read_text()
with sa.create_engine("postgresql+psycopg://").begin() as connection:
    op = Operations(MigrationContext.configure(connection))
    {}"""
TOOLS = {
    "knex": ("node", KNEX),
    "alembic": (sys.executable, ALEMBIC.format("op.execute(sql)")),
    "driver": (
        sys.executable,
        ALEMBIC.format("connection.exec_driver_sql(sql, execution_options={'no_parameters': True})"),
    ),
    "ddl": (sys.executable, ALEMBIC.format("connection.execute(sa.DDL(sql.replace('%', '%%')))")),
}


def psql(db, file):
    db.tool("psql", "-Xq", "-vON_ERROR_STOP=1", "-f", file)
    return db


@pytest.mark.parametrize("file", [PORTABLE, CORE, UNINSTALL], ids=lambda file: file.name)
def test_it_holds_nothing_that_tools_take_for_their_own(file):
    found = {kind: re.findall(f"{pattern}.*", file.read_text()) for kind, pattern in TAKEN_BY_TOOLS.items()}
    assert {kind: places for kind, places in found.items() if places} == {}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_does_what_psql_does(new_database, tool):
    db, model = new_database(), new_database()
    program, script = TOOLS[tool]
    env = {**os.environ, "PGHOST": str(db.server.home), "PGUSER": "postgres", "PGDATABASE": db.name}
    for file in [PORTABLE, CORE, UNINSTALL]:
        run(program, "-", input=script, env={**env, "FILE": str(file)})
        assert db.dump() == psql(model, file).dump()


@pytest.mark.parametrize("name", ["bad_input", "generate", "parse", "pasted", "time", "typeid", "vectors"])
def test_the_core_has_all_but_migration(new_database, name):
    db = psql(new_database(), CORE)
    assert db.rows("SELECT proname FROM pg_proc WHERE proname ~ 'rekey|survey|adopt'") == []
    regress(db, "core", name)


def test_either_file_replaces_the_other_and_a_release(new_database, release):
    fresh = {file: psql(new_database(), file).dump() for file in [PORTABLE, CORE]}
    assert fresh[CORE].count("\n") < fresh[PORTABLE].count("\n") / 3
    db = install_released(new_database(), "portable", release)
    for file in [CORE, PORTABLE, CORE, CORE]:
        assert psql(db, file).dump() == fresh[file]


@pytest.mark.parametrize("file", [PORTABLE, CORE, *RELEASES])
def test_uninstalling_leaves_the_users_own_and_waits_for_what_depends(new_database, file):
    db = new_database()
    db.run("""CREATE FUNCTION timeflake(n integer) RETURNS integer RETURN n;
              CREATE FUNCTION _timeflake_x() RETURNS integer RETURN 1;
              CREATE TABLE events (id uuid)""")
    before = db.dump("--no-comments")
    db.psql(released_portable(file) if file in RELEASES else file.read_text())
    db.run("ALTER TABLE events ALTER id SET DEFAULT timeflake()")
    with raises("2BP01", "events"):
        db.run(UNINSTALL.read_text())
    db.run("INSERT INTO events DEFAULT VALUES; TRUNCATE events; ALTER TABLE events ALTER id DROP DEFAULT")
    assert psql(db, UNINSTALL).dump("--no-comments") == before
    with raises("42704", "not installed"):
        db.run(UNINSTALL.read_text())


def test_uninstalling_spares_the_extension(db):
    with raises("42704", "DROP EXTENSION"):
        db.run(UNINSTALL.read_text())


def test_as_an_sql_only_extension():
    with clean_server() as server:
        folder = Path(run(server.bindir / "pg_config", "--sharedir").strip()) / "extension"
        files = {
            folder / "timeflake.control": "default_version = '1'\nsuperuser = false\n",
            folder / "timeflake--1.sql": CORE.read_text(),
            folder / "timeflake--1--2.sql": PORTABLE.read_text(),
        }
        try:
            for path, text in files.items():
                path.write_text(text)
            db = Database(server)
            empty = db.dump()
            db.install().run("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT timeflake(), at timestamptz DEFAULT now())")
            db.run("ALTER EXTENSION timeflake UPDATE TO '2'; INSERT INTO t VALUES (gen_random_uuid())")
            assert db.rows("SELECT * FROM timeflake_rekey('t', 'at')") == [("t", 1)]
            assert "FUNCTION" not in db.dump()
            with raises("42710", "already installed"):
                db.install("portable")
            db.run("DROP TABLE t, t_timeflake_map; DROP EXTENSION timeflake")
            assert db.dump() == empty
        finally:
            for path in files:
                path.unlink()
