"""Cases that time functions."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.race import Answer, Bench, elapsed_ms, queries, race
from tests.harness.server import Server

SERIES = "(SELECT generate_series(1, 1000000)) g"
GENERATORS = ["timeflake()", "timeflake_monotonic()", "timeflake_uuidv7()", "timeflake_monotonic_uuidv7()"]


def install_plain(bench: Bench) -> None:
    bench.db.execute("CREATE SCHEMA plain; SET search_path = plain")
    bench.db.execute(Path("dist/timeflake-portable.sql").read_bytes())
    bench.db.execute("RESET search_path")


def generate(bench: Bench) -> Iterator[Answer]:
    install_plain(bench)
    ours = [*GENERATORS, "plain.timeflake()"]
    contenders = ["uuidv7()", "gen_random_uuid()", *ours, *bench.generators, "clock_timestamp()"]
    result = queries(bench, "Make a million ids", f"SELECT count({{}}) FROM {SERIES}", contenders)
    result.notes = {
        "plain.timeflake()": "the plain-SQL edition",
        "clock_timestamp()": "makes no id, and shows the cost of the query and the clock",
    }
    sentence = f"`timeflake()` {result.verdict('timeflake()')} `uuidv7()`."
    yield Answer("How fast are ids made?", sentence, [result])


def convert(bench: Bench) -> Iterator[Answer]:
    install_plain(bench)
    bench.db.execute("""
        CREATE TABLE ids AS
        SELECT id, timeflake_to_base62(id) AS base62, id::text AS hyphenated, timeflake_to_hex(id) AS hex
        FROM (SELECT timeflake_uuidv7() AS id FROM generate_series(1, 100000)) made""")
    bench.db.execute("VACUUM FREEZE ANALYZE ids")
    results = [
        queries(bench, title, "SELECT count({}) FROM ids", [built_in, call, f"plain.{call}"])
        for title, built_in, call in [
            ("The time", "uuid_extract_timestamp(id)", "timeflake_timestamp(id)"),
            ("To text", "id::text", "timeflake_to_base62(id)"),
            ("From base62", "hyphenated::uuid", "timeflake_parse(base62)"),
            ("From UUID text", "hyphenated::uuid", "timeflake_parse(hyphenated)"),
            ("From hex", "hex::uuid", "timeflake_parse(hex)"),
        ]
    ]
    sentence = "Each query reads 100,000 ids. The schema `plain` has the plain-SQL edition."
    yield Answer("How fast are ids read and converted?", sentence, results)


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
