"""The user's code runs as in the user's session, and the caller's settings change no result."""

import pytest

from tests.harness.support import KEYED, as_superuser, findings, rekey

DEFINITIONS = "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1"


def test_expressions_keep_their_operators(owner):
    as_superuser(owner, "CREATE EXTENSION citext")
    owner.run(f"""CREATE FUNCTION is_pro(citext) RETURNS boolean IMMUTABLE LANGUAGE sql AS $$ SELECT $1 = 'pro' $$;
        CREATE TABLE t ({KEYED}, plan citext, pro boolean GENERATED ALWAYS AS (is_pro(plan) AND id IS NOT NULL) STORED);
        INSERT INTO t (plan) VALUES ('PRO');
        ALTER TABLE t ADD CONSTRAINT known CHECK (NULLIF(plan, 'pro') IS NULL) NOT VALID""")
    assert findings(owner, "blocker") == []
    assert rekey(owner) == {"t": 1}
    assert owner.value("SELECT pro FROM t")
    owner.run("INSERT INTO t (plan) VALUES ('PRO')")


def test_an_operator_off_the_callers_path_is_read_back(owner):
    as_superuser(owner, "CREATE SCHEMA more; GRANT USAGE ON SCHEMA more TO PUBLIC; CREATE EXTENSION citext SCHEMA more")
    owner.run(f"""SET search_path = public, more; CREATE TABLE t ({KEYED}, plan citext);
        ALTER TABLE t ADD CHECK (plan IS NOT DISTINCT FROM 'pro') NOT VALID; RESET search_path""")
    rekey(owner)
    owner.run("INSERT INTO t (plan) VALUES ('PRO')")


def test_checks_and_indexes_find_their_helpers_along_the_callers_path(owner):
    owner.run(f"""CREATE TABLE colours (name text);
        CREATE FUNCTION is_colour(text) RETURNS boolean LANGUAGE plpgsql AS
          $$ BEGIN RETURN $1 IS NULL OR $1 IN (TABLE colours); END $$;
        CREATE TABLE t ({KEYED}, colour text CHECK (is_colour(colour))); INSERT INTO t DEFAULT VALUES;
        CREATE FUNCTION lower_case(text) RETURNS text IMMUTABLE RETURN lower($1);
        CREATE FUNCTION outer_call(text) RETURNS text IMMUTABLE RETURN lower($1);
        CREATE INDEX ON t (outer_call(colour));
        CREATE OR REPLACE FUNCTION outer_call(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower_case($1)'""")
    for call in ["adopt('t')", "rekey_plan('t', 'at')", "rekey('t', 'at')"]:
        # A new connection has not yet planned the index's expression.
        owner.psql(f"SELECT timeflake_{call}", "shop_owner")
    assert owner.value("SELECT timeflake_timestamp(id) = at FROM t")


def test_event_triggers_see_the_callers_path(owner):
    owner.run(f"CREATE TABLE t ({KEYED}); CREATE TABLE ddl_log (path text)")
    as_superuser(
        owner,
        """CREATE FUNCTION log_ddl() RETURNS event_trigger LANGUAGE plpgsql AS
          $$ BEGIN INSERT INTO ddl_log VALUES (current_setting('search_path')); END $$;
        CREATE EVENT TRIGGER log_ddl ON ddl_command_end EXECUTE FUNCTION log_ddl()""",
    )
    with owner.connection.transaction():
        owner.run("SET LOCAL search_path = public; INSERT INTO t DEFAULT VALUES; SELECT timeflake_adopt('t')")
        assert rekey(owner) == {"t": 1}
        assert owner.value("SHOW search_path") == "public"
    assert owner.rows("SELECT DISTINCT path FROM ddl_log") == [("public",)]


@pytest.mark.parametrize(("zone", "utc_hour"), [("CET", 10), ("EET", 9), ("MET", 10), ("WET", 11), ("EST", 17)])
def test_a_zone_named_like_an_abbreviation_is_the_zone(owner, zone, utc_hour):
    if not owner.rows("SELECT FROM pg_timezone_names WHERE name = %s", zone):
        pytest.skip("this server lacks the zone")
    owner.run("CREATE TABLE t AS SELECT gen_random_uuid() AS id, timestamp '2024-07-01 12:00' AS at")
    owner.run("SET timezone_abbreviations = 'Australia'")
    rekey(owner, f"timeflake_rekey('t', 'at', 'id', time_zone => '{zone}')")
    assert owner.value("SELECT extract(hour FROM timeflake_timestamp(id)) FROM t") == utc_hour


ODD_SETTINGS = """SET extra_float_digits = -5; SET quote_all_identifiers = on; SET DateStyle = 'SQL, DMY';
    SET IntervalStyle = sql_standard; SET TimeZone = 'Asia/Kolkata'; SET standard_conforming_strings = off;
    SET array_nulls = off; SET bytea_output = escape; SET transform_null_equals = on; SET row_security = off;
    SET escape_string_warning = off; SET plan_cache_mode = force_generic_plan;"""


def test_the_callers_settings_change_nothing(owner):
    owner.run(rf"""CREATE TABLE t ({KEYED}, weight float8, span interval, tags text[]); INSERT INTO t DEFAULT VALUES;
        ALTER TABLE t ADD CHECK (weight <= '0.12345678901234566'::float8) NOT VALID,
                      ADD CHECK (at > '2001-02-03 04:05:06Z') NOT VALID,
                      ADD CHECK (span > '-1 day +2 hours') NOT VALID,
                      ADD CHECK (tags <> '{{NULL,"a\\b"}}') NOT VALID""")
    before = owner.rows(DEFINITIONS)
    output = owner.psql(
        f"""{ODD_SETTINGS} SELECT id_column FROM timeflake_candidates();
        SELECT count(*) FROM timeflake_rekey_plan('t', 'at') WHERE kind = 'blocker';
        SELECT changed_rows FROM timeflake_rekey('t', 'at')""",
        "shop_owner",
    )
    assert output == "id\n0\n1\n"
    assert owner.rows(DEFINITIONS) == before
    assert owner.value("SELECT obj_description('t_timeflake_map'::regclass)") == "timeflake map of public.t.id"


def test_a_map_marked_under_quote_all_identifiers_is_recognised(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}); SELECT timeflake_rekey('t', 'at'); INSERT INTO t VALUES (gen_random_uuid());
                  COMMENT ON TABLE t_timeflake_map IS 'timeflake map of "public"."t"."id"' """)
    assert rekey(owner) == {"t": 1}
