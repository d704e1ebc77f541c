"""The rewrite changes no result, raises no new error and loses no access path."""

import pytest

from tests.harness.support import raises
from tests.planner.test_plans import DAY, HOUR, SETUP, TIME, assert_uses_the_key


@pytest.fixture(autouse=True)
def events(db):
    db.run(SETUP)


def test_functions_of_the_same_name_are_left_alone(db):
    db.run("CREATE SCHEMA other")
    for argument, column in [("int", "n"), ("uuid", "id")]:
        db.run(f"""CREATE FUNCTION other.timeflake_timestamp({argument}) RETURNS timestamptz LANGUAGE plpgsql
                   IMMUTABLE STRICT SUPPORT _timeflake.support AS $$ BEGIN RETURN '2000-01-01Z'; END $$""")
        assert (
            db.value(f"SELECT count(*) FROM events WHERE other.timeflake_timestamp({column}) < '2001-01-01Z'") == 40000
        )


def test_operators_of_the_same_name_are_left_alone(db):
    db.run("""CREATE FUNCTION always(timestamptz, timestamptz) RETURNS boolean
                LANGUAGE plpgsql AS $$ BEGIN RETURN true; END $$;
              CREATE OPERATOR public.< (LEFTARG = timestamptz, RIGHTARG = timestamptz, FUNCTION = always)""")
    assert db.value(f"SELECT count(*) FROM events WHERE {TIME} OPERATOR(public.<) {DAY}") == 40000


def test_across_drop_and_create_extension(db):
    query = f"SELECT * FROM events WHERE {HOUR}"
    assert_uses_the_key(db, query)
    db.run("DROP EXTENSION timeflake")
    db.run("""CREATE FUNCTION timeflake_timestamp(uuid) RETURNS timestamptz
              LANGUAGE plpgsql AS $$ BEGIN RETURN '2025-01-10Z'; END $$""")
    assert len(db.rows(query)) == 40000
    db.run("CREATE SCHEMA ids; CREATE EXTENSION timeflake SCHEMA ids; SET search_path = ids, public")
    assert_uses_the_key(db, query)
    assert len(db.rows(query)) == 60


def test_search_path_plays_no_part(db):
    db.run("""CREATE SCHEMA planted;
              CREATE FUNCTION planted._timeflake_bound(timestamptz, boolean, boolean) RETURNS uuid RETURN NULL::uuid;
              SET search_path = planted""")
    query = f"SELECT * FROM public.events WHERE {HOUR.replace(TIME, 'public.' + TIME)}"
    assert_uses_the_key(db, query)
    db.run(f"CREATE MATERIALIZED VIEW hour AS {query}; REFRESH MATERIALIZED VIEW hour")
    assert db.value("SELECT count(*) FROM hour") == 60


def test_bounds_are_exact_at_both_ends(db):
    db.run("""TRUNCATE events; SET plan_cache_mode = force_generic_plan;
              INSERT INTO events VALUES (timeflake_min('-infinity'), 0), (timeflake_max('infinity'), 1)""")
    last = "10889-08-02 05:31:50.655"
    for number, (operator, bound, expected) in enumerate(
        [
            (">=", "'infinity'", []),
            ("<=", "'-infinity'", []),
            ("<", "'infinity'", [0, 1]),
            (">", "'1969-12-31 23:59:59.999999Z'", [0, 1]),
            ("<=", "'1969-12-31 23:59:59.999999Z'", []),
            ("<", "'1970-01-01Z'", []),
            ("<", "'1970-01-01 00:00:00.000001Z'", [0]),
            (">=", "'1970-01-01 00:00:00.000001Z'", [1]),
            ("=", "'1970-01-01 00:00:00.000001Z'", []),
            ("=", f"'{last}Z'", [1]),
            (">", f"'{last}Z'", []),
            (">=", f"'{last}001Z'", []),
            (">=", "NULL", None),
        ]
    ):
        negated = [] if expected is None else [n for n in (0, 1) if n not in expected]
        for prefix, rows in [("", expected or []), ("NOT", negated)]:
            query = f"SELECT ARRAY(SELECT n FROM events WHERE {prefix} {TIME} {operator} $1 ORDER BY n)"
            assert db.value(query.replace("$1", bound)) == rows, (query, bound)
            db.run(f"PREPARE q{number}{prefix} (timestamptz) AS {query}")
            assert db.value(f"EXECUTE q{number}{prefix}({bound})") == rows, (query, bound)


@pytest.mark.parametrize("predicate", ["", f"WHERE {TIME} >= {DAY}"])
def test_expression_and_partial_indexes_still_serve(db, predicate):
    db.run("ALTER TABLE events DROP CONSTRAINT events_pkey")
    db.run(f"CREATE INDEX own ON events ({'n' if predicate else TIME}) {predicate}")
    db.run("ANALYZE events")
    assert " own" in db.plan(f"SELECT * FROM events WHERE {HOUR}" + (" AND n = 5" if predicate else ""))


def test_other_indexes_on_the_function_do_not_stop_the_rewrite(db):
    db.run(f"""ALTER TABLE events ADD parent uuid; CREATE INDEX ON events (timeflake_timestamp(parent));
               CREATE INDEX ON events (date_trunc('day', {TIME} AT TIME ZONE 'UTC'))""")
    assert_uses_the_key(db, f"SELECT * FROM events WHERE {HOUR}")


def test_partitions_by_the_expression_still_prune_at_any_level(db):
    db.run(f"""CREATE TABLE top (n int, id uuid) PARTITION BY LIST (n);
               CREATE TABLE middle (id uuid, n int) PARTITION BY RANGE ({TIME});
               ALTER TABLE top ATTACH PARTITION middle DEFAULT;
               CREATE TABLE early PARTITION OF middle FOR VALUES FROM (MINVALUE) TO ('2025-01-01Z');
               CREATE TABLE late PARTITION OF middle FOR VALUES FROM ('2025-01-01Z') TO (MAXVALUE)""")
    for table in ["top", "middle"]:
        plan = db.plan(f"SELECT * FROM {table} WHERE {TIME} >= {DAY}")
        assert "late" in plan and "early" not in plan


def test_a_childs_index_and_check_still_serve(db):
    db.run(f"CREATE TABLE old (CHECK ({TIME} < '2020-01-01Z')) INHERITS (events)")
    assert " old" not in db.plan(f"SELECT * FROM events WHERE {TIME} = {DAY}")
    db.run(f"DROP TABLE old; CREATE TABLE old () INHERITS (events); CREATE INDEX own ON old ({TIME})")
    assert " own" in db.plan(f"SELECT * FROM events WHERE {TIME} = {DAY}")


def test_joins_keep_their_other_plans(db):
    db.run(f"INSERT INTO moments SELECT {TIME} FROM events; CREATE INDEX by_at ON moments (at); ANALYZE")
    join = f"SELECT * FROM events JOIN moments ON {TIME} = at"
    assert "Hash Cond" in db.plan(join)
    assert "by_at" in db.plan(f"{join} WHERE n = 5")
    assert "Index Cond: (at = '2025-01-10" in db.plan(f"{join} WHERE {TIME} = {DAY}")
    assert len(db.rows(join.replace("JOIN", "FULL JOIN"))) == 40002


@pytest.mark.parametrize(
    "bound", ["counted()", "(SELECT counted())", "(SELECT counted() FROM moments WHERE at > m.at)"]
)
def test_a_volatile_bound_runs_as_often_as_without_the_rewrite(db, bound):
    db.run(f"""CREATE SEQUENCE calls; DELETE FROM events WHERE n >= 100;
               CREATE FUNCTION counted() RETURNS timestamptz RETURN {DAY} + nextval('calls') * interval '0'""")
    counts = []
    for setting in ["on", "off"]:
        db.run(f"SET timeflake.enable_time_rewrite = {setting}; SELECT setval('calls', 1)")
        db.run(f"SELECT FROM events, moments m WHERE {TIME} = {bound}")
        counts.append(db.value("SELECT currval('calls')"))
    assert counts[0] == counts[1] > 1


def test_privileges_mean_the_same(db):
    db.ensure_role("reader")
    query = f"SELECT count(*) FROM events WHERE {HOUR}"
    db.run(f"""GRANT SELECT ON events TO reader; REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
               PREPARE hour AS {query}; EXECUTE hour; SET ROLE reader""")
    with raises("42501", "timeflake_timestamp"):
        db.run("EXECUTE hour")
    db.run("RESET ROLE; GRANT EXECUTE ON FUNCTION timeflake_timestamp TO reader; SET ROLE reader")
    assert db.value(query) == 60


def test_plpgsql_still_evaluates_a_time_without_the_executor(db):
    db.run("LOAD 'auto_explain'")
    db.run("""SET auto_explain.log_min_duration = 0; SET auto_explain.log_nested_statements = on;
              SET auto_explain.log_level = notice""")
    loop = "DO $$ DECLARE id uuid := timeflake(); at timestamptz; BEGIN at := {}; END $$"
    db.run(loop.format(TIME))
    assert db.notices == []
    db.run(loop.format(f"(SELECT {TIME})"))
    assert len(db.notices) == 1


def test_an_index_and_a_partition_key_behind_a_wrapper_still_serve(db):
    db.run("""CREATE FUNCTION made_at(uuid) RETURNS timestamptz IMMUTABLE RETURN timeflake_timestamp($1);
              ALTER TABLE events DROP CONSTRAINT events_pkey;
              CREATE INDEX own ON events (made_at(id));
              CREATE TABLE parted (id uuid) PARTITION BY RANGE (made_at(id));
              CREATE TABLE early PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('2025-01-01Z');
              CREATE TABLE late PARTITION OF parted FOR VALUES FROM ('2025-01-01Z') TO (MAXVALUE);
              ANALYZE""")
    assert " own" in db.plan(f"SELECT * FROM events WHERE made_at(id) = {DAY}")
    assert "early" not in db.plan(f"SELECT * FROM parted WHERE made_at(id) = {DAY}")


def test_an_index_on_an_expression_around_the_time_still_serves(db):
    day = f"({TIME} AT TIME ZONE 'UTC')::date"
    db.run(f"ALTER TABLE events DROP CONSTRAINT events_pkey; CREATE INDEX own ON events (({day})); ANALYZE")
    assert " own" in db.plan(f"SELECT * FROM events WHERE {day} = '2025-01-10'")


def test_planning_does_not_look_at_what_else_uses_the_function(db):
    with db.connect() as other, other.transaction():
        db.run(f"SET lock_timeout = '1 s'; SELECT FROM events WHERE {HOUR}")
        other.execute("LOCK pg_depend")
        assert_uses_the_key(db, f"SELECT * FROM events WHERE {HOUR}")


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (f"events WHERE {TIME} <> {DAY}", "it is no <, <="),
        (f"events WHERE to_char({TIME}, 'YYYY') = '2025'", "it is no <, <="),
        (f"events WHERE {TIME} > clock_timestamp()", "volatile"),
        (f"events WHERE {TIME} > (SELECT max(at) FROM moments WHERE at > to_timestamp(n))", "correlated"),
        (f"events WHERE {TIME} > to_timestamp(n)", "same table"),
        (f"events FULL JOIN moments ON {TIME} = at", "FULL JOIN"),
        (f"events LEFT JOIN moments ON {TIME} > at", "LEFT or FULL JOIN"),
        (f"events, moments WHERE {TIME} > at::text::timestamptz", "could raise an error"),
        (f"moments, (TABLE events LIMIT 5) AS few WHERE {TIME} > {DAY}", "straight from a table"),
        (f"events WHERE {TIME}::date = '2025-01-01'", "may not execute"),
        (f"events WHERE {HOUR} AND n <> 5", None),
    ],
)
def test_debug1_says_why_a_condition_is_left_alone(db, query, reason):
    db.ensure_role("reader")
    db.run("""GRANT SELECT ON events, moments TO reader;
              REVOKE ALL ON FUNCTION _timeflake.cut FROM PUBLIC;
              SET ROLE reader;
              SET client_min_messages = debug1""")
    db.plan(f"SELECT FROM {query}")
    assert [reason in notice for notice in db.notices] == ([True] if reason else [])
