"""Random schemas. The dry run shows a blocker, or else the rekey keeps every link and every definition.

TIMEFLAKE_SCHEMAS says how many to try.
"""

import os

import pytest

from tests.cluster.random_schema import RandomSchema
from tests.cluster.support import findings

BATCH = 20
BATCHES = int(os.environ.get("TIMEFLAKE_SCHEMAS", 80)) // BATCH
FIXTURES = """
    CREATE DOMAIN reference AS uuid;
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'a trigger fired'; END $$"""
HOSTILE = """
    CREATE SCHEMA hostile; GRANT USAGE ON SCHEMA hostile TO PUBLIC; SET search_path = hostile;
    CREATE FUNCTION trap(uuid, uuid) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'trapped'; END $$;
    CREATE FUNCTION trap(int, int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'trapped'; END $$;
    CREATE OPERATOR = (LEFTARG = uuid, RIGHTARG = uuid, FUNCTION = trap);
    CREATE OPERATOR > (LEFTARG = int, RIGHTARG = int, FUNCTION = trap);
    CREATE FUNCTION timezone(text, timestamp) RETURNS boolean RETURN trap(1, 1);
    CREATE FUNCTION min(timestamptz) RETURNS boolean RETURN trap(1, 1);
    CREATE FUNCTION count() RETURNS boolean RETURN trap(1, 1);
    CREATE DOMAIN uuid AS int; CREATE DOMAIN text AS int; CREATE DOMAIN timestamptz AS int;
    RESET search_path"""
OPTIONS = "fallback_time => '2020-01-01Z', time_zone => 'CET', map_table => 'public.map'"


def links(db, schema):
    """For each value that holds an id, the number of the row that it points at."""
    digits = "lower(replace({}::text, '-', ''))".format
    return [
        db.rows(f"""SELECT own.n, other.n FROM app.{table.name} own, app.{target.name} other
                    WHERE strpos({digits("own." + column)}, {digits("other." + target.key)}) > 0 ORDER BY 1, 2""")
        for table in schema.tables
        for column, _, target in table.links
    ]


def definitions(db):
    dump = db.dump("--schema-only", "--exclude-schema=public")
    return dump.replace("public.timeflake_uuidv7()", "gen_random_uuid()")


def data(db):
    return sorted(db.dump("--data-only", "--exclude-schema=public").splitlines())


def call_for(db, schema):
    """A rekey of all tables or of the first. The sheet is left with the columns that it changes."""
    holders = [(table, target) for table in schema.tables for column, _, target in table.links if column == "held"]
    keyed = schema.tables[0]
    db.run("CREATE TABLE public.sheet AS SELECT * FROM public.timeflake_survey('{app}')")
    call = f"public.timeflake_rekey_all('public.sheet', {OPTIONS})"
    if schema.maybe(0.5):
        holders = [(table, target) for table, target in holders if target is keyed]
        extra = ", ".join(f"'app.{table.name}.held'" for table, _ in holders)
        call = f"public.timeflake_rekey('app.{keyed.name}', 'created_at', {OPTIONS}, "
        call += f"extra_columns => ARRAY[{extra}]::pg_catalog.text[])"
        db.run(f"DELETE FROM public.sheet WHERE kind <> 'key' OR relation <> 'app.{keyed.name}'::regclass")
    for table, _ in holders:
        # The survey cannot find the ids of a key that row security hides.
        db.run(f"""INSERT INTO public.sheet (kind, relation, column_name)
                   SELECT 'holder', 'app.{table.name}'::regclass, 'held'
                   EXCEPT SELECT kind, relation, column_name FROM public.sheet""")
    return call


def as_owner(db, path, act):
    db.run(f"SET ROLE shop_owner; SET search_path = {path}")
    try:
        return act()
    finally:
        db.run("RESET ROLE; RESET search_path")


def try_schema(db, seed):
    """Whether the rekey ran."""
    schema = RandomSchema(seed, db.major)
    db.run("CREATE SCHEMA app AUTHORIZATION shop_owner")
    as_owner(db, "app", lambda: db.run(";\n".join([FIXTURES, *schema.script])))
    db.run(";".join(["SET search_path = app", *schema.publications, "RESET search_path"]))
    path = schema.chance.choice(["app", "''", "hostile, app, pg_catalog"])
    call = as_owner(db, path, lambda: call_for(db, schema))
    if as_owner(db, path, lambda: findings(db, "blocker", call)):
        return False

    before = links(db, schema), definitions(db)
    old_data = data(db)
    assert as_owner(db, path, lambda: db.rows(f"SELECT * FROM {call}"))
    assert (links(db, schema), definitions(db)) == before
    # A row without a time keeps an id that happens to decode to between fallback_time and now.
    assert db.value(f"""SELECT bool_and(timeflake_timestamp({schema.tables[0].key})
                                        < CASE WHEN created_at IS NULL THEN now() ELSE '2024-01-02Z' END)
                        FROM app.{schema.tables[0].name}""")

    undo = f"public.timeflake_rekey_all('public.sheet', undo => true, {OPTIONS})"
    as_owner(db, path, lambda: db.run(f"SELECT {undo}"))
    assert data(db) == old_data
    return True


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_schemas(new_database, batch):
    db = new_database().install(["extension", "portable"][batch % 2])
    db.ensure_role("shop_owner")
    db.run(f"GRANT CREATE ON SCHEMA public TO shop_owner; {HOSTILE}")
    rekeyed = 0
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        try:
            rekeyed += try_schema(db, seed)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        for (publication,) in db.rows("SELECT pubname FROM pg_publication"):
            db.run(f"DROP PUBLICATION {publication}")
        db.run("DROP SCHEMA app CASCADE; DROP TABLE IF EXISTS sheet, map")
    # Blocking everything would pass the rule too.
    assert rekeyed >= BATCH / 4
