"""A look-up by any public form uses the key, and has the rows and errors of a scan."""

import pytest

from tests.harness.support import raises
from tests.planner.random_lookups import KEY
from tests.planner.test_invariants import filters, on_and_off
from tests.planner.test_plans import SETUP, assert_uses_the_key, estimate

KEPT_KEY = "(SELECT key FROM keys)"
SHORT = f"timeflake_to_base62(timeflake_conceal(id, {KEPT_KEY}))"
FORMS = [
    "timeflake_to_base62(id)",
    "timeflake_to_hex(id)",
    "timeflake_to_ulid(id)",
    "timeflake_to_typeid(id, 'event')",
    "timeflake_to_typeid(id, (SELECT ''::text))",
    f"timeflake_conceal(id, {KEY})",
    f"timeflake_conceal(id, {KEPT_KEY})",
    f"timeflake_to_ulid(timeflake_conceal(id, {KEY}))",
    f"timeflake_to_typeid(timeflake_conceal(id, {KEPT_KEY}), 'event')",
    SHORT,
]
PARTS = """
    CREATE TABLE parts (id uuid PRIMARY KEY, n int) PARTITION BY {kind} (id);
    CREATE TABLE one PARTITION OF parts FOR VALUES {one};
    CREATE TABLE other PARTITION OF parts FOR VALUES {other};
    INSERT INTO parts TABLE events;
    ANALYZE parts"""
PARTITIONINGS = {
    "RANGE": ["FROM (MINVALUE) TO (timeflake_min('2025-01-15Z'))", "FROM (timeflake_min('2025-01-15Z')) TO (MAXVALUE)"],
    "HASH": ["WITH (MODULUS 2, REMAINDER 0)", "WITH (MODULUS 2, REMAINDER 1)"],
}


@pytest.fixture(autouse=True)
def events(db):
    db.run(f"{SETUP}; CREATE TABLE keys AS SELECT {KEY} AS key; ANALYZE keys")


def partition(db, kind):
    one, other = PARTITIONINGS[kind]
    db.run(PARTS.format(kind=kind, one=one, other=other))


def publish(db, form, table="events"):
    """Makes the view api, and the table wanted with two of its ids. Returns those as literals."""
    db.run(f"""CREATE VIEW api AS SELECT {form} AS public_id, n FROM {table};
               CREATE TABLE wanted AS SELECT public_id FROM api WHERE n IN (7, 8) ORDER BY n;
               ANALYZE wanted""")
    return [literal for (literal,) in db.rows("SELECT quote_literal(public_id) FROM wanted")]


def assert_found_by_the_key(db, query, expected):
    assert_uses_the_key(db, query)
    assert sorted(n for (n,) in db.rows(query)) == expected, query


def lookups(first, second):
    return {
        f"SELECT n FROM api WHERE public_id = {first}": [7],
        f"SELECT n FROM api WHERE {first} = public_id": [7],
        f"SELECT n FROM api WHERE public_id IN ({first}, NULL, {second})": [7, 8],
        f"SELECT n FROM api WHERE public_id = {first} OR public_id = {second}": [7, 8],
        "SELECT n FROM api WHERE public_id = (SELECT public_id FROM wanted LIMIT 1)": [7],
        "SELECT n FROM api WHERE public_id = ANY (ARRAY(TABLE wanted))": [7, 8],
        "SELECT n FROM api WHERE public_id IN (TABLE wanted)": [7, 8],
        "SELECT n FROM wanted JOIN api USING (public_id)": [7, 8],
        "SELECT n FROM wanted LEFT JOIN api USING (public_id)": [7, 8],
        "SELECT (SELECT n FROM api WHERE api.public_id = wanted.public_id) FROM wanted": [7, 8],
        f"SELECT n FROM keys LEFT JOIN api ON true WHERE public_id = {first}": [7],
    }


@pytest.mark.parametrize("form", FORMS)
def test_each_form_in_each_kind_of_condition(db, form):
    for query, expected in lookups(*publish(db, form)).items():
        assert_found_by_the_key(db, query, expected)


@pytest.mark.parametrize("form", ["timeflake_to_typeid(id, 'event')", SHORT])
def test_under_row_security(db, form):
    db.ensure_role("reader")
    db.run("""ALTER TABLE events ENABLE ROW LEVEL SECURITY; CREATE POLICY most ON events USING (n <> 8);
              GRANT SELECT ON events, keys TO reader""")
    literals = publish(db, form)
    db.run("ALTER VIEW api OWNER TO reader; GRANT SELECT ON wanted TO reader; SET ROLE reader")
    for query in lookups(*literals):
        assert_uses_the_key(db, query)
        assert [n for (n,) in db.rows(query) if n is not None] == [7], query


def test_behind_a_security_barrier(db):
    first, second = publish(db, SHORT)
    db.run("ALTER VIEW api SET (security_barrier)")
    assert_found_by_the_key(db, f"SELECT n FROM api WHERE public_id IN ({first}, {second})", [7, 8])


def test_the_value_the_prefix_and_the_key_as_parameters(db):
    form = "timeflake_to_typeid(timeflake_conceal(id, $1), $2)"
    first, second = publish(db, form.replace("$1", KEY).replace("$2", "'event'"))
    db.run(f"""SET plan_cache_mode = force_generic_plan;
               PREPARE one (bytea, text, varchar) AS SELECT n FROM events WHERE {form} = $3;
               PREPARE many (bytea, text, varchar[]) AS SELECT n FROM events WHERE {form} = ANY ($3)""")
    assert_found_by_the_key(db, f"EXECUTE one({KEY}, 'event', {first})", [7])
    assert_found_by_the_key(db, f"EXECUTE one({KEY}, 'user', {first})", [])
    assert_found_by_the_key(db, f"EXECUTE one(NULL, 'event', {first})", [])
    assert_found_by_the_key(db, f"EXECUTE many({KEY}, 'event', ARRAY[[{first}, NULL], ['', {second}]])", [7, 8])
    assert_found_by_the_key(db, f"EXECUTE many({KEY}, 'event', '{{}}')", [])


def test_a_join_of_two_views(db):
    publish(db, SHORT)
    db.run(f"""CREATE TABLE notes AS SELECT id FROM events WHERE n = 7; ANALYZE notes;
               CREATE VIEW api_notes AS SELECT {SHORT} AS event_id FROM notes""")
    assert_found_by_the_key(db, "SELECT n FROM api_notes JOIN api ON public_id = event_id", [7])
    assert_found_by_the_key(db, "SELECT (SELECT n FROM api WHERE public_id = event_id) FROM api_notes", [7])


@pytest.mark.parametrize("value", ["fixed", "varying", "doc ->> 'id'"])
def test_a_join_with_other_kinds_of_text(db, value):
    publish(db, "timeflake_to_ulid(id)")
    db.run("""CREATE TABLE links AS
              SELECT public_id::char(30) AS fixed, public_id::varchar AS varying,
                     jsonb_build_object('id', public_id) AS doc
              FROM wanted;
              ANALYZE links""")
    assert_found_by_the_key(db, f"SELECT n FROM links JOIN api ON public_id = {value}", [7, 8])


def test_writes(db):
    first, second = publish(db, SHORT)
    for write in [f"UPDATE api SET n = -n WHERE public_id = {first}", f"DELETE FROM api WHERE public_id = {second}"]:
        assert_uses_the_key(db, write)
        assert db.run(write).rowcount == 1


def test_the_estimates_are_those_of_the_key(db):
    first, _ = publish(db, SHORT)
    assert estimate(db, f"SELECT FROM api WHERE public_id = {first}") == 1
    assert estimate(db, "SELECT FROM wanted JOIN api USING (public_id)") == 2


@pytest.mark.parametrize("form", ["timeflake_to_ulid(id)", SHORT])
@pytest.mark.parametrize("kind", PARTITIONINGS)
def test_other_partitions_are_not_read(db, kind, form):
    partition(db, kind)
    first, _ = publish(db, form, "parts")
    db.run(f"DELETE FROM wanted WHERE public_id <> {first}")
    for query in [
        f"SELECT n FROM api WHERE public_id = {first}",
        f"SELECT n FROM api WHERE public_id IN ({first}, {first})",
        "SELECT n FROM wanted JOIN api USING (public_id)",
    ]:
        assert_found_by_the_key(db, query, [7])
        plan = db.plan(query, "ANALYZE, COSTS OFF")
        assert len([line for line in plan.splitlines() if "_pkey" in line and "never executed" not in line]) == 1, plan
        assert "(id =" not in filters(plan)


@pytest.mark.parametrize("form", [form for form in FORMS if form.startswith("timeflake_to")])
def test_a_malformed_value_finds_no_row(db, form):
    first, _ = publish(db, form)
    other_case = f"translate({first}, 'abcdefABCDEFjJ', 'ABCDEFabcdefJj')"
    for value in [f"' ' || {first}", f"'0' || {first}", f"substr({first}, 2)", other_case, "''", "repeat('é', 99999)"]:
        for condition in [f"= {value}", f"= (SELECT {value})", f"= ANY (ARRAY(SELECT {value}))"]:
            assert_found_by_the_key(db, f"SELECT n FROM api WHERE public_id {condition}", [])


@pytest.mark.parametrize("form", ["timeflake_to_hex(timeflake_conceal(id, {}::bytea))", "timeflake_to_typeid(id, {})"])
@pytest.mark.parametrize(
    "condition", ["= 'x'", "= (SELECT NULL::text)", "IN ('x', 'y')", "= ANY (ARRAY(SELECT '' LIMIT 0))"]
)
def test_a_bad_key_or_prefix_is_an_error_and_not_a_missing_row(db, form, condition):
    partition(db, "HASH")
    for table in ["events", "parts"]:
        for argument in ["'BAD'::text", "(SELECT 'BAD'::text)"]:
            with raises("22023"):
                db.run(f"SELECT FROM {table} WHERE {form.format(argument)} {condition}")
    db.run("DELETE FROM events")
    assert db.rows(f"SELECT FROM events WHERE {form.format(repr('BAD'))} {condition}") == []


@pytest.mark.parametrize(
    "condition",
    [
        "timeflake_conceal(e.id, t.key) = t.id",
        "timeflake_conceal(e.id, (SELECT t.key)) = t.id",
        "timeflake_conceal(e.id, (SELECT key FROM (SELECT t.key OFFSET 0) AS inner_one)) = t.id",
        "timeflake_conceal(e.id, (SELECT key FROM own)) = t.id",
        "timeflake_to_typeid(e.id, t.name) = 'x'",
        "timeflake_to_hex(e.id) = timeflake_to_hex(timeflake_conceal(t.id, t.key))",
        f"timeflake_conceal(e.id, {KEY}) = t.name::uuid",
    ],
)
def test_a_row_that_joins_nothing_raises_no_error(db, condition):
    db.run("""CREATE TABLE tenants AS SELECT 2 AS tenant, timeflake() AS id, 'bad'::bytea AS key, 'BAD' AS name;
              ALTER TABLE events ADD tenant int DEFAULT 1, DROP CONSTRAINT events_pkey;
              CREATE INDEX ON events (tenant, id);
              ANALYZE; SET enable_seqscan = off""")
    query = f"""SELECT (WITH own AS MATERIALIZED (SELECT t.key)
                        SELECT count(*) FROM events e WHERE e.tenant = t.tenant AND {condition})
                FROM tenants t"""
    assert on_and_off(db, query) == [[(0,)], [(0,)]]


def test_a_nondeterministic_collation_finds_every_equal_row(db):
    if not db.value("SELECT EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu')"):
        pytest.skip("this server has no ICU")
    db.run("""CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
              INSERT INTO events VALUES (timeflake_from_base62('a'), -1), (timeflake_from_base62('A'), -2)""")
    query = "SELECT n FROM events WHERE timeflake_to_base62(id) = lpad('a', 22, '0') COLLATE any_case ORDER BY n"
    assert db.rows(query) == [(-2,), (-1,)]


def test_collations_that_conflict_raise_the_scans_error(db):
    db.run("""CREATE TABLE halves (one text COLLATE "C", other text COLLATE "POSIX");
              INSERT INTO halves VALUES ('a', 'b')""")
    with raises("42P22"):
        db.run("SELECT FROM events, halves WHERE timeflake_to_hex(id) = one || other")


def test_every_row_equals_all_of_no_values(db):
    assert db.value("SELECT count(*) FROM events WHERE timeflake_to_hex(id) = ALL ('{}')") == 40000


def test_a_list_of_lists_on_partitions(db):
    partition(db, "HASH")
    first, second = publish(db, SHORT, "parts")
    query = f"SELECT n FROM api WHERE public_id = ANY (ARRAY[[(SELECT {first})], [(SELECT {second})]])"
    assert_found_by_the_key(db, query, [7, 8])


def test_uuidv4s_can_be_looked_up(db):
    db.run("UPDATE events SET id = gen_random_uuid(); ANALYZE events")
    first, _ = publish(db, SHORT)
    assert_found_by_the_key(db, f"DELETE FROM api WHERE public_id = {first} RETURNING n", [7])


def test_a_reader_of_the_view_sees_neither_the_key_nor_the_id(db):
    db.ensure_role("reader")
    first, second = publish(db, SHORT)
    secrets = ["0001020304", db.value("SELECT id::text FROM events WHERE n = 7")]
    db.run("GRANT SELECT ON api, wanted TO reader; SET ROLE reader")
    for query in lookups(first, second):
        if "FROM keys" not in query:
            plan = db.plan(query, "ANALYZE, VERBOSE")
            assert [secret for secret in secrets if secret in plan] == [], plan


def test_an_index_on_the_form_still_serves(db):
    db.run("""ALTER TABLE events DROP CONSTRAINT events_pkey;
              CREATE INDEX own ON events (timeflake_to_base62(id)); ANALYZE""")
    assert " own" in db.plan("SELECT n FROM events WHERE timeflake_to_base62(id) = 'x'")


def test_a_connections_first_statement(db):
    with db.connect() as fresh:
        [(plan,), *_] = fresh.execute("EXPLAIN SELECT n FROM events WHERE timeflake_to_hex(id) = 'x'")
    assert "events_pkey" in plan


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("timeflake_to_hex(id) LIKE '01%'", "= ANY of a public form"),
        ("timeflake_to_hex(id) = random()::text", "volatile"),
        ("timeflake_to_hex(id) = n::text", "same table"),
        ("timeflake_conceal(id, key) = timeflake_min('epoch')", "from row to row"),
    ],
)
def test_debug1_says_why_a_lookup_is_left_alone(db, condition, reason):
    db.run("SET client_min_messages = debug1")
    db.plan(f"SELECT FROM events, keys WHERE {condition}")
    assert [reason in notice for notice in db.notices] == [True]
