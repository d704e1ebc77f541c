"""Which statements are refused on a column that holds UUIDv4s. test_rows.py has when it counts as such."""

import pytest

from tests.harness.support import OLD, raises, rekey
from tests.install.test_update import install_released

# It decodes to the year 1985.
EARLY = "0070c10b-58cc-4372-a567-0e02b2c3d479"
TABLES = f"""
    CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz DEFAULT now(), n int DEFAULT 0);
    INSERT INTO t VALUES ('{OLD}'), ('{EARLY}');
    CREATE TABLE child AS SELECT timeflake() AS id, id AS parent FROM t;
    CREATE VIEW dated AS SELECT *, timeflake_timestamp(id) AS created_at FROM t;
    CREATE FUNCTION created_at(t) RETURNS timestamptz IMMUTABLE RETURN timeflake_timestamp($1.id);
    CREATE VIEW barrier WITH (security_barrier) AS TABLE dated;
    CREATE FUNCTION expired() RETURNS SETOF uuid STABLE LANGUAGE sql
      AS 'SELECT id FROM t WHERE timeflake_timestamp(id) < now()';
    SELECT timeflake_create_casts()"""
PARTS = {"time": "timeflake_timestamp(t.id)", "cutoff": "now() - interval '90 days'"}
PARTS["old"] = "{time} < {cutoff}".format(**PARTS)
RETENTION = "DELETE FROM t WHERE {old}".format(**PARTS)
WRITES = [
    RETENTION,
    "UPDATE t SET n = 1 WHERE {old}",
    "DELETE FROM t WHERE timeflake_unix_ms(id) < 1e12",
    "DELETE FROM t WHERE to_char(id::timestamptz, 'YYYY') < '2000'",
    "DELETE FROM t WHERE timeflake_before(id, {cutoff})",
    "DELETE FROM t WHERE NOT timeflake_since(instant => {cutoff}, id => id)",
    "DELETE FROM t WHERE t.created_at < {cutoff}",
    "DELETE FROM dated WHERE created_at < {cutoff}",
    "DELETE FROM t WHERE id IN (SELECT id FROM t WHERE {old} LIMIT 1000 FOR UPDATE SKIP LOCKED)",
    "DELETE FROM t WHERE id = ANY (ARRAY(SELECT id FROM dated ORDER BY created_at LIMIT 1))",
    "DELETE FROM child WHERE timeflake_timestamp(parent) < {cutoff}",
    "DELETE FROM child WHERE EXISTS (SELECT FROM t WHERE t.id = parent AND {old})",
    "DELETE FROM child WHERE (SELECT {time} FROM t WHERE t.id = parent) < {cutoff}",
    "DELETE FROM child USING (t FULL JOIN child c USING (id)) j WHERE timeflake_timestamp(j.id) < {cutoff}",
    "DELETE FROM child USING (SELECT id, created_at FROM dated OFFSET 0) d "
    "WHERE d.id = parent AND created_at < {cutoff}",
    "DELETE FROM child USING (SELECT id FROM child UNION SELECT id FROM t) u "
    "WHERE u.id = parent AND timeflake_timestamp(u.id) < {cutoff}",
    "DELETE FROM child WHERE parent IN (SELECT id FROM t GROUP BY id HAVING {old})",
    "DELETE FROM t USING (SELECT id, rank() OVER (ORDER BY {time}) FROM t) r WHERE r.id = t.id AND rank = 1",
    "WITH batch AS MATERIALIZED (SELECT id FROM t WHERE {old}) DELETE FROM t USING batch WHERE batch.id = t.id",
    "WITH RECURSIVE r AS (SELECT id FROM t UNION SELECT id FROM r WHERE timeflake_before(id, now())) "
    "DELETE FROM t WHERE id IN (TABLE r)",
    "WITH gone AS (DELETE FROM t WHERE {old} RETURNING id) SELECT count(*) FROM gone",
    "WITH gone AS (DELETE FROM t WHERE {old} RETURNING id) INSERT INTO child TABLE gone",
    "MERGE INTO t USING child ON t.id = parent AND {old} WHEN MATCHED THEN DELETE",
    "MERGE INTO t USING child ON t.id = parent WHEN MATCHED AND {old} THEN DELETE",
    "DELETE FROM t WHERE id IN (SELECT * FROM expired() LIMIT 1000)",
    "DELETE FROM t USING unnest(ARRAY(SELECT id FROM t WHERE {old})) AS u WHERE u = id",
    "DELETE FROM t USING unnest(ARRAY(SELECT id FROM t)) AS u WHERE u = id AND timeflake_before(u, {cutoff})",
    "DELETE FROM t WHERE timeflake_before((SELECT t.id), {cutoff})",
    "INSERT INTO child SELECT id FROM t WHERE {old}",
    "INSERT INTO t SELECT id FROM t ON CONFLICT (id) DO UPDATE SET n = 1 WHERE {old}",
    "EXPLAIN ANALYZE " + RETENTION,
    "SET LOCAL timeflake.enable_time_rewrite = off; " + RETENTION,
]
READS = [
    "SELECT FROM t WHERE {old}",
    "SELECT FROM t WHERE {old} FOR UPDATE",
    "SELECT FROM t WHERE timeflake_since(id, '2020-01-01Z')",
    "SELECT FROM t WHERE timeflake_text_timestamp(id::text) > now()",
    "SELECT timeflake_to_base62(id) FROM t WHERE {old}",
    "SELECT FROM t WHERE {old} AND timeflake_to_base62(id) <> ''",
    "SELECT FROM t ORDER BY {time} DESC LIMIT 1",
    "SELECT * FROM dated ORDER BY n, created_at",
    "SELECT DISTINCT ON ({time}::date) id FROM t",
    "SELECT min({time}) FROM t",
    "SELECT n, max(created_at) FROM dated GROUP BY n",
    "SELECT max({time}) OVER () FROM t",
    "SELECT count(*) FILTER (WHERE {old}) FROM t",
    "SELECT array_agg(n ORDER BY {time}) FROM t",
    "SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY {time}) FROM t",
    "SELECT {time}::date, count(*) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT FROM child LEFT JOIN t ON {time} = timeflake_timestamp(child.id) WHERE t.n IS NULL",
    "SELECT count(*) FROM barrier WHERE timeflake_before(id, {cutoff})",
    "SELECT max(created_at) FROM barrier",
    "SELECT created_at FROM dated UNION SELECT now() ORDER BY 1",
    "SELECT now() UNION ALL SELECT created_at FROM dated ORDER BY 1",
    "SELECT FROM (SELECT id FROM child UNION ALL SELECT id FROM t) u WHERE timeflake_before(id, now())",
    "WITH w AS MATERIALIZED (TABLE dated) SELECT (SELECT count(*) FROM w WHERE created_at < now())",
    "SELECT FROM t, LATERAL (SELECT FROM child WHERE {old} OFFSET 0) l",
    "SELECT (SELECT count(*) FROM child WHERE d.created_at < now()) FROM (TABLE dated OFFSET 0) d",
    "SELECT FROM child WHERE now() > (SELECT created_at FROM dated LIMIT 1)",
    "SELECT FROM child WHERE now() NOT IN (SELECT created_at FROM dated)",
    "SELECT FROM t, generate_series({time}, {time}, '1 day') AS day WHERE day < now()",
    "DECLARE page CURSOR WITH HOLD FOR SELECT FROM t WHERE {old}",
    "CREATE TABLE copied AS SELECT id FROM t WHERE {old}",
]
ALLOWED = [
    "SELECT {time}, timeflake_before(id, now()) FROM t WHERE n = 0 ORDER BY id",
    "SELECT DISTINCT * FROM dated",
    "SELECT FROM t ORDER BY timeflake_to_base62(id)",
    "SELECT id, created_at, count(*) FROM dated GROUP BY 1, 2",
    "SELECT array_agg({time} ORDER BY id), max(n) FROM t",
    "SELECT * FROM (TABLE barrier LIMIT 5) b WHERE n = 0 ORDER BY at",
    "SELECT (SELECT {time} FROM t WHERE t.id = parent) FROM child ORDER BY timeflake_timestamp(child.id)",
    "SELECT FROM child WHERE timeflake_before((SELECT c.id FROM child c WHERE c.parent = child.parent), now())",
    "SELECT FROM t WHERE timeflake_timestamp(timeflake_derive(id, at)) < now()",
    "SELECT FROM t WHERE id >= timeflake_min({cutoff})",
    "SELECT FROM t WHERE false AND {old}",
    "DELETE FROM t WHERE id < timeflake_min({cutoff})",
    "DELETE FROM t WHERE at < {cutoff} RETURNING {time}",
    "DELETE FROM dated WHERE n = 0",
    "UPDATE t SET at = {time}, n = timeflake_before(id, now())::int WHERE n = 0",
    "UPDATE t SET at = d.created_at FROM (TABLE dated OFFSET 0) d WHERE d.id = t.id",
    "DELETE FROM t WHERE at < timeflake_timestamp(timeflake())",
    "DELETE FROM child USING t WHERE t.id = parent AND timeflake_timestamp(child.id) < {cutoff}",
    "DELETE FROM child WHERE timeflake_timestamp(id) < now() AND (true OR EXISTS (SELECT FROM t WHERE {old}))",
    "DELETE FROM child WHERE timeflake_timestamp(id) < now() AND (0 = 0 OR id IN (SELECT id FROM t WHERE n < 1 / 0))",
    "EXPLAIN " + RETENTION,
]


def statements(db, templates):
    return [each.format(**PARTS) for each in templates if db.major > 14 or "MERGE" not in each]


def test_refused_until_allowed_or_rekeyed(db):
    db.run(TABLES)
    for sql in statements(db, WRITES + READS):
        # In a new connection, the library is not loaded yet.
        with db.connect() as job, raises("55000", "holds UUIDv4s", "Rekey", "timeflake.allow_timeless_ids"):
            pytest.fail(f"{job.execute(sql).statusmessage} from {sql}")
        with db.connection.transaction(force_rollback=True):
            db.run(f"SET LOCAL timeflake.allow_timeless_ids = on; {sql}")
    rekey(db, "timeflake_rekey('t', 'at', extra_columns => '{child.parent}')")
    for sql in statements(db, WRITES + READS):
        with db.connection.transaction(force_rollback=True):
            db.run(sql)


def test_one_stray_stops_only_what_changes_rows(db):
    db.run(f"""{TABLES}; DELETE FROM t WHERE id = '{EARLY}';
               INSERT INTO t SELECT timeflake() FROM generate_series(1, 999);
               INSERT INTO child SELECT timeflake(), id FROM t WHERE id <> '{OLD}'; ANALYZE""")
    for sql in statements(db, WRITES):
        with raises("55000"), db.connection.transaction():
            pytest.fail(f"{db.run(sql).statusmessage} from {sql}")
    for sql in statements(db, READS):
        db.run(sql)


@pytest.mark.parametrize("statement", ALLOWED)
def test_what_picks_no_row_by_such_a_time_is_left_alone(db, statement):
    assert db.run(f"{TABLES}; {statement.format(**PARTS)}").statusmessage


def test_a_cached_plan_is_checked_at_each_execution(db):
    db.run("CREATE TABLE t (id uuid PRIMARY KEY); SET plan_cache_mode = force_generic_plan")
    db.run(f"PREPARE job AS {RETENTION}")
    for _ in range(2):
        db.run(f"EXECUTE job; INSERT INTO t VALUES ('{OLD}')")
        with raises("55000", "public.t.id"):
            db.run("EXECUTE job")
        db.run("DELETE FROM t")


def test_a_cached_plan_does_not_look_at_a_table_that_it_has_no_use_for(db):
    db.run("""CREATE TABLE t (id uuid PRIMARY KEY, n int); CREATE TABLE gone (id uuid);
              CREATE FUNCTION picked(everything bool) RETURNS SETOF int STABLE LANGUAGE sql
                AS 'SELECT 1 WHERE everything OR EXISTS (SELECT FROM gone WHERE timeflake_timestamp(id) < now())';
              INSERT INTO gone SELECT gen_random_uuid() FROM generate_series(1, 9);
              PREPARE job AS DELETE FROM t USING picked(true) AS x WHERE n = x RETURNING timeflake_timestamp(id)""")
    assert db.rows("EXECUTE job") == []


def test_a_parameter_guards_a_branch_as_it_does_without_us(db):
    db.run("""CREATE TABLE t (id uuid PRIMARY KEY, n int);
              PREPARE job (bool) AS
                DELETE FROM t WHERE timeflake_timestamp(id) < now() AND CASE WHEN $1 THEN n < 1 / 0 ELSE true END""")
    assert db.run("EXECUTE job(false)").rowcount == 0


@pytest.mark.parametrize("encoding", ["UTF8", "LATIN1", "EUC_JP"])
def test_the_message_names_the_column_in_any_encoding(new_database, encoding):
    db = new_database(f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0").install()
    db.run(f"""SET client_encoding = UTF8; CREATE TABLE "a.é" AS SELECT uuid '{OLD}' AS "%s é" """)
    with raises("55000", 'public."a.é"."%s é"'):
        db.run("""DELETE FROM "a.é" WHERE timeflake_timestamp("%s é") < now()""")


@pytest.mark.parametrize(
    ("access", "statement"),
    [
        ("GRANT ALL ON dated TO janitor", "DELETE FROM dated WHERE created_at < '2000-01-01Z'"),
        (
            "GRANT ALL ON t TO janitor; ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
            "CREATE POLICY old ON t USING ({old})",
            "DELETE FROM t",
        ),
    ],
    ids=["view", "policy"],
)
def test_a_role_that_cannot_see_the_uuidv4s(db, access, statement):
    for role in ["janitor", "shop_owner"]:
        db.ensure_role(role)
    db.run(f"{TABLES}; ALTER TABLE t OWNER TO shop_owner; {access.format(**PARTS)}")
    with db.connect("janitor") as job:
        with raises("55000"):
            job.execute(statement)
        with raises("55000"):
            job.execute(statement.replace("DELETE", "SELECT"))
        db.run(f"DELETE FROM t WHERE id = '{OLD}'")
        assert job.execute(f"{statement} RETURNING current_user").fetchall() == [("janitor",)]


def test_a_role_without_rights_learns_nothing(db):
    db.ensure_role("janitor")
    db.run(f"{TABLES}; SET ROLE janitor")
    with raises("42501"):
        db.run(RETENTION)


def test_the_tables_owner_needs_no_right_to_its_schema(db):
    for role in ["janitor", "shop_owner"]:
        db.ensure_role(role)
    db.run("""CREATE SCHEMA shop; CREATE TABLE shop.t (id uuid PRIMARY KEY); INSERT INTO shop.t VALUES (timeflake());
              ALTER TABLE shop.t OWNER TO shop_owner, ENABLE ROW LEVEL SECURITY;
              CREATE POLICY own ON shop.t USING (true);
              GRANT USAGE ON SCHEMA shop TO janitor; GRANT ALL ON shop.t TO janitor; SET ROLE janitor""")
    assert db.run("DELETE FROM shop.t WHERE timeflake_timestamp(id) < 'infinity'").rowcount == 1


def test_until_the_update_only_a_change_of_rows_is_refused(new_database, release):
    db = install_released(new_database(), "extension", release)
    db.run(f"CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz DEFAULT now()); INSERT INTO t VALUES ('{OLD}')")
    assert db.rows("SELECT FROM t WHERE timeflake_timestamp(id) < now()") == []
    with raises("55000"):
        db.run(RETENTION)
    assert rekey(db) == {"t": 1}
