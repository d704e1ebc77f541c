"""Cases that migrate: one table, and a whole database."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench.race import Answer, Bench, elapsed_ms, number, race
from tests.cluster.server import Connection

REKEY_BY_HAND = """
    LOCK parents, children;
    CREATE TABLE map AS SELECT id AS old_id, timeflake_derive(id, created_at) AS new_id FROM parents;
    ALTER TABLE map ADD PRIMARY KEY (old_id), ADD UNIQUE (new_id);
    ANALYZE map;
    ALTER TABLE children DROP CONSTRAINT parent;
    UPDATE parents SET id = new_id FROM map WHERE id = old_id;
    UPDATE children SET parent_id = new_id FROM map WHERE parent_id = old_id;
    ALTER TABLE children ADD CONSTRAINT parent FOREIGN KEY (parent_id) REFERENCES parents;
    ALTER TABLE parents ALTER id SET DEFAULT timeflake()"""
HUB_REFERENCES = 14
SURVEY = "CREATE TABLE sheet AS SELECT * FROM timeflake_survey('{app}')"
DRY_RUN = "SELECT * FROM timeflake_rekey_all_plan('sheet')"
RUN = "SELECT * FROM timeflake_rekey_all('sheet')"


def rekey(bench: Bench) -> Iterator[Answer]:
    def on_new_tables(parents: int, sql: str) -> float:
        bench.db.execute(f"""
            DROP TABLE IF EXISTS parents, children, map;
            CREATE TABLE parents AS SELECT gen_random_uuid() AS id, now() - n * interval '1 minute' AS created_at
              FROM generate_series({parents}, 1, -1) n;
            CREATE TABLE children AS SELECT id AS parent_id, n FROM parents, generate_series(1, 2) n;
            ALTER TABLE parents ADD PRIMARY KEY (id);
            ALTER TABLE children ADD CONSTRAINT parent FOREIGN KEY (parent_id) REFERENCES parents;
            CREATE INDEX ON children (parent_id)""")
        bench.db.execute("VACUUM ANALYZE parents, children")
        bench.db.execute("CHECKPOINT")
        return elapsed_ms(bench.db, sql)

    call = "SELECT timeflake_rekey('parents', 'created_at', map_table => 'map')"
    results = []
    for parents, rounds in [(100_000, bench.rounds), (500_000, bench.few_rounds)]:
        contenders = {
            "the statements by hand": partial(on_new_tables, parents, REKEY_BY_HAND),
            "timeflake_rekey()": partial(on_new_tables, parents, call),
        }
        results.append(race(f"{parents:,} rows, with two references each", contenders, rounds))
    sentence = f"For half a million rows, it {results[1].verdict('timeflake_rekey()')} the same statements by hand."
    yield Answer("How long does the rekey of one table take?", sentence, results)


@dataclass
class Application:
    """Tables that each reference an earlier one, and a hub that references 14 and has ten times the rows."""

    tables: int
    rows: int

    @property
    def hub(self) -> int:
        return self.tables - 1

    def parents(self, table: int) -> list[int]:
        return list(range(HUB_REFERENCES)) if table == self.hub else [table // 2] if table else []

    def foreign_keys(self) -> list[tuple[str, str]]:
        """The statements that add each key, and that drop it."""
        return [
            (
                f"ALTER TABLE app.t{table} ADD CONSTRAINT to{parent} FOREIGN KEY (r{parent}) REFERENCES app.t{parent}",
                f"ALTER TABLE app.t{table} DROP CONSTRAINT to{parent}",
            )
            for table in range(self.tables)
            for parent in self.parents(table)
        ]

    def create(self, db: Connection) -> None:
        db.execute("""CREATE EXTENSION timeflake;
                      CREATE SCHEMA app;
                      CREATE FUNCTION uuidv4_for(t int, n int) RETURNS uuid IMMUTABLE
                        RETURN overlay(overlay(md5(t || '.' || n) PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid""")
        for table in range(self.tables):
            parents = self.parents(table)
            references = "".join(f", uuidv4_for({parent}, n % {self.rows}) AS r{parent}" for parent in parents)
            db.execute(f"""
                CREATE TABLE app.t{table} AS
                SELECT uuidv4_for({table}, n) AS id, timestamptz '2024-01-01Z' + n * interval '1 min' AS created_at,
                       'Name ' || n AS name, jsonb_build_object('n', n) AS details {references}
                FROM generate_series(0, {self.rows * (10 if table == self.hub else 1) - 1}) n;
                ALTER TABLE app.t{table} ADD PRIMARY KEY (id)""")
            for parent in parents:
                db.execute(f"CREATE INDEX ON app.t{table} (r{parent})")
        for add, _ in self.foreign_keys():
            db.execute(add)
        db.execute("VACUUM FREEZE ANALYZE")
        db.execute(SURVEY)

    def by_hand(self) -> str:
        names = [f"app.t{table}" for table in range(self.tables)]
        pairs = [f"SELECT id AS old_id, timeflake_derive(id, created_at) AS new_id FROM {name}" for name in names]
        statements = [
            f"LOCK {', '.join(names)}",
            f"CREATE TABLE map AS {' UNION ALL '.join(pairs)}",
            "ALTER TABLE map ADD PRIMARY KEY (old_id), ADD UNIQUE (new_id)",
            "ANALYZE map",
            *(drop for _, drop in self.foreign_keys()),
        ]
        for table, name in enumerate(names):
            columns = ["id", *(f"r{parent}" for parent in self.parents(table))]
            lookups = [f"{each} = coalesce((SELECT new_id FROM map WHERE old_id = {each}), {each})" for each in columns]
            statements.append(f"UPDATE {name} SET {', '.join(lookups)}")
            statements.append(f"ALTER TABLE {name} ALTER id SET DEFAULT timeflake()")
        return ";".join([*statements, *(add for add, _ in self.foreign_keys())])


def private_mb(db: Connection) -> float:
    """What the backend has taken for itself, apart from shared buffers."""
    status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1024


def database(bench: Bench) -> Iterator[Answer]:
    notes: dict[str, str] = {}

    def on_a_copy(template: str, name: str, sql: str) -> float:
        bench.db.execute(f"CREATE DATABASE copy TEMPLATE {template}")
        bench.db.execute("CHECKPOINT")
        with bench.server.connect("copy") as db, ThreadPoolExecutor() as pool:
            running = pool.submit(elapsed_ms, db, sql)
            peak = private_mb(db)
            while not wait([running], timeout=0.02).done:
                peak = max(peak, private_mb(db))
        notes[name] = f"peak memory {peak:.0f} MB"
        bench.db.execute("DROP DATABASE copy")
        return running.result()

    applications = {
        "130 tables": Application(130, 1000),
        "ten times the tables": Application(1300, 1000),
        "ten times the rows": Application(130, 10_000),
    }
    for place, application in enumerate(applications.values()):
        bench.db.execute(f"CREATE DATABASE app{place}")
        with bench.server.connect(f"app{place}") as db:
            application.create(db)

    for template, application, rounds in [
        ("app2", applications["ten times the rows"], bench.few_rounds),
        ("app0", applications["130 tables"], bench.rounds),
    ]:
        work = {
            "one pass by hand": application.by_hand(),
            "timeflake_rekey_all()": RUN,
            "survey and dry run": f"DROP TABLE sheet; {SURVEY}; {DRY_RUN}",
        }
        size = f"130 tables of {application.rows:,} rows"
        result = race(size, {name: partial(on_a_copy, template, name, sql) for name, sql in work.items()}, rounds)
        sentence = (
            f"The run, which is the downtime, {result.verdict('timeflake_rekey_all()')} one pass by hand. "
            f"The preparation {result.verdict('survey and dry run')} that pass."
        )
        yield Answer(f"How long does the rekey of {size} take?", sentence, [replace(result, notes=dict(notes))])

    everything = f"DROP TABLE sheet; {SURVEY}; {DRY_RUN}; {RUN}"
    contenders = {name: partial(on_a_copy, f"app{n}", name, everything) for n, name in enumerate(applications)}
    result = replace(race("Survey, dry run and run", contenders, 1), notes=notes)
    by_tables, by_rows = (number(result.ratio(f"ten times the {part}")) for part in ["tables", "rows"])
    sentence = f"Ten times the tables take {by_tables} times as long, and ten times the rows {by_rows} times."
    yield Answer("How does that grow, from 130 tables of 1,000 rows?", sentence, [result])
