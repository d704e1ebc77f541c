"""Prefixed ids agree with another implementation of TypeID."""

import random
import uuid

from typeid import TypeID


def test_both_ways(owner):
    chance = random.Random(1)
    for _ in range(500):
        id = uuid.UUID(int=chance.getrandbits(128) >> chance.choice([0, 0, 7, 90]))
        prefix = chance.choice(["", "a", "user", "line_item", "z" * 63])
        theirs = str(TypeID.from_uuid(id, prefix or None))
        assert owner.value("SELECT timeflake_to_typeid(%s, %s)", id, prefix) == theirs
        assert owner.value("SELECT timeflake_from_typeid(%s, %s)", theirs, prefix) == id
