"""With the real TimescaleDB."""

import pytest

from tests.harness.server import Server
from tests.harness.support import ALL, DATED, OLD, SHEET, UNDO, as_superuser, findings, raises, rekey, survey

DEVICES = f"""
    CREATE TABLE devices ({DATED});
    INSERT INTO devices SELECT FROM generate_series(1, 20);
    CREATE TABLE readings (at timestamptz NOT NULL, device uuid, doc jsonb);
    SELECT create_hypertable('readings', by_range('at', interval '1 day'));
    INSERT INTO readings SELECT timestamptz '2025-01-01Z' + n * interval '1 hour', id, to_jsonb(id)
      FROM devices, generate_series(0, 49) n"""
COMPRESS = """ALTER TABLE {0} SET (timescaledb.compress, timescaledb.compress_segmentby = '');
              SELECT compress_chunk(chunk) FROM show_chunks('{0}') AS chunk"""
ORPHANS = """SELECT count(*) FROM readings
             WHERE device NOT IN (SELECT id FROM devices) OR doc <> to_jsonb(device)"""
EVENTS = """
    CREATE TABLE events (id uuid PRIMARY KEY DEFAULT timeflake_uuidv7(), created_at timestamptz);
    SELECT create_hypertable('events', by_range('id', interval '1 day'));
    INSERT INTO events SELECT timeflake_uuidv7_at(at), at
      FROM generate_series(timestamptz '2025-01-01Z', '2025-01-03 23:59Z', '1 min') AS at"""
KEYED_BY_TIME = """
    CREATE TABLE t (id uuid DEFAULT gen_random_uuid(), created_at timestamptz, PRIMARY KEY (id, created_at));
    SELECT create_hypertable('t', by_range('created_at', interval '1 day'));
    INSERT INTO t (created_at) SELECT generate_series(timestamptz '2025-01-01Z', '2025-01-03Z', '10 min')"""


@pytest.fixture(scope="module")
def server():
    with Server(shared_preload_libraries="timescaledb", **{"timescaledb.max_background_workers": 0}) as server:
        server.psql("CREATE EXTENSION timescaledb", "template1")
        server.psql("ALTER DATABASE template1 IS_TEMPLATE true")
        yield server


def test_holders_in_a_hypertable_follow_and_go_back(owner):
    owner.run(f"{DEVICES}; {SHEET}")
    before = owner.rows("TABLE readings ORDER BY 1, 2")
    assert sum(rekey(owner, ALL).values()) == 1020
    assert owner.value(ORPHANS) == 0
    rekey(owner, UNDO)
    assert owner.rows("TABLE readings ORDER BY 1, 2") == before


@pytest.mark.parametrize("column", ["device", "doc"])
def test_ids_in_compressed_chunks_are_seen_and_block(owner, column):
    other = "doc" if column == "device" else "device"
    owner.run(f"{DEVICES}; ALTER TABLE readings DROP {other}; {COMPRESS.format('readings')}; {SHEET}")
    assert survey(owner)[f"readings.{column}"] == ("holder", 1)
    with raises("55000", f"readings.{column}"):
        rekey(owner, "timeflake_rekey('devices', 'created_at')")
    with raises("0A000", "compressed chunks", "decompress_chunk"):
        rekey(owner, ALL)
    owner.run("SELECT decompress_chunk(chunk) FROM show_chunks('readings') AS chunk")
    assert sum(rekey(owner, ALL).values()) == 1020


def test_a_continuous_aggregate_follows(owner):
    owner.run(DEVICES)
    owner.run("""CREATE MATERIALIZED VIEW daily WITH (timescaledb.continuous) AS
                 SELECT time_bucket('1 day', at) AS day, device, count(*) FROM readings GROUP BY 1, 2""")
    owner.run(SHEET)
    rekey(owner, ALL)
    assert owner.value("SELECT count(*) FROM daily JOIN devices ON id = device") == 60


def test_a_key_in_a_hypertable_is_rekeyed_and_guarded(owner):
    owner.run(f"{KEYED_BY_TIME}; {SHEET}")
    assert sum(rekey(owner, ALL).values()) == 289
    owner.run("SELECT timeflake_guard('t', 'id'); INSERT INTO t (created_at) VALUES (now())")
    assert owner.value("SELECT count(*) FROM t WHERE timeflake_timestamp(id) = created_at") >= 289
    with raises("23514"):
        owner.run(f"INSERT INTO t VALUES ('{OLD}', '2025-01-01Z')")


@pytest.mark.parametrize(
    ("more", "phrase"),
    [
        ("ALTER TABLE readings ADD FOREIGN KEY (device) REFERENCES devices", "readings_device_fkey"),
        (
            "CREATE TRIGGER same BEFORE UPDATE ON readings "
            "FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
            "has triggers",
        ),
    ],
)
def test_what_chunks_cannot_set_aside_blocks(owner, more, phrase):
    owner.run(f"{DEVICES}; {more}; {SHEET}")
    with raises("0A000", phrase):
        rekey(owner, ALL)


def test_a_hypertable_by_its_id_stops_neither_survey_nor_adopt(owner):
    owner.run(f"{EVENTS}; CREATE TABLE users ({DATED}); INSERT INTO users DEFAULT VALUES")
    assert survey(owner) == {"events.id": ("key", 0), "users.id": ("key", 1)}
    owner.run("SELECT timeflake_adopt('events'); SELECT timeflake_guard('events'); INSERT INTO events DEFAULT VALUES")
    owner.run("SELECT timeflake_guard('events', action => 'off')")
    [blocker] = findings(owner, "blocker", "timeflake_rekey('events', 'created_at')")
    assert "is partitioned on id" in blocker
    assert rekey(owner, "timeflake_rekey('users', 'created_at')") == {"users": 1}


@pytest.mark.parametrize("rewrite", ["on", "off"])
def test_time_conditions_read_and_change_a_hypertable_by_its_id(db, rewrite):
    db.run(f"{EVENTS}; SET timeflake.enable_time_rewrite = {rewrite}")
    first_hour = "WHERE timeflake_timestamp(id) < '2025-01-01 01:00Z'"
    assert db.value(f"SELECT count(*) FROM events {first_hour}") == 60
    assert db.plan(f"SELECT FROM events {first_hour}", "ANALYZE").count(" on _hyper_") == (1 if rewrite == "on" else 3)
    assert db.run(f"UPDATE events SET created_at = NULL {first_hour}").rowcount == 60
    assert db.run(f"DELETE FROM events {first_hour}").rowcount == 60


@pytest.mark.parametrize("condition", ["= '{}'", "IN ('{}', 'malformed')", "= ANY (ARRAY(VALUES ('{}'), ('')))"])
def test_a_lookup_in_a_hypertable_by_its_id(db, condition):
    db.run(EVENTS)
    query = f"SELECT count(*) FROM events WHERE timeflake_to_base62(id) {condition}"
    short = db.value("SELECT timeflake_to_base62(id) FROM events LIMIT 1")
    assert "Index Cond: (id = " in db.plan(query.format(short))
    assert [db.value(query.format(value)) for value in [short, "malformed"]] == [1, 0]


def test_a_constant_id_of_another_version_is_timescales_own_error(db):
    db.run(EVENTS)
    with pytest.raises(Exception, match="is not a version 7 UUID"):
        db.run("SELECT FROM events WHERE timeflake_since(id, '2025-01-02Z')")


@pytest.mark.parametrize("edition", ["extension"])
def test_uuidv4s_stop_retention_also_when_compressed(owner):
    owner.run(KEYED_BY_TIME)
    with raises("55000"):
        owner.run("SELECT max(timeflake_timestamp(id)) FROM t")
    owner.run(COMPRESS.format("t"))
    as_superuser(owner, "ANALYZE")
    with raises("55000", "public.t.id"):
        owner.run("DELETE FROM t WHERE timeflake_timestamp(id) < now()")
