"""Cases that write tables."""

import re
from collections.abc import Iterator
from functools import partial

from bench.race import Bench, Result, elapsed_ms, race, start_server
from tests.cluster.server import Connection, run, value

IDENTITY = "bigint identity"


def create_keyed(db: Connection, generator: str) -> None:
    key = "bigint GENERATED ALWAYS AS IDENTITY" if generator == IDENTITY else f"uuid DEFAULT {generator}"
    db.execute(f"DROP TABLE IF EXISTS keyed; CREATE TABLE keyed (id {key} PRIMARY KEY, n int)")
    db.execute("CHECKPOINT")


def bulk(db: Connection, title: str, rows: int, generators: list[str], rounds: int) -> Result:
    notes = {}

    def insert(generator: str) -> float:
        create_keyed(db, generator)
        start = value(db, "SELECT pg_current_wal_insert_lsn()")
        time = elapsed_ms(db, f"INSERT INTO keyed (n) SELECT generate_series(1, {rows})")
        wal = value(db, "SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", start)
        [(size, density)] = db.execute("SELECT index_size, avg_leaf_density FROM pgstatindex('keyed_pkey')")
        notes[generator] = f"index {size / 1e6:,.0f} MB, leaves {density:.0f}% full, WAL {float(wal) / 1e6:,.0f} MB"
        return time

    db.execute("CREATE EXTENSION IF NOT EXISTS pgstattuple")
    result = race(title, {each: partial(insert, each) for each in generators}, rounds)
    result.notes = notes
    return result


def insert(bench: Bench) -> Iterator[Result]:
    generators = ["timeflake_monotonic()", "timeflake()", "uuidv7()", "gen_random_uuid()", *bench.generators, IDENTITY]
    yield bulk(bench.db, "Insert 2M rows into a primary key", 2_000_000, generators, bench.rounds)


def scale(bench: Bench) -> Iterator[Result]:
    generators = ["timeflake_monotonic()", "timeflake()", "gen_random_uuid()"]
    with start_server(shared_buffers="32MB") as server, server.connect() as db:
        db.execute("CREATE EXTENSION timeflake")
        for millions in [2, 20]:
            title = f"Insert {millions}M rows with 32 MB of shared_buffers"
            yield bulk(db, title, millions * 1_000_000, generators, bench.few_rounds)


def single_rows(bench: Bench) -> Iterator[Result]:
    def per_row_us(generator: str, clients: int) -> float:
        create_keyed(bench.db, generator)
        options = ["--no-vacuum", "--protocol=prepared", "--time=2", f"--client={clients}", "--file=-"]
        report = run(
            bench.server.bindir / "pgbench", *options, bench.server.dsn(), input="INSERT INTO keyed (n) VALUES (1)"
        )
        return 1e6 / float(re.findall(r"tps = ([\d.]+)", report)[0])

    for clients in [1, 4]:
        generators = ["timeflake()", "uuidv7()", "gen_random_uuid()", *bench.generators]
        contenders = {each: partial(per_row_us, each, clients) for each in generators}
        yield race(f"Single-row inserts, pgbench -c {clients}", contenders, bench.rounds, "µs a row")
