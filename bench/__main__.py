"""Compares timeflake with PostgreSQL's own generators. Without options, also updates docs/performance.md."""

import argparse
import sys
from pathlib import Path

import psycopg

from bench import functions, migration, report, writes
from bench.race import Bench, Result, start_server
from tests.cluster.server import value

CHARTED = [functions.generate, writes.insert, functions.window]
OTHERS = [
    functions.convert,
    writes.single_rows,
    writes.scale,
    functions.first_call,
    functions.planning,
    migration.rekey,
    migration.database,
]
CASES = {case.__name__: case for case in [*CHARTED, *OTHERS, functions.portable]}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), help="run only these cases")
    parser.add_argument("--rounds", type=int, default=9, help="for writes; other cases scale with it (default: 9)")
    parser.add_argument("--generator", action="append", default=[], metavar="SQL", help="another uuid expression")
    parser.add_argument("--setup", default="", metavar="SQL", help="runs first, such as CREATE EXTENSION pg_uuidv7")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    results: dict[str, list[Result]] = {}
    with start_server() as server, server.connect() as db:
        db.execute(f"CREATE EXTENSION timeflake; {options.setup}")
        for generator in options.generator:
            db.execute(f"SELECT ({generator})::uuid")
        bench = Bench(server, db, options.rounds, options.generator)
        heading = f"PostgreSQL {value(db, 'SHOW server_version')} on {report.machine()}."
        for name in dict.fromkeys(options.only):
            results[name] = list(CASES[name](bench))

    everything = [result for case in results.values() for result in case]
    print(f"\n{heading}\n\n{report.HEADER}{''.join(map(report.rows, everything))}")
    if not sys.argv[1:]:
        report.write_table(Path("docs/performance.md"), heading, everything)
        report.write_chart(Path("docs/performance.svg"), [results[case.__name__][0] for case in CHARTED])


try:
    main()
except psycopg.Error as error:
    sys.exit(f"error: {error}")
