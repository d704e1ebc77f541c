"""With the real Citus: a coordinator and two workers."""

import pytest

from tests.harness.server import Server
from tests.harness.support import ALL, DATED, OLD, SHEET, UNDO, Database, findings, raises, rekey, survey

ORDERS = """
    CREATE TABLE orders (tenant int, id uuid DEFAULT gen_random_uuid(), created_at timestamptz);
    ALTER TABLE orders ADD PRIMARY KEY (tenant, id);
    CREATE TABLE lines (tenant int, order_id uuid, FOREIGN KEY (tenant, order_id) REFERENCES orders);
    SELECT create_distributed_table('orders', 'tenant'), create_distributed_table('lines', 'tenant');
    INSERT INTO orders (tenant, created_at)
      SELECT n % 7, timestamptz '2025-01-01Z' + n * interval '1 min' FROM generate_series(1, 1000) n;
    INSERT INTO lines SELECT tenant, id FROM orders"""
SHEET_BY_HAND = """CREATE TABLE sheet (kind, relation, column_name, time_column)
                   AS VALUES ('key', 'orders', 'id', 'created_at')"""


def node():
    return Server(shared_preload_libraries="citus", max_prepared_transactions=50, **{"citus.shard_count": 4})


@pytest.fixture(scope="module")
def nodes():
    with node() as coordinator, node() as east, node() as west:
        yield coordinator, east, west


@pytest.fixture
def db(nodes, edition, request):
    """The plain-SQL edition is installed on each node. Citus does that itself for an extension."""
    name = f"test{abs(hash(request.node.name))}"
    for each in nodes:
        each.psql(f"CREATE DATABASE {name}")
        each.psql(f"ALTER DATABASE {name} SET citus.local_hostname = '{each.home}'")
        if edition == "portable":
            Database(each, name).install(edition).close()
        each.psql("CREATE EXTENSION citus", name)
    db = Database(nodes[0], name)
    db.run("SELECT citus_set_coordinator_host(%s)", str(nodes[0].home))
    for worker in nodes[1:]:
        db.run("SELECT citus_add_node(%s, 5432)", str(worker.home))
    yield db.install() if edition == "extension" else db
    db.close()


def test_ids_are_made_and_found_by_time(db, edition):
    db.run("""CREATE TABLE events (id uuid PRIMARY KEY DEFAULT timeflake(), n int);
              SELECT create_distributed_table('events', 'id');
              INSERT INTO events SELECT timeflake(timestamptz '2025-01-01Z' + n * interval '1 min'), n
                FROM generate_series(0, 19999) n;
              INSERT INTO events (n) VALUES (-1), (-2);
              ANALYZE events""")
    with db.connection.cursor().copy("COPY events (n) FROM STDIN") as copy:
        copy.write_row([-3])
    conditions = ["timeflake_since(id, now() - interval '1 hour')"]
    conditions += ["timeflake_timestamp(id) >= now() - interval '1 hour'"] * (edition == "extension")
    for condition in conditions:
        assert db.value(f"SELECT sum(n) FROM events WHERE {condition}") == -6
        assert "Index Cond: (id >= " in db.plan(f"SELECT n FROM events WHERE {condition}")
    assert db.value("SELECT n FROM events ORDER BY timeflake_timestamp(id) LIMIT 1") == 0
    assert db.run("DELETE FROM events WHERE timeflake_before(id, '2025-01-01 01:00Z')").rowcount == 60


@pytest.mark.parametrize("edition", ["extension"])
@pytest.mark.parametrize(
    "statement",
    [
        "SELECT count(*) FROM orders WHERE timeflake_timestamp(id) > now()",
        "SELECT max(timeflake_timestamp(id)) FROM orders",
        "SELECT id FROM orders ORDER BY timeflake_timestamp(id) LIMIT 1",
        "DELETE FROM lines WHERE timeflake_before(order_id, now())",
        "DELETE FROM lines WHERE tenant = 1 AND timeflake_before(order_id, '2020-01-01Z')",
        "DELETE FROM lines WHERE tenant = 1 AND timeflake_timestamp(order_id) < now()",
    ],
)
def test_uuidv4s_stop_a_query_by_time(db, statement):
    db.run(ORDERS)
    with raises("55000"):
        db.run(statement)


@pytest.mark.parametrize("edition", ["extension"])
def test_a_lookup_by_a_public_form(db):
    db.run("""CREATE TABLE posts (id uuid PRIMARY KEY DEFAULT timeflake());
              SELECT create_distributed_table('posts', 'id');
              INSERT INTO posts SELECT timeflake() FROM generate_series(1, 20000); ANALYZE posts""")
    form = "timeflake_to_base62(timeflake_conceal(id, 'sixteen  letters'))"
    query = f"SELECT count(*) FROM posts WHERE {form} = '{db.value(f'SELECT {form} FROM posts LIMIT 1')}'"
    assert "Index Cond: (id = " in db.plan(query) and db.value(query) == 1


def test_adopt_and_guard(db):
    db.run(ORDERS)
    db.run("SELECT timeflake_adopt('orders', 'id')")
    db.run("SELECT timeflake_guard('orders', 'id')")
    assert db.value("INSERT INTO orders (tenant) VALUES (1) RETURNING id").version == 7
    with raises("23514"):
        db.run(f"INSERT INTO orders VALUES (1, '{OLD}')")


def test_one_column_of_each_table_is_rekeyed_and_goes_back(db):
    db.run(ORDERS)
    db.run(SHEET_BY_HAND)
    before = db.rows("TABLE lines ORDER BY 2")
    assert survey(db)["orders.id"][1] == 1
    assert findings(db, "blocker", ALL) == []
    assert rekey(db, ALL) == {"orders": 1000, "lines": 1000}
    same_time = "SELECT count(*) FROM orders o JOIN lines l ON (o.tenant, id) = (l.tenant, order_id) "
    assert db.value(same_time + "WHERE timeflake_timestamp(id) = created_at") == 1000
    rekey(db, UNDO)
    assert db.rows("TABLE lines ORDER BY 2") == before


@pytest.mark.parametrize(
    ("columns", "placing", "phrase"),
    [
        ("id AS device", "create_distributed_table('uses', 'device')", "distribution column device"),
        ("id AS device", "create_reference_table('uses')", "reference table"),
        ("1 AS n, id AS device, id AS other", "create_distributed_table('uses', 'n')", "more than one"),
        ("1 AS n, to_jsonb(id) AS doc", "create_distributed_table('uses', 'n')", "inside other types"),
    ],
)
def test_what_citus_cannot_do_is_seen_and_blocks(db, columns, placing, phrase):
    db.run(f"""CREATE TABLE devices ({DATED}); INSERT INTO devices SELECT FROM generate_series(1, 20);
               CREATE TABLE uses AS SELECT {columns} FROM devices""")
    db.run(f"SELECT {placing}")
    db.run(f"SELECT truncate_local_data_after_distributing_table('uses'); {SHEET}")
    with raises("0A000", phrase):
        rekey(db, ALL)
    with raises("55000", "uses."):
        rekey(db, "timeflake_rekey('devices', 'created_at')")
