"""Cases that write tables."""

from collections.abc import Iterator
from functools import partial

from bench.race import Answer, Bench, Result, elapsed_ms, race, start_server
from tests.harness.server import Connection, value

IDENTITY = "bigint identity"


def create_keyed(db: Connection, generator: str) -> None:
    key = "bigint GENERATED ALWAYS AS IDENTITY" if generator == IDENTITY else f"uuid DEFAULT {generator}"
    db.execute(f"DROP TABLE IF EXISTS keyed; CREATE TABLE keyed (id {key} PRIMARY KEY, n int)")
    db.execute("CHECKPOINT")


def bulk(db: Connection, title: str, rows: int, generators: list[str], rounds: int) -> tuple[Result, dict[str, int]]:
    """The times, and the size of each generator's index."""
    notes, sizes = {}, {}

    def insert(generator: str) -> float:
        create_keyed(db, generator)
        start = value(db, "SELECT pg_current_wal_insert_lsn()")
        time = elapsed_ms(db, f"INSERT INTO keyed (n) SELECT generate_series(1, {rows})")
        wal = value(db, "SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", start)
        [(size, density)] = db.execute("SELECT index_size, avg_leaf_density FROM pgstatindex('keyed_pkey')")
        notes[generator] = f"index {size / 1e6:,.0f} MB, leaves {density:.0f}% full, WAL {float(wal) / 1e6:,.0f} MB"
        sizes[generator] = size
        return time

    db.execute("CREATE EXTENSION IF NOT EXISTS pgstattuple")
    result = race(title, {each: partial(insert, each) for each in generators}, rounds)
    result.notes = notes
    return result, sizes


def insert(bench: Bench) -> Iterator[Answer]:
    ours = ["timeflake()", "timeflake_monotonic()", "timeflake_monotonic_uuidv7()"]
    generators = ["uuidv7()", "gen_random_uuid()", *ours, *bench.generators, IDENTITY]
    result, sizes = bulk(bench.db, "Insert a million rows", 1_000_000, generators, bench.rounds)
    sentence = (
        f"`timeflake()` {result.verdict('timeflake()')} `uuidv7()`, but leaves an index "
        f"{sizes['timeflake()'] / sizes['uuidv7()'] - 1:.0%} larger, since its ids are unordered within a millisecond. "
        f"`timeflake_monotonic()` has no such cost, and {result.verdict('timeflake_monotonic()')} `uuidv7()`."
    )
    yield Answer("How fast is a bulk load?", sentence, [result])


def scale(bench: Bench) -> Iterator[Answer]:
    generators = ["gen_random_uuid()", "timeflake()", "timeflake_monotonic()"]
    with start_server(shared_buffers="32MB") as server, server.connect() as db:
        db.execute("CREATE EXTENSION timeflake")
        title = "Insert 3 million rows, with 32 MB of `shared_buffers`"
        result, _ = bulk(db, title, 3_000_000, generators, bench.few_rounds)
    sentence = f"Ordered ids touch few pages at a time, so `timeflake()` {result.verdict('timeflake()')} a UUIDv4."
    yield Answer("What if the index outgrows the cache?", sentence, [result])


def extras(bench: Bench) -> Iterator[Answer]:
    def insert_with(more: str) -> float:
        create_keyed(bench.db, "timeflake_uuidv7()")
        bench.db.execute(more)
        return elapsed_ms(bench.db, "INSERT INTO keyed (n) SELECT generate_series(1, 1000000)")

    additions = {
        "the key alone": "",
        "with a guard": "SELECT timeflake_guard('keyed')",
        "with an indexed time column": "ALTER TABLE keyed ADD created_at timestamptz DEFAULT clock_timestamp();"
        "CREATE INDEX ON keyed (created_at)",
    }
    contenders = {name: partial(insert_with, sql) for name, sql in additions.items()}
    result = race("Insert a million rows", contenders, bench.rounds * 2)
    guard, column = (f"{result.ratio(name) - 1:.0%}" for name in list(additions)[1:])
    sentence = f"A guard adds {guard} to a bulk insert, and a time column with its index {column}."
    yield Answer("What do a guard and a `created_at` cost?", sentence, [result])
