"""A run leaves no old id behind unasked, and blocks on what it cannot read."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.support import (
    ALL,
    ANSWERED_SHEET,
    DATED,
    KEYED,
    OLD,
    SHEET,
    UNDO,
    UUIDV4_OF_N,
    as_superuser,
    assert_blocked,
    findings,
    raises,
    rekey,
    survey,
    wait_until,
)

DONE = ["No old id is left outside the skip rows."]


@pytest.fixture
def keyed(owner):
    owner.run("RESET ROLE")
    owner.ensure_role("stranger")
    as_superuser(owner, "CREATE SCHEMA theirs AUTHORIZATION stranger; GRANT USAGE ON SCHEMA theirs TO PUBLIC")
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t SELECT {UUIDV4_OF_N} FROM generate_series(1, 20) n; {SHEET}")
    return owner


@pytest.mark.parametrize(("kind", "changed"), [("holder", {"t": 20, "late": 20}), ("skip", {"t": 20})])
def test_a_column_that_is_not_on_the_sheet(keyed, kind, changed):
    keyed.run("CREATE TABLE late AS SELECT to_jsonb(id) AS entry FROM t")
    assert_blocked(keyed, "55000", "public.late.entry has old ids", "holder or skip", call=ALL)
    keyed.run(f"INSERT INTO sheet VALUES ('{kind}', 'late', 'entry')")
    assert rekey(keyed, ALL) == changed
    assert findings(keyed, "summary", ALL) == DONE


def test_a_holder_that_is_committed_while_the_run_waits(keyed):
    keyed.run("CREATE TABLE late (link text)")
    with keyed.connect() as writer, ThreadPoolExecutor() as pool:
        with writer.transaction():
            writer.execute("INSERT INTO late SELECT '/t/' || id FROM t")
            running = pool.submit(rekey, keyed, ALL)
            wait_until(lambda: writer.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        with raises("55000", "public.late.link"):
            running.result()


def test_a_locked_table_blocks_until_it_is_skipped(keyed):
    call = "timeflake_rekey_all('sheet', lock_wait => '50 ms')"
    keyed.run("CREATE TABLE busy (note text)")
    with keyed.connect() as other, other.transaction():
        other.execute("LOCK busy")
        assert_blocked(keyed, "55P03", "public.busy", call=call)
        keyed.run("INSERT INTO sheet VALUES ('skip', 'busy')")
        assert rekey(keyed, call) == {"t": 20}


def test_the_dry_run_reports_a_locked_holder(keyed):
    keyed.run(f"CREATE TABLE busy AS SELECT id::text AS note FROM t; {SHEET}")
    with keyed.connect() as other, other.transaction():
        other.execute("LOCK busy")
        [blocker] = findings(keyed, "blocker", "timeflake_rekey_all('sheet', lock_wait => '50 ms')")
    assert "public.busy could not be searched" in blocker


def test_an_undo_strands_no_holder(keyed):
    rekey(keyed, ALL)
    keyed.run("CREATE TABLE jobs AS SELECT to_jsonb(id) AS args FROM t")
    assert_blocked(keyed, "55000", "public.jobs.args has new ids", call=UNDO)
    keyed.run(SHEET)
    assert "renaming files" in str(findings(keyed, "warning", UNDO))
    assert rekey(keyed, UNDO) == {"t": 20, "jobs": 20}


@pytest.mark.parametrize(
    ("script", "column"),
    [
        ("CREATE TABLE h AS SELECT uuid_send(id) AS value FROM t", "h.value"),
        ("CREATE TABLE h AS SELECT array_to_tsvector(ARRAY[id::text]) AS value FROM t", "h.value"),
        ("SELECT lo_from_bytea(0, convert_to(repeat('x', 1048560) || id, 'UTF8')) FROM t", "pg_largeobject.data"),
    ],
)
def test_a_holder_that_cannot_be_changed(keyed, script, column):
    keyed.run(f"{script}; {SHEET}")
    assert survey(keyed)[column] == ("undecided", 1)
    keyed.run("UPDATE sheet SET kind = 'holder' WHERE kind = 'undecided'")
    assert_blocked(keyed, "42804", column, "skip", call=ALL)
    keyed.run("UPDATE sheet SET kind = 'skip' WHERE kind = 'holder'")
    assert rekey(keyed, ALL) == {"t": 20}
    assert findings(keyed, "summary", ALL) == DONE


def test_materialized_views_are_refreshed_in_order(keyed):
    keyed.run(f"""CREATE VIEW between_them AS SELECT id FROM t;
        CREATE MATERIALIZED VIEW outer_one AS TABLE between_them WITH NO DATA;
        CREATE MATERIALIZED VIEW inner_one AS SELECT id FROM t;
        CREATE OR REPLACE VIEW between_them AS TABLE inner_one;
        REFRESH MATERIALIZED VIEW outer_one; {ANSWERED_SHEET}""")
    rekey(keyed, ALL)
    assert keyed.value("SELECT count(*) FROM outer_one JOIN t USING (id)") == 20


def test_materialized_views_that_read_each_other_through_functions(keyed):
    for view, source in [("third", "second"), ("second", "first"), ("first", "t")]:
        keyed.run(f"""CREATE FUNCTION for_{view}() RETURNS SETOF uuid LANGUAGE plpgsql
                        AS 'BEGIN RETURN QUERY SELECT id FROM public.{source}; END';
                      CREATE MATERIALIZED VIEW {view} AS SELECT for_{view}() AS id WITH NO DATA""")
    for view in ["first", "second", "third"]:
        keyed.run(f"REFRESH MATERIALIZED VIEW {view}")
    keyed.run(ANSWERED_SHEET)
    rekey(keyed, ALL)
    assert keyed.value("SELECT count(*) FROM third JOIN t USING (id)") == 20


def test_the_summary_honours_a_skipped_key_and_misses_no_other(keyed):
    keyed.run(f"""CREATE TABLE shares ({DATED}); INSERT INTO shares DEFAULT VALUES;
                  CREATE TABLE activity AS SELECT id::text FROM t UNION SELECT id::text FROM shares; {SHEET};
                  UPDATE sheet SET kind = 'skip' WHERE relation = 'shares'::regclass""")
    assert rekey(keyed, ALL) == {"t": 20, "activity": 20}
    summary = str(findings(keyed, "summary", ALL))
    assert DONE[0] in summary and "public.activity.id" in summary and "shares" not in summary
    keyed.run("DELETE FROM sheet WHERE kind = 'skip'")
    assert "public.shares.id" in str(findings(keyed, "summary", ALL))


def test_no_code_of_another_owner_runs(keyed):
    keyed.psql(
        """CREATE FUNCTION theirs.suffix() RETURNS text IMMUTABLE LANGUAGE plpgsql AS
          $$ BEGIN IF current_user <> 'stranger' THEN RAISE 'ran as %', current_user; END IF; RETURN ''; END $$;
        CREATE TABLE theirs.notes (body text); CREATE INDEX ON theirs.notes ((body || theirs.suffix()))""",
        "stranger",
    )
    keyed.run("RESET ROLE")
    assert_blocked(keyed, "42501", "theirs.notes could not be searched for ids: it belongs to stranger", call=ALL)


def test_a_dry_run_names_no_table_that_the_caller_has_no_right_to(keyed):
    keyed.psql(
        f"""CREATE TABLE theirs.payroll ({KEYED});
            CREATE TABLE theirs.open ({KEYED}); GRANT SELECT (at) ON theirs.open TO shop_owner""",
        "stranger",
    )
    assert [row[0] for row in keyed.rows("SELECT * FROM timeflake_candidates()")] == ["t", "theirs.open"]
    plan = str(keyed.rows("SELECT * FROM timeflake_rekey_plan('t', 'created_at')"))
    assert "theirs.open" in plan and "payroll" not in plan
    for call in ["'theirs.payroll', 'nope'", "'t', 'created_at', extra_columns => '{theirs.payroll.nope}'"]:
        [(_, kind, detail)] = keyed.rows(f"SELECT * FROM timeflake_rekey_plan({call})")
        assert kind == "blocker" and detail.startswith("must be owner")


def test_no_named_argument_takes_sql(keyed):
    """Any text that reaches a function with dynamic SQL is listed here, to be judged when it is added."""
    arguments = keyed.rows("""SELECT DISTINCT name FROM pg_proc, unnest(proargnames, proargtypes::oid[]) a (name, type)
                              WHERE oid::regproc::text ~ '^_timeflake' AND prosrc ~ 'EXECUTE' AND type IN (25, 1009)
                              ORDER BY 1""")
    # Only the probe has no names, which keeps API layers from offering it.
    assert arguments == [("action",), ("row_name",), ("search_path",), (None,)]


DEFINITIONS = {
    "default value for column team": "CREATE TABLE docs (team uuid DEFAULT '{id}')",
    "constraint docs_path_check": "CREATE TABLE docs (path text CHECK (path <> '/teams/{id}'))",
    "view public.listed": "CREATE VIEW listed AS SELECT * FROM t WHERE id = ANY ('{{{id}}}')",
    "policy not_staff": "CREATE POLICY not_staff ON t USING (id <> '{id}')",
    "index public.staff": "CREATE INDEX staff ON t (id) WHERE id = '{id}'",
    "type public.team": "CREATE DOMAIN team AS uuid DEFAULT '{id}'",
    "type public.tenant": "CREATE TYPE tenant AS ENUM ('{id}')",
    "function public.bound()": """CREATE FUNCTION bound() RETURNS jsonb RETURN '{{"team": "{id}"}}'::jsonb""",
    "function public.note()": "CREATE FUNCTION note() RETURNS void LANGUAGE plpgsql AS $$ BEGIN RAISE '{id}'; END $$",
    "trigger noted": "CREATE TRIGGER noted AFTER DELETE ON t EXECUTE FUNCTION tsvector_update_trigger('{id}')",
    "into role stranger": "RESET ROLE; ALTER ROLE stranger SET app.tenant = '{id}'; SET ROLE shop_owner",
    "into database": "RESET ROLE; ALTER DATABASE {database} SET app.tenant = '{id}'; SET ROLE shop_owner",
    "the name of table": 'CREATE TABLE "import_{digits}" ()',
    "the name of sequence": "CREATE SEQUENCE receipt_{under}",
    "the name of schema": 'RESET ROLE; CREATE SCHEMA "shop-{id}"; SET ROLE shop_owner',
    "the name of role": 'RESET ROLE; CREATE ROLE "tenant-{id}"; SET ROLE shop_owner',
}


def test_an_id_in_a_definition_or_a_name_blocks_until_it_is_the_new_one(keyed):
    keyed.run(f"INSERT INTO t VALUES ('{OLD}')")
    new = keyed.value(f"SELECT timeflake_derive_uuidv7('{OLD}', '2024-01-01Z')::text")

    def define(template, uuid):
        spellings = {"id": uuid, "digits": uuid.replace("-", ""), "under": uuid.replace("-", "_")}
        keyed.run(template.format(database=keyed.name, **spellings))

    for phrase, template in DEFINITIONS.items():
        with keyed.connection.transaction(force_rollback=True):
            define(template, OLD)
            assert_blocked(keyed, "55000", phrase, OLD, new, call=ALL)
        with keyed.connection.transaction(force_rollback=True):
            define(template, new)
            assert rekey(keyed, ALL) == {"t": 21}


def test_a_partition_bound_needs_both_ids(keyed):
    keyed.run(f"""INSERT INTO t VALUES ('{OLD}');
        CREATE TABLE orders (tenant uuid REFERENCES t) PARTITION BY LIST (tenant);
        CREATE TABLE acme PARTITION OF orders FOR VALUES IN ('{OLD}'); INSERT INTO orders VALUES ('{OLD}')""")
    new = assert_blocked(keyed, "55000", "public.acme", call=ALL).split("becomes ")[1][:36]
    keyed.run(f"""ALTER TABLE orders DETACH PARTITION acme;
                  ALTER TABLE orders ATTACH PARTITION acme FOR VALUES IN ('{OLD}', '{new}')""")
    assert rekey(keyed, ALL) == {"t": 21, "orders": 1}
