"""A real subscriber follows a rekey, or the rekey is blocked with a way out that works."""

import pytest

from tests.harness.server import Server
from tests.harness.support import ALL, DATED, OLD, SHEET, UNDO, Database, assert_blocked, findings, rekey, wait_until

TABLES = f"""CREATE TABLE t ({DATED}); CREATE TABLE ping (n serial PRIMARY KEY);
             CREATE TABLE uses (id uuid, n int, PRIMARY KEY (id, n))"""
FILL = f"INSERT INTO t VALUES ('{OLD}'), (DEFAULT); INSERT INTO uses SELECT id, generate_series(1, 10) FROM t"
BY_HASH = """DROP TABLE uses; CREATE TABLE uses (id uuid, n int, PRIMARY KEY (id, n)) PARTITION BY HASH (id);
             CREATE TABLE even PARTITION OF uses FOR VALUES WITH (MODULUS 2, REMAINDER 0);
             CREATE TABLE odd PARTITION OF uses FOR VALUES WITH (MODULUS 2, REMAINDER 1)"""


@pytest.fixture(scope="module")
def quick_server():
    with Server(wal_level="logical", wal_retrieve_retry_interval="20ms", wal_writer_delay="5ms") as server:
        yield server


class Pair:
    """A publisher and its subscriber, both with TABLES."""

    def __init__(self, server, edition):
        server.psql("CREATE DATABASE source; CREATE DATABASE copy")
        self.source, self.copy = Database(server, "source").install(edition), Database(server, "copy")
        self.both(TABLES)

    def both(self, sql):
        self.source.run(sql)
        self.copy.run(sql)

    def publish(self, what):
        if "WHERE" in what and self.source.major < 15:
            pytest.skip("this server has no row filters")
        self.source.run(f"CREATE PUBLICATION changes FOR {what}; CREATE PUBLICATION pings FOR TABLE ping")
        self.source.run("SELECT pg_create_logical_replication_slot('copy', 'pgoutput')")
        self.copy.run(f"""CREATE SUBSCRIPTION copy CONNECTION $${self.source.server.dsn("source")}$$
                          PUBLICATION changes, pings WITH (create_slot = false, copy_data = false)""")
        self.source.run(f"{FILL}; {SHEET}")

    def assert_alike(self, query="SELECT id, n FROM uses", of_source=""):
        number = self.source.value("INSERT INTO ping DEFAULT VALUES RETURNING n")
        wait_until(lambda: self.copy.rows(f"SELECT FROM ping WHERE n = {number}"))
        assert sorted(self.copy.rows(query)) == sorted(self.source.rows(f"{query} {of_source}")) != []

    def close(self):
        self.copy.run("DROP SUBSCRIPTION IF EXISTS copy")
        self.source.server.psql("DROP DATABASE source (FORCE); DROP DATABASE copy (FORCE)")


@pytest.fixture
def pair(quick_server, edition):
    pair = Pair(quick_server, edition)
    yield pair
    pair.close()


def test_a_publication_of_all_tables_sends_neither_the_sheet_nor_the_map(pair):
    pair.publish("ALL TABLES")
    assert "sends none of its rows" in str(findings(pair.source, "warning", ALL))
    for call in [ALL, UNDO, ALL]:
        assert rekey(pair.source, call) == {"t": 2, "uses": 20}
        pair.assert_alike()
    assert pair.source.value("SELECT relpersistence FROM pg_class WHERE relname = 'timeflake_map'") == "p"


@pytest.mark.parametrize(
    ("layout", "publish", "phrase"),
    [("SELECT", "insert", "no updates"), (BY_HASH, "insert, update", "change partition")],
    ids=["no updates", "no deletes"],
)
def test_a_publication_that_lacks_a_kind_of_change(pair, layout, publish, phrase):
    pair.source.run(layout)
    pair.publish(f"TABLE uses WITH (publish = '{publish}', publish_via_partition_root)")
    assert_blocked(pair.source, "55000", phrase, call=ALL)
    pair.source.run(f"""ALTER PUBLICATION changes SET (publish = 'insert, update, delete'); SELECT {ALL};
                        ALTER PUBLICATION changes SET (publish = '{publish}')""")
    pair.assert_alike()


def test_a_row_filter_needs_both_ids(pair):
    pair.publish(f"TABLE uses WHERE (id = '{OLD}')")
    new = assert_blocked(pair.source, "55000", "publication changes", call=ALL).split("becomes ")[1][:36]
    pair.source.run(f"ALTER PUBLICATION changes SET TABLE uses WHERE (id = '{new}')")
    assert_blocked(pair.source, "23514", "row filter", "both ids", call=ALL)
    pair.source.run(f"""ALTER PUBLICATION changes SET TABLE uses WHERE (id IN ('{OLD}', '{new}')); SELECT {ALL};
                        ALTER PUBLICATION changes SET TABLE uses WHERE (id = '{new}')""")
    pair.assert_alike(of_source=f"WHERE id = '{new}'")


def test_a_row_filter_on_a_range_of_ids(pair):
    pair.publish("TABLE uses WHERE (id > '80000000-0000-0000-0000-000000000000')")
    assert_blocked(pair.source, "23514", "row filter", call=ALL)


def test_a_table_whose_rows_a_subscriber_cannot_compare(pair):
    pair.both("ALTER TABLE uses DROP CONSTRAINT uses_pkey, ADD entry json DEFAULT '{}'")
    pair.publish("TABLE uses")
    assert_blocked(pair.source, "42883", "json", "primary key", call=ALL)
    pair.both("ALTER TABLE uses ADD PRIMARY KEY (id, n)")
    rekey(pair.source, ALL)
    pair.assert_alike()


def test_a_table_that_this_database_subscribes_to(pair, edition):
    pair.publish("TABLE t")
    pair.assert_alike("SELECT id FROM t")
    pair.copy.install(edition).run(SHEET)
    assert_blocked(pair.copy, "55000", "subscribes to public.t", "publisher", call=ALL)
    rekey(pair.source, ALL)
    pair.assert_alike("SELECT id FROM t")


def test_a_published_map_that_needs_another_column(pair):
    pair.source.run(f"""{FILL}; SELECT timeflake_rekey('t', 'created_at', extra_columns => '{{uses.id}}');
        {SHEET}; SELECT {ALL}; CREATE PUBLICATION maps FOR TABLE timeflake_map; INSERT INTO uses VALUES ('{OLD}', 0)""")
    assert_blocked(pair.source, "55000", "borrowed_for", call=ALL)
    pair.source.run("ALTER TABLE timeflake_map ADD borrowed_for text[]")
    assert rekey(pair.source, ALL) == {"uses": 1}


def test_a_subscriber_follows_a_table_whose_indexes_are_built_anew(pair):
    pair.source.run("CREATE INDEX by_n ON uses (n)")
    pair.publish("TABLE t, uses")
    pair.source.run("INSERT INTO uses SELECT id, generate_series(11, 7000) FROM t")
    index = "SELECT 'by_n'::regclass::oid"
    before = pair.source.value(index)
    assert rekey(pair.source, ALL) == {"t": 2, "uses": 14000}
    assert pair.source.value(index) != before
    pair.assert_alike()
