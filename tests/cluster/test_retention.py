"""No row is changed or deleted by the meaningless time of a UUIDv4."""

import pytest

from tests.cluster.support import OLD, raises, rekey

# It decodes to the year 1985.
EARLY = "0070c10b-58cc-4372-a567-0e02b2c3d479"
TABLES = f"""
    CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz DEFAULT now(), n int DEFAULT 0);
    INSERT INTO t VALUES ('{OLD}'), ('{EARLY}');
    CREATE TABLE child AS SELECT timeflake() AS id, id AS parent FROM t;
    CREATE VIEW dated AS SELECT *, timeflake_timestamp(id) AS created_at FROM t;
    CREATE FUNCTION created_at(t) RETURNS timestamptz IMMUTABLE RETURN timeflake_timestamp($1.id);
    SELECT timeflake_create_casts()"""
PARTS = {"time": "timeflake_timestamp(t.id)", "cutoff": "now() - interval '90 days'"}
PARTS["old"] = "{time} < {cutoff}".format(**PARTS)
RETENTION = "DELETE FROM t WHERE {old}".format(**PARTS)
REFUSED = [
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
    "EXPLAIN ANALYZE " + RETENTION,
    "SET LOCAL timeflake.enable_time_rewrite = off; " + RETENTION,
]
ALLOWED = [
    "SELECT FROM t WHERE {old} FOR UPDATE",
    "INSERT INTO child SELECT id FROM t WHERE {old}",
    "DELETE FROM t WHERE id < timeflake_min({cutoff})",
    "DELETE FROM t WHERE at < {cutoff} RETURNING {time}",
    "DELETE FROM dated WHERE n = 0",
    "UPDATE t SET at = {time}, n = timeflake_before(id, now())::int WHERE n = 0",
    "UPDATE t SET at = (SELECT max(created_at) FROM dated WHERE created_at < now())",
    "UPDATE t SET at = d.created_at FROM (TABLE dated OFFSET 0) d WHERE d.id = t.id",
    "DELETE FROM t WHERE at < timeflake_timestamp(timeflake())",
    "DELETE FROM child USING t WHERE t.id = parent AND timeflake_timestamp(child.id) < {cutoff}",
    "WITH counted AS (SELECT count(*) FROM t WHERE {old}), gone AS (DELETE FROM t WHERE n = 0) TABLE counted",
    "EXPLAIN " + RETENTION,
]


def statements(db, templates):
    return [each.format(**PARTS) for each in templates if db.major > 14 or "MERGE" not in each]


@pytest.mark.parametrize("statement", REFUSED)
def test_refused_until_a_rekey(db, statement):
    for sql in statements(db, [statement]):
        db.run(TABLES)
        # In a new connection, the library is not loaded yet.
        with db.connect() as job, raises("55000", "holds UUIDv4s", "Rekey"):
            job.execute(sql)
        rekey(db, "timeflake_rekey('t', 'at', extra_columns => '{child.parent}')")
        db.run(sql)


def test_what_picks_no_row_by_such_a_time_is_left_alone(db):
    db.run(TABLES)
    for sql in statements(db, ALLOWED):
        with db.connection.transaction(force_rollback=True):
            assert db.run(sql).statusmessage


def test_a_cached_plan_is_checked_at_each_execution(db):
    db.run("CREATE TABLE t (id uuid PRIMARY KEY); SET plan_cache_mode = force_generic_plan")
    db.run(f"PREPARE job AS {RETENTION}")
    for _ in range(2):
        db.run(f"EXECUTE job; INSERT INTO t VALUES ('{OLD}')")
        with raises("55000", "public.t.id"):
            db.run("EXECUTE job")
        db.run("DELETE FROM t")


def test_only_a_uuidv4_beyond_the_year_3000_counts(db):
    db.run("""CREATE TABLE t (id uuid PRIMARY KEY);
              INSERT INTO t VALUES (timeflake_max('infinity')), (timeflake_uuidv7_at('9000-01-01Z'))""")
    as_uuidv4 = "INSERT INTO t VALUES ((left(timeflake_min('{}')::text, 14) || '4372-a567-0e02b2c3d479')::uuid)"
    db.run(f"{as_uuidv4.format('2999-12-31 23:59:59.999Z')}; {RETENTION}")
    with raises("55000"):
        db.run(f"{as_uuidv4.format('3000-01-01Z')}; {RETENTION}")


def test_it_takes_one_probe_of_the_index(db):
    db.run("CREATE TABLE t (id uuid PRIMARY KEY); INSERT INTO t SELECT timeflake() FROM generate_series(1, 20000)")
    scans = "SELECT seq_scan, idx_scan FROM pg_stat_xact_user_tables"
    with db.connection.transaction():
        [(whole, probes)] = db.rows(scans)
        db.run(f"{RETENTION} AND false")
        assert db.rows(scans) == [(whole, probes + 1)]


@pytest.mark.parametrize("time", ['timeflake_text_timestamp("é id")', 'timeflake_timestamp("é id"::uuid)'])
def test_a_text_key(db, time):
    db.run(f"""CREATE TABLE "a.b" ("é id" varchar(36) PRIMARY KEY); INSERT INTO "a.b" VALUES ('{OLD.upper()}')""")
    with raises("55000", 'public."a.b"."é id"'):
        db.run(f"""DELETE FROM "a.b" WHERE {time} < '2000-01-01Z'""")


def test_a_partition_that_the_statement_skips_counts_too(db):
    db.run(f"""CREATE TABLE t (id uuid PRIMARY KEY) PARTITION BY RANGE (id);
               CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO (timeflake_min('2020-01-01Z'));
               CREATE TABLE rest PARTITION OF t DEFAULT; INSERT INTO t VALUES ('{OLD}'), ('{EARLY}')""")
    with raises("55000"):
        db.run("DELETE FROM t WHERE timeflake_timestamp(id) < '2000-01-01Z'")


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
        db.run(f"DELETE FROM t WHERE id = '{OLD}'")
        assert job.execute(f"{statement} RETURNING current_user").fetchall() == [("janitor",)]


def test_a_role_without_rights_learns_nothing(db):
    db.ensure_role("janitor")
    db.run(f"{TABLES}; SET ROLE janitor")
    with raises("42501"):
        db.run(RETENTION)
