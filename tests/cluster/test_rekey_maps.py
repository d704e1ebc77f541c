"""Who may read and write a map, and what several maps mean for one id."""

import pytest

from tests.cluster.support import KEYED, as_superuser, findings, rekey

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


def test_row_security_on_the_key_closes_the_map(shared):
    shared.run("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    rekey(shared)
    assert shared.value(RIGHTS, "anon") == []
    for role, rows in [("service", "1"), ("auditor", "0"), ("shop_owner", "1")]:
        assert shared.psql("SELECT count(*) FROM t_timeflake_map", role).strip() == rows


def test_a_map_that_is_too_open_draws_a_warning_with_its_mending(shared):
    shared.run("REVOKE ALL ON t FROM anon")
    rekey(shared)
    assert "mend" not in str(findings(shared, "warning"))
    shared.run("GRANT ALL ON t_timeflake_map TO anon, reader")
    rekey(shared)
    [warning] = [notice for notice in shared.notices if "mend" in notice]
    shared.run(warning.split("run: ")[1].removesuffix(" None None"))
    assert [shared.value(RIGHTS, role) for role in ["anon", "reader"]] == [[], ["SELECT"]]
