"""Times that are stored as Unix numbers."""

import pytest

from tests.harness.support import ALL, OLD, SHEET, assert_blocked, rekey

TABLE = "CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), {})"
TIMES = {
    10**8: "1973-03-03 09:46:40",
    10**11 - 1: "5138-11-16 09:46:39",
    10**11: "1973-03-03 09:46:40",
    1704067200123: "2024-01-01 00:00:00.123",
    10**14 - 1: "5138-11-16 09:46:39.999",
    10**14: "1973-03-03 09:46:40",
    1704067200123456: "2024-01-01 00:00:00.123456",
    10**17 - 1: "5138-11-16 09:46:39.999999",
    10**17: "1973-03-03 09:46:40",
    1704067200123456789: "2024-01-01 00:00:00.123456",
    2**63 - 1: "2262-04-11 23:47:16.854775",
}


def test_the_size_of_each_value_gives_its_unit(owner):
    owner.run(TABLE.format("at bigint, expected uuid") + "; SET TimeZone = 'Asia/Tokyo'")
    for number, time in TIMES.items():
        owner.run(f"INSERT INTO t (at) VALUES ({number})")
        owner.run(f"UPDATE t SET expected = timeflake_derive_uuidv7(id, '{time}Z') WHERE at = {number}")
    assert rekey(owner) == {"t": len(TIMES)}
    assert owner.rows("SELECT at FROM t WHERE id <> expected") == []


@pytest.mark.parametrize("number", [0, -1, 10**8 - 1])
def test_a_small_number_is_no_time(owner, number):
    owner.run(TABLE.format("at integer") + f"; INSERT INTO t VALUES ('{OLD}', {number}), (DEFAULT, 1704067200)")
    assert_blocked(owner, "22004", "whose time is NULL: 1")
    rekey(owner, "timeflake_rekey('t', 'at', fallback_time => '2020-01-01Z')")
    assert owner.rows("SELECT timeflake_unix_ms(id) / 1000 FROM t ORDER BY at") == [(1577836800,), (1704067200,)]


@pytest.mark.parametrize(
    ("column", "value", "guess"),
    [
        ("created_at", 1704067200, "created_at"),
        ('"createdAtMs"', 1704067200000, "createdAtMs"),
        ("timestamp", 1704067200000000000, "timestamp"),
        ("time", 250, None),
        ("time", 90 * 10**9, None),
        ("received", 1704067200, None),
        ("created_by", 1704067200, None),
    ],
)
def test_the_guess_goes_by_name_and_size(owner, column, value, guess):
    owner.run(TABLE.format(f"{column} bigint DEFAULT {value}") + f"; INSERT INTO t DEFAULT VALUES; {SHEET}")
    assert owner.value("SELECT time_column FROM sheet") == guess
    if guess:
        assert rekey(owner, ALL) == {"t": 1}
        assert owner.value("SELECT timeflake_timestamp(id) = '2024-01-01Z' FROM t")
