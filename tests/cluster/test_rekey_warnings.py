"""What a dry run and a run warn of, and which tables they read to know."""

import pytest

from tests.cluster.support import KEYED, as_superuser, findings, raises, rekey


def warnings_of_both(db, call="timeflake_rekey('t', 'at')"):
    """The dry run's warnings, all but the first of which the run must give too."""
    _, *warnings = findings(db, "warning", call)
    db.notices.clear()
    rekey(db, call)
    assert [notice for notice in db.notices if notice.startswith("WARNING")] == [
        f"WARNING: {warning} None None" for warning in warnings
    ]
    return warnings


@pytest.fixture
def keyed(owner):
    owner.run("RESET ROLE")
    owner.ensure_role("stranger")
    as_superuser(owner, "CREATE SCHEMA theirs AUTHORIZATION stranger; GRANT USAGE ON SCHEMA theirs TO PUBLIC")
    owner.run(f"CREATE TABLE t ({KEYED}); INSERT INTO t SELECT FROM generate_series(1, 20)")
    return owner


def test_columns_that_hold_the_ids(keyed):
    keyed.run("""CREATE TABLE loose AS
        SELECT id, ARRAY[id] AS list, to_jsonb(id) AS document, upper(replace(id::text, '-', '')) AS digits,
               uuid_send(id) AS raw, id::char(40) AS padded, ARRAY[id::text] AS texts,
               gen_random_uuid() AS unrelated, md5(id::text) AS digest, 'short' AS word
        FROM t""")
    named = [warning.split()[1] for warning in warnings_of_both(keyed)]
    assert named == [f"public.loose.{name}" for name in "digits document id list padded raw texts".split()]


def test_a_column_left_behind_concerns_only_the_key_whose_ids_it_holds(keyed):
    keyed.run(f"""CREATE TABLE loose AS SELECT id FROM t;
                  CREATE TABLE unrelated ({KEYED});
                  INSERT INTO unrelated DEFAULT VALUES""")
    rekey(keyed)
    assert warnings_of_both(keyed, "timeflake_rekey('unrelated', 'at')") == []
    for map_table in ["t_timeflake_map", "another_map"]:
        [warning] = warnings_of_both(keyed, f"timeflake_rekey('t', 'at', map_table => '{map_table}')")
        assert "Column public.loose.id seems to hold these ids" in warning


def test_the_run_looks_before_it_locks(keyed):
    keyed.run("CREATE TABLE loose AS SELECT id FROM t")
    with keyed.connect() as reader, reader.transaction():
        reader.execute("TABLE t")
        with raises("55P03"):
            rekey(keyed, "timeflake_rekey('t', 'at', lock_wait => '0')")
    assert "public.loose.id seems to hold" in keyed.notices[0]


def test_no_code_of_another_owner_runs(keyed):
    keyed.psql(
        """CREATE FUNCTION theirs.suffix() RETURNS text IMMUTABLE LANGUAGE plpgsql AS
          $$ BEGIN IF current_user <> 'stranger' THEN RAISE 'ran as %', current_user; END IF; RETURN ''; END $$;
        CREATE TABLE theirs.notes (body text); CREATE INDEX ON theirs.notes ((body || theirs.suffix()))""",
        "stranger",
    )
    keyed.run("RESET ROLE")
    [warning] = warnings_of_both(keyed)
    assert "not looked at" in warning and "theirs.notes" in warning


def test_a_caller_learns_nothing_of_tables_it_has_no_right_to(keyed):
    keyed.run("GRANT SELECT ON t TO stranger")
    keyed.psql(
        f"""CREATE TABLE theirs.payroll ({KEYED}); CREATE MATERIALIZED VIEW theirs.totals AS TABLE t;
                   CREATE TABLE theirs.open ({KEYED}); GRANT SELECT (at) ON theirs.open TO shop_owner""",
        "stranger",
    )
    assert [row[0] for row in keyed.rows("SELECT * FROM timeflake_candidates()")] == ["t", "theirs.open"]
    plan = str(keyed.rows("SELECT * FROM timeflake_rekey_plan('t', 'at')"))
    assert "theirs.open" in plan and "payroll" not in plan and "totals" not in plan
    for call in ["'theirs.payroll', 'nope'", "'t', 'at', extra_columns => '{theirs.payroll.nope}'"]:
        [(_, kind, detail)] = keyed.rows(f"SELECT * FROM timeflake_rekey_plan({call})")
        assert kind == "blocker" and detail.startswith("must be owner")


@pytest.mark.parametrize("kind", ["text", "bytea", "jsonb", "json"])
def test_only_the_start_of_a_large_value_is_read(keyed, kind):
    keyed.run(f"""CREATE TABLE large (body {kind}); ALTER TABLE large ALTER body SET STORAGE EXTERNAL;
                  INSERT INTO large SELECT ('"' || id || repeat('x', 5000000) || '"')::{kind} FROM t LIMIT 1""")
    fetched = "SELECT pg_stat_get_xact_blocks_fetched(reltoastrelid) FROM pg_class WHERE relname = 'large'"
    with keyed.connection.transaction():
        before = keyed.value(fetched)
        assert "public.large" in findings(keyed, "warning")[1]
        assert keyed.value(fetched) - before < 30


def test_no_function_takes_sql(keyed):
    """Any text that reaches a function with dynamic SQL is listed here, to be judged when it is added."""
    arguments = keyed.rows("""SELECT DISTINCT name FROM pg_proc, unnest(proargnames, proargtypes::oid[]) a (name, type)
                              WHERE proname ~ '^_timeflake' AND prosrc ~ 'EXECUTE' AND type IN (25, 1009)""")
    assert arguments == [("search_path",)]


def test_ids_written_into_definitions(keyed):
    staff, other = "aaaaaaaa-0000-4000-8000-000000000001", "bbbbbbbb-0000-4000-8000-000000000001"
    keyed.run(f"""INSERT INTO t VALUES ('{staff}');
        CREATE TABLE docs (team uuid REFERENCES t DEFAULT '{staff}', path text CHECK (path <> '/teams/{staff}'));
        CREATE VIEW listed AS SELECT * FROM docs WHERE team = ANY ('{{{other},{staff}}}');
        CREATE VIEW unrelated AS SELECT * FROM docs WHERE team = '{other}';
        CREATE POLICY not_staff ON docs USING (team <> '{staff}');
        CREATE INDEX staff_docs ON docs (team) WHERE team = '{staff}';
        CREATE DOMAIN team AS uuid DEFAULT '{staff}';
        CREATE FUNCTION bound() RETURNS jsonb RETURN '{{"team": "{staff}"}}'::jsonb;
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '{staff.upper()}'; END $$;
        CREATE TRIGGER noted AFTER DELETE ON docs EXECUTE FUNCTION note('{staff}')""")
    warnings = warnings_of_both(keyed)
    assert all(staff in warning for warning in warnings)
    assert sorted(warning.split("written into ")[1].split(",")[0] for warning in warnings) == [
        "constraint docs_path_check on table public.docs",
        "default value for column team of table public.docs",
        "function public.bound()",
        "function public.note()",
        "index public.staff_docs",
        "policy not_staff on table public.docs",
        "trigger noted on table public.docs",
        "type public.team",
        "view public.listed",
    ]


def test_name_based_keys(keyed):
    keyed.run("INSERT INTO t VALUES ('886313e1-3b8a-5372-9b90-0c9aee199e5d')")
    [warning] = warnings_of_both(keyed)
    assert "public.t.id has name-based" in warning


def test_random_bits_are_not_taken_for_name_based_keys(keyed):
    keyed.run("INSERT INTO t SELECT md5(n::text)::uuid FROM generate_series(1, 500) n")
    assert warnings_of_both(keyed) == []
