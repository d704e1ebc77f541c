"""An update closes the maps that 0.1.0 left open."""

import pytest

from tests.harness.support import CORE, KEYED
from tests.install.test_update import install_released, update
from tests.migrate.rekey.test_maps import RIGHTS

ROLES = ["anon", "reader"]


@pytest.fixture
def leaky(new_database, edition):
    """An ordinary role has installed 0.1.0 and rekeyed t, which anon may not read."""
    db = new_database()
    for role in [*ROLES, "shop_owner", "stranger"]:
        db.ensure_role(role)
    db.run(f"GRANT CREATE ON DATABASE {db.name} TO shop_owner; GRANT CREATE ON SCHEMA public TO shop_owner")
    db.run("SET ROLE shop_owner")
    install_released(db, edition, "0.1.0").run(f"""
        ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon, reader;
        CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES; REVOKE ALL ON t FROM anon;
        SELECT timeflake_rekey('t', 'at')""")
    assert "INSERT" in db.value(RIGHTS, "anon")
    return db


def rights(db):
    return [db.value(RIGHTS, role) for role in ROLES]


def test_it_is_closed_also_in_a_dump(leaky, edition, new_database):
    update(leaky, edition)
    restored = new_database()
    restored.psql(leaky.dump())
    assert rights(leaky) == rights(restored) == [[], ["SELECT"]]
    assert "still open" not in str(leaky.notices)


def test_it_is_closed_after_a_stay_at_0_2_0(leaky, edition):
    if edition == "extension":
        leaky.run("ALTER TABLE t ALTER id DROP DEFAULT; DROP EXTENSION timeflake")
    install_released(leaky, edition, "0.2.0")
    update(leaky, edition)
    assert rights(leaky) == [[], ["SELECT"]]


@pytest.mark.parametrize("edition", ["portable"])
def test_the_core_file_closes_it_too(leaky):
    leaky.run(CORE.read_text())
    assert rights(leaky) == [[], ["SELECT"]]


def test_without_its_key_no_other_role_reads_it(leaky, edition):
    leaky.run("ALTER TABLE t RENAME TO members")
    update(leaky, edition)
    assert rights(leaky) == [[], []]


def test_another_owners_map_is_named_with_the_statements_that_close_it(leaky, edition):
    leaky.run("RESET ROLE; ALTER TABLE t_timeflake_map OWNER TO stranger; SET ROLE shop_owner")
    update(leaky, edition)
    [warning] = [notice for notice in leaky.notices if "map public.t_timeflake_map is still open" in notice]
    assert "INSERT" in leaky.value(RIGHTS, "anon")
    leaky.psql(warning.split("run: ")[1], "stranger")
    assert rights(leaky) == [[], ["SELECT"]]
