"""A cast can round a time past the last valid one. Each function takes it as a time that is far away."""

import uuid

import pytest

from tests.harness.support import raises

LAST = "'294276-12-31 23:59:59.999999'"
ROUNDED = f"timestamptz {LAST}::timestamptz(0)"


@pytest.mark.parametrize("function", ["timeflake_min", "timeflake_max"])
def test_bounds_clamp(owner, function):
    assert owner.value(f"SELECT {function}({ROUNDED})") == uuid.UUID(int=2**128 - 1)


@pytest.mark.parametrize(
    "call", ["timeflake({})", "timeflake_derive(timeflake(), {})", "timeflake_derive_uuidv7(timeflake(), {})"]
)
def test_generators_refuse(owner, call):
    with raises("22008", "294277-01-01", "out of range for a timeflake"):
        owner.run("SELECT " + call.format(ROUNDED))


@pytest.mark.parametrize("bound", [ROUNDED, f"timestamp {LAST}::timestamp(0)", f"{ROUNDED}::date"])
def test_conditions_compare(db, bound):
    db.run("CREATE TABLE events AS SELECT timeflake() AS id")
    assert db.value(f"SELECT count(*) FROM events WHERE timeflake_timestamp(id) < {bound}") == 1
    assert db.value(f"SELECT count(*) FROM events WHERE timeflake_timestamp(id) >= {bound}") == 0
