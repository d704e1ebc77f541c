"""timeflake_guard."""

import re

import pytest

from tests.harness.support import ALL, CORE, OLD, PORTABLE, SHEET, UNDO, as_superuser, raises, rekey

STRAY = "c3a1f0de-52b7-4c19-9e44-0b6d2a7f8e15"
TABLE = f"""CREATE TABLE t (id {{}} DEFAULT timeflake(), state text DEFAULT 'open',
                            created_at timestamptz DEFAULT '2024-01-01Z', PRIMARY KEY (id{{}})) {{}};
            {{}};
            INSERT INTO t VALUES ('{OLD}')"""
PARTITIONS = """CREATE TABLE t_open PARTITION OF t FOR VALUES IN ('open');
                CREATE TABLE t_done (state text NOT NULL, created_at timestamptz, id {} NOT NULL);
                ALTER TABLE t ATTACH PARTITION t_done DEFAULT"""


def guarded(db, key_type="uuid", partitioned=False):
    layout = (", state", "PARTITION BY LIST (state)", PARTITIONS.format(key_type)) if partitioned else ("", "", "")
    db.run(TABLE.format(key_type, *layout) + "; SELECT timeflake_guard('t', 'id')")


def assert_refused(db, values=f"'{STRAY}'", table="t"):
    with raises("23514", "not time-ordered", "'off'"):
        db.run(f"INSERT INTO {table} VALUES ({values})")


@pytest.mark.parametrize("key_type", ["uuid", "text", "char(36)"])
def test_it_refuses_only_ids_more_than_a_day_ahead(owner, key_type):
    guarded(owner, key_type)
    for value in [f"'{STRAY}'", f"'{STRAY.upper()}'", f"'{STRAY.replace('-', '')}'"]:
        assert_refused(owner, value)
    assert_refused(owner, "timeflake(now() + interval '24:01')")
    owner.run("INSERT INTO t VALUES (DEFAULT), (timeflake('1999-01-01Z')), (timeflake(now() + interval '23:59'))")
    owner.run("UPDATE t SET state = 'done'")
    owner.run(f"INSERT INTO t VALUES ('{OLD}') ON CONFLICT (id) DO UPDATE SET state = 'again'")
    owner.run(f"INSERT INTO t VALUES ('{OLD}') ON CONFLICT DO NOTHING")
    assert owner.rows("SELECT state, count(*) FROM t GROUP BY 1 ORDER BY 1") == [("again", 1), ("done", 3)]


PAST = "0070c10b-58cc-4372-a567-0e02b2c3d479"
GENERATORS = ["timeflake()", "timeflake_uuidv7()", "timeflake_monotonic()", "timeflake_monotonic_uuidv7()"]


@pytest.mark.parametrize("key_type", ["uuid", "text"])
@pytest.mark.parametrize(
    ("default", "rows", "is_of_version_7"),
    [
        ("timeflake_uuidv7()", "timeflake()", True),
        ("timeflake()", "timeflake_uuidv7()", False),
        ("NULL", "timeflake_uuidv7()", True),
        ("NULL", "CASE n WHEN 1 THEN gen_random_uuid() ELSE timeflake_uuidv7() END", True),
        ("NULL", "timeflake()", False),
        ("NULL", "NULL", False),
    ],
)
def test_among_version_7_it_refuses_a_uuidv4_of_the_past(owner, edition, key_type, default, rows, is_of_version_7):
    owner.run(f"""CREATE TABLE t (id {key_type} UNIQUE DEFAULT {default});
                  INSERT INTO t SELECT {rows} FROM generate_series(1, 200) n; SELECT timeflake_guard('t', 'id')""")
    for generator in GENERATORS[: 4 if edition == "extension" else 2]:
        owner.run(f"INSERT INTO t SELECT {generator} FROM generate_series(1, 1000)")
    owner.run("INSERT INTO t SELECT timeflake_uuidv7_at('2001-01-01Z') FROM generate_series(1, 1000)")
    as_uuidv4 = "(left(timeflake(now() - interval '{}')::text, 14) || '4372-a567-0e02b2c3d479')::uuid"
    owner.run(f"INSERT INTO t VALUES ({as_uuidv4.format('23:59')})")

    if not is_of_version_7:
        owner.run("INSERT INTO t SELECT timeflake('2001-01-01Z') FROM generate_series(1, 1000)")
        return
    for value in [f"'{PAST}'", f"'{PAST.upper().replace('-', '')}'", as_uuidv4.format("24:00:01")]:
        with raises("23514", "timeflake_uuidv7_at"):
            owner.run(f"INSERT INTO t VALUES ({value})")


@pytest.mark.parametrize("table", ["t", "t_done"])
def test_it_is_not_set_while_the_default_makes_uuidv4s(owner, table):
    guarded(owner, partitioned=True)
    owner.run(f"ALTER TABLE ONLY {table} ALTER id SET DEFAULT gen_random_uuid()")
    for action in ["error", "warn"]:
        with raises("55000", "public.t.id", "timeflake_adopt"):
            owner.run(f"SELECT timeflake_guard('t', action => '{action}')")
    owner.run("SELECT timeflake_guard('t', action => 'off'); SELECT timeflake_adopt('t'); SELECT timeflake_guard('t')")
    assert_refused(owner)


def test_text_that_is_no_uuid_passes(owner):
    guarded(owner, "text")
    values = f"('default_user_id'), ('V1StGXR8Z5jdHi6BmyT42'), ('request-{STRAY}'), ('{STRAY}0')"
    assert owner.run(f"INSERT INTO t VALUES {values}").rowcount == 4


@pytest.mark.parametrize("key_type", ["uuid", "text"])
def test_a_good_row_calls_no_function(owner, key_type):
    guarded(owner, key_type)
    as_superuser(owner, "SET track_functions = pl")
    with owner.connection.transaction():
        owner.run("INSERT INTO t SELECT FROM generate_series(1, 100)")
        assert owner.rows("SELECT funcname FROM pg_stat_xact_user_functions WHERE funcname ~ 'trigger'") == []


def test_a_long_transaction_goes_by_the_clock(owner):
    guarded(owner)
    with owner.connection.transaction():
        owner.run("SELECT pg_sleep(0.05)")
        owner.run("INSERT INTO t VALUES (timeflake(now() + interval '24 hours 20 ms'))")
    assert owner.value("SELECT count(*) FROM t") == 2


@pytest.mark.parametrize("key_type", ["uuid", "text"])
def test_old_rows_move_between_partitions(owner, key_type):
    guarded(owner, key_type, partitioned=True)
    owner.run("SELECT timeflake_guard('t', 'id', 'off')")
    owner.run("INSERT INTO t SELECT gen_random_uuid() FROM generate_series(1, 20); SELECT timeflake_guard('t', 'id')")
    with owner.connection.transaction():
        owner.run("UPDATE t SET state = 'done'; UPDATE t SET state = 'open'; UPDATE t SET state = 'done'")
        with raises("23514"), owner.connection.transaction():
            owner.run(f"INSERT INTO t VALUES ('{STRAY}')")
    assert owner.value("SELECT count(*) FROM t_done") == 21
    assert_refused(owner, f"'{OLD}'")
    assert_refused(owner, f"'done', now(), '{STRAY}'", "t_done")
    with raises("42809", "Guard public.t instead"):
        owner.run("SELECT timeflake_guard('t_open', 'id')")


def test_calling_it_again_changes_the_action(owner):
    guarded(owner)
    owner.run("CREATE TABLE child () INHERITS (t); SET application_name = 'importer'")
    owner.run("""ALTER TABLE t RENAME id TO "The Id"; SELECT timeflake_guard('t', action => ' Warn ')""")
    owner.run(f"INSERT INTO t VALUES ('{STRAY}')")
    [warning] = owner.notices
    assert warning.startswith("WARNING") and '"shop_owner"' in warning and '"importer"' in warning
    owner.run("""SELECT timeflake_guard('t'); ALTER TABLE t RENAME "The Id" TO id""")
    assert_refused(owner, table="child")
    owner.run("SELECT timeflake_guard('t', action => 'off'); SELECT timeflake_guard('t', action => 'off')")
    assert owner.rows("SELECT tgname FROM pg_trigger") == []


def test_bad_arguments(owner):
    guarded(owner)
    as_superuser(owner, "CREATE TABLE theirs (id uuid PRIMARY KEY)")
    for arguments, sqlstate in [
        ("NULL", "22004"),
        ("'t', action => NULL", "22004"),
        ("'t', action => 'on'", "22023"),
        ("'t', 'created_at'", "42804"),
        ("'theirs'", "42501"),
    ]:
        with raises(sqlstate):
            owner.run(f"SELECT timeflake_guard({arguments})")
    assert_refused(owner)


def test_a_writer_needs_no_right_to_our_functions(owner):
    guarded(owner)
    as_superuser(owner, "REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC; SELECT timeflake_guard('t')")
    assert_refused(owner)


def test_a_guarded_table_is_rekeyed_undone_restored_and_updated(owner, edition, new_database):
    guarded(owner, partitioned=True)
    owner.run(SHEET)
    assert rekey(owner, ALL) == rekey(owner, UNDO) == {"t": 1}
    assert_refused(owner)

    copy = new_database()
    copy.psql(owner.dump())
    if edition == "portable":
        copy.run(PORTABLE.read_text())
    assert copy.value("SELECT id::text FROM t") == OLD
    assert_refused(copy)
    assert "_timeflake" not in "".join(re.findall("CREATE TRIGGER .*", copy.dump()))


def test_it_outlasts_the_core_file(new_database):
    db = new_database().install("portable")
    guarded(db, partitioned=True)
    db.run(CORE.read_text())
    assert db.value("SELECT to_regproc('timeflake_guard')") is None
    db.run("INSERT INTO t DEFAULT VALUES; UPDATE t SET state = 'done'")
    assert_refused(db)
    db.install("portable").run(f"SELECT timeflake_guard('t', 'id', 'off'); INSERT INTO t VALUES ('{STRAY}')")
