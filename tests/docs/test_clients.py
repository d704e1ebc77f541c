"""Real drivers, and the Python reference library."""

import asyncio
import uuid

import asyncpg
import psycopg
import pytest
import timeflake

FORMS = """SELECT timeflake_to_base62(id), timeflake_to_hex(id), timeflake_to_numeric(id), timeflake_to_bytea(id),
                  timeflake_unix_ms(id), timeflake_random_part(id) FROM (SELECT %s::uuid) AS ids (id)"""
BACK = """SELECT timeflake_from_base62(%s), timeflake_from_hex(%s), timeflake_from_numeric(%s),
                 timeflake_from_bytea(%s), timeflake_from_values(%s, %s)"""
ID = uuid.UUID("016fa936-bff0-997a-0a3c-428548fee8c9")
BASE62 = "02i1KoFfY3auBS745gImbZ"
CALLS = [
    *(("timeflake_to_base62", argument, BASE62) for argument in [ID, str(ID)]),
    *(("timeflake_parse", argument, ID) for argument in [BASE62, str(ID)]),
    *((function, None, None) for function in ["timeflake_timestamp", "timeflake_parse", "timeflake_min", "timeflake"]),
]


def test_the_python_library_agrees_both_ways(db):
    from_server = [
        timeflake.parse(from_bytes=id.bytes) for (id,) in db.rows("SELECT timeflake() FROM generate_series(1, 200)")
    ]
    for flake in from_server + [timeflake.random() for _ in range(200)]:
        forms = (flake.base62, flake.hex, flake.int, flake.bytes, flake.timestamp, flake.random)
        [from_sql] = db.rows(FORMS, flake.uuid)
        assert from_sql == forms
        assert timeflake.parse(from_base62=from_sql[0]).uuid == flake.uuid
        assert db.rows(BACK, *forms) == [(flake.uuid,) * 5]


def test_psycopg(db):
    for function, argument, expected in CALLS:
        assert db.value(f"SELECT {function}(%s)", argument) == expected
    db.run(f"CREATE TABLE t (id uuid PRIMARY KEY DEFAULT timeflake(), n int); INSERT INTO t VALUES ('{ID}', 0)")
    with db.connection.cursor() as cursor:
        with cursor.copy("COPY t (n) FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(["int4"])
            for n in range(1, 100):
                copy.write_row([n])
        with cursor.copy("COPY (SELECT id FROM t ORDER BY n) TO STDOUT (FORMAT binary)") as copy:
            copy.set_types(["uuid"])
            ids = list(copy.rows())
    assert ids[0] == (ID,) and len(set(ids)) == 100
    with pytest.raises(psycopg.DataError, match="year"):
        db.value("SELECT timeflake_timestamp(timeflake_max('infinity'))")


def test_asyncpg(db):
    async def use():
        connection = await asyncpg.connect(host=str(db.server.home), user="postgres", database=db.name)
        for function, argument, expected in CALLS:
            assert await connection.fetchval(f"SELECT {function}($1)", argument) == expected
        await connection.execute("CREATE TABLE t (id uuid PRIMARY KEY, made uuid UNIQUE DEFAULT timeflake())")
        await connection.copy_records_to_table("t", columns=["id"], records=[(ID,), (timeflake.random().uuid,)])
        assert await connection.fetchval("SELECT min(timeflake_to_base62(id)) FROM t WHERE made IS NOT NULL") == BASE62
        with pytest.raises(OverflowError):
            await connection.fetchval("SELECT timeflake_timestamp(timeflake_max('infinity'))")
        await connection.close()

    asyncio.run(use())
