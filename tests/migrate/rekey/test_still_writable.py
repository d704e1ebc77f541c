"""What the application could write before a rekey, it can write afterwards."""

import pytest

from tests.harness.support import ALL, DATED, SHEET, as_superuser, assert_blocked, raises, rekey


@pytest.mark.parametrize("entrance", ["t", "shown"])
def test_a_role_that_may_insert_must_be_able_to_call_the_new_default(owner, entrance):
    owner.run("RESET ROLE")
    owner.ensure_role("web")
    as_superuser(owner, "REVOKE EXECUTE ON FUNCTION timeflake_uuidv7() FROM PUBLIC")
    as_superuser(owner, "GRANT EXECUTE ON FUNCTION timeflake_uuidv7() TO shop_owner")
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES; CREATE VIEW shown AS TABLE t;
                  GRANT INSERT ON {entrance} TO web; {SHEET}""")
    with raises("42501", "could not call the new default", "web"):
        owner.run("SELECT timeflake_adopt('t')")
    blocker = assert_blocked(owner, "42501", "could not call the new default", "web", call=ALL)

    as_superuser(owner, blocker.split("First run ")[1])
    assert rekey(owner, ALL) == {"t": 1}
    owner.psql(f"INSERT INTO {entrance} DEFAULT VALUES", "web")
    assert owner.value("SELECT count(*) FROM t") == 2


@pytest.mark.parametrize("is_partitioned", [False, True])
def test_foreign_keys_fire_in_their_old_order(owner, is_partitioned):
    owner.run(f"""CREATE TABLE orgs (id uuid, slug text UNIQUE, created_at date DEFAULT '2024-01-01', UNIQUE (id, slug))
                  {"PARTITION BY HASH (slug)" * is_partitioned}""")
    if is_partitioned:
        owner.run("CREATE TABLE part PARTITION OF orgs FOR VALUES WITH (MODULUS 1, REMAINDER 0)")
    owner.run("""CREATE TABLE repos (org uuid, slug text);
        ALTER TABLE repos ADD FOREIGN KEY (org, slug) REFERENCES orgs (id, slug) ON DELETE CASCADE;
        ALTER TABLE repos ADD FOREIGN KEY (slug) REFERENCES orgs (slug);
        INSERT INTO orgs VALUES (gen_random_uuid(), 'acme'); INSERT INTO repos SELECT id, slug FROM orgs""")
    assert rekey(owner, "timeflake_rekey('orgs', 'created_at', 'id', time_zone => 'UTC')") == {"orgs": 1, "repos": 1}
    owner.run("DELETE FROM orgs")
    assert owner.rows("TABLE repos") == []
