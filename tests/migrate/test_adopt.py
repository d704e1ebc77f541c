"""timeflake_candidates and timeflake_adopt."""

import pytest

from tests.harness.support import raises


def defaults(db):
    return dict(db.rows("SELECT adrelid::regclass::text, pg_get_expr(adbin, adrelid) FROM pg_attrdef"))


def test_candidates(owner):
    owner.run("""RESET ROLE; CREATE SCHEMA "A.b";
        CREATE FUNCTION "A.b".uuid_generate_v4() RETURNS uuid RETURN gen_random_uuid();
        CREATE FUNCTION "A.b".uuidv4() RETURNS uuid RETURN gen_random_uuid();
        CREATE DOMAIN random_id AS uuid DEFAULT gen_random_uuid();
        CREATE TABLE a (id uuid DEFAULT "A.b".uuid_generate_v4(), token text DEFAULT gen_random_uuid(),
                        done uuid DEFAULT timeflake(), other uuid DEFAULT "A.b".uuidv4());
        CREATE TABLE b (id random_id);
        CREATE TABLE c (id uuid DEFAULT gen_random_uuid()) PARTITION BY HASH (id);
        CREATE TABLE c0 PARTITION OF c FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        INSERT INTO c SELECT FROM generate_series(1, 7); ANALYZE c""")
    assert owner.rows("SELECT * FROM timeflake_candidates()") == [
        ("a", "id", '"A.b".uuid_generate_v4()', None),
        ("a", "other", '"A.b".uuidv4()', None),
        ("b", "id", "gen_random_uuid()", None),
        ("c", "id", "gen_random_uuid()", 7),
    ]


def test_adopt_changes_the_default_of_every_partition_and_no_row(shop):
    ids = shop.rows("SELECT id FROM shop.events ORDER BY 1")
    future = shop.value("SELECT count(*) FROM shop.events WHERE id > timeflake_max(now())")
    shop.run("SELECT timeflake_adopt('shop.events')")
    assert {defaults(shop)[f"shop.events{suffix}"] for suffix in ["", "_old", "_new"]} == {"timeflake_uuidv7()"}
    assert shop.rows("SELECT id FROM shop.events ORDER BY 1") == ids
    [warning] = shop.notices
    assert f": {future} " in warning and "timeflake_rekey" in warning and "queries by time" in warning


def test_adopt_is_silent_without_old_rows_and_takes_a_generator(owner):
    owner.run("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT timeflake()); INSERT INTO t DEFAULT VALUES")
    owner.run("SELECT timeflake_adopt('t', ' ID ', 'timeflake_uuidv7')")
    assert defaults(owner) == {"t": "timeflake_uuidv7()"} and owner.notices == []


def test_adopt_estimates_a_large_number(owner):
    owner.run("CREATE TABLE t AS SELECT gen_random_uuid() AS id FROM generate_series(1, 150000); ANALYZE t")
    owner.run("SELECT timeflake_adopt('t', 'id')")
    assert int(owner.notices[-1].split("about ")[1].split()[0]) == pytest.approx(149000, rel=0.05)


def test_adopt_scans_before_it_locks(owner):
    owner.run("""CREATE TABLE t AS SELECT gen_random_uuid() AS id FROM generate_series(1, 100); RESET ROLE;
        CREATE FUNCTION scans() RETURNS event_trigger LANGUAGE plpgsql AS
          $$ BEGIN RAISE NOTICE '%', pg_stat_get_xact_numscans('public.t'::regclass); END $$;
        CREATE EVENT TRIGGER scans ON ddl_command_start EXECUTE FUNCTION scans()""")
    with owner.connection.transaction():
        owner.run("SELECT timeflake_adopt('t', 'id')")
        scans = owner.value("SELECT pg_stat_get_xact_numscans('t'::regclass)")
    assert scans > 0 and owner.notices[0].startswith(f"NOTICE: {scans} ")


def test_adopt_refuses(owner):
    owner.run("""CREATE TABLE pair (a uuid, b uuid, n int, "Id" uuid, "ID" uuid, PRIMARY KEY (a, b));
                 CREATE VIEW v AS TABLE pair;
                 RESET ROLE; CREATE TABLE theirs (id uuid PRIMARY KEY); SET ROLE shop_owner""")
    for arguments, sqlstate, phrase in [
        ("NULL", "22004", "relation"),
        ("'v', 'a'", "42809", "not a table"),
        ("'pair'", "22023", "id_column"),
        ("'pair', 'nope'", "42703", "nope"),
        ("'pair', 'id'", "42702", "letter case"),
        ("'pair', 'n'", "42804", "integer"),
        ("'pair', 'a', 'now'", "22023", "not a generator"),
        ("'theirs'", "42501", "theirs"),
    ]:
        with raises(sqlstate, phrase):
            owner.run(f"SELECT timeflake_adopt({arguments})")
    assert defaults(owner) == {}


def test_adopt_keeps_a_time_ordered_default_unless_one_is_named(owner):
    owner.run("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT timeflake()); SELECT timeflake_adopt('t')")
    assert defaults(owner) == {"t": "timeflake()"}
    owner.run("SELECT timeflake_adopt('t', generator => 'timeflake_uuidv7')")
    assert defaults(owner) == {"t": "timeflake_uuidv7()"}


def test_adopt_says_when_the_application_makes_the_ids(owner):
    owner.run("""CREATE TABLE users (id uuid PRIMARY KEY); INSERT INTO users VALUES (timeflake());
                 CREATE TABLE profiles (id uuid PRIMARY KEY REFERENCES users)""")
    owner.run("SELECT timeflake_adopt('profiles')")
    assert owner.notices == []
    owner.run("SELECT timeflake_adopt('users')")
    assert "application makes its ids" in owner.notices[0]
