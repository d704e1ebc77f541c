"""Cases that time concealed ids, and look-ups by them."""

from collections.abc import Iterator
from functools import partial

from bench.functions import install_plain
from bench.planner import create_events
from bench.race import Answer, Bench, Result, median_ms, number, queries, race
from tests.harness.server import value

KEY = "'sixteen  letters'"
KEPT_KEY = "(SELECT key FROM id_key)"
CONCEAL, PLAIN_CONCEAL = "timeflake_conceal(id, key)", "plain.timeflake_conceal(id, key)"


def concealing(bench: Bench, title: str, rows: int, contenders: list[str]) -> Result:
    bench.db.execute(f"CREATE TABLE ids AS SELECT id, {KEY}::bytea AS key FROM events LIMIT {rows}")
    bench.db.execute("VACUUM FREEZE ANALYZE ids")
    result = queries(bench, title, "SELECT count({}) FROM ids", contenders)
    bench.db.execute("DROP TABLE ids")
    return result


def lookup(bench: Bench, title: str, form: str, read_back: str) -> Result:
    """`read_back` turns the public id {} into the real one. Both queries return the same columns."""
    bench.db.execute(f"DROP VIEW IF EXISTS api; CREATE VIEW api AS SELECT {form} AS id, n FROM events")
    public_id = value(bench.db, "SELECT quote_literal(id) FROM api LIMIT 1")
    repeated = partial(median_ms, bench.db, repeats=200)
    contenders = {
        "by hand": partial(repeated, f"SELECT {form}, n FROM events WHERE id = {read_back.format(public_id)}"),
        "through the view": partial(repeated, f"SELECT id, n FROM api WHERE id = {public_id}"),
    }
    return race(title, contenders, bench.rounds * 3)


def public_ids(bench: Bench) -> Iterator[Answer]:
    install_plain(bench)
    create_events(bench, every="30 s")
    bench.db.execute(f"CREATE TABLE id_key AS SELECT {KEY}::bytea AS key; ANALYZE id_key")
    extension = concealing(bench, "Conceal 100,000 ids", 100_000, ["id::text", CONCEAL])
    plain = concealing(bench, "10,000 in plain SQL", 10_000, ["plain.timeflake_to_base62(id)", PLAIN_CONCEAL])
    concealed = f"timeflake_conceal(id, {KEPT_KEY})"
    lookups = [
        lookup(bench, "Find one of a million, by base62", "timeflake_to_base62(id)", "timeflake_from_base62({})"),
        lookup(bench, "By a concealed id", concealed, f"timeflake_reveal({{}}, {KEPT_KEY})"),
        lookup(
            bench,
            "By a concealed id with a prefix",
            f"timeflake_to_typeid({concealed}, 'event')",
            f"timeflake_reveal(timeflake_from_typeid({{}}, 'event'), {KEPT_KEY})",
        ),
    ]
    slowest = max(result.ratio("through the view") for result in lookups)
    sentence = (
        f"`timeflake_conceal` {extension.verdict(CONCEAL)} `id::text`. "
        f"A look-up through a view takes at most {number(slowest)} times as long as one that compares the id itself."
    )
    yield Answer("What do public ids cost?", sentence, [extension, plain, *lookups])
