"""Cases that migrate, each against the least that PostgreSQL needs for such work."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.race import Answer, Bench, Result, elapsed_ms, number, race
from tests.harness.server import Connection

EDITIONS = {"extension": "CREATE EXTENSION timeflake", "plain SQL": Path("dist/timeflake-portable.sql").read_text()}
SURVEY = "CREATE UNLOGGED TABLE sheet AS SELECT * FROM timeflake_survey()"
# The survey asks about the ids in URLs.
ANSWER = "UPDATE sheet SET kind = 'holder' WHERE kind = 'undecided'"
RUN = "SELECT * FROM timeflake_rekey_all('sheet')"


def tables(db: Connection) -> list[str]:
    listed = db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'sheet'")
    return [name for (name,) in listed]


def cluster(db: Connection) -> float:
    return sum(elapsed_ms(db, f"CLUSTER {table} USING {table}_pkey") for table in tables(db))


def copy_to_nowhere(db: Connection) -> float:
    return sum(elapsed_ms(db, f"COPY {table} TO '/dev/null'") for table in tables(db))


def rewrite_values(db: Connection) -> float:
    return elapsed_ms(db, "UPDATE events SET payload = payload::text::jsonb, url = url || ''")


def run(db: Connection) -> float:
    return elapsed_ms(db, RUN)


def survey_only(db: Connection) -> float:
    return elapsed_ms(db, "SELECT * FROM timeflake_survey()")


def load(bench: Bench, data: str) -> None:
    """Makes a template for each edition, with the data and its sheet."""
    bench.db.execute(f"CREATE DATABASE {data}")
    with bench.server.connect(data) as db:
        db.execute(Path("bench/data/uuidv4.sql").read_text() + Path(f"bench/data/{data}.sql").read_text())
        db.execute("VACUUM FREEZE ANALYZE")
    for edition, install in EDITIONS.items():
        bench.db.execute(f'CREATE DATABASE "{data} {edition}" TEMPLATE {data} STRATEGY FILE_COPY')
        with bench.server.connect(f"{data} {edition}") as db:
            db.execute(install)
            db.execute(f"SET search_path = public; {SURVEY}; {ANSWER}")


def on_a_copy(bench: Bench, template: str, work: Callable[[Connection], float]) -> float:
    bench.db.execute(f'CREATE DATABASE copy TEMPLATE "{template}" STRATEGY FILE_COPY')
    with bench.server.connect("copy") as db:
        for table in tables(db):
            db.execute(f"SELECT count(*) FROM {table}")
        taken = work(db)
    bench.db.execute("DROP DATABASE copy")
    return taken


def both_editions(
    bench: Bench, title: str, data: str, work: Callable[[Connection], float], **floor: Callable[[Connection], float]
) -> Result:
    contenders = {name: partial(on_a_copy, bench, data, each) for name, each in floor.items()}
    contenders |= {edition: partial(on_a_copy, bench, f"{data} {edition}", work) for edition in EDITIONS}
    return race(title, contenders, bench.few_rounds)


def rekey(bench: Bench) -> Iterator[Answer]:
    for data in ["shop", "events", "small_tables"]:
        load(bench, data)

    results = [
        both_editions(bench, "1,000,000 rows with foreign keys, 16 indexes", "shop", run, CLUSTER=cluster),
        both_editions(bench, "200,000 rows with ids in JSON and text", "events", run, UPDATE=rewrite_values),
        both_editions(bench, "100 tables of 1,000 rows", "small_tables", run, CLUSTER=cluster),
    ]
    times = number(results[0].ratio("extension"))
    sentence = f"A run takes {times} times as long as `CLUSTER`, which only rewrites the tables and their indexes."
    yield Answer("How long is the downtime of a rekey?", sentence, results)

    results = [
        both_editions(bench, "1,000,000 rows with foreign keys", "shop", survey_only, COPY=copy_to_nowhere),
        both_editions(bench, "200,000 rows with ids in JSON and text", "events", survey_only, COPY=copy_to_nowhere),
    ]
    sentence = "It stops nobody. The baseline is a `COPY` of the same tables to `/dev/null`."
    yield Answer("How long does the survey take?", sentence, results)
