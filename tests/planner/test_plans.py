"""The plans that time conditions get."""

import pytest

from tests.harness.server import Server
from tests.harness.support import Database, raises

TIME = "timeflake_timestamp(id)"
DAY = "timestamptz '2025-01-10Z'"
HOUR = f"{TIME} >= {DAY} AND {TIME} < {DAY} + interval '1 hour'"
SETUP = """
    CREATE TABLE events (id uuid PRIMARY KEY, n int);
    INSERT INTO events SELECT timeflake(timestamptz '2025-01-01Z' + n * interval '1 minute'), n
      FROM generate_series(0, 39999) n;
    CREATE TABLE moments (at timestamptz);
    INSERT INTO moments VALUES ('2025-01-10Z'), ('2025-01-11Z');
    ANALYZE"""
MONTHS = """
    CREATE TABLE months (id uuid) PARTITION BY RANGE (id);
    CREATE TABLE january PARTITION OF months FOR VALUES FROM (MINVALUE) TO (timeflake_min('2025-02-01Z'));
    CREATE TABLE later PARTITION OF months FOR VALUES FROM (timeflake_min('2025-02-01Z')) TO (MAXVALUE)"""


@pytest.fixture
def events(db):
    db.run(SETUP)
    return db


def assert_uses_the_key(db, *queries):
    for query in queries:
        plan = db.plan(query)
        assert "Index Cond: (id " in plan.replace("((", "(") and "Seq Scan on events" not in plan, f"{query}\n{plan}"


def estimate(db, query):
    return db.value(f"EXPLAIN (FORMAT JSON) {query}")[0]["Plan"]["Plan Rows"]


def test_operators_and_bounds(events):
    events.run("SELECT timeflake_create_casts()")
    early, late = "'2025-01-01 01:00Z'", "'2025-01-28 17:00Z'"
    conditions = [f"{TIME} {op} {early}" for op in ("<", "<=", "=")] + [f"{TIME} {op} {late}" for op in (">", ">=")]
    conditions += [
        f"{early} > {TIME}",
        f"NOT {TIME} >= {early}",
        f"{TIME} BETWEEN {DAY} AND {DAY} + interval '1 hour'",
        f"{TIME} < {early} OR {TIME} > {late}",
        f"{TIME} < timestamp '2025-01-01 01:00'",
        f"{TIME} >= date '2025-01-29'",
        f"{TIME} >= now() + interval '1000 years'",
        f"{TIME} = (SELECT max(at) FROM moments)",
        f"id::timestamptz < {early}",
        "timeflake_unix_ms(id) < 1735689660000",
        "timeflake_unix_ms(id) < 5",
        "5::smallint >= timeflake_unix_ms(id)",
    ]
    assert_uses_the_key(events, *(f"SELECT * FROM events WHERE {condition}" for condition in conditions))


def test_query_shapes(events):
    events.run("""CREATE VIEW plain AS SELECT id, timeflake_timestamp(id) AS at FROM events;
                  CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM events WHERE n >= 0""")
    near = f"{TIME} >= at AND {TIME} < at + interval '1 minute'"
    assert_uses_the_key(
        events,
        f"SELECT * FROM plain WHERE at = {DAY}",
        f"SELECT * FROM barrier WHERE {TIME} = {DAY}",
        f"WITH e AS (SELECT * FROM events) SELECT * FROM e WHERE {HOUR}",
        f"WITH e AS MATERIALIZED (SELECT * FROM events WHERE {HOUR}) SELECT * FROM e",
        f"SELECT id FROM events WHERE {HOUR} UNION ALL SELECT id FROM events WHERE {TIME} = {DAY}",
        f"SELECT * FROM moments JOIN events ON {near}",
        f"SELECT * FROM moments JOIN events ON {TIME} = at",
        f"SELECT * FROM moments LEFT JOIN events ON {near}",
        f"SELECT * FROM moments WHERE EXISTS (SELECT FROM events WHERE {near})",
        f"SELECT * FROM moments WHERE at IN (SELECT {TIME} FROM events)",
        f"SELECT * FROM moments JOIN events ON {TIME} >= at::date AND {TIME} < at::date + 1 WHERE at > now()",
        f"SELECT * FROM moments WHERE NOT EXISTS (SELECT FROM events WHERE {near})",
        f"SELECT (SELECT count(*) FROM events WHERE {near}) FROM moments",
        f"SELECT max(n) FROM events WHERE {HOUR}",
        f"UPDATE events SET n = 0 WHERE {HOUR}",
        f"DELETE FROM events WHERE {HOUR}",
    )
    if events.major >= 15:
        assert_uses_the_key(events, f"MERGE INTO events USING moments ON {near} WHEN MATCHED THEN DELETE")


def test_generic_plans(events):
    events.run("SET plan_cache_mode = force_generic_plan")
    events.run(f"PREPARE between_times (timestamptz, date) AS SELECT * FROM events WHERE {TIME} BETWEEN $1 AND $2")
    assert_uses_the_key(events, "EXECUTE between_times(NULL, NULL)")


def test_a_domain(db):
    db.run("CREATE DOMAIN event_id AS uuid;" + SETUP.replace("id uuid", "id event_id"))
    assert "Index Cond" in db.plan(f"SELECT * FROM events WHERE {HOUR}")


def test_row_security(events):
    events.ensure_role("reader")
    events.run("""ALTER TABLE events ENABLE ROW LEVEL SECURITY; GRANT SELECT ON events, moments TO reader;
                  CREATE POLICY even ON events USING (n % 2 = 0); SET ROLE reader""")
    assert_uses_the_key(
        events, f"SELECT * FROM events WHERE {HOUR}", f"SELECT * FROM moments JOIN events ON {TIME} = at"
    )
    assert events.value(f"SELECT count(*) FROM events WHERE {HOUR}") == 30
    events.run(f"RESET ROLE; ALTER POLICY even ON events USING ({HOUR}); SET ROLE reader")
    assert_uses_the_key(events, "SELECT * FROM events")
    assert events.value("SELECT count(*) FROM events") == 60


def test_pruning(db):
    db.run(MONTHS)
    assert "later" not in db.plan(f"SELECT * FROM months WHERE {TIME} < '2025-02-01Z'")
    assert "Subplans Removed: 1" in db.plan(f"SELECT * FROM months WHERE {TIME} >= now() + interval '100 years'")
    plan = db.plan(f"SELECT * FROM months WHERE {TIME} < (SELECT {DAY})", "ANALYZE, COSTS OFF")
    assert "later months_2 (never executed)" in plan


def test_a_join_prunes_for_each_outer_row(events):
    events.run(f"{MONTHS}; CREATE INDEX ON months (id); INSERT INTO months SELECT id FROM events; ANALYZE")
    plan = events.plan(f"SELECT * FROM moments JOIN months ON {TIME} = at", "ANALYZE, COSTS OFF")
    assert "on later months_2 (never executed)" in plan


@pytest.mark.parametrize("sides", ["months LEFT JOIN moments", "months FULL JOIN moments"])
def test_the_on_of_an_outer_join_prunes_no_kept_row(events, sides):
    events.run(f"{MONTHS}; INSERT INTO months VALUES (timeflake('2025-03-01Z'))")
    query = f"SELECT count(id) FROM {sides} ON at = {TIME} AND {TIME} < '2025-02-01Z'"
    assert events.value(query) == 1


def test_a_childs_check_on_the_id_excludes_it(events):
    events.run("CREATE TABLE old (CHECK (id < timeflake_min('2020-01-01Z'))) INHERITS (events)")
    assert " old" not in events.plan(f"SELECT * FROM events WHERE {TIME} >= {DAY}")


def test_an_or_uses_other_indexes_beside_the_key(events):
    events.run("CREATE INDEX ON events (n)")
    assert_uses_the_key(events, f"SELECT * FROM events WHERE {HOUR} OR n = 5")


def test_pruned_partitions_are_not_locked(db):
    db.run(MONTHS + f"; CREATE TABLE elsewhere (id uuid); CREATE INDEX ON elsewhere ({TIME})")
    with db.connection.transaction():
        db.run(f"SELECT * FROM months WHERE {TIME} < '2025-02-01Z'")
        assert db.value("SELECT count(*) FROM pg_locks WHERE relation = 'later'::regclass") == 0


def test_parallel_plans(events):
    events.run("""SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET enable_seqscan = off;
                  SET min_parallel_index_scan_size = 0; SET min_parallel_table_scan_size = 0""")
    query = f"SELECT count(n) FROM events WHERE {TIME} >= {DAY} + interval '0'"
    assert "Parallel" in events.plan(query)
    assert_uses_the_key(events, query)
    assert events.value(query) == 40000 - 9 * 1440


def test_estimates_equal_those_of_a_range_on_the_id(events):
    for start, end in [(DAY, f"{DAY} + interval '1 day'"), ("at", "at + interval '1 day'")]:
        query = "SELECT * FROM events, moments WHERE "
        by_id = f"id >= timeflake_min({start}) AND id < timeflake_min({end})"
        by_time = f"{TIME} >= {start} AND {TIME} < {end}"
        for rest in ["", " OR n = 1"]:
            expected = estimate(events, query + by_id + rest)
            assert estimate(events, query + by_time + rest) == pytest.approx(expected, rel=0.01)


def test_the_first_statement_of_a_connection(events):
    assert "Index Cond" in events.psql(f"EXPLAIN SELECT * FROM events WHERE {HOUR}")


def test_the_setting_also_before_the_library_loads(events):
    events.ensure_role("reader")
    script = f"SET timeflake.enable_time_rewrite = off; EXPLAIN SELECT * FROM events WHERE {HOUR}"
    events.run("GRANT SELECT ON events TO reader")
    assert "Seq Scan" in events.psql(script, "reader")


def test_preloaded_in_a_database_without_the_extension():
    with Server(shared_preload_libraries="timeflake") as server:
        db = Database(server)
        db.run("""CREATE FUNCTION timeflake_timestamp(uuid) RETURNS timestamptz
                    LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RETURN '2000-01-01Z'; END $$;
                  CREATE TABLE events AS SELECT gen_random_uuid() AS id""")
        assert db.value(f"SELECT count(*) FROM events WHERE {TIME} = '2000-01-01Z'") == 1
        assert db.value("SHOW timeflake.enable_time_rewrite") == "on"


def test_generated_columns_are_as_the_docs_say(events):
    events.run(f"ALTER TABLE events ADD at timestamptz GENERATED ALWAYS AS ({TIME}) STORED")
    assert "Seq Scan" in events.plan(f"SELECT * FROM events WHERE at = {DAY}")
    if events.major >= 18:
        with raises("0A000", "user-defined function"):
            events.run(f"ALTER TABLE events ADD made timestamptz GENERATED ALWAYS AS ({TIME}) VIRTUAL")
