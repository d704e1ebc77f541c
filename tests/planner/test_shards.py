"""A coordinator over two postgres_fdw shards."""

import psycopg
import pytest

from tests.harness.server import Server
from tests.harness.support import OLD, Database, raises


@pytest.fixture(scope="module")
def cluster():
    with Server() as center, Server() as east, Server() as west:
        coordinator, shards = Database(center).install(), [Database(east).install(), Database(west).install()]
        coordinator.run("""CREATE EXTENSION postgres_fdw;
                           CREATE TABLE events (id uuid DEFAULT timeflake(), region int) PARTITION BY LIST (region)""")
        for n, shard in enumerate(shards):
            shard.run(f"""CREATE TABLE events (id uuid PRIMARY KEY DEFAULT timeflake(), region int DEFAULT {n});
                INSERT INTO events SELECT timeflake(timestamptz '2025-01-01Z' + n * interval '1 minute')
                  FROM generate_series(0, 19999) n;
                INSERT INTO events SELECT FROM generate_series(1, 10); ANALYZE;
                ALTER DATABASE postgres SET session_preload_libraries = auto_explain;
                ALTER DATABASE postgres SET auto_explain.log_min_duration = 0""")
            coordinator.run(f"""
                CREATE SERVER shard{n} FOREIGN DATA WRAPPER postgres_fdw
                  OPTIONS (host '{shard.server.home}', dbname 'postgres', extensions 'timeflake');
                CREATE USER MAPPING FOR postgres SERVER shard{n} OPTIONS (user 'postgres');
                CREATE FOREIGN TABLE events{n} PARTITION OF events FOR VALUES IN ({n})
                  SERVER shard{n} OPTIONS (table_name 'events')""")
        yield coordinator, shards


def test_shards_and_coordinator_generate_without_coordination(cluster):
    coordinator, _ = cluster
    with coordinator.connection.transaction(force_rollback=True):
        coordinator.run("INSERT INTO events (region) VALUES (0), (1)")
        assert coordinator.rows("SELECT count(*), count(DISTINCT id) FROM events") == [(40022, 40022)]


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("< '2025-01-01 01:00Z'", 120),
        (">= (SELECT now() - interval '1 hour')", 20),
        (">= now() - interval '1 hour'", 20),
        ("< date '2025-01-02'", 2880),
        ("< timestamp '2025-01-01 01:00'", 120),
        ("::date < '2025-01-02'", 2880),
    ],
)
def test_time_conditions_reach_the_shards_indexes(cluster, condition, rows):
    coordinator, shards = cluster
    logs = [shard.server.home / "log" for shard in shards]
    starts = [len(log.read_text()) for log in logs]
    query = f"SELECT id FROM events WHERE timeflake_timestamp(id) {condition}"
    assert coordinator.plan(query, "VERBOSE").count("FROM public.events WHERE ((id ") == 2
    assert len(coordinator.rows(query)) == rows
    for log, start in zip(logs, starts, strict=True):
        assert "Index Cond: (id " in log.read_text()[start:].replace("((", "(")


@pytest.mark.parametrize("condition", ["= '{}'", "IN ('{}', 'malformed')"])
def test_a_lookup_reaches_the_shards_indexes(cluster, condition):
    coordinator, _ = cluster
    form = "timeflake_to_base62(timeflake_conceal(id, (SELECT 'sixteen  letters'::bytea)))"
    public_id = coordinator.value(f"SELECT {form} FROM events LIMIT 1")
    query = f"SELECT region FROM events WHERE {form} {condition.format(public_id)}"
    assert coordinator.plan(query, "VERBOSE").count("FROM public.events WHERE ((id = ") == 2
    assert coordinator.rows(query) == [(0,)]


def test_a_cached_plan_sends_the_date_of_the_sessions_zone(cluster):
    coordinator, _ = cluster
    with coordinator.connection.transaction(force_rollback=True):
        coordinator.run(
            "PREPARE early AS SELECT count(*) FROM events WHERE timeflake_timestamp(id) < date '2025-01-02'"
        )
        assert coordinator.value("EXECUTE early") == 2 * 24 * 60
        coordinator.run("SET TimeZone = 'Pacific/Kiritimati'")
        assert coordinator.value("EXECUTE early") == 2 * 10 * 60


def test_a_bound_from_an_outer_query_is_sent_anew_for_each_row(cluster):
    coordinator, _ = cluster
    counts = coordinator.rows("""SELECT (SELECT count(*) FROM events WHERE timeflake_timestamp(id) < day)
                                 FROM unnest('{2025-01-02, 2025-01-03}'::date[]) AS day""")
    assert counts == [(2880,), (5760,)]


def test_a_shard_without_the_extension_gets_the_range(cluster):
    coordinator, _ = cluster
    with coordinator.connection.transaction(force_rollback=True):
        coordinator.run("ALTER SERVER shard0 OPTIONS (DROP extensions)")
        query = "SELECT count(*) FROM events0 WHERE timeflake_timestamp(id) < date '2025-01-02'"
        assert "FROM public.events WHERE ((id <= $1::uuid))" in coordinator.plan(query, "VERBOSE")
        assert coordinator.value(query) == 1440


def test_min_and_max(cluster):
    coordinator, _ = cluster
    for table, newest in [("events0", 0), ("events", 1)]:
        query = f"SELECT max(region) FROM {table} WHERE timeflake_timestamp(id) > now() - interval '1 day'"
        assert coordinator.value(query) == newest
    query = "SELECT max(timeflake_timestamp(id))::text FROM events0 WHERE timeflake_timestamp(id)::date = '2025-01-01'"
    assert coordinator.value(query) == "2025-01-01 23:59:00+00"


def test_a_shard_that_reads_a_zone_otherwise_loses_no_row(cluster):
    coordinator, _ = cluster
    query = "SELECT count(*) FROM events0 WHERE (timeflake_timestamp(id) AT TIME ZONE 'UTC')::date = '2025-01-02'"
    with coordinator.connection.transaction(force_rollback=True):
        coordinator.run("SET TimeZone = 'UTC+3'")
        assert coordinator.value(query) == 1440


def test_a_shards_error_keeps_its_context(cluster):
    coordinator, _ = cluster
    with pytest.raises(psycopg.errors.UndefinedTable) as caught, coordinator.connection.transaction():
        coordinator.run("""CREATE FOREIGN TABLE missing (id uuid) SERVER shard0 OPTIONS (use_remote_estimate 'true');
                           SELECT * FROM missing WHERE timeflake_timestamp(id) > now()""")
    assert "remote SQL command" in caught.value.diag.context


@pytest.mark.parametrize("table", ["events", "events1"])
def test_a_uuidv4_on_a_shard_stops_retention(cluster, table):
    coordinator, _ = cluster
    retention = f"DELETE FROM {table} WHERE timeflake_timestamp(id) > now() - interval '1 day' AND region = 1"
    with coordinator.connection.transaction(force_rollback=True):
        assert coordinator.run(retention).rowcount == 10
        coordinator.run(f"INSERT INTO events VALUES ('{OLD}', 1)")
        with raises("55000", f"public.{table}.id"):
            coordinator.run(retention)
