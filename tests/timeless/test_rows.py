"""When a column counts as holding ids without a time, and what the look at its rows costs."""

import re

import psycopg
import pytest

from tests.harness.server import Server
from tests.harness.support import OLD, ROOT, Database, raises, rekey

READ = "SELECT count(*) FROM t WHERE timeflake_timestamp(id::uuid) < '2000-01-01Z'"
WRITE = "DELETE FROM t WHERE timeflake_timestamp(id::uuid) < '2000-01-01Z'"
LAYOUTS = {
    "key": "CREATE TABLE t (id uuid PRIMARY KEY, n int)",
    "no index": "CREATE TABLE t (id uuid, n int)",
    "later key": "CREATE TABLE t (id uuid, n int); CREATE INDEX ON t (n, id DESC)",
    "useless indexes": """CREATE TABLE t (id uuid, n int);
                          CREATE INDEX ON t (id) WHERE n < 0; CREATE INDEX ON t USING hash (id)""",
    "text": "CREATE TABLE t (id varchar(36) PRIMARY KEY, n int)",
    "partitions by id": """
        CREATE TABLE t (id uuid PRIMARY KEY, n int) PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO (timeflake_min('2050-01-01Z'));
        CREATE TABLE rest (n int, id uuid NOT NULL); ALTER TABLE t ATTACH PARTITION rest DEFAULT""",
    "partitions by hash": """
        CREATE TABLE t (id uuid, n int) PARTITION BY HASH (n);
        CREATE TABLE even PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)""",
}
ANALYZE_PARTS = """DO $$ BEGIN EXECUTE (SELECT 'ANALYZE ' || string_agg(relname, ', ') FROM pg_class
                                        WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace); END $$"""


def fill(db, is_timeless, rows=40000):
    db.run(f"""INSERT INTO t (id, n)
               SELECT CASE WHEN {is_timeless} THEN ('c' || substr(md5(n::text), 2))::uuid ELSE timeflake() END, n
               FROM generate_series(1, {rows}) n""")


def is_refused(db, statement):
    try:
        with db.connection.transaction(force_rollback=True):
            db.run(statement)
    except psycopg.errors.ObjectNotInPrerequisiteState:
        return True
    return False


def pages_read(db, statement):
    count = "SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class WHERE relname IN ('t', 't_pkey')"
    with db.connection.transaction(force_rollback=True):
        before = db.value(count)
        db.run(statement)
        return db.value(count) - before


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("is_timeless", "is_many"), [("n % 50 = 0", True), ("n > 39200", True), ("n % 1000 = 1", False), ("n <= 40", False)]
)
def test_many_stop_a_read_and_any_a_write(db, layout, is_timeless, is_many):
    db.run(LAYOUTS[layout])
    fill(db, is_timeless)
    for step in ["SELECT", ANALYZE_PARTS, "ANALYZE t"]:
        db.run(step)
        assert (is_refused(db, READ), is_refused(db, WRITE)) == (is_many, True), step

    # The statistics are now stale.
    db.run(f"DELETE FROM t WHERE {is_timeless}")
    assert (is_refused(db, READ), is_refused(db, WRITE)) == (False, False)
    db.run(f"INSERT INTO t (id, n) VALUES ('{OLD}', 0)")
    assert (is_refused(db, READ), is_refused(db, WRITE)) == (False, True)


@pytest.mark.parametrize(
    ("value", "is_timeless"),
    [
        ("timeflake_uuidv7_at(now() + interval '99 years 11 months')", False),
        ("timeflake_uuidv7_at(now() + interval '100 years 2 days')", True),
        ("'ffffffff-fffe-ffff-ffff-ffffffffffff'", True),
        ("'ffffffff-ffff-0000-0000-000000000000'", False),
        ("NULL", False),
    ],
)
@pytest.mark.parametrize("layout", ["no index", "later key"])
def test_an_id_is_timeless_from_100_years_on_unless_it_is_a_sentinel(db, layout, value, is_timeless):
    db.run(f"{LAYOUTS[layout]}; INSERT INTO t VALUES ({value}), ({value}); ANALYZE t")
    assert is_refused(db, READ) == is_refused(db, WRITE) == is_timeless


@pytest.mark.parametrize("spelling", ["upper({}::text)", "timeflake_to_hex({})", "timeflake_to_base62({})"])
def test_a_text_key_in_any_form(db, spelling):
    db.run(f"CREATE TABLE t AS SELECT {spelling.format(f'uuid {OLD!r}')} AS id")
    assert is_refused(db, "SELECT max(timeflake_text_timestamp(id)) FROM t")


def test_only_a_parent_leaves_its_children_out(db):
    db.run(f"CREATE TABLE t (id uuid); CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES ('{OLD}')")
    assert is_refused(db, WRITE) and not is_refused(db, WRITE.replace("FROM", "FROM ONLY"))


def test_another_sessions_temporary_child_is_not_read(db):
    db.run("CREATE TABLE t (id uuid)")
    with db.connect() as other:
        other.execute(f"CREATE TEMP TABLE child () INHERITS (t); INSERT INTO child VALUES ('{OLD}')")
        assert not is_refused(db, WRITE)


def test_a_read_waits_for_no_partition_that_it_skips(db):
    db.run(f"{LAYOUTS['partitions by id']}; SET lock_timeout = '1 s'")
    with db.connect() as other, other.transaction():
        other.execute("LOCK rest")
        assert db.value(READ) == 0


def test_it_sees_the_rows_that_the_statement_sees(db):
    db.run(f"{LAYOUTS['key']}; INSERT INTO t VALUES ('{OLD}')")
    with db.connect() as other:
        with db.connection.transaction():
            db.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT")
            other.execute("DELETE FROM t")
            assert is_refused(db, READ)
        with other.transaction():
            other.execute(f"INSERT INTO t VALUES ('{OLD}')")
            assert not is_refused(db, READ) and not is_refused(db, WRITE)


def test_the_work_is_bounded(db):
    db.run(LAYOUTS["key"])
    fill(db, "false", rows=100000)
    assert 50 < pages_read(db, f"{READ} LIMIT 0") <= 110
    db.run("ANALYZE t")
    assert pages_read(db, f"{READ} LIMIT 0") <= 10
    assert pages_read(db, WRITE) <= 20


def test_reads_look_at_no_row_between_a_rekey_and_its_vacuum(db):
    db.run("""CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz DEFAULT now());
              INSERT INTO t SELECT gen_random_uuid() FROM generate_series(1, 20000); ANALYZE t""")
    rekey(db)
    # For a range, PostgreSQL's own estimate would read the index's end.
    db.run("SET timeflake.enable_time_rewrite = off")
    assert pages_read(db, f"{READ} LIMIT 0") <= 10


@pytest.mark.parametrize("layout", ["key", "no index"])
def test_it_takes_no_predicate_lock(db, layout):
    db.run(f"{LAYOUTS[layout]}; CREATE TABLE log (n bigint)")
    fill(db, "false", rows=1000)
    with db.connection.transaction():
        db.run("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
        unread = READ.replace("(id::uuid)", "(coalesce(id, id))") + " LIMIT 0"
        db.run(f"{unread}; INSERT INTO log {unread}")
        assert db.rows("SELECT FROM pg_locks WHERE mode = 'SIReadLock' AND pid = pg_backend_pid()") == []


def test_a_standby_refuses_too():
    with Server() as primary:
        db = Database(primary).install()
        db.run(f"""{LAYOUTS["partitions by id"]};
                   CREATE UNLOGGED TABLE scratch PARTITION OF t
                     FOR VALUES FROM (timeflake_min('2050-01-01Z')) TO (timeflake_min('2060-01-01Z'))""")
        fill(db, "n % 2 = 0", rows=1000)
        with Server(primary=primary) as standby, raises("55000"):
            Database(standby).run(READ)


def test_the_changelogs_query_tells_beforehand(new_database):
    [query] = re.findall(r"```sql\n(SELECT count.*?timeless.*?)```", (ROOT / "CHANGELOG.md").read_text(), re.DOTALL)
    db = new_database()
    db.run(f"CREATE EXTENSION timeflake VERSION '0.3.0'; {LAYOUTS['key']}")
    fill(db, "n % 50 = 0", rows=999)
    db.run("INSERT INTO t VALUES (timeflake_max('infinity')); ALTER TABLE t RENAME TO events")
    assert [(rows, float(percent)) for rows, percent in db.rows(query)] == [(19, 1.9)]
