"""Keys of type text: the survey, the rekey, the undo and the adopt."""

import re

import pytest

from tests.harness.support import (
    ALL,
    ANSWERED_SHEET,
    OLD,
    SHEET,
    UNDO,
    assert_blocked,
    findings,
    raises,
    rekey,
    snapshot,
    survey,
)

TABLE = "CREATE TABLE t (id {} PRIMARY KEY, created_at timestamptz DEFAULT '2024-01-01Z')"
DEFAULT = "SELECT (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 't'::regclass AND adnum = 1)"
VERSION_7 = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
NAME_BASED = "886313e1-3b8a-5372-9b90-0c9aee199e5d"
# A default, and the ids that its successor must make.
SPELLINGS = [
    ("text", "gen_random_uuid()", VERSION_7),
    ("varchar(36)", "gen_random_uuid()::text", VERSION_7),
    ("char(36)", "upper(gen_random_uuid()::varchar(36))", VERSION_7.upper()),
    ("char(32)", "replace(gen_random_uuid()::text, '-', '')::char(32)", VERSION_7.replace("}-", "}")),
    ("text", "upper(encode(uuid_send(gen_random_uuid()), 'hex'))", VERSION_7.replace("}-", "}").upper()),
]
OTHER_DEFAULTS = ["'user_' || gen_random_uuid()", "md5(gen_random_uuid()::text)", "gen_random_uuid()::varchar(20)"]


def ids(db):
    return {value for (value,) in db.rows("SELECT id::text FROM t")}


def test_whole_uuidv4s_change_and_keep_their_spelling(owner):
    others = [f"{digit}{OLD[1:]}" for digit in "abcde"]
    old = {OLD, others[0].upper(), others[1].replace("-", ""), others[2].replace("-", "").upper()}
    kept = {"default_user_id", NAME_BASED, f"request-{others[3]}", f"{others[4]}0"}
    owner.run(TABLE.format("varchar(50)") + "; CREATE TABLE uses (id text REFERENCES t, seen text[])")
    owner.run("INSERT INTO t SELECT unnest(%s::text[])", [*old, *kept])
    owner.run(f"INSERT INTO uses SELECT id, ARRAY[id] FROM t; {SHEET}")
    assert survey(owner) == {"t.id": ("key", 0.5), "uses.seen": ("holder", 0.5)}
    before = snapshot(owner)

    assert findings(owner, "blocker", ALL) == [] and rekey(owner, ALL) == {"t": 4, "uses": 4}
    new = [owner.value("SELECT timeflake_derive_uuidv7(%s, '2024-01-01Z')::text", old) for old in [OLD, *others]]
    assert ids(owner) == kept | {new[0], new[1].upper(), new[2].replace("-", ""), new[3].replace("-", "").upper()}
    assert owner.value("SELECT count(*) FROM uses JOIN t USING (id) WHERE seen = ARRAY[uses.id]") == 8
    assert survey(owner) == {"t.id": ("key", 0), "uses.seen": ("holder", 0)}
    assert rekey(owner, ALL) == {}

    rekey(owner, UNDO)
    owner.run("DROP TABLE timeflake_map")
    assert snapshot(owner) == before


@pytest.mark.parametrize(
    ("values", "is_key"),
    [
        ("CASE n WHEN 1 THEN gen_random_uuid()::text ELSE n::text END", True),
        ("CASE n WHEN 1 THEN '0a8c6000-3e75-11e9-8a11-0b1122334455' ELSE n::text END", True),
        ("n::text", False),
        ("replace(gen_random_uuid()::text, '-', '')", True),
        ("md5(n::text)", False),
        ("timeflake_uuidv7()", True),
    ],
)
def test_a_key_counts_at_any_share_of_ids(owner, values, is_key):
    owner.run(TABLE.format("text") + f"; INSERT INTO t SELECT {values} FROM generate_series(1, 600) n")
    assert ("t.id" in survey(owner)) == is_key


def test_digests_that_look_like_uuidv4s_stay(owner):
    owner.run(TABLE.format("text") + "; INSERT INTO t SELECT md5(n::text) FROM generate_series(1, 600) n")
    digests = ids(owner)
    assert any(re.match(".{12}4...[89ab]", digest) for digest in digests)
    owner.run(f"INSERT INTO t VALUES ('{OLD}')")
    assert rekey(owner, "timeflake_rekey('t', 'created_at')") == {"t": 1}
    assert digests < ids(owner)


def test_an_id_of_another_version_stays_wherever_it_decodes_to(owner):
    early = "00a" + NAME_BASED[3:]
    owner.run(TABLE.format("text") + f"; INSERT INTO t VALUES ('{early}', DEFAULT), ('{OLD}', DEFAULT)")
    owner.run(f"INSERT INTO t VALUES ('00b{NAME_BASED[3:]}', NULL)")
    assert rekey(owner, "timeflake_rekey('t', 'created_at', fallback_time => '1971-01-01Z')") == {"t": 1}


def test_a_late_uuidv4_is_seen_without_the_map(owner):
    owner.run(TABLE.format("text") + "; INSERT INTO t SELECT gen_random_uuid() FROM generate_series(1, 9)")
    owner.run(f"{SHEET}; SELECT {ALL}; DROP TABLE timeflake_map; INSERT INTO t VALUES ('{OLD}')")
    assert survey(owner) == {"t.id": ("key", 0.1)}


def test_a_name_based_id_is_no_reason_to_skip_a_text_key(owner):
    owner.run(TABLE.format("text") + f"; INSERT INTO t VALUES ('00{OLD[2:]}'), ('{NAME_BASED}')")
    assert survey(owner) == {"t.id": ("key", 0.5)}


def test_an_old_id_inside_a_keys_other_value_follows(owner):
    owner.run(TABLE.format("text") + f"; INSERT INTO t VALUES ('{OLD}'), ('copy of {OLD}'); {ANSWERED_SHEET}")
    assert survey(owner) == {"t.id": ("undecided", 1)}
    assert rekey(owner, ALL) == {"t": 2}
    new = owner.value("SELECT new_id::text FROM timeflake_map")
    assert ids(owner) == {new, f"copy of {new}"}
    owner.run(f"INSERT INTO t VALUES ('late copy of {OLD}'), ('{owner.value('SELECT gen_random_uuid()')}')")
    assert survey(owner) == {"t.id": ("undecided", 0.5)}


@pytest.mark.parametrize("step", ["SELECT timeflake_adopt('t')", f"{SHEET}; SELECT {ALL}"], ids=["adopt", "rekey"])
def test_a_default_of_uuidv4s_keeps_its_spelling(owner, step):
    for its_type, default, pattern in SPELLINGS:
        owner.run(TABLE.format(f"{its_type} DEFAULT {default}"))
        assert owner.rows("SELECT relation, id_column FROM timeflake_candidates()") == [("t", "id")]
        owner.run(f"{step}; INSERT INTO t DEFAULT VALUES")
        assert re.fullmatch(pattern, *ids(owner)), default
        assert owner.rows("SELECT FROM timeflake_candidates()") == []
        owner.run("DROP TABLE t")


@pytest.mark.parametrize("default", OTHER_DEFAULTS)
def test_any_other_default_stays(owner, default):
    owner.run(TABLE.format(f"text DEFAULT {default}") + f"; INSERT INTO t VALUES ('{OLD}'); {ANSWERED_SHEET}")
    before = owner.value(DEFAULT)
    assert owner.rows("SELECT FROM timeflake_candidates()") == []
    with raises("42804", "SET DEFAULT"):
        owner.run("SELECT timeflake_adopt('t')")
    assert rekey(owner, ALL) == {"t": 1}
    assert owner.value(DEFAULT) == before


@pytest.mark.parametrize(
    ("its_type", "row", "pattern"),
    [
        ("text", None, VERSION_7),
        ("char(32)", None, VERSION_7.replace("}-", "}")),
        ("text CHECK (id ~ '^[0-9A-F]+$')", OLD.replace("-", "").upper(), VERSION_7.replace("}-", "}").upper()),
        ("varchar(25)", None, None),
        ("text", "france", None),
    ],
)
def test_without_a_default_an_adopt_goes_by_the_rows(owner, its_type, row, pattern):
    owner.run(TABLE.format(its_type) + (f"; INSERT INTO t VALUES ('{row}')" if row else ""))
    if pattern is None:
        with raises("42804", "not those of a UUID"):
            owner.run("SELECT timeflake_adopt('t')")
        return
    owner.run("SELECT timeflake_adopt('t')")
    assert re.fullmatch(pattern, owner.value("INSERT INTO t DEFAULT VALUES RETURNING id"))
    assert any("future time: 1 " in notice for notice in owner.notices) == bool(row)


@pytest.mark.parametrize(
    ("rule", "sqlstate"),
    [("CREATE UNIQUE INDEX ON t (left(id, 8))", "23505"), ("ALTER TABLE t ADD CHECK (id ~ '^.{14}4')", "23514")],
)
def test_a_rule_that_later_ids_would_break(owner, rule, sqlstate):
    owner.run(TABLE.format("text DEFAULT gen_random_uuid()") + f"; {rule}")
    with raises(sqlstate):
        owner.run("SELECT timeflake_adopt('t')")
    assert_blocked(owner, sqlstate, call="timeflake_rekey('t', 'created_at')")


@pytest.mark.parametrize(
    ("locale", "holds"),
    [(locale, True) for locale in ["und", "en-US", "de", "ja"]]
    + [(locale, False) for locale in ["da", "nb", "cy", "en-u-kn"]],
)
def test_the_collations_in_which_text_sorts_like_the_id(db, locale, holds):
    if not db.rows("SELECT FROM pg_collation WHERE collname = 'und-x-icu'"):
        pytest.skip("this server has no ICU")
    db.run(f"CREATE COLLATION tried (provider = icu, locale = '{locale}')")
    in_order = """SELECT array_agg(id ORDER BY id) = array_agg(id ORDER BY id::text COLLATE tried)
                  FROM (SELECT md5(n::text)::uuid AS id FROM generate_series(1, 5000) n) ids"""
    assert db.value(in_order) == holds
