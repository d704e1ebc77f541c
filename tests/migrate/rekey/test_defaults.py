"""What a rekey does to a key's default."""

import pytest

from tests.harness.support import ANSWERED_SHEET, findings, rekey

FUNCTIONS = """CREATE FUNCTION uuid_generate_v7() RETURNS uuid RETURN timeflake_uuidv7();
               CREATE FUNCTION uuid_generate_v1mc() RETURNS uuid RETURN gen_random_uuid();
               CREATE FUNCTION house_id() RETURNS uuid RETURN gen_random_uuid();
               CREATE FUNCTION signed_in() RETURNS uuid STABLE RETURN current_setting('app.user')::uuid"""
DEFAULT = "SELECT (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 't'::regclass)"


def prepare(db, default, uuidv7):
    db.run(f"""{FUNCTIONS}; CREATE TABLE t (id uuid PRIMARY KEY DEFAULT {default or "NULL"}, created_at timestamptz);
               INSERT INTO t VALUES (gen_random_uuid(), '2024-01-01Z');
               {ANSWERED_SHEET}""")
    return f"timeflake_rekey_all('sheet', uuidv7 => {uuidv7})"


@pytest.mark.parametrize(
    ("before", "uuidv7", "after"),
    [
        (None, True, None),
        ("gen_random_uuid()", True, "timeflake_uuidv7()"),
        ("gen_random_uuid()", False, "timeflake()"),
        ("uuid_generate_v1mc()", True, "timeflake_uuidv7()"),
        ("timeflake()", True, "timeflake_uuidv7()"),
        ("timeflake()", False, "timeflake()"),
        ("uuid_generate_v7()", True, "uuid_generate_v7()"),
        ("signed_in()", True, "signed_in()"),
    ],
)
def test_the_default_afterwards(owner, before, uuidv7, after):
    call = prepare(owner, before, uuidv7)
    assert "will be replaced" not in str(findings(owner, "warning", call))
    rekey(owner, call)
    assert owner.value(DEFAULT) == after


def test_a_monotonic_default_stays_monotonic(db):
    rekey(db, prepare(db, "timeflake_monotonic()", True))
    assert db.value(DEFAULT) == "timeflake_monotonic_uuidv7()"


def test_an_unknown_generator_is_replaced_with_a_warning(owner):
    rekey(owner, prepare(owner, "house_id()", True))
    assert owner.value(DEFAULT) == "timeflake_uuidv7()"
    assert any("public.house_id() of public.t.id will be replaced" in notice for notice in owner.notices)


def test_the_plain_form_beside_a_version_7_default_draws_a_warning(owner):
    assert "will not be valid UUIDs" in str(findings(owner, "warning", prepare(owner, "timeflake_uuidv7()", False)))
