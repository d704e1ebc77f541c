"""From each release, as it was released, to today's version."""

import os
import re

import pytest

from tests.harness.server import run
from tests.harness.support import RELEASES, ROOT, raises, released_portable
from tests.install.test_operations import BY_TIME, RICH, ROWS, assert_indexed, assert_works

IN_USE = """;
    CREATE VIEW dry_run AS SELECT kind FROM timeflake_rekey_plan('users', 'at');
    CREATE VIEW slugs AS SELECT timeflake_to_ulid(id), timeflake_min(created_at) FROM events;
    CREATE VIEW remaining AS SELECT * FROM timeflake_candidates();
    CREATE FUNCTION timeflake_x() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN '@extschema@'; END $$;
    CREATE FUNCTION _timeflake_x() RETURNS integer RETURN 1;
    REVOKE EXECUTE ON FUNCTION timeflake_adopt, timeflake_to_hex FROM PUBLIC;
    GRANT EXECUTE ON FUNCTION timeflake_to_hex TO reader WITH GRANT OPTION"""
OURS = "oid::regproc::text ~ '^(public[.])?_?timeflake' AND proname !~ 'timeflake_x'"
DEFINITIONS = f"""
    SELECT oid::regprocedure::text, pg_get_functiondef(oid), obj_description(oid, 'pg_proc'), proowner::regrole,
           EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')
    FROM pg_proc p WHERE {OURS}
    UNION ALL
    SELECT format('%s.%s', attrelid::regclass, attname), format_type(atttypid, atttypmod), attnum::text, relowner, NULL
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relkind = 'c'
    ORDER BY 1"""
INTERFACE = """
    SELECT proname, pg_get_function_identity_arguments(oid), pronargdefaults, pg_get_function_result(oid),
           provolatile, proisstrict OR proname ~ '_parse$|from_hex', proparallel, is_leakproof,
           CASE WHEN probin IS NOT NULL THEN prosrc END
    -- A leakproof function also serves as one that is not.
    FROM pg_proc, unnest(ARRAY[false, proleakproof]) AS is_leakproof
    WHERE proname ~ '^timeflake'"""
GRANTS = "SELECT oid, proacl::text FROM pg_proc WHERE proname ~ '^timeflake'"


def install_released(db, edition, release):
    if edition == "extension":
        db.run(f"CREATE EXTENSION timeflake VERSION '{release}'")
    else:
        db.run(released_portable(release))
    return db


def update(db, edition):
    db.run("ALTER EXTENSION timeflake UPDATE") if edition == "extension" else db.install(edition)


@pytest.fixture
def old(new_database, edition, release):
    """A database that has been using that release."""
    db = install_released(new_database(), edition, release)
    db.ensure_role("reader")
    db.run(RICH + IN_USE)
    if edition == "extension":
        db.run("SELECT timeflake_create_casts(); CREATE VIEW cast_times AS SELECT id::timestamptz FROM events")
    return db


def users_objects(db):
    """The entries of a dump, without those of our functions and types."""
    entries = db.dump().split("\n--\n-- ")
    heads = [entry.partition(";")[0] for entry in entries]
    is_ours = [(" timeflake" in head or " _timeflake" in head) and "timeflake_x" not in head for head in heads]
    return [entry for entry, ours in zip(entries, is_ours, strict=True) if not ours]


def test_updated_equals_fresh(old, edition, new_database):
    objects, grants = users_objects(old), old.rows(GRANTS)
    update(old, edition)
    assert old.rows(DEFINITIONS) == new_database().install(edition).rows(DEFINITIONS)
    assert users_objects(old) == objects and any("timeflake_x" in entry for entry in objects)
    assert set(grants) <= set(old.rows(GRANTS))
    assert old.value("SELECT count(*) FROM dry_run WHERE kind = 'blocker'") == 0
    assert old.value("SELECT count(*) FROM slugs") == 100
    assert_works(old)


def test_a_dump_restores_and_updates(old, edition, release, new_database):
    dump, target = old.dump(), new_database()
    # A dump names no version, so a server that still has the old files installs that one.
    target.psql(dump.replace("timeflake WITH SCHEMA public", f"timeflake WITH SCHEMA public VERSION '{release}'"))
    objects = users_objects(target)
    update(target, edition)
    assert target.rows(DEFINITIONS) == new_database().install(edition).rows(DEFINITIONS)
    assert users_objects(target) == objects
    assert target.psql(ROWS) == old.psql(ROWS)
    target.run("CREATE TABLE mentions AS SELECT old_id AS id FROM users_timeflake_map")
    assert target.rows("SELECT * FROM timeflake_rekey('users', 'at', extra_columns => '{mentions.id}')") == [
        ("mentions", 100)
    ]
    assert_works(target)


@pytest.mark.parametrize("edition", ["extension"])
def test_a_dump_restores_straight_into_the_new_version(old, new_database):
    target = new_database()
    target.psql(old.dump())
    assert target.value("SELECT extversion FROM pg_extension WHERE extname = 'timeflake'") not in RELEASES
    assert target.psql(ROWS) == old.psql(ROWS)
    assert_works(target)


@pytest.mark.parametrize("form", ["plain", "custom"])
def test_a_dump_that_names_internals_restores_as_the_changelog_says(new_database, release, form, tmp_path):
    source, target = install_released(new_database(), "extension", release), new_database()
    source.ensure_role("reader")
    source.run(f"""{RICH};
        CREATE TABLE notes AS SELECT 'GRANT ALL ON FUNCTION public._timeflake_schema() TO reader;' AS line;
        REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
        GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO reader""")
    source.tool("pg_dump", f"--format={form}", "--file", tmp_path / ("app.sql" if form == "plain" else "app.dump"))
    [script] = re.findall(r"```sh\n(without_internals.*?)```", (ROOT / "CHANGELOG.md").read_text(), re.DOTALL)
    other = "app.dump" if form == "plain" else "app.sql"
    script = "\n".join(line for line in script.splitlines() if other not in line)
    env = {"PATH": f"{source.server.bindir}:{os.defpath}", "PGHOST": str(source.server.home), "PGUSER": "postgres"}
    run("bash", "-eo", "pipefail", "-c", script.replace("new_database", target.name), env=env, cwd=tmp_path)

    rights = """SELECT oid::regprocedure::text, proacl::text FROM pg_proc WHERE proname ~ '^timeflake'"""
    assert set(source.rows(rights)) <= set(target.rows(rights))
    assert target.psql(f"{ROWS}; TABLE notes") == source.psql(f"{ROWS}; TABLE notes")
    assert_works(target)


@pytest.mark.parametrize("edition", ["extension"])
def test_the_new_library_serves_the_old_catalog(old):
    assert len(old.rows(BY_TIME)) == 1
    assert_works(old)
    assert_indexed(old)
    assert "_timeflake_bound(" in old.plan("SELECT FROM late WHERE timeflake_timestamp(id) > now()")


def test_the_library_has_every_symbol_that_a_release_names(new_database, release):
    db = install_released(new_database(), "extension", release)
    assert len(db.rows("SELECT fmgr_c_validator(oid) FROM pg_proc WHERE probin ~ 'timeflake'")) > 25


def test_the_released_interface_is_part_of_todays(new_database, edition, release):
    released = set(install_released(new_database(), edition, release).rows(INTERFACE))
    assert len(released) > 25 and released <= set(new_database().install(edition).rows(INTERFACE))


def test_a_blanket_revoke_and_grant_outlast_an_update_and_a_dump(new_database, edition, release):
    db, restored = install_released(new_database(), edition, release), new_database()
    db.ensure_role("reader")
    db.ensure_role("stranger")
    db.run("REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC")
    db.run("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO reader")
    update(db, edition)
    restored.psql(db.dump())
    for each in db, restored:
        each.run("CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz); ALTER TABLE t OWNER TO reader; SET ROLE reader")
        assert each.value("SELECT timeflake_to_ulid(timeflake_parse(' 2i1KoFfY3auBS745gImbZ'))").startswith("01DYMK")
        assert each.rows("SELECT FROM timeflake_rekey_plan('t', 'at') WHERE kind = 'sql'")
        each.run("SET ROLE stranger")
        with raises("42501"):
            each.run("SELECT timeflake()")
    assert edition == "portable" or "_timeflake" not in db.dump()


def test_a_role_with_rights_on_internals_can_be_dropped_after_an_update(new_database, release):
    db = install_released(new_database(), "extension", release)
    db.run("CREATE ROLE passing; GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO passing")
    update(db, "extension")
    db.run("REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM passing; DROP ROLE passing")
    assert db.value("SELECT to_regrole('passing')") is None


def test_an_update_never_drops_what_depends_on_an_internal(old, edition):
    old.run("CREATE VIEW curious AS SELECT _timeflake_schema()")
    with raises("2BP01", "curious"):
        update(old, edition)
    assert old.value("TABLE curious") == "public"


@pytest.mark.parametrize("release", RELEASES[1:])
def test_a_sheet_and_its_map_still_undo(old, edition):
    old.run("""CREATE TABLE orders (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), created_at timestamptz);
               INSERT INTO orders (created_at) SELECT at FROM users;
               CREATE TABLE audit AS SELECT to_jsonb(id) AS entry FROM orders;
               CREATE TABLE sheet AS SELECT * FROM timeflake_survey() WHERE old_share > 0""")
    rows = "TABLE orders ORDER BY 1; TABLE audit ORDER BY 1"
    before = old.psql(rows)
    old.run("SELECT timeflake_rekey_all('sheet')")
    update(old, edition)
    assert old.psql(rows) != before
    old.run("SELECT timeflake_rekey_all('sheet', undo => true)")
    assert old.psql(rows) == before
