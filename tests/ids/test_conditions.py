"""timeflake_since, timeflake_before and timeflake_uuidv7_at, in both editions."""

import pytest

from tests.docs.test_pages import blocks
from tests.harness.support import OLD, ROOT, raises

EDGES = ["1970-01-01Z", "2000-01-01Z", "2025-06-01 12:00:00.123Z", "6429-10-17 02:45:55.328Z"]
EDGES += ["10889-08-02 05:31:50.655Z"]
EXTREMES = ["infinity", "-infinity", "294276-12-31 23:59:59.999999Z", "4714-11-24 00:00Z BC"]


def test_they_equal_a_comparison_of_the_time(owner):
    owner.run(
        """CREATE TABLE instants AS
           SELECT edge + micros * interval '1 us' AS at
           FROM unnest(%s::timestamptz[]) edge, unnest('{-1001,-1000,-999,-1,0,1,999,1000,1001}'::int[]) micros
           UNION SELECT unnest(%s::timestamptz[]) UNION SELECT NULL""",
        EDGES,
        EXTREMES,
    )
    pairs = """FROM instants,
                    (SELECT timeflake_min(at) FROM instants UNION SELECT timeflake_max(at) FROM instants) i (id)
               WHERE (id = timeflake_max('infinity') AND at > '10889-08-02 05:31:50.655Z') IS NOT TRUE"""
    outcomes = owner.rows(f"""SELECT DISTINCT timeflake_timestamp(id) >= at, timeflake_since(id, at),
                                              timeflake_before(id, at) {pairs} ORDER BY 1""")
    assert outcomes == [(False, False, True), (True, True, False), (None, None, None)]


@pytest.mark.parametrize("bound", ["'2025-06-01Z'", "$1", "$1 + interval '1 day'", "(SELECT $1)"])
def test_they_use_the_key_and_prune_in_a_generic_plan(owner, bound):
    owner.run(f"""
        CREATE TABLE t (id uuid PRIMARY KEY, n int) PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO (timeflake_min('2025-01-01Z'));
        CREATE TABLE late PARTITION OF t FOR VALUES FROM (timeflake_min('2025-01-01Z')) TO (MAXVALUE);
        SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET timeflake.enable_time_rewrite = off;
        PREPARE query (timestamptz) AS
          SELECT * FROM t WHERE timeflake_since(id, {bound}) AND timeflake_before(id, now())""")
    plan = owner.plan("EXECUTE query('2025-06-01Z')", "ANALYZE, COSTS OFF")
    assert "Index Cond: ((id >= " in plan and ") AND (id < " in plan and "Filter" not in plan
    assert all("never executed" in line for line in plan.splitlines() if " on early" in line)


def test_a_valid_uuid_for_a_given_time(owner):
    owner.run("""CREATE TABLE t AS SELECT at, timeflake_uuidv7_at(at) AS id, timeflake_uuidv7_at(at) AS twin
                 FROM generate_series(timestamptz '2020-01-01Z', '2020-01-01 00:00:00.003Z', '1 us') at""")
    ids = [made for (made,) in owner.rows("SELECT id FROM t ORDER BY at")]
    assert ids == sorted(ids) and {made.version for made in ids} == {7}
    assert owner.rows("SELECT FROM t WHERE id = twin OR timeflake_timestamp(id) <> date_trunc('ms', at)") == []
    assert owner.value("SELECT count(DISTINCT timeflake_uuidv7_at('2020-01-01Z')) FROM t") == len(ids)
    assert owner.value("SELECT timeflake_uuidv7_at(NULL)") is None
    for time in ["1969-12-31Z", "infinity"]:
        with raises("22008", "out of range"):
            owner.run(f"SELECT timeflake_uuidv7_at('{time}')")


def test_the_plain_editions_retention_deletes_nothing_while_uuidv4s_are_left(new_database):
    db = new_database().install("portable")
    (_, setup), (_, retention) = blocks(ROOT / "docs/portable.md")
    db.run(f"{setup}; INSERT INTO events VALUES ('{OLD}'), ('0070{OLD[4:]}')")
    assert db.rows(retention) == []
    db.run("DELETE FROM events WHERE name IS NULL; INSERT INTO events VALUES (timeflake_max('infinity'))")
    assert db.rows(retention) == [("old",)]
