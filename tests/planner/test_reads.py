"""Queries of the kinds that applications run on created_at read few rows, and are estimated well."""

import pytest

from tests.harness.server import Server
from tests.harness.support import Database

# 96 rows a day, from 2023-12-01 to the end of 2024.
SETUP = """
    SET TimeZone = 'Europe/Paris';
    CREATE TABLE events (id uuid PRIMARY KEY, tenant int);
    INSERT INTO events SELECT timeflake(timestamptz '2023-12-01Z' + n * interval '15 min'), n % 10
      FROM generate_series(1, 38000) n;
    CREATE INDEX ON events (tenant, id);
    CREATE TABLE archive (LIKE events INCLUDING ALL);
    INSERT INTO archive TABLE events;

    CREATE TABLE halves (LIKE events INCLUDING ALL) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF halves FOR VALUES FROM (MINVALUE) TO (timeflake_min('2024-07-01Z'));
    CREATE TABLE late PARTITION OF halves FOR VALUES FROM (timeflake_min('2024-07-01Z')) TO (MAXVALUE);
    INSERT INTO halves TABLE events;

    CREATE TABLE guarded (LIKE events INCLUDING ALL);
    INSERT INTO guarded TABLE events;
    ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
    CREATE POLICY everyone ON guarded USING (tenant >= 0);

    CREATE VIEW plain AS SELECT *, timeflake_timestamp(id) AS created_at FROM events;
    CREATE VIEW rails AS SELECT *, timeflake_timestamp(id) AT TIME ZONE 'UTC' AS created_at FROM events;
    CREATE VIEW parted AS SELECT *, timeflake_timestamp(id) AS created_at FROM halves;
    CREATE VIEW secured AS SELECT *, timeflake_timestamp(id) AS created_at FROM guarded;
    CREATE VIEW united AS SELECT *, timeflake_timestamp(id) AS created_at FROM (TABLE halves UNION ALL TABLE archive) u;
    CREATE VIEW stacked AS TABLE parted UNION ALL SELECT *, timeflake_timestamp(id) FROM archive;

    CREATE ROLE reader;
    GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
    ALTER VIEW secured OWNER TO reader;
    ANALYZE"""
VIEWS = ["plain", "rails", "parted", "secured", "united", "stacked"]
PAGE = "(created_at, id) {} ('2024-06-01', timeflake_min('2024-06-01'))"
TIE = "(created_at = '2024-06-01' AND id < timeflake_min('2024-06-01'))"
CURSORS = [
    f"created_at < '2024-06-01' OR {TIE}",
    f"{TIE} OR created_at < '2024-06-01' OR created_at IS NULL",
    f"{TIE} OR created_at < (SELECT timestamp '2024-06-01')",
]
FEW_ROWS = [
    "SELECT * FROM {} ORDER BY created_at LIMIT 20",
    "SELECT * FROM {} ORDER BY created_at DESC LIMIT 20",
    "SELECT * FROM {} ORDER BY created_at DESC, id LIMIT 20",
    "SELECT * FROM {} ORDER BY created_at, tenant LIMIT 20",
    "SELECT * FROM {} ORDER BY tenant, created_at LIMIT 20",
    "SELECT * FROM {} ORDER BY timeflake_unix_ms(id) LIMIT 20",
    "SELECT * FROM {} WHERE tenant = 3 ORDER BY created_at DESC LIMIT 20",
    "SELECT * FROM {} WHERE created_at <= '2024-06-01' ORDER BY created_at DESC LIMIT 20",
    "SELECT min(created_at), max(created_at) FROM {}",
    "SELECT max(created_at) FROM {} WHERE tenant = 3",
    *(f"SELECT * FROM {{}} WHERE {PAGE.format(op)} ORDER BY created_at DESC, id DESC LIMIT 20" for op in ("<", "<=")),
    *(f"SELECT * FROM {{}} WHERE {PAGE.format(op)} ORDER BY created_at, id LIMIT 20" for op in (">", ">=")),
    "SELECT * FROM {} ORDER BY created_at DESC NULLS LAST, id DESC NULLS LAST LIMIT 20",
    "SELECT * FROM {} ORDER BY created_at NULLS FIRST LIMIT 20",
    "SELECT * FROM {} ORDER BY date_trunc('milliseconds', created_at), id LIMIT 20",
    "SELECT * FROM {} WHERE created_at > '2024-06-01' OR created_at IS NULL ORDER BY created_at LIMIT 20",
    *(f"SELECT * FROM {{}} WHERE {cursor} ORDER BY created_at DESC, id DESC LIMIT 20" for cursor in CURSORS),
]
ONE_DAY = [
    "created_at >= '{day}' AND created_at < date '{day}' + 1",
    "created_at::date = '{day}'",
    "date(created_at) > date '{day}' - 1 AND date(created_at) < date '{day}' + 1",
    "created_at::timestamp BETWEEN '{day}' AND '{day} 23:59'",
    "date_trunc('day', created_at) = '{day}'",
    "date_trunc('day', created_at) >= '{day}' AND date_trunc('day', created_at) < date '{day}' + 1",
    "date_trunc('day', created_at, 'Asia/Tokyo') = '{day} Asia/Tokyo'",
    "date_bin('1 day', created_at, '2000-01-01Z') = '{day}Z'",
    "(created_at AT TIME ZONE 'Pacific/Kiritimati')::date = '{day}'",
    "(created_at + interval '1 hour')::date = '{day}'",
    "(created_at - interval '1 month')::date = date '{day}' - 5",
    "extract(epoch FROM created_at) BETWEEN extract(epoch FROM date '{day}') AND extract(epoch FROM date '{day}' + 1)",
]


@pytest.fixture(scope="module")
def db():
    with Server(autovacuum="off", max_parallel_workers_per_gather=0) as server:
        db = Database(server).install()
        db.run(SETUP)
        yield db


def explain(db, query):
    return db.value(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")[0]["Plan"]


def rows_read(node):
    own = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
    return own * ("Relation Name" in node) + sum(map(rows_read, node.get("Plans", [])))


@pytest.mark.parametrize("view", VIEWS)
def test_sorting_and_pages(db, view):
    for query in FEW_ROWS:
        assert rows_read(explain(db, query.format(view))) < 100, db.plan(query.format(view))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("day", ["2024-03-30", "2024-03-31", "2024-06-12", "2024-10-27"])
def test_a_day_however_it_is_written(db, view, day):
    for condition in ONE_DAY:
        query = f"SELECT * FROM {view} WHERE {condition.format(day=day)}"
        plan = explain(db, query)
        assert 90 < plan["Actual Rows"] <= rows_read(plan) < 1.2 * plan["Actual Rows"], db.plan(query)
        assert 0.5 < plan["Plan Rows"] / plan["Actual Rows"] < 2, db.plan(query, "COSTS")


def test_a_page_skips_the_ties_that_it_has_passed(db):
    with db.connection.transaction(force_rollback=True):
        db.run("INSERT INTO events SELECT timeflake('2024-06-01Z') FROM generate_series(1, 5000)")
        at, id = "'2024-06-01Z'", f"timeflake_from_values(1717200000000, {2**79})"
        for cursor in [f"(created_at, id) < ({at}, {id})", f"created_at < {at} OR created_at = {at} AND id < {id}"]:
            query = f"SELECT * FROM plain WHERE {cursor} ORDER BY created_at DESC, id DESC LIMIT 20"
            assert rows_read(explain(db, query)) == 20


@pytest.mark.parametrize("view", ["plain", "parted", "secured", "united"])
def test_a_range_an_age_and_is_null(db, view):
    start = "(SELECT timestamptz '2024-06-12Z')"
    for condition, rows in [
        (f"created_at <@ tstzrange({start}, {start} + interval '1 hour')", 4),
        ("tstzrange('2024-12-30 18:00Z', NULL) @> created_at", 9),
        (f"{start} - created_at BETWEEN interval '0' AND interval '1 hour'", 5),
        (f"interval '-6 mon -13 days -20 hours' > created_at - {start}", 15),
        ("now() - created_at < interval '1 hour'", 0),
        ("created_at IS NULL", 0),
    ]:
        plan = explain(db, f"SELECT * FROM {view} WHERE {condition}")
        copies = 2 if view == "united" else 1
        assert plan["Actual Rows"] == rows * copies and rows_read(plan) <= (rows + 1) * copies, condition


@pytest.mark.parametrize(
    "source",
    [
        "nullable",
        "parent",
        "unchecked",
        "(SELECT e.id FROM (VALUES (1), (-1)) v (n) LEFT JOIN events e ON tenant = n) joined",
    ],
)
def test_an_id_that_may_be_null(db, source):
    with db.connection.transaction(force_rollback=True):
        db.run("""CREATE TABLE nullable (id uuid UNIQUE); INSERT INTO nullable VALUES (NULL), (timeflake());
                  CREATE TABLE unchecked (LIKE nullable INCLUDING ALL); INSERT INTO unchecked TABLE nullable;
                  CREATE TABLE parent (id uuid PRIMARY KEY); CREATE TABLE child (UNIQUE (id)) INHERITS (parent);
                  SET enable_seqscan = off; SET enable_sort = off""")
        if db.major < 18:
            db.run("ALTER TABLE child ALTER id DROP NOT NULL; INSERT INTO child TABLE nullable")
        else:
            db.run("ALTER TABLE unchecked ADD NOT NULL id NOT VALID; ALTER TABLE child NO INHERIT parent")
            db.run("DROP TABLE parent; CREATE TABLE parent (id uuid, CONSTRAINT own NOT NULL id NO INHERIT)")
            db.run("ALTER TABLE nullable INHERIT parent")
        time = "timeflake_timestamp(id)"
        assert db.rows(f"SELECT id FROM {source} WHERE {time} > '9999-01-01Z' OR {time} IS NULL") == [(None,)]
        assert db.value(f"SELECT id FROM {source} ORDER BY {time} NULLS FIRST LIMIT 1") is None
        assert db.value(f"SELECT id FROM {source} ORDER BY {time} DESC NULLS LAST LIMIT 1") is not None


@pytest.mark.parametrize("view", ["parted", "united"])
def test_expressions_prune(db, view):
    assert "late" not in db.plan(f"SELECT * FROM {view} WHERE (created_at AT TIME ZONE 'UTC')::date = '2024-03-01'")
    assert "Subplans Removed: 1" in db.plan(f"SELECT * FROM {view} WHERE created_at::date = '2024-03-01'")


def test_a_bound_that_overflows_is_no_bound(db):
    for condition in [
        "created_at::date < '5874897-12-31'",
        "created_at - interval '1 year' < '294276-12-31'",
        "created_at + interval '1 year' > '4714-11-25 BC'",
        "extract(epoch FROM created_at) < 'NaN'",
    ]:
        assert db.value(f"SELECT count(*) FROM plain WHERE {condition}") == 38000


def test_the_setting_turns_all_of_it_off(db):
    queries = [query.format("stacked") for query in FEW_ROWS if "tenant" not in query]
    queries += [f"SELECT * FROM united WHERE {condition.format(day='2024-06-12')}" for condition in ONE_DAY]
    with db.connection.transaction(force_rollback=True):
        db.run("SET timeflake.enable_time_rewrite = off")
        assert {rows_read(explain(db, query)) for query in queries} == {76000}
