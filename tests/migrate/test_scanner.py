"""The extension's scanner and the plain-SQL one find and replace the same ids."""

import random
from uuid import UUID

import pytest

from tests.harness.support import OLD

ALL_VERSIONS, VERSION_4 = 0xFFFF, 1 << 4
PIECE = 1 << 20


@pytest.fixture
def editions(new_database):
    return [new_database().install(edition) for edition in ["extension", "portable"]]


def find(db, *arguments):
    return db.value(f"SELECT ARRAY(SELECT {db.internal}ids_in(%s::text, %s::integer) ORDER BY 1)", *arguments)


def spellings(db, *arguments):
    return sorted(db.rows(f"SELECT * FROM {db.internal}spellings_in(%s::text, %s::integer)", *arguments))


def replace(db, *arguments):
    return db.value(f"SELECT {db.internal}replace_ids(%s::text, %s::uuid[], %s::uuid[])", *arguments)


def spell(chance, uuid):
    text = str(uuid).replace("-", chance.choice(["-", "-", "_", ""]))
    return chance.choice([str.lower, str.lower, str.upper, str.title])(text)


def fragment(chance, ids):
    """An id, one that is nearly right, or something that may touch one."""
    spelling = spell(chance, chance.choice(ids))
    place = chance.randrange(len(spelling))
    return chance.choice(
        [
            spelling,
            spelling,
            chance.choice([' "{}" ', ' \\"{}" ', ' "{} ', ' {}" ']).format(spelling),
            spelling[:place] + chance.choice(["", "g", "-", "_", "é"]) + spelling[place + 1 :],
            chance.randbytes(chance.choice([1, 4, 6, 16, 32, 47, 48, 49, 64])).hex(),
            chance.choice("0aF") * chance.randrange(60),
            *chance.sample([" ", "-", "_", "%2F", "/", ":", "@", "G", "`", "é", "語", "\\", "\n", "-beef-"], 4),
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_both_editions_agree(editions, seed):
    chance = random.Random(seed)
    changed = 0
    for _ in range(400):
        ids = [UUID(int=chance.getrandbits(128), version=chance.choice([4, 4, 1, None])) for _ in range(6)]
        text = "".join(fragment(chance, ids[:3]) for _ in range(chance.randrange(12)))
        versions = chance.choice([ALL_VERSIONS, VERSION_4, chance.getrandbits(16)])
        ours, theirs = ((find(db, text, versions), replace(db, text, ids[:2], ids[3:5])) for db in editions)
        assert ours == theirs, text
        assert spellings(editions[0], text, versions) == spellings(editions[1], text, versions), text
        changed += ours[1] != text
    assert changed > 150


@pytest.mark.parametrize("before_the_cut", [0, 1, 20, 35, 36, -255, -256])
def test_an_id_at_the_cut_of_a_long_value(editions, before_the_cut):
    old, new = UUID(int=random.Random(1).getrandbits(128), version=4), UUID(int=7 << 100)
    start = "é\\" + " " * (PIECE - 3 - before_the_cut)
    template = start + "{0} 語{0.hex}" + "語" * 1000
    for db in editions:
        assert set(find(db, template.format(old), VERSION_4)) >= {old}
        assert replace(db, template.format(old), [old], [new]) == template.format(new)


@pytest.mark.parametrize(
    ("template", "is_grouped", "is_cut", "is_quoted"),
    [
        ('["{0}"]', True, False, True),
        ('{{"{0.hex}": 1}}', False, False, True),
        ('"/users/{0}"', True, False, False),
        ('"see \\"{0}"', True, False, False),
        ('"%2F{0.hex}"', False, True, False),
    ],
)
def test_what_surrounds_an_id(editions, template, is_grouped, is_cut, is_quoted):
    for db in editions:
        assert (UUID(OLD), is_grouped, is_cut, is_quoted) in spellings(db, template.format(UUID(OLD)), VERSION_4)
