"""Compares timeflake with PostgreSQL's own generators. Without options, also updates docs/performance.md."""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from bench import functions, migration, planner, public_ids, report, writes
from bench.race import Answer, Bench, start_server
from tests.harness.server import value

CHARTED = [functions.generate, writes.insert]
OTHERS = [
    writes.scale,
    writes.extras,
    planner.created_at,
    planner.overhead,
    public_ids.public_ids,
    migration.rekey,
    functions.convert,
    functions.first_call,
]
CASES = {case.__name__: case for case in [*CHARTED, *OTHERS]}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), help="run only these cases")
    parser.add_argument("--rounds", type=int, default=6, help="for writes; other cases scale with it (default: 6)")
    parser.add_argument("--generator", action="append", default=[], metavar="SQL", help="another uuid expression")
    parser.add_argument("--setup", default="", metavar="SQL", help="runs first, such as CREATE EXTENSION pg_uuidv7")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


@contextmanager
def new_bench(options: argparse.Namespace) -> Iterator[Bench]:
    """A server for one case, since a rekey would scan the tables that another case left."""
    with start_server() as server, server.connect() as db:
        db.execute(f"CREATE EXTENSION timeflake; {options.setup}")
        for generator in options.generator:
            db.execute(f"SELECT ({generator})::uuid")
        yield Bench(server, db, options.rounds, options.generator)


def main() -> None:
    options = parse_options()
    answers: dict[str, list[Answer]] = {}
    names, start = list(dict.fromkeys(options.only)), time.monotonic()
    for place, name in enumerate(names, 1):
        with new_bench(options) as bench:
            print(f"[{place}/{len(names)}, {(time.monotonic() - start) / 60:.0f} min] {name}", file=sys.stderr)
            version = value(bench.db, "SHOW server_version")
            answers[name] = list(CASES[name](bench))

    heading = f"PostgreSQL {version} on {report.machine()}."
    text = f"{heading}\n\n" + "".join(report.section(answer) for case in answers.values() for answer in case)
    print(f"\n{text}")
    if not sys.argv[1:]:
        report.write_page(Path("docs/performance.md"), text)
        report.write_chart(Path("docs/performance.svg"), [answers[case.__name__][0].results[0] for case in CHARTED])


try:
    main()
except psycopg.Error as error:
    sys.exit(f"error: {error}")
