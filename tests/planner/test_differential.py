"""With the rewrite on, random queries give the same rows, raise no new error and reveal no hidden row.

TIMEFLAKE_SEEDS=200 runs 200 seeds of 500 queries each.
"""

import os
import re
from collections import Counter
from dataclasses import dataclass, field

import psycopg
import pytest

from tests.harness.support import raises
from tests.planner.random_queries import ZONES, Queries
from tests.planner.random_tables import create_tables

PARALLEL = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
              SET min_parallel_index_scan_size = 0; SET min_parallel_table_scan_size = 0"""


@dataclass
class Outcome:
    plan: str = ""
    rows: list = field(default_factory=list)
    seen: set = field(default_factory=set)
    error: psycopg.Error | None = None


def outcome(db, rewrite, prepare, execute, zones):
    """The plan is made in one zone, and the rows are read in another. They stay text: Python has no year 10000."""
    found = Outcome()
    db.notices.clear()
    try:
        with db.connection.transaction(force_rollback=True):
            db.run(f"DEALLOCATE ALL; SET timeflake.enable_time_rewrite = {rewrite}; SET TimeZone = '{zones[0]}'")
            db.run(prepare)
            found.plan = db.plan(execute)
            db.run(f"SET TimeZone = '{zones[1]}'")
            result = db.run(execute).pgresult
            found.rows = [[result.get_value(row, at) for at in range(result.nfields)] for row in range(result.ntuples)]
    except (psycopg.DataError, psycopg.NotSupportedError) as error:
        found.error = error
    found.seen = {int(notice.split()[1]) for notice in db.notices if notice.startswith("NOTICE")}
    return found


def visible_rows(db, source, zone):
    with db.connection.transaction(force_rollback=True):
        db.run(f"SET timeflake.enable_time_rewrite = off; SET TimeZone = '{zone}'")
        return {n for (n,) in db.rows(f"SELECT n FROM {source} e")}


@pytest.mark.parametrize("seed", range(int(os.environ.get("TIMEFLAKE_SEEDS", len(ZONES)))))
def test_on_equals_off(db, seed):
    queries = Queries(seed)
    create_tables(db, queries)
    db.ensure_role("reader")
    db.run(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO reader; SET ROLE reader; {PARALLEL}")
    tally = Counter()
    for _ in range(500):
        query, is_sorted = queries.query()
        kinds, arguments = zip(*queries.parameters, ("int", "0"), strict=True)
        statements = f"PREPARE query ({', '.join(kinds)}) AS {query}", f"EXECUTE query({', '.join(arguments)})"
        zones = queries.any_zone(), queries.any_zone()
        settings = queries.settings()
        db.run(settings)
        off, on = (outcome(db, rewrite, *statements, zones) for rewrite in ("off", "on"))
        case = f"{statements} in {zones} after {settings}\n{on.plan}"

        if on.seen:
            assert on.seen <= visible_rows(db, queries.secret, zones[1]), case
        if off.error:
            # A narrower scan may never reach the row that raised it.
            assert not on.error or type(on.error).__base__ is type(off.error).__base__, f"{case}\n{on.error}"
        else:
            assert not on.error, f"{case}\n{on.error}"
            in_order = list if is_sorted else lambda rows: sorted(rows, key=repr)
            assert in_order(on.rows) == in_order(off.rows), case
        tally.update(rewritten=on.plan != off.plan, rows=bool(on.rows), watched=bool(on.seen), failed=bool(off.error))
        tally.update(spared="broken" in query and not off.error, cached="Memoize" in on.plan)
        tally.update(looked_up=bool(on.rows and re.search(r"Index Cond: .*\bid = ", on.plan) and on.plan != off.plan))
    assert tally["rewritten"] > 150 and tally["rows"] > 200 and tally["failed"] < 40, tally
    assert tally["watched"] > 20 and tally["spared"] > 10 and tally["cached"] > 0, tally
    assert tally["looked_up"] > 5, tally


@pytest.mark.parametrize("seed", range(2))
def test_a_plan_that_filters_or_sorts_by_a_time_is_refused(db, seed):
    """Every table has many timeless ids. A read does not look into a foreign one."""
    queries = Queries(seed)
    create_tables(db, queries)
    db.run("SET timeflake.allow_timeless_ids = off")
    refused = 0
    for _ in range(500):
        query, _ = queries.query()
        if queries.parameters or " remote " in query:
            continue
        try:
            plan = db.plan(query)
        except (psycopg.DataError, psycopg.NotSupportedError):
            continue
        uses_a_time = re.search(r"(Filter|Cond|Sort Key): .*timeflake_(timestamp|unix_ms)", plan)
        if uses_a_time and "One-Time Filter: false" not in plan:
            with raises("55000"), db.connection.transaction(force_rollback=True):
                pytest.fail(f"{db.run(query).statusmessage} from {query}")
            refused += 1
    assert refused > 100
