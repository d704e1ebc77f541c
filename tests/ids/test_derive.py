"""Derived ids, against the format's description worked out in Python."""

import hashlib
import random
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest

from tests.harness.support import raises

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def test_uuidv7_has_the_documented_bits(new_database, edition):
    db, chance = new_database().install(edition), random.Random(1)
    for micros in [0, 1, 999, 1000, 946_684_799_999_999, *(chance.randrange(2**52) for _ in range(200))]:
        old_id = UUID(int=chance.getrandbits(128))
        hashed = int.from_bytes(hashlib.sha256(old_id.bytes).digest()[:8]) % 2**62
        expected = UUID(int=micros // 1000 << 80 | 7 << 76 | micros % 1000 * 4096 // 1000 << 64 | 2 << 62 | hashed)
        assert (
            db.value("SELECT timeflake_derive_uuidv7(%s, %s)", old_id, EPOCH + timedelta(microseconds=micros))
            == expected
        )
        assert expected.version == 7


@pytest.mark.parametrize("time", ["1969-12-31 23:59:59.999999Z", "10889-08-02 05:31:50.656Z", "infinity", "-infinity"])
def test_uuidv7_refuses_a_time_out_of_range(new_database, edition, time):
    with raises("22008", "out of range for a timeflake"):
        new_database().install(edition).run(f"SELECT timeflake_derive_uuidv7(gen_random_uuid(), '{time}')")


@pytest.mark.parametrize(("uuidv7", "function"), [(True, "timeflake_derive_uuidv7"), (False, "timeflake_derive")])
def test_a_map_derives_as_the_public_functions_do(new_database, edition, uuidv7, function):
    db = new_database().install(edition)
    assert db.value(f"""SELECT bool_and({db.internal}derive(id, at, {uuidv7}) = {function}(id, at))
                        FROM generate_series(timestamptz 'epoch', '10889-08-02Z', '99999:59:59.999777') at,
                             CAST(md5(at::text) AS uuid) id""")
    for time in ["1969-12-31 23:59:59.999999Z", "10889-08-02 05:31:50.656Z"]:
        with raises("22008", "out of range for a timeflake"):
            db.run(f"SELECT {db.internal}derive(gen_random_uuid(), '{time}', {uuidv7})")
