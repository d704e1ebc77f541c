"""Random schemas. The dry run shows a blocker, or else the rekey keeps every link and every definition.

The oracle for old ids is pg_dump: each UUIDv4 that is left lies in a column that was skipped or is in the summary.
TIMEFLAKE_SCHEMAS says how many to try.
"""

import os
import re
from collections import Counter, defaultdict

import pytest

from tests.harness.support import ANSWER, findings
from tests.migrate.rekey.random_schema import SEALED, RandomSchema
from tests.migrate.rekey.random_shapes import some_shapes

BATCH = 20
BATCHES = int(os.environ.get("TIMEFLAKE_SCHEMAS", 80)) // BATCH
FIXTURES = """
    CREATE DOMAIN reference AS uuid; CREATE DOMAIN link AS text; CREATE DOMAIN label AS varchar;
    CREATE TYPE pair AS (n int, id uuid);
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
# Inside a longer run of digits, nothing tells a UUIDv4 from part of a digest.
UUIDV4 = re.compile(r"(?<![0-9a-f])x{8}-?x{4}-?4x{3}-?[89ab]x{3}-?x{12}(?!x)".replace("x", "[0-9a-f]"))
OPTIONS = "fallback_time => '2020-01-01Z', time_zone => 'CET', map_table => 'public.map'"


def links(db, schema, unread):
    """For each value that holds an id and can follow it, the number of the row that it points at."""
    digits = "lower(translate({}::text, '-_', ''))".format
    return [
        db.rows(f"""SELECT own.n, other.n FROM app.{table.name} own, app.{target.name} other
                    WHERE strpos({digits("own." + column)}, {digits("other." + target.key)}) > 0 ORDER BY 1, 2""")
        for table in schema.tables
        for column, kind, target in table.links
        if kind not in SEALED and (column != "held" or f"app.{table.name}" not in unread)
    ]


def with_old_defaults(text):
    return re.sub(r"public\.timeflake(_uuidv7)?\(\)", "gen_random_uuid()", text)


def dump(db):
    """Without the map, which is in public, but with the large objects and the rows of materialized views."""
    views = db.rows("SELECT format('TABLE %s ORDER BY n;', oid::regclass) FROM pg_class WHERE relkind = 'm'")
    return with_old_defaults(db.dump("--exclude-schema=public", "--blobs")) + db.psql(
        "".join(view for (view,) in views)
    )


def definitions(db):
    """Sorted, since older minor versions of pg_dump list constraints of one name in the order of their oids."""
    return sorted(with_old_defaults(db.dump("--schema-only", "--exclude-schema=public")).split("--\n"))


def old_ids_in(text, schema):
    """In any spelling. A dump prints bytes in hex."""
    text = text.lower()
    return [
        uuid
        for table in schema.targets
        for uuid in table.ids
        if any(form in text for form in [str(uuid), uuid.hex, str(uuid).replace("-", "_"), str(uuid).encode().hex()])
    ]


def uuidv4s_by_column(db, schema):
    """From the rows in a dump. A partition or a child counts as its parent."""
    parents = {leaf: table.name for table in schema.tables for leaf in table.leaves}
    found = defaultdict(set)
    copies = re.findall(r"^COPY app\.(.+) \(([^\n]*)\) FROM stdin;\n((?:.*\n)*?)\\\.$", db.dump(), re.MULTILINE)
    for table, columns, rows in copies:
        for row in rows.lower().replace("_", "-").splitlines():
            for column, value in zip(columns.split(", "), row.split("\t"), strict=True):
                found[f"app.{parents.get(table, table)}", column].update(UUIDV4.findall(value))
    return found


def assert_none_is_left_unsaid(db, schema, before, summary):
    skipped = set(db.rows("SELECT relation::text, quote_ident(column_name) FROM sheet WHERE kind = 'skip'"))
    leaders = {
        (f"app.{table.name}", column): (f"app.{target.name}", target.key)
        for table in schema.tables
        for column, _, target in table.links
        if column != "held"
    }

    def is_said(table, column):
        return {(table, column), (table, None)} & skipped or any(f" in {table}.{column} " in row for row in summary)

    for place, ids in uuidv4s_by_column(db, schema).items():
        # A new id can look like a UUIDv4, and a foreign key goes with the column that it references.
        assert not ids & before[place] or is_said(*place) or is_said(*leaders.get(place, place)), place


def call_for(db, schema):
    """The README's steps, with each question's first answer. Or with all keys but one skipped."""
    db.run("CREATE TABLE public.sheet AS SELECT * FROM public.timeflake_survey()")
    if any(kind == "undecided" for (kind,) in db.rows("SELECT kind FROM public.sheet")):
        assert findings(db, "blocker", f"public.timeflake_rekey_all('public.sheet', {OPTIONS})")
    db.run(f"SET LOCAL search_path = public; {ANSWER}")
    if schema.maybe(0.8):
        return f"public.timeflake_rekey_all('public.sheet', {OPTIONS})"
    db.run(f"""UPDATE public.sheet SET kind = 'skip'
               WHERE kind = 'key' AND relation <> 'app.{schema.tables[0].name}'::regclass""")
    return f"public.timeflake_rekey_all('public.sheet', uuidv7 => false, {OPTIONS})"


def as_owner(db, path, act):
    db.run(f"SET ROLE shop_owner; SET search_path = {path}")
    try:
        return act()
    finally:
        db.run("RESET ROLE; RESET search_path")


def try_schema(db, seed):
    """How far it came."""
    schema = RandomSchema(seed, db.major)
    db.run("CREATE SCHEMA app AUTHORIZATION shop_owner")
    as_owner(db, "app", lambda: db.run(";\n".join([FIXTURES, *schema.script, *some_shapes(schema)])))
    db.run(";".join(["SET search_path = app", *schema.publications, "RESET search_path"]))
    path = schema.chance.choice(["app", "''", "hostile, app, pg_catalog"])
    call = as_owner(db, path, lambda: call_for(db, schema))
    if as_owner(db, path, lambda: findings(db, "blocker", call)):
        return "blocked"

    unread = [name for (name,) in db.rows("SELECT relation FROM sheet WHERE note LIKE 'It could not be read%'")]
    before = links(db, schema, unread), definitions(db)
    old_dump, old_uuidv4s = dump(db), uuidv4s_by_column(db, schema)
    as_owner(db, path, lambda: db.run(f"SELECT {call}"))
    assert (links(db, schema, unread), definitions(db)) == before

    assert_none_is_left_unsaid(db, schema, old_uuidv4s, as_owner(db, path, lambda: findings(db, "summary", call)))
    left = db.rows("SELECT FROM sheet WHERE kind = 'skip'")
    if not left:
        assert old_ids_in(dump(db), schema) == [] != old_ids_in(old_dump, schema)

    undo = f"public.timeflake_rekey_all('public.sheet', undo => true, {OPTIONS})"
    as_owner(db, path, lambda: db.run(f"SELECT {undo}"))
    assert sorted(dump(db).splitlines()) == sorted(old_dump.splitlines())
    return "partly done" if left else "done"


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_schemas(new_database, batch):
    db = new_database().install(["extension", "portable"][batch % 2])
    db.ensure_role("shop_owner")
    db.run(f"GRANT CREATE ON SCHEMA public TO shop_owner; CREATE EXTENSION hstore; CREATE EXTENSION ltree; {HOSTILE}")
    outcomes = Counter()
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        try:
            outcomes[try_schema(db, seed)] += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        for (publication,) in db.rows("SELECT pubname FROM pg_publication"):
            db.run(f"DROP PUBLICATION {publication}")
        db.run("DROP SCHEMA app CASCADE; DROP TABLE IF EXISTS sheet, map")
        db.run("SELECT lo_unlink(oid) FROM pg_largeobject_metadata")
    print(outcomes)
    # Blocking everything would pass the rule too.
    assert outcomes["done"] >= BATCH / 10
