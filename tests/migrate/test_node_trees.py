"""The text of a stored expression, which we read by regular expressions, is still as they expect."""

from tests.harness.support import OLD

TREE = "(SELECT conbin::text FROM pg_constraint WHERE conname = 'tried')"


def with_check(db, condition):
    db.run(f"""CREATE TABLE IF NOT EXISTS t (a uuid, b text, c timestamptz);
               ALTER TABLE t DROP CONSTRAINT IF EXISTS tried, ADD CONSTRAINT tried CHECK ({condition})""")
    return db


def test_columns(db):
    columns = f"SELECT _timeflake.columns_in('t'::regclass, {TREE})"
    assert sorted(with_check(db, "a::text <> b").value(columns)) == ["a", "b"]
    assert sorted(with_check(db, "t IS NOT NULL").value(columns)) == ["a", "b", "c"]


def test_drift(db):
    for condition, may_drift in [("length(b) > 0", False), ("c < now()", True), ("c < CURRENT_TIMESTAMP", True)]:
        assert with_check(db, condition).value(f"SELECT _timeflake.may_drift({TREE})") == may_drift


def test_constants(db):
    found = f"SELECT _timeflake.ids_in(constant, 65535)::text FROM _timeflake.constants({TREE}) AS constant"
    for condition in [f"a <> '{OLD}'", f"a <> ALL ('{{NULL,{OLD}}}')", f"b <> 'é/{OLD}'"]:
        assert (OLD,) in with_check(db, condition).rows(found)
