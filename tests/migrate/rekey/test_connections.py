"""Other connections cannot spoil a rekey, and an interruption changes nothing."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.harness.server import Server
from tests.harness.support import KEYED, UUIDV4_OF_N, Database, raises, snapshot, wait_until

CALL = "timeflake_rekey('t', 'at')"
TABLES = f"""CREATE TABLE t ({KEYED});
             CREATE TABLE child (id uuid PRIMARY KEY REFERENCES t DEFERRABLE INITIALLY DEFERRED, n int);
             INSERT INTO t SELECT {UUIDV4_OF_N} FROM generate_series(1, 40) n;
             INSERT INTO child SELECT id FROM t"""
# While another session holds the advisory lock 1, the rekey halts between its two UPDATEs.
HALT = """CREATE FUNCTION halt() RETURNS boolean RETURN
            pg_stat_get_xact_tuples_updated('t'::regclass) = 0 OR pg_advisory_xact_lock_shared(1)::text = '';
          ALTER TABLE child ADD CHECK (halt())"""


@pytest.fixture
def owner(owner):
    owner.run(TABLES)
    return owner


def start_rekey(db, pool):
    """Starts a rekey and returns once it waits for a lock."""
    running = pool.submit(db.rows, f"SELECT * FROM {CALL[:-1]}, lock_wait => '1 min')")
    with db.connect() as observer:
        wait_until(lambda: observer.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
    return running


@pytest.mark.parametrize("wait", ["0", "50 ms"])
def test_lock_timeout(owner, wait):
    with owner.connect() as reader, reader.transaction():
        reader.execute("TABLE child")
        with raises("55P03", "public.child", "lock_wait"):
            owner.run(f"SELECT {CALL[:-1]}, lock_wait => '{wait}')")
    with owner.connection.transaction():
        owner.run(f"SELECT {CALL}")
        assert owner.value("SHOW lock_timeout") == "0"


def test_lock_wait_is_a_total_over_all_locks(owner):
    """The first lock comes only after part of the wait, and the second is asked for with the rest."""
    with owner.connect() as first, owner.connect() as second, ThreadPoolExecutor() as pool, second.transaction():
        second.execute("TABLE child")
        with first.transaction():
            first.execute("TABLE t")
            running = pool.submit(owner.run, f"SELECT {CALL[:-1]}, lock_wait => '6 s')")
            wait_until(lambda: first.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
            first.execute("SELECT pg_sleep(3)")
        # Under a limit for each lock, the rekey would still be waiting after this, and then succeed.
        second.execute("SELECT pg_sleep(4.5)")
        second.execute("ROLLBACK; BEGIN")
        with raises("55P03", "lock_wait"):
            running.result()


def test_rows_and_tables_committed_during_the_wait_are_rekeyed(owner):
    with owner.connect("shop_owner") as writer, ThreadPoolExecutor() as pool:
        with writer.transaction():
            writer.execute("INSERT INTO t (at) VALUES ('2024-02-02Z')")
            running = start_rekey(owner, pool)
            writer.execute("CREATE TABLE late (id uuid REFERENCES t); INSERT INTO late SELECT id FROM t")
        assert dict(running.result()) == {"t": 41, "child": 40, "late": 41}


def test_a_blocker_committed_during_the_wait_stops_the_run(owner):
    with owner.connect("shop_owner") as writer, ThreadPoolExecutor() as pool:
        with writer.transaction():
            writer.execute("LOCK t IN ROW EXCLUSIVE MODE")
            running = start_rekey(owner, pool)
            writer.execute("CREATE RULE skip AS ON UPDATE TO t DO INSTEAD NOTHING")
        with raises("55000", "rule skip"):
            running.result()


def test_a_writer_that_waited_with_an_old_id_gets_an_error(owner):
    old_id = owner.value("DELETE FROM child WHERE id = (SELECT id FROM t LIMIT 1) RETURNING id")
    with owner.connect() as writer, ThreadPoolExecutor() as pool:
        with owner.connection.transaction():
            owner.run(f"SELECT {CALL}")
            waiting = pool.submit(writer.execute, "INSERT INTO child VALUES (%s)", [old_id])
            wait_until(lambda: owner.rows("SELECT FROM pg_locks WHERE NOT granted"))
        with raises("23503"):
            waiting.result()


@pytest.mark.parametrize("pause", [0.2, 1.5])
def test_a_reader_never_deadlocks_with_a_run(owner, pause):
    """It comes back for the key's table before the run's check for a deadlock, or after it."""
    with owner.connect() as reader, ThreadPoolExecutor() as pool:
        with reader.transaction():
            reader.execute("TABLE child")
            running = start_rekey(owner, pool)
            reader.execute(f"SELECT pg_sleep({pause})")
            assert reader.execute("TABLE t").rowcount == 40
        assert dict(running.result()) == {"t": 40, "child": 40}


def test_two_rekeys_take_turns(owner):
    owner.run(f"CREATE TABLE unrelated ({KEYED}); INSERT INTO unrelated DEFAULT VALUES")
    with owner.connect("shop_owner") as first, ThreadPoolExecutor() as pool:
        with first.transaction():
            first.execute("SELECT timeflake_rekey('unrelated', 'at')")
            with raises("55P03", "another rekey"):
                owner.run(f"SELECT {CALL[:-1]}, lock_wait => '50 ms')")
            running = start_rekey(owner, pool)
        assert dict(running.result()) == {"t": 40, "child": 40}


def test_a_referencing_table_dropped_during_the_wait(owner):
    with owner.connect("shop_owner") as other, ThreadPoolExecutor() as pool:
        with other.transaction():
            other.execute("DROP TABLE child")
            running = start_rekey(owner, pool)
        assert dict(running.result()) == {"t": 40}


def cancel(other, db):
    other.execute("SELECT pg_cancel_backend(%s)", [db.connection.info.backend_pid])


def lose_the_connection(other, db):
    with socket.socket(fileno=os.dup(db.connection.fileno())) as line:
        line.shutdown(socket.SHUT_RDWR)


def crash(other, db):
    os.kill(db.connection.info.backend_pid, signal.SIGKILL)


@pytest.mark.parametrize("interrupt", [cancel, lose_the_connection, crash])
def test_an_interruption_midway(edition, interrupt):
    with Server() as server:
        db = Database(server).install(edition)
        db.psql(f"{TABLES}; {HALT}")
        state = snapshot(db)
        with db.connect() as other, ThreadPoolExecutor() as pool:
            other.execute("SELECT pg_advisory_lock(1)")
            db.run("BEGIN")
            running = start_rekey(db, pool)
            wait_until(lambda: any("rekeyed 40 rows of public.t" in notice for notice in db.notices))
            interrupt(other, db)
            with pytest.raises(psycopg.OperationalError):
                running.result()
            other.close()
        db.close()
        if interrupt is crash:
            wait_until(lambda: (server.home / "log").read_text().count("ready to accept connections") == 2)
        assert snapshot(db) == state
