"""A server whose clock libfaketime moves."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.harness.server import Server
from tests.harness.support import Database, raises

NOON = datetime(2030, 6, 1, 12, tzinfo=UTC)

rising_generators = pytest.mark.parametrize("monotonic", ["timeflake_monotonic()", "timeflake_monotonic_uuidv7()"])


class Faked(Database):
    def freeze(self, time):
        draft = self.clock.with_suffix(".new")
        draft.write_text(f"{time:%Y-%m-%d %H:%M:%S}\n")
        draft.replace(self.clock)

    def time_of(self, call):
        return self.value(f"SELECT timeflake_timestamp({call})")

    def ids(self, call, count=1000):
        return [id for (id,) in self.rows(f"SELECT {call} FROM generate_series(1, {count})")]


@pytest.fixture
def db():
    [library, *_] = Path("/usr/lib").glob("**/faketime/libfaketime.so.1")
    with TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        clock = Path(directory, "clock")
        clock.write_text("+0\n")
        env = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(clock), "TZ": "UTC"}
        env |= {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        with Server(env=env, autovacuum="off") as server:
            db = Faked(server).install()
            db.clock = clock
            yield db


@rising_generators
def test_frozen_stepped_back_and_far_ahead(db, monotonic):
    rising = []
    for time in [NOON, NOON - timedelta(hours=1), NOON.replace(year=2100), NOON]:
        db.freeze(time)
        assert db.time_of("timeflake()") == db.time_of("timeflake_uuidv7()") == time
        assert len(set(db.ids("timeflake()"))) == 1000
        rising += db.ids(monotonic)
    assert rising == sorted(set(rising))

    # Only the connection that saw the jump stays ahead.
    assert db.time_of(monotonic).year == 2100
    assert Faked(db.server).time_of(monotonic) == NOON


@rising_generators
def test_a_frozen_millisecond_overflows_into_the_next(db, monotonic):
    db.freeze(NOON)
    ids = db.ids(monotonic, 2**16 + 1)
    assert ids == sorted(set(ids))
    assert [db.time_of(f"'{id}'") - NOON for id in ids[-2:]] == [timedelta(0), timedelta(milliseconds=1)]


def test_1969_is_an_error_and_the_connection_lives(db):
    db.freeze(NOON.replace(year=1969))
    for call in ["timeflake()", "timeflake_monotonic()", "timeflake_uuidv7()", "timeflake_monotonic_uuidv7()"]:
        with raises("22008", "system clock"):
            db.run(f"SELECT {call}")
    db.freeze(NOON)
    assert db.time_of("timeflake()") == NOON


def test_the_plain_sql_edition_follows_the_clock_from_1970(db):
    db.run("DROP EXTENSION timeflake")
    db.install("portable")
    epoch = datetime.fromtimestamp(0, UTC)
    for call in ["timeflake()", "timeflake_uuidv7()"]:
        for time in [NOON, NOON.replace(year=2200), epoch]:
            db.freeze(time)
            assert db.time_of(call) == time
        db.freeze(epoch - timedelta(seconds=1))
        with raises("22008"):
            db.run(f"SELECT {call}")
