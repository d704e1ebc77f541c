"""Ids inside arrays, text and JSON follow, and nothing else in the value changes."""

import pytest

from tests.harness.support import ALL, KEYED, OLD, assert_blocked, decided_sheet, findings, rekey

STRANGER = "0b7ac10b-58cc-4372-a567-0e02b2c3d479"
CALL = "timeflake_rekey('t', 'at', extra_columns => '{h.value}')"
VALUES = [
    ("text", "{id}"),
    ("text", " /users/{id}?from={ID}&x={stranger}\né{digits},{DIGITS}\\ "),
    ("text", "cafe{id}-{id}beef/%2F{digits}/{digits}{digits}/ab-{id}"),
    ("text", "top.{under}.search_{UNDER}_{id}"),
    ("varchar(40)", "id:{id}"),
    ("char(36)", "{id}"),
    ("text[]", '{{{id},"a {ID}",NULL}}'),
    ("varchar(36)[]", "{{{id}}}"),
    ("jsonb[]", '{{"{{\\"{id}\\": 1}}"}}'),
    ('text COLLATE "C"', "{DIGITS}"),
    ("uuid[]", "[0:1][3:4]={{{{{id},NULL}},{{{stranger},{id}}}}}"),
    ("reference[]", "{{{id}}}"),
    ("document", '{{"to": "{id}"}}'),
    ("json", '{{ "{id}" :1.50,"a":"\\u00e9{digits}\\b{id}", "a": 1e400 }}'),
    ("jsonb", '{{"n": 1.50, "{id}": ["urn:uuid:{ID}", "{stranger}", null]}}'),
]


def spelled(template, uuid):
    forms = {"id": uuid, "digits": uuid.replace("-", ""), "under": uuid.replace("-", "_")}
    return template.format(**forms, **{name.upper(): form.upper() for name, form in forms.items()}, stranger=STRANGER)


@pytest.fixture
def keyed(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t VALUES ('{OLD}');
                  CREATE DOMAIN reference AS uuid; CREATE DOMAIN document AS jsonb CHECK (VALUE ? 'to')""")
    return owner


@pytest.mark.parametrize(("kind", "template"), VALUES)
def test_an_id_keeps_its_spelling_and_its_surroundings(keyed, kind, template):
    keyed.run(f"CREATE TABLE h (n serial, value {kind})")
    for value in [spelled(template, OLD), spelled(template, STRANGER), None]:
        keyed.run("INSERT INTO h (value) VALUES (%s)", value)
    untouched = "SELECT ctid, value::text FROM h WHERE n > 1 ORDER BY n"
    before = keyed.rows(untouched)
    assert findings(keyed, "blocker", CALL) == []
    assert rekey(keyed, CALL) == {"t": 1, "h": 1}
    new_id = keyed.value("SELECT id::text FROM t")
    assert keyed.value("SELECT value::text FROM h WHERE n = 1") == spelled(template, new_id)
    assert keyed.rows(untouched) == before


def test_an_id_of_mostly_one_digit_is_not_found_in_a_longer_number(keyed):
    digits = "a" * 31 + "1"
    keyed.run(f"INSERT INTO t VALUES ('{digits}'); CREATE TABLE h AS SELECT '{digits} aaa{digits}' AS value")
    decided_sheet(keyed)
    keyed.run("INSERT INTO sheet VALUES ('holder', 'h', 'value')")
    rekey(keyed, ALL)
    first, second = keyed.value("TABLE h").split()
    assert first != digits and second == f"aaa{digits}"


def test_a_value_with_many_ids(keyed):
    keyed.run("""INSERT INTO t SELECT FROM generate_series(1, 20000); ALTER TABLE t ADD n serial;
                 CREATE TABLE h AS SELECT jsonb_agg(id ORDER BY n) AS value FROM t""")
    rekey(keyed, CALL)
    assert keyed.value("SELECT (TABLE h) = jsonb_agg(id ORDER BY n) FROM t")


def test_a_json_key_is_never_lost(keyed):
    keyed.run("CREATE TABLE h AS SELECT jsonb_build_object(id, 1, timeflake_derive_uuidv7(id, at), 2) AS value FROM t")
    assert_blocked(keyed, "22030", "Remove one of the two keys", call=CALL)


def test_a_check_on_a_holder_is_tried(keyed):
    keyed.run(f"CREATE TABLE h (value text CONSTRAINT v4 CHECK (value ~ '-4372-')); INSERT INTO h VALUES ('/{OLD}')")
    assert "constraint v4 of public.h" in findings(keyed, "blocker", CALL)[0]


def test_a_foreign_key_to_a_holder_follows(keyed):
    keyed.run(f"""CREATE TABLE h (value text PRIMARY KEY); CREATE TABLE uses (value varchar REFERENCES h);
                  INSERT INTO h VALUES ('user:{OLD}'); INSERT INTO uses TABLE h""")
    assert rekey(keyed, CALL) == {"t": 1, "h": 1, "uses": 1}


def test_mixed_case_becomes_lower_case(keyed):
    keyed.run(f"CREATE TABLE h AS SELECT '{OLD.capitalize()}'::text AS value")
    rekey(keyed, CALL)
    assert keyed.value("TABLE h") == keyed.value("SELECT id::text FROM t")


def test_a_unique_holder_with_an_old_id_and_its_new_one(keyed):
    keyed.run("""CREATE TABLE h (value uuid CONSTRAINT once UNIQUE);
                  INSERT INTO h SELECT unnest(ARRAY[id, timeflake_derive_uuidv7(id, at)]) FROM t""")
    assert "unique index once" in findings(keyed, "blocker", CALL)[0]


@pytest.mark.parametrize("is_deterministic", [True, False])
def test_a_holder_with_a_collation_of_its_own(owner, is_deterministic):
    if not owner.rows("SELECT FROM pg_collation WHERE collname = 'und-x-icu'"):
        pytest.skip("this server has no ICU")
    owner.run(f"""CREATE COLLATION own (provider = icu, locale = 'en', deterministic = {is_deterministic});
        CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz); INSERT INTO t VALUES (gen_random_uuid(), now());
        CREATE TABLE h (body text COLLATE own);
        INSERT INTO h SELECT unnest(ARRAY['/t/' || id, upper(replace(id::text, '-', ''))]) FROM t""")
    assert rekey(owner, "timeflake_rekey('t', 'at', extra_columns => '{h.body}')") == {"t": 1, "h": 2}
