"""A case for each invariant in src/pg/planner/README.md."""

import re

import psycopg
import pytest

from tests.harness.support import raises
from tests.planner.random_queries import FAILING
from tests.planner.random_tables import BOUNDS
from tests.planner.test_plans import DAY, HOUR, MONTHS, SETUP, TIME


@pytest.fixture(autouse=True)
def events(db):
    db.run(SETUP)


def on_and_off(db, query):
    results = []
    for setting in ["off", "on"]:
        db.run(f"SET timeflake.enable_time_rewrite = {setting}")
        results.append(db.rows(query))
    return results


def filters(plan):
    return " ".join(re.findall("Filter: .*", plan))


def test_the_condition_always_runs(db):
    plan = db.plan(f"SELECT * FROM events WHERE {HOUR}")
    assert "Index Cond: ((id >=" in plan and filters(plan).count(TIME) == 2


def test_a_policy_runs_first_although_the_query_repeats_it(db):
    db.ensure_role("reader")
    db.run(f"""
        CREATE FUNCTION horizon() RETURNS timestamptz STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN '2025-01-01Z'; END $$;
        CREATE FUNCTION seen(text) RETURNS boolean COST 1 LANGUAGE plpgsql
          AS $$ BEGIN RAISE NOTICE '%', $1; RETURN true; END $$;
        CREATE TABLE notes (id uuid PRIMARY KEY, body text);
        CREATE TABLE drafts (LIKE notes);
        INSERT INTO notes VALUES (timeflake('2024-01-01Z'), 'hidden'), (timeflake('2025-06-01Z'), 'shown');
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY recent ON notes USING ({TIME} >= horizon());
        GRANT SELECT ON notes, drafts TO reader;
        ANALYZE notes;
        SET ROLE reader""")
    db.run(f"SELECT FROM (TABLE notes UNION ALL TABLE drafts) u WHERE {TIME} >= horizon() AND seen(body)")
    assert [notice.split()[1] for notice in db.notices] == ["shown"]


def test_a_cursors_row_under_a_policy_on_the_time(db):
    db.ensure_role("reader")
    db.run(f"""ALTER TABLE events ENABLE ROW LEVEL SECURITY; CREATE POLICY hour ON events USING ({HOUR});
               GRANT ALL ON events TO reader; SET ROLE reader; SET enable_tidscan = off; SET random_page_cost = 0""")
    with db.connection.transaction():
        db.run("DECLARE place CURSOR FOR SELECT FROM events FOR UPDATE; MOVE place")
        assert db.run("DELETE FROM events WHERE CURRENT OF place").rowcount == 1


@pytest.mark.parametrize("zone", ["UTC+3", "GMT-03:00", "UTC5UTC,M1.2.0,M1.3.0"])
@pytest.mark.parametrize("name", ["UTC", "GMT"])
def test_utc_means_what_postgres_takes_it_for(db, zone, name):
    db.run(f"SET TimeZone = '{zone}'")
    local = f"({TIME} AT TIME ZONE '{name}')"
    for query in [
        f"SELECT min(n), max(n) FROM events WHERE {local}::date = '2025-01-15'",
        f"SELECT min(n), max(n) FROM events WHERE date_trunc('day', {TIME}, '{name}') < '2025-01-15Z'",
        f"SELECT {local} FROM events ORDER BY 1 LIMIT 30000",
    ]:
        off, on = on_and_off(db, query)
        assert on == off, query


@pytest.mark.parametrize("condition", FAILING)
def test_a_row_that_joins_nothing_raises_no_error(db, condition):
    db.run(f"""{BOUNDS}; ALTER TABLE events ADD tenant int DEFAULT 1; CREATE INDEX ON events (tenant, id); ANALYZE;
               SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
               SET enable_memoize = off""")
    condition = f"e.tenant = o.tenant AND ({condition.format(time='timeflake_timestamp(e.id)')})"
    for query in [
        f"SELECT count(e.n) FROM broken o LEFT JOIN events e ON {condition}",
        f"SELECT sum((SELECT count(*) FROM events e WHERE {condition})) FROM broken o",
    ]:
        off, on = on_and_off(db, query)
        assert on == off, query


def test_a_zone_from_another_table_uses_the_key(db):
    db.run("CREATE TABLE users AS SELECT 'Europe/Paris' AS zone; ANALYZE users")
    query = f"SELECT count(*) FROM users JOIN events ON ({TIME} AT TIME ZONE zone)::date = '2025-01-05'"
    assert "Index Cond: ((id >=" in db.plan(query) and db.value(query) == 1440


@pytest.mark.parametrize(
    ("condition", "sqlstate"),
    [
        (f"{TIME} AT TIME ZONE 'not set' < '2000-01-01'", "22023"),
        (f"{TIME} + interval '300000 years' < {DAY}", "22008"),
        (f"{TIME} > at + interval '1 day'", "22008"),
    ],
)
def test_the_querys_own_error_still_comes_but_only_from_a_row(db, condition, sqlstate):
    db.run("UPDATE moments SET at = '294276-12-31 23:00Z'; SET enable_seqscan = off")
    query = f"SELECT count(*) FROM moments LEFT JOIN events ON {condition}"
    with raises(sqlstate):
        db.run(query)
    db.run("DELETE FROM events")
    assert db.value(query) == 2


@pytest.mark.parametrize("table", ["events", "months", "(TABLE months UNION ALL SELECT id FROM events OFFSET 0)"])
def test_no_range_is_left_as_a_filter(db, table):
    db.run(f"""{MONTHS}; INSERT INTO months SELECT id FROM events; CREATE INDEX ON months (id); ANALYZE""")
    conditions = [
        HOUR,
        f"{TIME}::date = '2025-01-10' OR {TIME} < {DAY}",
        f"{TIME} BETWEEN at AND at + interval '1 min'",
    ]
    for indexes in ["on", "off"]:
        db.run(f"SET enable_indexscan = {indexes}; SET enable_bitmapscan = {indexes}")
        for condition in conditions:
            found = filters(db.plan(f"SELECT * FROM moments, {table} e WHERE {condition}"))
            assert "timeflake_timestamp" in found and not re.search(r"id [<>]=", found), condition


def test_a_brin_index(db):
    db.run("ALTER TABLE events DROP CONSTRAINT events_pkey; CREATE INDEX ON events USING brin (id)")
    db.run("CREATE INDEX ON events USING brin (n); ANALYZE; SET enable_seqscan = off")
    assert "events_id_idx" in db.plan(f"SELECT * FROM events WHERE {HOUR}")
    assert db.value(f"SELECT count(*) FROM events WHERE {HOUR}") == 60
    assert db.value(f"SELECT count({TIME}) FROM events WHERE n < 60") == 60


def test_a_brin_index_is_not_worth_computing_a_zone_for_half_the_rows(db):
    db.run("""ALTER TABLE events DROP CONSTRAINT events_pkey;
              CREATE INDEX ON events USING brin (id) WITH (pages_per_range = 1); ANALYZE""")
    for last_day, scan in [("2025-01-01", "Bitmap Heap Scan"), ("2025-01-14", "Seq Scan")]:
        assert scan in db.plan(f"SELECT * FROM events WHERE {TIME}::date BETWEEN '2025-01-01' AND '{last_day}'")


def test_a_wrapper_that_runs_in_workers(db):
    file = db.server.home / f"{db.name}.csv"
    db.run(f"""COPY events TO '{file}';
               CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
               CREATE FOREIGN TABLE saved (id uuid, n int) SERVER files OPTIONS (filename '{file}')""")
    query = f"SELECT count(*) FROM saved WHERE {HOUR}"
    assert "InitPlan" not in db.plan(query) and db.value(query) == 60


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT FROM events WHERE {TIME} > broken()",
        f"SELECT FROM events WHERE broken() - {TIME} < interval '1 day'",
        f"SELECT FROM events WHERE {TIME} <@ tstzrange(broken(), NULL) OR {HOUR}",
        f"SELECT FROM events, moments WHERE {TIME} = at AND broken() - {TIME} < interval '1 day'",
        f"SELECT FROM months WHERE broken() - {TIME} < interval '1 day'",
        f"DELETE FROM events WHERE {TIME} < now() AND n = folded()",
        "DELETE FROM events WHERE timeflake_before(id, to_timestamp(folded()))",
    ],
)
def test_a_users_error_keeps_its_sqlstate_and_context(db, query):
    body = "LANGUAGE plpgsql AS $$ BEGIN RAISE 'é' USING ERRCODE = 'AB123', CONSTRAINT = 'own'; END $$"
    db.run(f"""CREATE FUNCTION broken() RETURNS timestamptz STABLE {body};
               CREATE FUNCTION folded() RETURNS integer IMMUTABLE {body};
               {MONTHS}; INSERT INTO months SELECT id FROM events; CREATE INDEX ON months (id); ANALYZE""")
    # An error that stayed on PostgreSQL's stack would overflow it at the sixth time.
    for _ in range(10):
        with pytest.raises(psycopg.Error) as caught:
            db.run(f"DO $$ BEGIN EXECUTE $query${query}$query$; END $$")
        report = caught.value.diag
        assert (report.sqlstate, report.message_primary, report.constraint_name) == ("AB123", "é", "own")
        assert report.context.count("at RAISE") == report.context.count("at EXECUTE") == 1


@pytest.mark.parametrize("partitioning", ["", "PARTITION BY HASH (ref)"])
def test_a_cached_inner_side_keeps_all_rows_of_a_time(db, partitioning):
    db.run(f"CREATE TABLE pairs (id uuid, ref int UNIQUE, body text DEFAULT repeat('x', 200)) {partitioning}")
    if partitioning:
        db.run("CREATE TABLE all_pairs PARTITION OF pairs FOR VALUES WITH (MODULUS 1, REMAINDER 0)")
    db.run(f"""
        CREATE INDEX ON pairs (id);
        INSERT INTO pairs SELECT timeflake({DAY} + n / 2 * interval '1 second'), n FROM generate_series(0, 19999) n;
        CREATE STATISTICS times ON ({TIME}) FROM {"all_pairs" if partitioning else "pairs"};
        CREATE TABLE batches AS SELECT 0 AS batch, {DAY} AS at;
        CREATE TABLE lines AS SELECT n AS ref, 0 AS batch FROM generate_series(0, 999) n;
        ANALYZE""")
    query = f"""SELECT count(p.id) FROM lines l JOIN batches b USING (batch)
                LEFT JOIN pairs p ON p.ref = l.ref AND {TIME} = b.at"""
    assert on_and_off(db, query) == [[(2,)], [(2,)]]


@pytest.mark.parametrize("offset", ["1:00:00.5", "-0:00:01.999", "700000 hours"])
@pytest.mark.parametrize("time", ["{}", "{}::timestamp"])
def test_a_zone_that_is_an_interval_counts_as_postgres_cuts_it(db, time, offset):
    local = f"{time} AT TIME ZONE interval '{offset}'"
    query = f"SELECT count(*) FROM events WHERE {local.format(TIME)} = {local.format(f'({DAY})')}"
    assert "Index Cond: ((id >=" in db.plan(query) or offset == "700000 hours"
    assert on_and_off(db, query) == [[(1,)], [(1,)]]
