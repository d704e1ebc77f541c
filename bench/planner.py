"""Cases that time queries by creation time, and the planner."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial

from bench.race import Answer, Bench, Result, elapsed_ms, median_ms, number, race
from tests.harness.server import Connection, value

KEY = "timeflake_timestamp(id)"
TIME, ID = "'2025-07-01Z'", "'0197c348-8800-8000-0000-000000000000'"
NEWEST_FIRST = "ORDER BY @ DESC, id DESC LIMIT 20"
PAGE = f"(@, id) < ({TIME}, {ID}) {NEWEST_FIRST}"
OR_PAGE = f"@ < {TIME} OR (@ = {TIME} AND id < {ID}) {NEWEST_FIRST}"


def create_events(bench: Bench, every: str) -> None:
    """A million rows, from 2025 on."""
    bench.db.execute(f"""
        CREATE TABLE events (id uuid PRIMARY KEY, created_at timestamptz, n int);
        INSERT INTO events SELECT timeflake_derive_uuidv7(md5(n::text)::uuid, at), at, n
        FROM generate_series(1, 1000000) n,
             LATERAL (SELECT timestamptz '2025-01-01Z' + n * interval '{every}') t (at)""")
    bench.db.execute("VACUUM FREEZE ANALYZE events")


def by_time(bench: Bench, title: str, query: str, baseline: str, repeats: int) -> Result:
    """The query has @ for the time."""
    contenders = {time: partial(median_ms, bench.db, query.replace("@", time), repeats) for time in [baseline, KEY]}
    return race(title, contenders, bench.rounds * 3)


def created_at(bench: Bench) -> Iterator[Answer]:
    create_events(bench, every="30 s")
    bench.db.execute("CREATE INDEX ON events (created_at); CREATE INDEX ON events (created_at, id)")
    results = [
        by_time(bench, title, query, "created_at", repeats)
        for title, query, repeats in [
            ("An hour's 120 rows", "SELECT sum(n) FROM events WHERE @ >= '2025-12-14 04:20Z'", 200),
            ("The newest 20 of a million rows", "SELECT * FROM events ORDER BY @ DESC LIMIT 20", 200),
            ("The newest time, by `max`", "SELECT max(@) FROM events", 200),
            ("A page of 20", f"SELECT * FROM events WHERE {PAGE}", 200),
            ("A page halfway, by a cursor with `OR`", f"SELECT * FROM events WHERE {OR_PAGE}", 5),
            ("One day of 347, by `::date`", "SELECT sum(n) FROM events WHERE @::date = '2025-03-01'", 5),
        ]
    ]
    slowest = max(result.ratio(KEY) for result in results[:4])
    sentence = (
        f"Ranges, sorting and paging by the key take at most {number(slowest)} times as long as with the column. "
        "Its index cannot serve the last two queries, and the key can."
    )
    yield Answer("Can the key replace an indexed `created_at`?", sentence, results)


def planning_ms(db: Connection, query: str) -> float:
    return float(value(db, f"EXPLAIN (SUMMARY, FORMAT JSON) {query}")[0]["Planning Time"])


def switched(bench: Bench, query: str, measure: Callable[[Connection, str], float]) -> dict[str, Callable[[], float]]:
    def with_rewrite(setting: str) -> float:
        bench.db.execute(f"SET timeflake.enable_time_rewrite = {setting}")
        return measure(bench.db, query)

    return {f"rewrite {setting}": partial(with_rewrite, setting) for setting in ["off", "on"]}


def on_and_off(bench: Bench, title: str, query: str, measure: Callable[[Connection, str], float]) -> Result:
    return race(title, switched(bench, query, measure), bench.rounds * 3)


def unhelped(bench: Bench) -> list[Result]:
    bench.db.execute("""
        SET TimeZone = 'America/New_York';
        CREATE TABLE users (id uuid PRIMARY KEY);
        INSERT INTO users
          SELECT timeflake(timestamptz '2025-01-01Z' + n * interval '2 h') FROM generate_series(1, 4000) n;
        CREATE TABLE orders AS
          SELECT timeflake(timeflake_timestamp(id) + n * n * interval '1 min') AS id, id AS user_id
          FROM users, generate_series(1, 50) n ORDER BY random();
        ALTER TABLE orders ADD PRIMARY KEY (id)""")
    bench.db.execute("VACUUM FREEZE ANALYZE users, orders")
    scan = "SELECT count(user_id) FROM orders WHERE "
    join = "SELECT count(*) FROM orders o JOIN users u ON u.id = o.user_id WHERE "
    order, user = "timeflake_timestamp(o.id)", "timeflake_timestamp(u.id)"
    return [
        on_and_off(bench, title, query, elapsed_ms)
        for title, query in [
            ("Most of 200,000 rows, by time", f"{scan} {KEY} >= '2025-02-01Z'"),
            ("Most of them, by `::date`", f"{scan} {KEY}::date BETWEEN '2025-03-01' AND '2025-11-10'"),
            ("A join, on the same day", f"{join} {order}::date = {user}::date"),
            ("A join, within a week", f"{join} {order} < {user} + interval '7 days'"),
        ]
    ]


def many_ranges(bench: Bench) -> list[Result]:
    create_events(bench, every="10 s")

    def query(ranges: int, condition: str = f"{KEY} BETWEEN '{{}}' AND '{{}}'") -> str:
        starts = [datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=10 * n) for n in range(ranges)]
        conditions = [condition.format(start, start + timedelta(minutes=1)) for start in starts]
        return f"SELECT * FROM events WHERE {' OR '.join(conditions)}"

    def planner_alone(title: str, ranges: int) -> Result:
        by_hand = query(ranges, "id BETWEEN timeflake_min('{}') AND timeflake_max('{}')")
        contenders = switched(bench, query(ranges), planning_ms)
        contenders["ids by hand"] = partial(planning_ms, bench.db, by_hand)
        return race(title, contenders, bench.rounds * 3)

    return [
        on_and_off(bench, "`EXPLAIN` 1,000 ORed ranges", f"EXPLAIN {query(1000)}", elapsed_ms),
        planner_alone("Of that, the planner", 1000),
        planner_alone("The planner, for 4,000", 4000),
    ]


def unrelated(bench: Bench) -> list[Result]:
    bench.db.execute("""
        CREATE TABLE unrelated (id int PRIMARY KEY, at timestamptz);
        CREATE FUNCTION planning_us(query text, runs int) RETURNS float8 LANGUAGE plpgsql AS $$
        DECLARE
          plan json;
          times float8[];
        BEGIN
          FOR run IN 1 .. runs LOOP
            EXECUTE 'EXPLAIN (SUMMARY, FORMAT JSON) ' || query INTO plan;
            times[run] := 1000 * (plan #>> '{0,Planning Time}')::float8;
          END LOOP;
          RETURN (SELECT avg(t) FROM (SELECT t FROM unnest(times) t ORDER BY t LIMIT runs * 0.9) AS undisturbed);
        END $$""")

    def plan(tables: int, first: str) -> float:
        joins = "".join(f" LEFT JOIN unrelated t{n} ON t{n}.id = t{n - 1}.id + 1" for n in range(1, tables))
        query = f"SELECT * FROM unrelated t0{joins} WHERE t0.id = 1 AND t0.at > now()"
        with bench.server.connect() as connection:
            connection.execute(f"SET join_collapse_limit = 1; {first}")
            return float(value(connection, "SELECT planning_us(%s, %s)", query, 2000 // tables))

    results = []
    for tables in [1, 8]:
        contenders = {
            "library not loaded": partial(plan, tables, "SELECT uuidv7()"),
            "library loaded": partial(plan, tables, "SELECT timeflake()"),
        }
        results.append(
            race(f"Plan another query, of {tables} table{'s' * (tables > 1)}", contenders, bench.rounds * 10, "µs")
        )
    return results


def overhead(bench: Bench) -> Iterator[Answer]:
    scans, ranges, others = unhelped(bench), many_ranges(bench), unrelated(bench)
    sentence = (
        f"A query that no index helps takes at most {number(max(each.ratio('rewrite on') for each in scans))} times "
        "as long as with the support turned off. Planning grows with the number of time conditions, "
        "since PostgreSQL plans an index scan for each range, as it does for ranges of ids that are written by hand."
    )
    yield Answer("What does the planner support cost?", sentence, [*scans, *ranges, *others])
