"""What several test files share."""

import fcntl
import lzma
import os
import re
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.harness.server import Server, run, value

ROOT = Path(__file__).parents[2]
PORTABLE = ROOT / "dist/timeflake-portable.sql"
CORE = PORTABLE.with_name("timeflake-portable-core.sql")
RELEASES = sorted(path.name for path in ROOT.glob("tests/releases/*"))
SUITE = ROOT / "tests/pg_regress"


class Database:
    """A superuser's connection to one database, and the notices that it has received."""

    def __init__(self, server, name="postgres"):
        self.server, self.name, self.notices = server, name, []
        self.connection = self.connect()
        self.connection.add_notice_handler(
            lambda n: self.notices.append(f"{n.severity}: {n.message_primary} {n.message_detail} {n.message_hint}")
        )
        self.major = self.connection.info.server_version // 10000

    def connect(self, user="postgres"):
        return self.server.connect(self.name, user)

    def close(self):
        self.connection.close()

    def install(self, edition="extension"):
        self.run("CREATE EXTENSION timeflake" if edition == "extension" else PORTABLE.read_text())
        self.internal = "_timeflake." if edition == "extension" else "_timeflake_"
        return self

    def run(self, sql, *parameters):
        return self.connection.execute(sql, parameters or None)

    def rows(self, sql, *parameters):
        return self.run(sql, *parameters).fetchall()

    def value(self, sql, *parameters):
        return value(self.connection, sql, *parameters)

    def plan(self, sql, options="COSTS OFF"):
        return "\n".join(line for (line,) in self.rows(f"EXPLAIN ({options}) {sql}"))

    def psql(self, script, user="postgres"):
        return self.server.psql(script, self.name, user)

    def tool(self, program, *arguments):
        return run(self.server.bindir / program, "-d", self.server.dsn(self.name), *arguments)

    def dump(self, *arguments):
        """Without the lines that hold a random key."""
        return re.sub(r"^\\(un)?restrict .*\n", "", self.tool("pg_dump", *arguments), flags=re.MULTILINE)

    def ensure_role(self, name):
        self.run(f"DO $$ BEGIN CREATE ROLE {name} LOGIN; EXCEPTION WHEN duplicate_object THEN END $$")


@contextmanager
def raises(sqlstate, *phrases):
    """Expects an SQL error whose message, detail or hint has each of the phrases."""
    with pytest.raises(psycopg.Error) as caught:
        yield caught
    assert caught.value.sqlstate == sqlstate, caught.value
    report = caught.value.diag
    for phrase in phrases:
        assert phrase in f"{report.message_primary} {report.message_detail} {report.message_hint}"


@contextmanager
def clean_server():
    """A server without the extension's files. Tests add some for a while, so they take turns."""
    bindir = os.environ["TIMEFLAKE_CLEAN_BINDIR"]
    with open(f"{bindir}/postgres") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with Server(bindir, env={"PATH": os.defpath}) as server:
            yield server


def released_portable(release):
    """The plain-SQL edition's file, as it was released."""
    return lzma.decompress((ROOT / f"tests/releases/{release}/timeflake-portable.sql.xz").read_bytes()).decode()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def regress(db, edition, name, suite=SUITE):
    """Runs one file of a pg_regress suite."""
    if edition != "extension" and name.startswith("extension_"):
        pytest.skip("only the extension has this")
    bindir = db.server.bindir
    pg_regress = Path(run(bindir / "pg_config", "--pkglibdir").strip()) / "pgxs/src/test/regress/pg_regress"
    output = ROOT / "target/regress" / edition / name
    output.mkdir(parents=True, exist_ok=True)
    command = [pg_regress, "--use-existing", f"--bindir={bindir}", f"--host={db.server.home}", "--user=postgres"]
    command += [f"--dbname={db.name}", f"--inputdir={suite}", f"--outputdir={output}", name]
    try:
        run(*command, cwd=ROOT)
    except RuntimeError as error:
        differences = output / "regression.diffs"
        pytest.fail(f"{error}\n{differences.read_text() if differences.exists() else ''}", pytrace=False)


REKEY_USERS = (
    "timeflake_rekey('shop.users', 'created_at', fallback_time => '2021-01-01Z', "
    "extra_columns => '{loose.user_id, loose.watchers, loose.payload, loose.url, user_totals.user_id}')"
)


KEYED = "id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at timestamptz DEFAULT '2024-01-01Z'"
# The same with a time column that the survey guesses.
DATED = KEYED.replace(" at ", " created_at ")
SHEET = "DROP TABLE IF EXISTS sheet; CREATE UNLOGGED TABLE sheet AS SELECT * FROM timeflake_survey()"
# Gives each question the first answer that its note offers.
ANSWER = "UPDATE sheet SET kind = substring(note FROM 'Make it (key|holder|skip)') WHERE kind = 'undecided'"
ANSWERED_SHEET = f"{SHEET}; {ANSWER}"
ALL = "timeflake_rekey_all('sheet')"
UNDO = "timeflake_rekey_all('sheet', undo => true)"
OLD = "f47ac10b-58cc-4372-a567-0e02b2c3d479"
UUIDV4_OF_N = "overlay(overlay(md5(n::text) PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid"


def decided_sheet(db, time_column="at"):
    """A sheet by hand, with which t is a key whatever the survey would ask."""
    db.run(f"""CREATE TEMPORARY TABLE sheet (kind, relation, column_name, time_column)
               AS VALUES ('key', 't', 'id', '{time_column}')""")


def rekey(db, call="timeflake_rekey('t', 'at')"):
    """The changed rows by table."""
    return dict(db.rows(f"SELECT * FROM {call}"))


def findings(db, kind, call="timeflake_rekey('t', 'at')"):
    """What the dry run of a call says, of one kind."""
    plan = db.rows("SELECT kind, detail FROM " + call.replace("(", "_plan(", 1))
    return [detail for found, detail in plan if found == kind]


def survey(db):
    """The kind and the share of old ids, by column."""
    listed = db.rows("SELECT concat_ws('.', relation, column_name), kind, old_share FROM timeflake_survey()")
    return {column: (kind, share) for column, kind, share in listed}


def questions(db):
    """The note of each undecided column or table."""
    asked = "SELECT concat_ws('.', relation, column_name), note FROM timeflake_survey() WHERE kind = 'undecided'"
    return dict(db.rows(asked))


def assert_blocked(db, sqlstate, *phrases, call="timeflake_rekey('t', 'at')"):
    """The dry run has one blocker, which the run raises. Returns it."""
    [blocker] = findings(db, "blocker", call)
    assert [phrase for phrase in phrases if phrase not in blocker] == [], blocker
    with raises(sqlstate, *phrases), db.connection.transaction():
        rekey(db, call)
    return blocker


def as_superuser(db, sql):
    db.run(f"RESET ROLE; {sql}; SET ROLE shop_owner")


def load_shop(db):
    """Loads uuidv4-schema.sql, within what PostgreSQL 14 allows."""
    script = (ROOT / "tests/harness/uuidv4-schema.sql").read_text()
    if db.major == 14:
        script = script.replace("SET NULL (user_id)", "CASCADE")
    db.psql("\\set n 500\n" + script)


def snapshot(db):
    """The schema and all rows, in any order."""
    return sorted(db.dump().splitlines())


def schema_changes(before, after):
    """The lines of SQL that left a schema dump, and those that joined it."""
    old, new = (
        Counter(line.strip() for line in dump.splitlines() if line[:2] not in ("", "--")) for dump in (before, after)
    )
    return sorted((old - new).elements()), sorted((new - old).elements())
