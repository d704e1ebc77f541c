"""Who may read and write a map, and what several maps mean for one id."""

import pytest

from tests.harness.support import (
    ALL,
    DATED,
    KEYED,
    OLD,
    SHEET,
    UNDO,
    as_superuser,
    assert_blocked,
    findings,
    raises,
    rekey,
    survey,
)

RIGHTS = """SELECT ARRAY(SELECT name FROM unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE,TRIGGER}'::text[]) AS name
                         WHERE has_table_privilege(%s, 't_timeflake_map', name))"""


@pytest.fixture
def shared(owner):
    """As on Supabase: every new table is open to the API's roles."""
    owner.run("RESET ROLE")
    for role in ["anon", "reader", "service", "auditor"]:
        owner.ensure_role(role)
    as_superuser(owner, "ALTER ROLE service BYPASSRLS; GRANT pg_read_all_data TO auditor")
    owner.run(f"""ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon, reader;
        ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO service;
        CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES""")
    return owner


def test_only_who_reads_the_key_reads_the_map_and_nobody_else_writes_it(shared):
    shared.run("""ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC;
                  REVOKE ALL ON t FROM anon, reader;
                  GRANT SELECT (at) ON t TO anon; GRANT SELECT (id) ON t TO reader""")
    rekey(shared)
    assert [shared.value(RIGHTS, role) for role in ["anon", "reader", "service"]] == [[], ["SELECT"], ["SELECT"]]


def test_a_role_that_cannot_enter_the_keys_schema_cannot_read_the_map(shared):
    as_superuser(shared, "CREATE SCHEMA hidden AUTHORIZATION shop_owner; ALTER TABLE t SET SCHEMA hidden")
    rekey(shared, "timeflake_rekey('hidden.t', 'at', map_table => 'public.t_timeflake_map')")
    assert shared.value(RIGHTS, "reader") == []


def test_row_security_on_the_key_closes_the_map(shared):
    shared.run("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    rekey(shared)
    assert shared.value(RIGHTS, "anon") == []
    for role, rows in [("service", "1"), ("auditor", "0"), ("shop_owner", "1")]:
        assert shared.psql("SELECT count(*) FROM t_timeflake_map", role).strip() == rows


def test_a_run_closes_its_map_to_those_who_cannot_read_the_keys(shared):
    shared.run("REVOKE ALL ON t FROM anon")
    rekey(shared)
    assert "REVOKE" not in str(findings(shared, "warning"))
    shared.run("GRANT SELECT ON t_timeflake_map TO anon")
    assert "REVOKE" in str(findings(shared, "warning"))
    rekey(shared)
    assert [shared.value(RIGHTS, role) for role in ["anon", "reader"]] == [[], ["SELECT"]]


@pytest.fixture
def twins(owner):
    """Two tables that share their ids without a foreign key, and disagree on the time."""
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t SELECT FROM generate_series(1, 20);
                  CREATE TABLE cards ({KEYED}); INSERT INTO cards SELECT id, '2024-03-01Z' FROM t""")
    return owner


def rekey_t_alone(db):
    db.run("""CREATE VIEW first (kind, relation, column_name, time_column) AS
              VALUES ('key', 't', 'id', 'at'), ('skip', 'cards', 'id', NULL), ('skip', 'audit', NULL, NULL)""")
    rekey(db, "timeflake_rekey_all('first', map_table => 'first_map')")


def test_an_id_changes_once_across_maps(twins):
    rekey_t_alone(twins)
    assert rekey(twins, "timeflake_rekey('cards', 'at')") == {"cards": 20}
    assert twins.value("SELECT count(*) FROM t JOIN cards USING (id) WHERE timeflake_timestamp(id) = t.at") == 20


def test_an_undo_reverts_only_what_its_own_runs_changed(twins):
    twins.run("""CREATE TABLE audit AS SELECT to_jsonb(id) AS entry FROM t LIMIT 5;
                 CREATE TABLE uses (id uuid REFERENCES cards); INSERT INTO uses SELECT id FROM cards""")
    rekey_t_alone(twins)
    rows = "TABLE t ORDER BY 1; TABLE cards ORDER BY 1; TABLE audit ORDER BY 1; TABLE uses ORDER BY 1"
    before = twins.psql(rows)
    twins.run(f"{SHEET}; UPDATE sheet SET time_column = 'at' WHERE kind = 'key'")
    twins.run("UPDATE sheet SET kind = 'skip' WHERE column_name = 'entry'")
    assert rekey(twins, ALL) == {"cards": 20, "uses": 20}
    twins.run("UPDATE sheet SET kind = 'holder' WHERE column_name = 'entry'")
    assert rekey(twins, ALL) == {"audit": 5}
    assert rekey(twins, UNDO) == {"cards": 20, "uses": 20, "audit": 5}
    assert twins.psql(rows) == before


def test_a_column_left_behind_stops_only_the_key_whose_ids_it_holds(twins):
    rekey_t_alone(twins)
    twins.run(f"CREATE TABLE unrelated ({KEYED}); INSERT INTO unrelated DEFAULT VALUES")
    assert rekey(twins, "timeflake_rekey('unrelated', 'at')") == {"unrelated": 1}
    assert_blocked(twins, "55000", "public.cards.id has old ids", "extra_columns")


def test_a_renamed_table_still_has_its_map(twins):
    rekey_t_alone(twins)
    twins.run("ALTER TABLE t RENAME TO members; UPDATE members SET at = now()")
    assert rekey(twins, "timeflake_rekey('members', 'at', extra_columns => '{cards.id}')") == {"cards": 20}
    assert twins.value("SELECT count(*) FROM members JOIN cards USING (id)") == 20


def test_a_strangers_map_is_never_used(twins):
    twins.run("""DROP TABLE cards; RESET ROLE;
                 CREATE TABLE forged AS SELECT id AS old_id, gen_random_uuid() AS new_id FROM t;
                 COMMENT ON TABLE forged IS 'timeflake map of public.t.id'""")
    twins.ensure_role("stranger")
    twins.run("ALTER TABLE forged OWNER TO stranger")
    with raises("42P07", "an owner of the keys"):
        rekey(twins, "timeflake_rekey('t', 'at', map_table => 'forged')")
    rekey(twins)
    assert twins.value("SELECT bool_and(timeflake_timestamp(id) = at) FROM t")


def test_a_map_that_cannot_be_read_blocks(twins):
    as_superuser(twins, "SELECT timeflake_rekey('t', 'at', extra_columns => '{cards.id}')")
    assert survey(twins)["t_timeflake_map"] == ("undecided", 1)
    assert_blocked(twins, "42501", "maps that you may not read", call="timeflake_rekey('cards', 'at')")


def test_an_undo_warns_of_the_empty_map_and_needs_to_own_it(owner):
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t VALUES ('{OLD}'); {SHEET}; SELECT {ALL}")
    assert "empties the map" in str(findings(owner, "warning", UNDO))
    as_superuser(owner, "ALTER TABLE timeflake_map OWNER TO postgres; GRANT SELECT ON timeflake_map TO shop_owner")
    assert_blocked(owner, "42501", "must be owner", "timeflake_map", call=UNDO)
