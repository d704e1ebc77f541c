"""Random queries give the same rows with the rewrite on and off.

TIMEFLAKE_SEEDS=200 runs 200 seeds of 500 queries each.
"""

import os

import psycopg
import pytest

from tests.cluster.random_queries import ZONES, Queries

PARALLEL = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
              SET min_parallel_index_scan_size = 0; SET min_parallel_table_scan_size = 0"""


def outcome(db, rewrite, prepare, execute, zones):
    """The plan made in one zone and the rows read in another, as text: Python has no year 10000."""
    with db.connection.transaction(force_rollback=True):
        db.run(f"DEALLOCATE ALL; SET timeflake.enable_time_rewrite = {rewrite}; SET TimeZone = '{zones[0]}'; {prepare}")
        plan = db.plan(execute)
        db.run(f"SET TimeZone = '{zones[1]}'")
        result = db.run(execute).pgresult
        return plan, [[result.get_value(row, at) for at in range(result.nfields)] for row in range(result.ntuples)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TIMEFLAKE_SEEDS", len(ZONES)))))
def test_on_equals_off(db, seed):
    queries = Queries(seed)
    queries.create_tables(db)
    db.ensure_role("reader")
    db.run(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO reader; SET ROLE reader; {PARALLEL}")
    rewritten = with_rows = overflowing = 0
    for _ in range(500):
        query, is_sorted = queries.query()
        kinds, arguments = zip(*queries.parameters, ("int", "0"), strict=True)
        statements = f"PREPARE query ({', '.join(kinds)}) AS {query}", f"EXECUTE query({', '.join(arguments)})"
        zones = queries.any_zone(), queries.any_zone()
        db.run(f"""SET plan_cache_mode = force_{queries.choice(["generic", "custom"])}_plan;
                   SET enable_seqscan = {queries.choice(["on", "off"])};
                   SET enable_sort = {queries.choice(["on", "off"])};
                   SET max_parallel_workers_per_gather = {2 if queries.random() < 0.05 else 0}""")
        try:
            plain_plan, expected = outcome(db, "off", *statements, zones)
        except psycopg.DataError:
            overflowing += 1
            continue
        case = f"{statements} in {zones}"
        try:
            plan, rows = outcome(db, "on", *statements, zones)
        except psycopg.Error as error:
            pytest.fail(f"{case}: {error}")
        if not is_sorted:
            rows, expected = sorted(rows, key=repr), sorted(expected, key=repr)
        assert rows == expected, f"{case}\n{plan}"
        rewritten += plan != plain_plan
        with_rows += bool(rows)
    assert rewritten > 200 and with_rows > 200 and overflowing < 25
