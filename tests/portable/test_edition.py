"""What is particular to the plain-SQL edition. Tests with the `edition` fixture cover the rest."""

import random
import re

import psycopg
import pytest

from tests.harness.support import PORTABLE, ROOT, raises, snapshot
from tests.install.test_operations import ROWS, assert_indexed, assert_works, fill

# The filter of docs/portable.md.
OURS = r"(FUNCTION( [^ ]+)?|TYPE [^ ]+|EXTENSION( -)?) _?timeflake"
INTERFACE = """
    SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), provolatile, proparallel,
           proisstrict OR proname ~ '_parse$|from_hex', obj_description(oid, 'pg_proc')
    FROM pg_proc WHERE proname ~ '^timeflake' AND proname !~ 'monotonic|create_casts'
    ORDER BY 1, 2"""


@pytest.fixture
def portable(new_database):
    return new_database().install("portable")


def test_the_same_interface(db, portable):
    assert portable.rows(INTERFACE) == db.rows(INTERFACE)


def test_the_same_answer_to_damaged_text(db, portable):
    def outcome(database, parser, text):
        try:
            return database.value(f"SELECT timeflake_{parser}", text)
        except psycopg.DataError as error:
            return error.sqlstate, error.diag.message_primary, error.diag.message_detail, error.diag.message_hint

    chance = random.Random(1)
    uuid = "016fa936-bff0-997a-0a3c-428548fee8c9"
    forms = [
        "02i1KoFfY3auBS745gImbZ",
        "01DYMKDFZGK5X0MF22GN4FXT69",
        uuid.replace("-", ""),
        uuid,
        f"{{{uuid}}}",
        f"urn:uuid:{uuid}",
        "0",
        "{016f-a936bff0-997a0a3c-4285-48fee8c9}",
        "user_01dymkdfzgk5x0mf22gn4fxt69",
        "01dymkdfzgk5x0mf22gn4fxt69",
        f"id={uuid}",
        f"{'a' * 60}_02i1KoFfY3auBS745gImbZ",
        "7n42DGM5Tflk9n8mt7Fhc7".rjust(128, "0"),
    ]
    parsers = [f"{name}(%s)" for name in ["parse", "parse", "try_parse", "from_base62", "from_hex", "from_ulid"]]
    parsers += [f"from_typeid(%s, '{prefix}')" for prefix in ["user", "user", "", "User"]]
    for _ in range(8000):
        text = chance.choice(forms)
        for _ in range(chance.randrange(3)):
            at = chance.choice([0, len(text), chance.randint(0, len(text))])
            damage = chance.choice([*"08zOUg-_.:/(”«{}\\'? \n\v\x01éıſ\u00a0\u200b\u2028", ""])
            text = text[:at] + damage + text[at + chance.randrange(2) :]
        parser = chance.choice(parsers)
        assert outcome(portable, parser, text) == outcome(db, parser, text), (parser, text)


def test_an_ordinary_role_installs_and_any_owner_updates(new_database):
    db = new_database()
    db.ensure_role("installer")
    db.run("CREATE SCHEMA installer AUTHORIZATION installer")
    db.psql(f"\\i '{PORTABLE}'", "installer")
    db.run("SET search_path = installer; CREATE TABLE t (id uuid DEFAULT timeflake())")
    db.run("CREATE INDEX ON t (timeflake_timestamp(id))")
    state = snapshot(db)
    for role in ["installer", "postgres"]:
        db.psql(f"SET search_path = installer;\n\\i '{PORTABLE}'", role)
        assert snapshot(db) == state
    assert "\n\\" not in PORTABLE.read_text()


def test_it_does_not_overwrite_the_extension(db):
    with raises("42710", "already installed"):
        db.install("portable")


def test_try_parse_in_a_parallel_query(portable):
    portable.run("""CREATE TABLE inputs AS SELECT 'bad' || n AS input FROM generate_series(1, 100) n;
                    SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0""")
    query = "SELECT count(*) FROM inputs WHERE timeflake_try_parse(input) IS NULL"
    assert "Gather" in portable.plan(query) and portable.value(query) == 100


def test_switching_editions_by_dump_and_back(new_database, tmp_path):
    source = fill(new_database(), "portable")
    rows = source.psql(ROWS)
    for edition in ["extension", "portable"]:
        target = new_database().install(edition)
        source.tool("pg_dump", "--format=custom", "--file", tmp_path / "dump")
        entries = source.tool("pg_restore", "--list", tmp_path / "dump").splitlines(keepends=True)
        (tmp_path / "list").write_text("".join(entry for entry in entries if not re.search(OURS, entry)))
        target.tool("pg_restore", "--exit-on-error", "--use-list", tmp_path / "list", tmp_path / "dump")
        assert target.psql(ROWS) == rows
        with target.connection.transaction(force_rollback=True):
            assert_works(target)
            if edition == "extension":
                assert_indexed(target)
        source = target


def test_switching_editions_in_place_and_back(new_database):
    [recipe] = re.findall(r"```pgsql\n(BEGIN;.*?)```", (ROOT / "docs/portable.md").read_text(), re.DOTALL)
    recipe = f"\\cd {PORTABLE.parent}\n{recipe}"
    db = new_database()
    db.run("CREATE SCHEMA plain; SET search_path = plain")
    db.install("portable").run("""CREATE TABLE public.events (id uuid PRIMARY KEY DEFAULT timeflake());
        INSERT INTO public.events DEFAULT VALUES;
        CREATE VIEW public.times AS SELECT timeflake_timestamp(id) FROM public.events""")
    first = db.rows("TABLE public.events")
    with pytest.raises(RuntimeError, match="view public.times"):
        db.psql(recipe)
    db.psql(f"DROP VIEW times; {recipe}\nINSERT INTO events DEFAULT VALUES")

    db.install("portable").run("ALTER TABLE public.events ALTER id SET DEFAULT timeflake(); DROP EXTENSION timeflake")
    db.run("INSERT INTO public.events DEFAULT VALUES")
    ids = db.rows("TABLE public.events")
    assert len(ids) == 3 and ids[:1] == first


@pytest.mark.parametrize(
    ("generator", "call"),
    [
        ("timeflake()", "timeflake()"),
        ("timeflake_uuidv7()", "timeflake_uuidv7()"),
        ("timeflake(timestamptz)", "timeflake(now())"),
    ],
)
def test_a_default_needs_only_its_generator(new_database, edition, generator, call):
    db = new_database()
    db.ensure_role("app")
    db.run("CREATE SCHEMA ids; SET search_path = ids")
    db.install(edition).run(f"""REVOKE ALL ON ALL FUNCTIONS IN SCHEMA ids FROM PUBLIC;
                                CREATE TABLE public.carts (id uuid DEFAULT {call});
                                GRANT ALL ON public.carts TO app;
                                SET ROLE app""")
    with raises("42501"):
        db.run("INSERT INTO public.carts DEFAULT VALUES")
    db.run(f"RESET ROLE; GRANT EXECUTE ON FUNCTION {generator} TO app; SET ROLE app")
    assert db.value("INSERT INTO public.carts DEFAULT VALUES RETURNING id IS NOT NULL")


@pytest.mark.parametrize("generator", ["timeflake()", "timeflake_uuidv7()"])
def test_the_planner_inlines_a_generator(portable, generator):
    assert "gen_random_uuid()" in portable.plan(f"SELECT {generator}", "VERBOSE")


@pytest.mark.parametrize("function", ["timeflake_derive", "timeflake_derive_uuidv7"])
def test_the_planner_inlines_a_derivation(portable, function):
    assert "sha256(" in portable.plan(f"SELECT {function}(gen_random_uuid(), now())", "VERBOSE")


@pytest.mark.parametrize("function", ["timeflake_parse", "timeflake_try_parse", "timeflake_from_hex"])
def test_the_planner_inlines_a_parser_which_gives_null_for_null(portable, function):
    portable.run("CREATE TABLE texts AS SELECT NULL::text AS input")
    assert "THEN (input)::uuid" in portable.plan(f"SELECT {function}(input) FROM texts", "VERBOSE")
    assert portable.rows(f"SELECT {function}(input), {function}(NULL) FROM texts") == [(None, None)]
