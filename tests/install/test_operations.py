"""Dumps, upgrades, replicas, and leaving."""

import os

import pytest

from tests.harness.server import Server
from tests.harness.support import (
    PORTABLE,
    REKEY_USERS,
    RELEASES,
    UUIDV4_OF_N,
    Database,
    load_shop,
    released_portable,
    snapshot,
    wait_until,
)

RICH = f"""
    CREATE TABLE events (
      id uuid PRIMARY KEY DEFAULT timeflake(),
      created_at timestamptz GENERATED ALWAYS AS (timeflake_timestamp(id)) STORED,
      slug text GENERATED ALWAYS AS (timeflake_to_base62(id)) STORED CHECK (timeflake_parse(slug) = id)
    ) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF events FOR VALUES FROM (MINVALUE) TO (timeflake_min('2025-01-03Z'));
    CREATE TABLE late PARTITION OF events DEFAULT;
    CREATE INDEX ON events (timeflake_unix_ms(id));
    INSERT INTO events SELECT timeflake(timestamptz '2025-01-01Z' + n * interval '1 hour')
      FROM generate_series(1, 100) n;
    CREATE MATERIALIZED VIEW first_day AS SELECT id FROM events WHERE timeflake_timestamp(id) < '2025-01-02Z';
    CREATE TABLE users (id uuid PRIMARY KEY, at timestamptz);
    INSERT INTO users SELECT {UUIDV4_OF_N}, timestamptz '2025-01-01Z' + n * interval '1 hour'
      FROM generate_series(1, 100) n;
    SELECT timeflake_rekey('users', 'at')"""
ROWS = (
    "TABLE events ORDER BY 1; TABLE first_day ORDER BY 1; TABLE users ORDER BY 1; TABLE users_timeflake_map ORDER BY 1"
)
# 15.20 gives every column this option. 18.6 is older, and refuses it with or without the extension.
FORGET_OPTION = "UPDATE pg_attribute SET attoptions = NULL WHERE attoptions[1] LIKE 'pg_attver=%'"
BY_TIME = "SELECT * FROM events WHERE timeflake_timestamp(id) = '2025-01-01 05:00Z'"


def fill(db, edition="extension"):
    return use(db.install(edition), edition)


def use(db, edition="extension"):
    db.run(RICH)
    if edition == "extension":
        db.run("SELECT timeflake_create_casts(); CREATE VIEW cast_times AS SELECT id::timestamptz FROM events")
    return db


def assert_works(db):
    assert db.value("INSERT INTO events DEFAULT VALUES RETURNING created_at > now() - interval '1 minute'")
    assert db.rows("SELECT * FROM timeflake_rekey('users', 'at')") == []
    assert len(db.rows(BY_TIME)) == 1


def assert_indexed(db):
    db.run("SET enable_seqscan = off")
    plan = db.plan(BY_TIME)
    assert "Index Cond: ((id >=" in plan and "late" not in plan


@pytest.mark.parametrize("form", ["plain", "custom"])
def test_dump_and_restore(new_database, edition, form, tmp_path):
    source, target = fill(new_database(), edition), new_database()
    if form == "plain":
        target.psql(source.dump())
    else:
        source.tool("pg_dump", "--format=custom", "--file", tmp_path / "dump")
        target.tool("pg_restore", "--jobs=4", "--exit-on-error", tmp_path / "dump")
    assert snapshot(target) == snapshot(source)
    assert target.psql(ROWS) == source.psql(ROWS)
    assert_works(target)


def upgrade(old, new):
    old.stop()
    new.stop()
    new.admin("pg_upgrade", "-b", old.bindir, "-d", old.data, "-D", new.data, "-U", "postgres")
    new.start()


@pytest.mark.parametrize("version", ["", *(f"VERSION '{release}'" for release in RELEASES)])
def test_pg_upgrade(version):
    """To PostgreSQL 18 where micromamba can fetch it, or else to the same version. The update can wait."""
    with Server() as old, Server(os.environ["TIMEFLAKE_UPGRADE_BINDIR"]) as new:
        old.psql(f"CREATE EXTENSION timeflake {version}")
        rows = use(Database(old)).psql(ROWS)
        old.psql("""CREATE ROLE reader; REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
                    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO reader""")
        old.psql(FORGET_OPTION)
        upgrade(old, new)
        db = Database(new)
        assert db.psql(ROWS) == rows
        assert db.value("SELECT count(*) FROM cast_times") == 100
        assert_indexed(db)
        db.run("ALTER EXTENSION timeflake UPDATE")
        assert_works(db)
        assert "_timeflake." not in db.dump() and "._timeflake_" not in db.dump()
        assert db.psql("SET ROLE reader; SELECT length(timeflake_to_ulid(timeflake()))") == "26\n"


def test_pg_upgrade_of_the_plain_edition():
    with Server() as old, Server(os.environ["TIMEFLAKE_UPGRADE_BINDIR"]) as new:
        rows = {}
        for number, script in enumerate([*map(released_portable, RELEASES), PORTABLE.read_text()]):
            old.psql(f"CREATE DATABASE release{number}")
            old.psql(f"{script};{RICH}; {FORGET_OPTION}", f"release{number}")
            rows[f"release{number}"] = old.psql(ROWS, f"release{number}")
        upgrade(old, new)
        for name in rows:
            db = Database(new, name).install("portable")
            assert db.psql(ROWS) == rows[name]
            assert_works(db)


def test_a_standby_queries_by_time_and_generates_after_promotion():
    with Server() as primary:
        rows = fill(Database(primary)).psql(ROWS)
        with Server(primary=primary) as standby:
            db = Database(standby)
            assert db.value("SELECT pg_is_in_recovery()") and db.psql(ROWS) == rows
            assert_indexed(db)
            assert db.value("SELECT pg_promote()")
            assert_works(db)


def test_a_subscriber_without_the_extension_follows_a_rekey():
    tables = {
        "users": "id uuid PRIMARY KEY, invited_by uuid, tenant int, n int, "
        "created_at timestamptz, updated_at timestamptz",
        "sessions": "user_id uuid, n int",
        "event_tags": "event_id uuid, event_at timestamptz, n int",
    }
    with Server(wal_level="logical") as publisher, Server() as subscriber:
        source, copy = Database(publisher).install(), Database(subscriber)
        load_shop(source)
        source.run("""DROP PUBLICATION shop_pub; CREATE PUBLICATION shop
                      FOR TABLE shop.users, shop.sessions, shop.event_tags WITH (publish_via_partition_root)""")
        copy.run(
            "CREATE SCHEMA shop;"
            + "".join(f"CREATE TABLE shop.{name} ({columns});" for name, columns in tables.items())
        )
        copy.run(f"CREATE SUBSCRIPTION shop CONNECTION $${publisher.dsn()}$$ PUBLICATION shop")
        wait_until(lambda: copy.value("SELECT count(*) = 3 FROM pg_subscription_rel WHERE srsubstate = 'r'"))

        rows = "SELECT id, invited_by FROM shop.users ORDER BY n; TABLE shop.sessions ORDER BY n;"
        rows += "TABLE shop.event_tags ORDER BY n"
        before = copy.psql(rows)
        source.run(f"SELECT {REKEY_USERS}; SELECT timeflake_rekey('shop.events', 'created_at')")
        source.run("INSERT INTO shop.users (tenant, n) VALUES (0, 0)")
        wait_until(lambda: copy.value("SELECT count(*) FROM shop.users WHERE n = 0"))
        assert copy.psql(rows) == source.psql(rows) != before


def test_leaving_keeps_every_id(db):
    db.run("""CREATE TABLE events (id uuid PRIMARY KEY DEFAULT timeflake()) PARTITION BY RANGE (id);
              CREATE TABLE all_events PARTITION OF events FOR VALUES FROM (timeflake_min('2020-01-01Z')) TO (MAXVALUE);
              INSERT INTO events SELECT FROM generate_series(1, 100)""")
    ids = db.rows("TABLE events ORDER BY 1")
    db.run("ALTER TABLE events ALTER id SET DEFAULT gen_random_uuid(); DROP EXTENSION timeflake")
    assert db.rows("TABLE events ORDER BY 1") == ids
    assert db.value("SELECT count(*) FROM pg_proc WHERE proname ~ 'timeflake'") == 0
