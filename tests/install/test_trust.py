"""An ordinary role installs into a schema of its choice, and nothing planted there or in pg_temp ever runs."""

import re

import pytest

from tests.harness.support import RELEASES, ROOT, Database, raises

LOOKALIKES = {
    "oid": ["regclass"], "regclass": ["oid"], "name": ["text"], "text": ["name", "character varying"],
    "smallint": ["integer"], "integer": ["bigint"], "bigint": ["integer"], "uuid": ["text"],
    "timestamp with time zone": ["text"], "oid[]": ["regclass[]"], "regtype[]": ["text"], "bytea": ["text"],
}  # fmt: skip
ODD_SCHEMA = '"Odd ""$function$ $$ \'\\ %s; --"'
TRAP = "LANGUAGE plpgsql AS $$ BEGIN RAISE 'planted code ran as %', current_user; END $$"
OWN_SIGNATURES = "SELECT proname, proargtypes::oid[]::regtype[]::text[] FROM pg_proc WHERE proname ~ 'timeflake'"
USE = """
    CREATE TABLE public.t (id uuid PRIMARY KEY, at timestamptz, parent uuid REFERENCES public.t);
    INSERT INTO public.t VALUES (pg_catalog.gen_random_uuid(), '2024-01-01Z');
    SELECT {0}.timeflake_candidates(), {0}.timeflake_adopt('public.t'::regclass);
    SELECT {0}.timeflake_rekey_plan('public.t'::regclass, 'at'::name, extra_columns => '{{t.parent}}'::text[]);
    SELECT {0}.timeflake_rekey('public.t'::regclass, 'at'::name);
    CREATE TABLE public.holder AS SELECT pg_catalog.to_jsonb(old_id) AS value FROM public.t_timeflake_map;
    CREATE TABLE public.sheet AS SELECT * FROM {0}.timeflake_survey();
    SELECT {0}.timeflake_rekey_all_plan('public.sheet'::regclass, '2020-01-01Z'::timestamptz);
    SELECT {0}.timeflake_rekey_all('public.sheet'::regclass, '2020-01-01Z'::timestamptz);
    SELECT {0}.timeflake(), {0}.timeflake_uuidv7(), {0}.timeflake_from_values(1::bigint, 1::numeric);
    SELECT {0}.timeflake_try_parse(' bad '::text), {0}.timeflake_to_ulid(id) FROM public.t;
    SELECT {0}.timeflake_unix_ms({0}.timeflake_parse({0}.timeflake_to_base62(id))) FROM public.t"""


def install_as_owner(db, edition, schema):
    db.run(f"SET search_path = {schema}")
    db.run(f"CREATE EXTENSION timeflake SCHEMA {schema}") if edition == "extension" else db.install(edition)


@pytest.fixture
def empty(new_database):
    db = new_database()
    db.ensure_role("installer")
    db.run(f"GRANT CREATE ON DATABASE {db.name} TO installer; SET ROLE installer")
    return db


@pytest.mark.parametrize("schema", ["ids", '"Odd %s; -- é"', ODD_SCHEMA])
def test_odd_schemas_and_any_search_path(empty, edition, schema):
    empty.run(f"CREATE SCHEMA {schema}")
    install_as_owner(empty, edition, schema)
    assert empty.psql("SET search_path = '';" + USE.format(schema)).endswith("1704067200000\n")


def plant(db, schema, own_signatures):
    """Lookalikes of our functions and of the built-in ones that our SQL names, and operators of all usual names."""
    source = "".join(path.read_text() for path in (ROOT / "sql").rglob("*.sql"))
    built_in = db.rows(
        """SELECT proname, proargtypes::oid[]::regtype[]::text[] FROM pg_proc
           WHERE pronamespace = 'pg_catalog'::regnamespace AND proname = ANY (%s)""",
        re.findall(r"(\w+)\(", source),
    )
    signatures = {(name, tuple(types)) for name, types in built_in}
    for name, types in built_in + own_signatures:
        for place, kind in enumerate(types):
            signatures |= {(name, (*types[:place], other, *types[place + 1 :])) for other in LOOKALIKES.get(kind, [])}
    kinds = ["text", "name", "oid", "regclass", "regtype", "smallint", "integer", "bigint", "numeric"]
    signatures |= {("format", ("text", left, right)) for left in kinds for right in kinds}
    signatures |= {("trap", (left, right)) for left in kinds for right in kinds}
    signatures -= {(name, tuple(types)) for name, types in own_signatures}
    for name, types in signatures:
        if not re.search("any|internal|cstring|record|_timeflake", str(types)):
            db.run(f'CREATE FUNCTION {schema}."{name}"({", ".join(types)}) RETURNS boolean {TRAP}')
    for operator in ["=", "<>", "<", ">", "~", "||", "+", "-", "*", "/", "%", "<<"]:
        for left, right in [types for name, types in signatures if name == "trap"]:
            db.run(
                f"CREATE OPERATOR {schema}.{operator} (LEFTARG = {left}, RIGHTARG = {right}, FUNCTION = {schema}.trap)"
            )


@pytest.mark.parametrize("first_release", [None, *RELEASES])
def test_planted_functions_and_operators_never_run(empty, db, first_release):
    own = db.rows(OWN_SIGNATURES)
    empty.run("CREATE SCHEMA ids")
    if first_release:
        empty.run(f"""CREATE EXTENSION timeflake SCHEMA ids VERSION '{first_release}';
                      CREATE TABLE ids.old AS SELECT gen_random_uuid() AS id, now() AS at;
                      SELECT ids.timeflake_rekey('ids.old', 'at', 'id');
                      GRANT ALL ON ids.old_timeflake_map TO PUBLIC""")
        own += empty.rows(OWN_SIGNATURES)
    plant(empty, "ids", own)
    plant(empty, "pg_temp", own)
    if first_release:
        empty.run("SET search_path = ids; ALTER EXTENSION timeflake UPDATE")
    else:
        install_as_owner(empty, "extension", "ids")
    with raises("P0001", "planted code ran"):
        empty.run("SELECT 'pg_class'::regclass = 'pg_class'::regclass")

    # Another owner's table would block the rekey.
    empty.run("RESET ROLE; DROP TABLE IF EXISTS ids.old; SET search_path = pg_catalog, ids, pg_temp")
    for shadowed in ["pg_class", "pg_proc", "pg_cast", "pg_attribute"]:
        empty.run(f"CREATE TEMP TABLE {shadowed} ()")
    empty.run("SELECT ids.timeflake_create_casts();" + USE.format("ids"))
    assert Database(empty.server, empty.name).value("SELECT ids.timeflake_unix_ms(id) FROM t") == 1704067200000


def test_a_function_planted_under_our_exact_name_stops_the_install(empty):
    empty.run(f"CREATE SCHEMA ids; CREATE FUNCTION ids.timeflake_to_hex(uuid) RETURNS text {TRAP}")
    with raises("42723"):
        install_as_owner(empty, "extension", "ids")


@pytest.mark.parametrize("first_release", [None, *RELEASES])
def test_a_planted_private_schema_stops_the_install_and_the_update(empty, first_release):
    empty.run("CREATE SCHEMA ids; CREATE SCHEMA _timeflake")
    if first_release:
        empty.run(f"CREATE EXTENSION timeflake SCHEMA ids VERSION '{first_release}'")
    with raises("42P06", "_timeflake", "Rename"):
        empty.run("ALTER EXTENSION timeflake UPDATE" if first_release else "CREATE EXTENSION timeflake SCHEMA ids")


def test_the_installer_cannot_plant_in_the_private_schema(empty):
    empty.run("CREATE SCHEMA ids; CREATE EXTENSION timeflake SCHEMA ids")
    for statement in [f"CREATE FUNCTION _timeflake.family(regclass) RETURNS oid[] {TRAP}", "DROP SCHEMA _timeflake"]:
        with raises("42501"):
            empty.run(statement)


def test_the_extension_follows_its_renamed_schema(empty):
    empty.run("CREATE SCHEMA ids; CREATE EXTENSION timeflake SCHEMA ids; ALTER SCHEMA ids RENAME TO moved")
    assert empty.psql(USE.format("moved")).endswith("1704067200000\n")


def test_a_renamed_schema_never_leads_plain_sql_into_the_one_that_took_its_name(empty):
    empty.run("CREATE SCHEMA ids; CREATE SCHEMA app; CREATE TABLE app.u (id uuid PRIMARY KEY, at timestamptz)")
    install_as_owner(empty, "portable", "ids")
    internals = empty.rows("""SELECT proname, pg_get_function_identity_arguments(oid), pg_get_function_result(oid)
                              FROM pg_proc WHERE proname ~ '^_?timeflake' AND probin IS NULL""")
    empty.run("ALTER SCHEMA ids RENAME TO moved; CREATE SCHEMA ids; SET search_path = moved")
    for name, arguments, result in internals:
        empty.run(f"CREATE FUNCTION ids.{name}({arguments}) RETURNS {result} {TRAP}")

    for call in ["candidates()", "adopt('app.u')", "rekey('app.u', 'at')", "rekey_plan('app.u', 'at')"]:
        with raises("55000", "ALTER SCHEMA moved RENAME TO ids"):
            empty.run(f"SELECT timeflake_{call}")
    assert empty.value("SELECT timeflake_parse(' ' || timeflake_to_base62(id)) = id FROM timeflake(now()) AS id")
    assert empty.value("SELECT timeflake_from_bytea(timeflake_to_bytea(id)) = id FROM timeflake() AS id")
    with raises("22003"):
        empty.run("SELECT timeflake_from_values(1, -1)")

    empty.run("DROP SCHEMA ids CASCADE")
    empty.install("portable")
    empty.run("SELECT timeflake_rekey('app.u', 'at')")
