"""After a dry run without blockers, the rekey succeeds."""

import pytest

from tests.harness.server import Server
from tests.harness.support import KEYED, UUIDV4_OF_N, Database, as_superuser, findings, raises, rekey


@pytest.fixture
def keyed(owner):
    owner.run(f"CREATE TABLE t ({KEYED}); INSERT INTO t SELECT {UUIDV4_OF_N} FROM generate_series(1, 50) n")
    return owner


def test_a_deferred_constraint_with_a_namesake(keyed):
    keyed.run("""ALTER TABLE t ADD n serial, ADD CONSTRAINT sane UNIQUE (n) INITIALLY DEFERRED;
                 CREATE TABLE other (n int CONSTRAINT sane CHECK (n > 0))""")
    with keyed.connection.transaction():
        assert rekey(keyed) == {"t": 50}
        # It is deferred again, under its own name.
        keyed.run("UPDATE t SET n = 1 WHERE n = 2")
        with raises("23505", '"sane"'), keyed.connection.transaction():
            keyed.run("SET CONSTRAINTS ALL IMMEDIATE")
        keyed.run("DELETE FROM t")


def test_partitions_with_their_own_foreign_keys(keyed):
    keyed.run("""CREATE TABLE uses (id uuid, other uuid) PARTITION BY HASH (id);
        CREATE TABLE uses0 PARTITION OF uses (FOREIGN KEY (id) REFERENCES t) FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE uses1 PARTITION OF uses (FOREIGN KEY (id) REFERENCES t, FOREIGN KEY (other) REFERENCES t)
          FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO uses SELECT id, id FROM t""")
    assert rekey(keyed) == {"t": 50, "uses": 50}
    assert keyed.value("SELECT count(*) FROM uses JOIN t USING (id) WHERE other = id") == 50


def test_partitions_that_reference_different_tables(keyed):
    keyed.run(f"""CREATE TABLE posts ({KEYED}); INSERT INTO posts DEFAULT VALUES;
        CREATE TABLE likes (kind text, id uuid, by uuid REFERENCES t) PARTITION BY LIST (kind);
        CREATE TABLE of_t PARTITION OF likes (FOREIGN KEY (id) REFERENCES t) FOR VALUES IN ('t');
        CREATE TABLE of_posts PARTITION OF likes (FOREIGN KEY (id) REFERENCES posts) FOR VALUES IN ('post');
        INSERT INTO likes SELECT 't', id, id FROM t UNION ALL SELECT 'post', posts.id, t.id FROM posts, t""")
    assert rekey(keyed) == {"t": 50, "likes": 100}


@pytest.mark.parametrize(
    ("columns", "published", "since", "phrase"),
    [
        ("secret text", "uses (id)", 15, "column list"),
        ("n serial PRIMARY KEY", "uses (id)", 15, "column list"),
        ("n serial PRIMARY KEY", "uses (id, n)", 15, None),
        ("n serial PRIMARY KEY", "uses WHERE (id IS NOT NULL)", 15, "row filter"),
        ("n int", "uses WHERE (id IS NOT NULL)", 15, None),
        ("n int GENERATED ALWAYS AS (1) STORED", "uses", 18, "generated column"),
        ("n int GENERATED ALWAYS AS (1) STORED", "uses WITH (publish_generated_columns = stored)", 18, None),
    ],
)
def test_publications(keyed, columns, published, since, phrase):
    if keyed.major < since:
        pytest.skip("this server has no such publications")
    keyed.run(f"CREATE TABLE uses (id uuid REFERENCES t, {columns}); INSERT INTO uses SELECT id FROM t")
    as_superuser(keyed, f"CREATE PUBLICATION changes FOR TABLE {published}")
    if phrase:
        assert phrase in findings(keyed, "blocker")[0]
        with raises("42P10", phrase):
            rekey(keyed)
    else:
        assert rekey(keyed) == {"t": 50, "uses": 50}


# With so few different ids on one side, their order raises no question.
PAIRS = """CREATE TABLE pairs (lo uuid REFERENCES t, hi uuid REFERENCES t);
           INSERT INTO pairs SELECT a.id, b.id FROM (TABLE t ORDER BY id LIMIT 4) a JOIN t b ON a.id < b.id"""
BY_HASH = """CREATE TABLE uses (id uuid REFERENCES t, n int) PARTITION BY HASH (id);
             CREATE TABLE u0 PARTITION OF uses FOR VALUES WITH (MODULUS 2, REMAINDER 0);
             CREATE TABLE u1 PARTITION OF uses FOR VALUES WITH (MODULUS 2, REMAINDER 1);
             INSERT INTO uses SELECT id FROM t"""
BREACHES = {
    "check": (f"{PAIRS}; ALTER TABLE pairs ADD CONSTRAINT ordered CHECK (lo < hi)", "23514", "ordered"),
    "not valid check": (f"{PAIRS}; ALTER TABLE pairs ADD CONSTRAINT few CHECK (lo < hi) NOT VALID", "23514", "few"),
    "check on a generated column": (
        "ALTER TABLE t ADD version text GENERATED ALWAYS AS (substr(id::text, 15, 1)) STORED CHECK (version = '4')",
        "23514", "t_version_check",
    ),
    "check that has drifted": (
        """CREATE TABLE limits AS SELECT 1 AS most;
           CREATE FUNCTION most() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN (TABLE limits); END';
           ALTER TABLE t ADD n int DEFAULT 1 CHECK (n <= most()); UPDATE limits SET most = 0""",
        "23514", "t_n_check",
    ),
    "domain": (
        "CREATE DOMAIN v4 AS uuid CHECK (substr(VALUE::text, 15, 1) = '4'); ALTER TABLE t ALTER id TYPE v4",
        "23514", "v4_check",
    ),
    "partition bound": (
        """CREATE TABLE uses (id uuid REFERENCES t) PARTITION BY RANGE (id);
           CREATE TABLE high PARTITION OF uses FOR VALUES FROM ('80000000-0000-0000-0000-000000000000') TO (MAXVALUE);
           INSERT INTO uses SELECT id FROM t WHERE id::text > '8'""",
        "23514", "partition",
    ),
    "check of one partition": (
        f"{BY_HASH}; UPDATE u0 SET n = 0; UPDATE u1 SET n = 1; ALTER TABLE u0 ADD CHECK (n = 0)", "23514", "u0_n_check",
    ),
    "not null in one partition": (
        f"{BY_HASH}; UPDATE u0 SET n = 0; ALTER TABLE u0 ALTER n SET NOT NULL", "23502", "u0",
    ),
    "unique prefix": ("CREATE UNIQUE INDEX short ON t (left(id::text, 8))", "23505", "short"),
    "unique generated column": (
        "ALTER TABLE t ADD slug text GENERATED ALWAYS AS (left(id::text, 8)) STORED UNIQUE", "23505", "t_slug_key",
    ),
    "nulls not distinct": (
        """CREATE TABLE uses (id uuid REFERENCES t, gone date); INSERT INTO uses SELECT id FROM t LIMIT 9;
           CREATE UNIQUE INDEX low ON uses (gone) NULLS NOT DISTINCT WHERE id < '018d0000000000000000000000000000'
             AND id > '018c0000000000000000000000000000'""",
        "23505", "low",
    ),
    "a not valid key of a partition": (
        f"""{BY_HASH}; UPDATE uses SET n = 7; CREATE TABLE kinds (n int PRIMARY KEY);
            ALTER TABLE u0 ADD FOREIGN KEY (n) REFERENCES kinds NOT VALID""",
        "23503", "u0_n_fkey",
    ),
    "an inherited not null that is not valid": (
        """CREATE TABLE parent (n int); CREATE TABLE uses (id uuid REFERENCES t) INHERITS (parent);
           INSERT INTO uses SELECT NULL, id FROM t; ALTER TABLE parent ADD CONSTRAINT known NOT NULL n NOT VALID""",
        "23502", "uses",
    ),
    "a seeded row that came back": (
        "SELECT timeflake_rekey('t', 'at'); INSERT INTO t SELECT old_id FROM t_timeflake_map LIMIT 1",
        "23505", "t_pkey",
    ),
    "orphan": (
        f"""{PAIRS}; RESET ROLE; SET session_replication_role = replica; INSERT INTO pairs VALUES (gen_random_uuid());
            RESET session_replication_role; SET ROLE shop_owner""",
        "23503", "pairs_lo_fkey",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", BREACHES)
def test_what_the_new_keys_break_is_a_blocker(keyed, case):
    setup, sqlstate, phrase = BREACHES[case]
    if keyed.major < {"nulls not distinct": 15, "an inherited not null that is not valid": 18}.get(case, 14):
        pytest.skip("this server has no such constraint")
    keyed.run(setup)
    with keyed.connection.transaction():
        keyed.run("SET TRANSACTION READ ONLY")
        [blocker] = findings(keyed, "blocker")
    assert phrase in blocker
    with raises(sqlstate, phrase):
        rekey(keyed)


def test_rules_that_the_new_keys_keep_are_no_blocker(keyed):
    keyed.run(f"""{PAIRS}; {BY_HASH}; INSERT INTO pairs SELECT id, NULL FROM t;
        ALTER TABLE pairs ADD CHECK (lo <> hi), ADD CHECK (hi IS NOT NULL) NOT VALID;
        CREATE UNIQUE INDEX ON t (right(id::text, 12)); CREATE UNIQUE INDEX ON u0 (id)""")
    assert findings(keyed, "blocker") == []
    assert rekey(keyed).keys() == {"t", "pairs", "uses"}


def test_a_drifted_check_on_rows_that_stay_is_no_blocker(keyed):
    keyed.run("""CREATE TABLE uses (id uuid REFERENCES t, due timestamptz CHECK (due > clock_timestamp()));
                 INSERT INTO uses SELECT id, NULL FROM t;
                 INSERT INTO uses VALUES (NULL, clock_timestamp() + interval '0.2 s'); SELECT pg_sleep(0.2)""")
    assert findings(keyed, "blocker") == []


@pytest.mark.parametrize(
    "script",
    [
        """CREATE TABLE uses (id uuid REFERENCES t, n int) PARTITION BY LIST (n);
           CREATE TABLE rest PARTITION OF uses DEFAULT; INSERT INTO uses SELECT id FROM t;
           ALTER TABLE uses ADD CONSTRAINT known NOT NULL n NOT VALID;
           CREATE TABLE one (id uuid, n int NOT NULL); ALTER TABLE uses ATTACH PARTITION one FOR VALUES IN (1)""",
        """CREATE TABLE uses (id uuid REFERENCES t, n int CONSTRAINT high CHECK (n > 0) NOT ENFORCED)
             PARTITION BY LIST (n);
           CREATE TABLE rest (id uuid, n int CONSTRAINT high CHECK (n > 0));
           ALTER TABLE uses ATTACH PARTITION rest DEFAULT; INSERT INTO uses SELECT id, 1 FROM t""",
    ],
    ids=["not null", "not enforced"],
)
def test_a_partition_that_is_stricter_than_its_parent(keyed, script):
    if keyed.major < 18:
        pytest.skip("this server has no such constraint")
    keyed.run(script)
    assert rekey(keyed) == {"t": 50, "uses": 50}


def test_more_locks_than_the_server_has_room_for():
    with Server(max_locks_per_transaction=10, max_connections=10) as server:
        db = Database(server).install()
        db.run(f"CREATE TABLE t ({KEYED})")
        for number in range(300):
            db.run(f"CREATE TABLE uses{number} (id uuid PRIMARY KEY REFERENCES t)")
        [blocker] = findings(db, "blocker")
        with raises("53200", "max_locks_per_transaction"):
            rekey(db)

        db.run(f"ALTER SYSTEM SET max_locks_per_transaction = {blocker.split('at least ')[1].split(',')[0]}")
        server.stop()
        server.start()
        assert rekey(Database(server)) == {}
