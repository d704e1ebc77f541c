"""The extension looks ids up in memory where the map fits, and joins the map where it does not."""

import pytest

from tests.harness.support import (
    ALL,
    ANSWERED_SHEET,
    DATED,
    KEYED,
    OLD,
    UNDO,
    UUIDV4_OF_N,
    findings,
    raises,
    rekey,
)

# 1 MB has room for 32,768 pairs.
MANY = f"""
    CREATE TABLE t ({DATED});
    INSERT INTO t SELECT {UUIDV4_OF_N} FROM generate_series(1, 40000) n;
    CREATE TABLE uses (id uuid REFERENCES t, url text, entry jsonb, ids uuid[]);
    INSERT INTO uses
      SELECT id, upper('/t/' || replace(id::text, '-', '')), jsonb_build_object(id, 1), ARRAY[id, NULL]
      FROM t LIMIT 500;
    INSERT INTO uses VALUES (NULL, '/t/{OLD}', 'null', '{{}}')"""


def contents(db):
    return db.rows("TABLE t ORDER BY id"), db.rows("TABLE uses ORDER BY id")


def uses_memo(db, call):
    return "_timeflake.recall" in str(findings(db, "sql", call))


def test_the_memory_setting_decides_and_the_result_is_the_same(db):
    db.run(f"{MANY}; {ANSWERED_SHEET}")
    before, results = contents(db), []
    for memory, fits in [("1MB", False), ("2MB", True)]:
        with db.connection.transaction(force_rollback=True):
            db.run(f"SET LOCAL maintenance_work_mem = '{memory}'")
            assert uses_memo(db, ALL) == fits
            assert rekey(db, ALL) == {"t": 40000, "uses": 500}
            results.append(contents(db))
            assert uses_memo(db, UNDO) == fits
            rekey(db, UNDO)
            assert contents(db) == before
    assert results[0] == results[1] != before


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1",
        "SELECT _timeflake.open_memo()",
        "BEGIN; SAVEPOINT s; SELECT _timeflake.open_memo(); ROLLBACK TO s",
        "BEGIN; SELECT _timeflake.open_memo(); SELECT _timeflake.close_memo()",
    ],
    ids=["never opened", "committed", "rolled back", "closed"],
)
def test_an_update_without_its_memo_fails(db, sql):
    db.run(sql)
    with raises("55000", "in one transaction"):
        db.run("SELECT _timeflake.recall(%s)", OLD)


def test_a_run_frees_its_memo(db):
    db.run(f"BEGIN; CREATE TABLE t ({KEYED}); INSERT INTO t VALUES ('{OLD}')")
    assert rekey(db) == {"t": 1}
    with raises("55000"):
        db.run("SELECT _timeflake.recall(%s)", OLD)
