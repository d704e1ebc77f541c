"""What a rekey does for tables that are not small: it builds their indexes anew, and reports its progress."""

import re

import psycopg
import pytest

from tests.harness.support import KEYED, OLD, UUIDV4_OF_N, as_superuser, findings, raises, rekey

LARGE = f"""CREATE TABLE t ({KEYED}, n int NOT NULL, note text DEFAULT repeat('x', 100));
            INSERT INTO t (id, n) SELECT {UUIDV4_OF_N}, n FROM generate_series(1, 8000) n"""


def indexes(db):
    return dict(db.rows("SELECT indexrelid::regclass::text, indexrelid FROM pg_index WHERE indrelid = 't'::regclass"))


def rebuilt_by_a_rekey(db):
    """Also checks that the schema is as it was, and that every index can be used at once."""
    db.run("ALTER TABLE t ALTER id DROP DEFAULT")
    schema, before = db.dump("--schema-only"), indexes(db)
    assert findings(db, "blocker") == []
    assert rekey(db)["t"] > 0
    assert db.dump("--schema-only", "--exclude-table=*_map") == schema
    assert db.rows("SELECT indexrelid::regclass FROM pg_index WHERE indcheckxmin AND indrelid = 't'::regclass") == []
    return {name for name, oid in indexes(db).items() if oid != before[name]}


def test_an_index_comes_back_with_all_that_it_had(owner):
    owner.run(f"""{LARGE};
        CREATE UNIQUE INDEX "by n" ON t (n DESC) INCLUDE (at) WITH (fillfactor = 70);
        ALTER TABLE t ADD CONSTRAINT pair UNIQUE (note, n), CLUSTER ON t_pkey, REPLICA IDENTITY USING INDEX "by n";
        CREATE INDEX ranges ON t USING brin (at);
        CREATE TABLE child (id uuid REFERENCES t);
        COMMENT ON INDEX "by n" IS 'it''s an index';
        COMMENT ON CONSTRAINT pair ON t IS 'a constraint'""")
    assert rebuilt_by_a_rekey(owner) == {"t_pkey", '"by n"', "pair", "ranges"}


def test_an_index_stays_in_its_tablespace(owner):
    owner.run(f"{LARGE}; CREATE INDEX away ON t (n); RESET ROLE; SET allow_in_place_tablespaces = on")
    space = f"space_{owner.name}"
    owner.run(f"CREATE TABLESPACE {space} OWNER shop_owner LOCATION ''")
    owner.run(f"SET ROLE shop_owner; ALTER INDEX away SET TABLESPACE {space}; SET default_tablespace = {space}")
    assert rebuilt_by_a_rekey(owner) == {"t_pkey", "away"}

    as_superuser(owner, f"RESET default_tablespace; ALTER TABLESPACE {space} OWNER TO postgres")
    owner.run(f"DROP TABLE t_timeflake_map; UPDATE t SET id = {UUIDV4_OF_N}")
    assert rebuilt_by_a_rekey(owner) == {"t_pkey"}


def test_an_invalid_index_stays_as_it_is(owner):
    owner.run(LARGE)
    with raises("23505"):
        owner.run("CREATE UNIQUE INDEX CONCURRENTLY ON t (note)")
    assert rebuilt_by_a_rekey(owner) == {"t_pkey"}


def test_the_indexes_of_partitions_stay(owner):
    owner.run(f"""{LARGE}; CREATE TABLE uses (id uuid PRIMARY KEY REFERENCES t) PARTITION BY RANGE (id);
                  CREATE TABLE part PARTITION OF uses DEFAULT; ALTER TABLE uses ADD note text;
                  INSERT INTO uses SELECT id, note FROM t; CREATE INDEX ON uses (note)""")
    assert rebuilt_by_a_rekey(owner) == {"t_pkey"}


def test_a_slot_keeps_the_replica_identity_in_place(owner):
    owner.run(f"{LARGE}; CREATE INDEX ON t (n); RESET ROLE")
    owner.run("SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput', temporary => true)")
    owner.run("SET ROLE shop_owner")
    assert rebuilt_by_a_rekey(owner) == {"t_n_idx"}
    as_superuser(owner, "SELECT pg_drop_replication_slot(current_database())")


def test_a_table_with_room_to_update_in_place(owner):
    owner.run(LARGE.replace(");\n", ") WITH (fillfactor = 40);\n", 1))
    assert rebuilt_by_a_rekey(owner) == {"t_pkey"}


@pytest.mark.parametrize(
    ("sql", "rebuilt"),
    [
        ("CREATE INDEX kept ON t ((n + 1)); ALTER INDEX kept ALTER 1 SET STATISTICS 7", {"t_pkey"}),
        ("CREATE INDEX ON t (n) WHERE n > 5", {"t_pkey"}),
        ("ALTER TABLE t ADD UNIQUE (n) DEFERRABLE", {"t_pkey"}),
        ("ALTER TABLE t ADD EXCLUDE (n WITH =)", {"t_pkey"}),
        ("ALTER TABLE t ADD UNIQUE (n); CREATE TABLE child (n int REFERENCES t (n))", {"t_pkey"}),
        ("CREATE VIEW grouped AS SELECT id, n FROM t GROUP BY id", set()),
        ("CREATE UNIQUE INDEX ON t (id)", set()),
        ("ALTER INDEX t_pkey DEPENDS ON EXTENSION plpgsql", set()),
        ("UPDATE t SET id = timeflake(at) WHERE n > 100", set()),
    ],
    ids=["expression", "partial", "deferrable", "exclusion", "referenced", "view", "twin", "depends", "few old"],
)
def test_an_index_that_is_left_in_place(owner, sql, rebuilt):
    owner.run(f"{LARGE}; {sql}")
    assert rebuilt_by_a_rekey(owner) == rebuilt


def test_indexes_stay_where_the_role_may_not_make_them(owner):
    owner.run(LARGE)
    as_superuser(owner, "CREATE SCHEMA maps AUTHORIZATION shop_owner")
    as_superuser(owner, "REVOKE CREATE ON SCHEMA public FROM shop_owner, PUBLIC")
    before = indexes(owner)
    assert rekey(owner, "timeflake_rekey('t', 'at', map_table => 'maps.map')") == {"t": 8000}
    assert indexes(owner) == before


def test_an_older_snapshot_finds_its_rows_through_a_new_index(owner):
    owner.run(f"{LARGE}; CREATE INDEX ON t (n)")
    rows = owner.rows("SELECT id, n FROM t ORDER BY id")
    with owner.connect() as dump:
        dump.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        with dump.transaction():
            dump.execute("SELECT 1")
            assert rebuilt_by_a_rekey(owner) == {"t_pkey", "t_n_idx"}
            assert sorted(dump.execute("SELECT id, n FROM t").fetchall()) == rows
            dump.execute("SET enable_seqscan = off")
            assert dump.execute("SELECT id, n FROM t WHERE id = %s", rows[7][:1]).fetchall() == [rows[7]]


def test_the_statistics_are_fresh(owner):
    owner.run(f"{LARGE}; ANALYZE t")
    rekey(owner)
    bounds = "SELECT histogram_bounds::text::uuid[] FROM pg_stats WHERE (tablename, attname) = ('t', 'id')"
    assert {bound.version for bound in owner.value(bounds)} == {7}


def test_a_run_reports_from_within_a_table(owner):
    owner.run(LARGE)
    rekey(owner)
    assert any(re.search(r"rewriting public.t: page \d+ of \d+", notice) for notice in owner.notices)
    assert any("indexes: statement 1 of" in notice for notice in owner.notices)


def test_a_run_reports_while_it_writes_the_map(owner):
    owner.run(f"""CREATE TABLE t ({KEYED});
                  INSERT INTO t SELECT id FROM generate_series(1, 500000) n, CAST({UUIDV4_OF_N} AS uuid) id
                  WHERE uuid_hash(id) % 100000 = 0 OR n <= 100""")
    rows = rekey(owner)["t"]
    reports = [notice for notice in owner.notices if "map: at the ids that start with" in notice]
    assert len(reports) == rows - 100 > 1
    assert reports == sorted(reports)


def test_the_dry_run_knows_about_how_much_disk_it_takes(owner):
    owner.run(f"{LARGE}; INSERT INTO t (n) SELECT generate_series(8001, 50000)")
    [finding] = findings(owner, "disk")
    estimate = owner.value("SELECT pg_size_bytes(%s)", re.search(r"\d+ .B", finding)[0])
    size = "SELECT pg_database_size(current_database())"
    before = owner.value(size)
    with owner.connection.transaction():
        rekey(owner)
        grown = owner.value(size) - before
    assert grown < estimate < 3 * grown


@pytest.mark.parametrize("holding", ["n = 20000", "n % 2 = 0"], ids=["one row", "many rows"])
def test_a_sample_of_a_large_holder_loses_no_id(owner, holding):
    """The one version 1 id has no hyphens, and is not far in the future, so only the scan knows of its version."""
    rare = "0032ab00-9414-11ec-b3c8-9f6bdeced846"
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t VALUES ('{OLD}'), ('{rare}');
        CREATE TABLE log (n int PRIMARY KEY, line text, padding text DEFAULT repeat('x', 1000));
        INSERT INTO log SELECT n, CASE WHEN {holding} THEN '{OLD}' ELSE md5(n::text) END
          FROM generate_series(1, 30000) n;
        INSERT INTO log VALUES (0, replace('{rare}', '-', ''))""")
    holders = owner.value(f"SELECT count(*) FROM log WHERE n = 0 OR {holding}")
    index = owner.value("SELECT 'log_pkey'::regclass::oid")
    assert rekey(owner, "timeflake_rekey('t', 'at', extra_columns => '{log.line}')") == {"t": 2, "log": holders}
    assert owner.value("SELECT count(*) FROM log WHERE line::uuid IN (SELECT id FROM t)") == holders
    assert (owner.value("SELECT 'log_pkey'::regclass::oid") != index) == (holders > 3000)


@pytest.mark.parametrize(
    ("sql", "bounds"),
    [
        ("CREATE INDEX printed ON t ((id::text))", "pg_stats WHERE tablename = 'printed'"),
        ("CREATE STATISTICS printed ON (id::text) FROM t", "pg_stats_ext_exprs"),
        ("ALTER TABLE t ADD printed text GENERATED ALWAYS AS (id::text) STORED", "pg_stats WHERE attname = 'printed'"),
    ],
    ids=["index", "extended", "generated"],
)
def test_the_statistics_of_an_expression_are_fresh(owner, sql, bounds):
    owner.run(f"{LARGE}; {sql}; ANALYZE t")
    rekey(owner)
    owner.run("RESET ROLE")
    assert {bound.version for bound in owner.value(f"SELECT histogram_bounds::text::uuid[] FROM {bounds}")} == {7}


def test_the_disk_estimate_covers_large_values(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES;
        CREATE TABLE documents (body text); ALTER TABLE documents ALTER body SET STORAGE EXTERNAL;
        INSERT INTO documents SELECT id || repeat(' lorem', 50000) FROM t, generate_series(1, 50)""")
    call = "timeflake_rekey('t', 'at', extra_columns => '{documents.body}')"
    [estimate] = findings(owner, "disk", call)
    size = "SELECT pg_total_relation_size('documents')"
    before = owner.value(size)
    rekey(owner, call)
    assert 10 * 2**20 < owner.value(size) - before <= int(estimate.split()[4]) * 2**20
