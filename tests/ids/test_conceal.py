"""Concealed ids agree with uuidv47, and lose no bit."""

import random
import struct
from uuid import UUID

import python_uuidv47 as uuidv47

from tests.harness.support import raises


def keys(chance):
    return [bytes(16), b"\xff" * 16, *(chance.randbytes(16) for _ in range(20))]


def apply(db, function, ids, key):
    return db.value(f"SELECT ARRAY(SELECT {function}(id, %s) FROM unnest(%s::uuid[]) AS id)", key, ids)


def test_version_7_ids_agree_with_uuidv47(owner):
    chance = random.Random(1)
    for key in keys(chance):
        uuidv47.set_keys(*struct.unpack("<QQ", key))
        ids = [UUID(int=UUID(int=chance.getrandbits(128), version=4).int | 7 << 76) for _ in range(100)]
        theirs = [UUID(uuidv47.encode(str(id))) for id in ids]
        assert apply(owner, "timeflake_conceal", ids, key) == theirs
        assert apply(owner, "timeflake_reveal", theirs, key) == ids
        assert {id.version for id in theirs} == {4}


def test_any_bits_come_back_and_both_editions_agree(db, new_database):
    chance, portable = random.Random(1), new_database().install("portable")
    for key in keys(chance):
        ids = [UUID(int=0), UUID(int=2**128 - 1), *(UUID(int=chance.getrandbits(128)) for _ in range(200))]
        concealed = apply(db, "timeflake_conceal", ids, key)
        assert apply(portable, "timeflake_conceal", ids, key) == concealed
        assert apply(db, "timeflake_reveal", concealed, key) == ids
        assert apply(portable, "timeflake_reveal", concealed, key) == ids


def test_no_part_of_an_error_shows_the_key(owner):
    owner.run("CREATE TABLE keys AS SELECT 'open sesame'::bytea AS key")
    with raises("22023", "16 bytes") as caught:
        owner.run("SELECT timeflake_conceal(timeflake(), key) FROM keys")
    assert "sesame" not in str(caught.value) and b"sesame".hex() not in str(caught.value)
