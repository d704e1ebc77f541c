"""Cases that time functions."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.race import Answer, Bench, elapsed_ms, queries, race
from tests.cluster.server import Server

SERIES = "(SELECT generate_series(1, 1000000)) g"
GENERATORS = ["timeflake()", "timeflake_monotonic()", "timeflake_uuidv7()", "timeflake_monotonic_uuidv7()"]


def generate(bench: Bench) -> Iterator[Answer]:
    contenders = ["uuidv7()", "gen_random_uuid()", *GENERATORS, *bench.generators, "clock_timestamp()"]
    result = queries(bench, "Make a million ids", f"SELECT count({{}}) FROM {SERIES}", contenders)
    result.notes = {"clock_timestamp()": "makes no id, and shows the cost of the query and the clock"}
    sentence = f"`timeflake()` {result.verdict('timeflake()')} `uuidv7()`."
    yield Answer("How fast are ids made?", sentence, [result])


def convert(bench: Bench) -> Iterator[Answer]:
    bench.db.execute(f"""
        CREATE TABLE ids AS SELECT timeflake_uuidv7() AS id FROM {SERIES};
        CREATE TABLE texts AS SELECT timeflake_to_base62(id) AS base62, id::text AS hyphenated FROM ids""")
    bench.db.execute("VACUUM FREEZE ANALYZE ids, texts")
    results = [
        queries(bench, title, f"SELECT count({{}}) FROM {table}", expressions)
        for title, table, expressions in [
            ("The time of a million ids", "ids", ["uuid_extract_timestamp(id)", "timeflake_timestamp(id)"]),
            ("A million ids to text", "ids", ["id::text", "timeflake_to_base62(id)"]),
            ("A million ids from text", "texts", ["hyphenated::uuid", "timeflake_from_base62(base62)"]),
        ]
    ]
    sentence = f"Writing base62 {results[1].verdict('timeflake_to_base62(id)')} writing a UUID's usual text."
    yield Answer("How fast are ids read and converted?", sentence, results)


def portable(bench: Bench) -> Iterator[Answer]:
    bench.db.execute("CREATE SCHEMA plain; SET search_path = plain")
    bench.db.execute(Path("dist/timeflake-portable.sql").read_bytes())
    bench.db.execute("""RESET search_path;
                        CREATE TABLE ids AS SELECT id, timeflake_to_base62(id) AS base62
                        FROM (SELECT timeflake() AS id FROM generate_series(1, 10000)) made""")
    template = "SELECT count({}) FROM ids"
    calls = ["timeflake_timestamp(id)", "timeflake_to_base62(id)", "timeflake_parse(base62)"]

    result = queries(bench, "Make 10,000 ids", template, ["gen_random_uuid()", "plain.timeflake()", "timeflake()"])
    sentence = f"Its `timeflake()`, here in the schema `plain`, {result.verdict('plain.timeflake()')} a UUIDv4."
    yield Answer("How fast does the plain-SQL edition make ids?", sentence, [result])

    results = [queries(bench, "10,000 calls", template, [call, f"plain.{call}"]) for call in calls]
    sentence = f"Its `timeflake_to_base62` {results[1].verdict(f'plain.{calls[1]}')} the extension's."
    yield Answer("How fast does the plain-SQL edition convert ids?", sentence, results)


def first_call(bench: Bench) -> Iterator[Answer]:
    def on_new_connection(server: Server, call: str) -> float:
        with server.connect() as connection:
            return elapsed_ms(connection, f"SELECT {call}")

    with Server(shared_preload_libraries="timeflake") as preloaded:
        preloaded.psql("CREATE EXTENSION timeflake")
        contenders = {
            "uuidv7()": partial(on_new_connection, bench.server, "uuidv7()"),
            "timeflake()": partial(on_new_connection, bench.server, "timeflake()"),
            "timeflake(), preloaded": partial(on_new_connection, preloaded, "timeflake()"),
        }
        result = race("The first call", contenders, bench.rounds * 5)
    extra = result.median("timeflake()") - result.median("uuidv7()")
    sentence = f"Loading the library adds {extra:.2f} ms to a connection's first call, unless it is preloaded."
    yield Answer("What does a new connection pay?", sentence, [result])
