"""No two processes share a random stream. One fixed time keeps the clock from hiding it."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.harness.server import Server, value
from tests.harness.support import Database, wait_until

INSERT = "INSERT INTO ids SELECT timeflake('2025-01-01Z'), pg_backend_pid() FROM generate_series(1, %s)"


@pytest.fixture(params=["", "timeflake"], ids=["on demand", "preloaded"])
def db(request):
    with Server(shared_preload_libraries=request.param, max_parallel_workers_per_gather=4) as server:
        db = Database(server).install()
        db.run("CREATE TABLE ids (id uuid, pid int)")
        yield db


def insert_from_new_connection(db, rows):
    with db.connect() as connection:
        connection.execute(INSERT, [rows])


def assert_distinct(db, rows):
    counts = "SELECT count(*), count(DISTINCT id), count(DISTINCT timeflake_random_part(id)) FROM ids"
    with db.connect() as connection:
        assert connection.execute(counts).fetchone() == (rows, rows, rows)


def test_concurrent_and_short_connections(db):
    connections = [db.connect() for _ in range(16)]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda connection: connection.execute(INSERT, [10_000]), connections))
        list(pool.map(lambda _: insert_from_new_connection(db, 4), range(500)))
    assert_distinct(db, 16 * 10_000 + 500 * 4)


def test_parallel_workers(db):
    db.run("""CREATE TABLE source WITH (parallel_workers = 4) AS SELECT generate_series(1, 200000);
              SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET parallel_leader_participation = off;
              SELECT timeflake(); DROP TABLE ids""")
    plan = db.plan("CREATE TABLE ids AS SELECT timeflake('2025-01-01Z') AS id FROM source", "ANALYZE, VERBOSE")
    assert "Workers Launched: 4" in plan and "timeflake(" in plan.split("Parallel Seq Scan")[1]
    assert_distinct(db, 200_000)


def test_after_a_crash(db):
    db.run(INSERT, 1000)
    os.kill(db.connection.info.backend_pid, signal.SIGKILL)

    def has_recovered():
        if "automatic recovery" not in (db.server.home / "log").read_text():
            return False
        try:
            with db.connect() as connection:
                return value(connection, "SELECT true")
        except psycopg.OperationalError:
            return False

    wait_until(has_recovered)
    for _ in range(10):
        insert_from_new_connection(db, 1000)
    assert_distinct(db, 11_000)


def test_every_random_bit_is_balanced(new_database, edition):
    db = new_database().install(edition)
    db.run("CREATE TABLE bytes AS SELECT uuid_send(timeflake()) AS id FROM generate_series(1, 1000000)")
    [ones] = db.rows(f"SELECT {', '.join(f'sum(get_bit(id, {bit}))' for bit in range(48, 128))} FROM bytes")
    # Eight standard deviations: one false alarm in ten million million runs.
    assert all(abs(count - 500_000) < 8 * 500 for count in ones), ones
