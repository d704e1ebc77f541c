"""Makes a small schema, with rows, out of the features that trouble a rekey."""

import random
from dataclasses import dataclass, field
from uuid import UUID

ROWS = 8
TABLE_NAMES = ["users", "t", "m", "pairs", "start", '"Odd ""Name"""', '"a.b %s"', '"é; --"', '"select"']
KEY_NAMES = ["id", "id", "old_id", "new_id", '"Id $1"', "own_time"]
# A table that is partitioned "by link" has no key of its own.
LAYOUTS = ["plain"] * 4 + ["inherited", "by key", "by tenant"]
# The types that a key and its references may have.
UUID_TYPES, TEXT_TYPES = ["uuid", "uuid", "reference"], ["text", "varchar(36)", "char(36)", "label"]
TIMES = {"timestamptz": "'2024-01-01 12:00'", "timestamp": "'2024-01-01 12:00'", "date": "'2024-01-01'"}
TIMES["bigint"] = "1704110400000"
ACTIONS = ["", "ON UPDATE CASCADE", "ON UPDATE SET NULL", "ON UPDATE RESTRICT", "ON DELETE CASCADE"]
TIMINGS = ["", "", "DEFERRABLE", "INITIALLY DEFERRED"]
HOLDERS = {
    "uuid": "'{}'",
    "uuid[]": "'{{{},NULL}}'",
    "text": "'/x/{}?y'",
    "link": "repeat('é lorem ', 2000) || '{}'",
    "varchar(50)": "upper(replace('{}', '-', ''))",
    "char(50)": "'top.' || replace('{}', '-', '_')",
    "text[]": "ARRAY['a b', '%2F' || replace('{}', '-', '')]",
    "json": """'{{"a" :  "{}"}}'""",
    "jsonb": """'{{"{}": 1.0}}'""",
}
# A rekey finds ids in these, and cannot change them.
SEALED = {
    "public.hstore": "public.hstore('user', '{}')",
    "public.ltree": "('top.' || replace('{}', '-', '_'))::public.ltree",
    "tsvector": "array_to_tsvector(ARRAY['{}'])",
    "bytea": "uuid_send('{}')",
    "pair": "ROW(NULL, '{}')::pair",
    "pair[]": "ARRAY[ROW(1, '{}')::pair]",
    "oid": "lo_from_bytea(0, convert_to('{}', 'UTF8'))",
}


@dataclass
class Table:
    name: str
    key: str
    layout: str
    ids: list[UUID]
    key_types: list[str]
    time_type: str
    # Each column that holds another table's ids, with its type and that table.
    links: list[tuple[str, str, "Table"]] = field(default_factory=list)
    leaves: list[str] = field(default_factory=list)

    @property
    def is_partitioned(self):
        return self.layout.startswith("by")


class RandomSchema:
    """`script` is for the tables' owner, and `publications` for a superuser. Row n has n in its column n."""

    def __init__(self, seed, major):
        self.chance, self.major = random.Random(seed), major
        self.script, self.publications = [], []
        # A dry run cannot try rows that forced row security hides, so a schema has only one of the two.
        self.may_break_a_rule = self.maybe(0.3)
        first, *others = self.chance.sample(TABLE_NAMES, self.chance.randint(2, 5))
        self.tables = [
            self.new_table(first, LAYOUTS),
            *(self.new_table(name, [*LAYOUTS, "by link"]) for name in others),
        ]
        self.targets = [table for table in self.tables if table.layout != "by link"]
        for step in [self.link, self.create, self.fill, self.add_foreign_keys, self.add_rules, self.add_extras]:
            for table in self.tables:
                step(table)

    def maybe(self, share):
        return self.chance.random() < share

    def new_id(self):
        return UUID(int=self.chance.getrandbits(128), version=4)

    def new_table(self, name, layouts):
        ids = [self.new_id() for _ in range(ROWS + 1)]
        key_types = TEXT_TYPES if self.maybe(0.3) else UUID_TYPES
        key, layout, time_type = map(self.chance.choice, [KEY_NAMES, layouts, list(TIMES)])
        return Table(name, key, layout, ids, key_types, time_type)

    def link(self, table):
        for number in range(self.chance.randint(table.layout == "by link", 3)):
            target = self.chance.choice(self.targets)
            table.links.append((f"link{number}", self.chance.choice(target.key_types), target))
        if self.maybe(0.5):
            kind = self.chance.choice(list(SEALED if self.maybe(0.15) else HOLDERS))
            table.links.append(("held", kind, self.chance.choice(self.targets)))

    def create(self, table):
        default = "gen_random_uuid()::text" if table.key_types is TEXT_TYPES else "gen_random_uuid()"
        columns = [f"{table.key} {self.chance.choice(table.key_types)} DEFAULT {default}"]
        columns += ["n int", "tenant int", f"created_at {table.time_type}"]
        columns += [f"{column} {kind}" for column, kind, _ in table.links]
        if self.maybe(0.3):
            columns.append(f"slug text GENERATED ALWAYS AS (right({table.key}::text, 12)) STORED")
        if table.layout != "by link":
            columns.append(f"PRIMARY KEY ({table.key}{', tenant' * (table.layout == 'by tenant')})")
        if table.layout not in ("by link", "by tenant"):
            columns.append(f"UNIQUE (tenant, {table.key})")
        partition_key = {"by key": table.key, "by tenant": "tenant", "by link": "link0"}.get(table.layout)
        partitioning = f"PARTITION BY HASH ({partition_key})" if partition_key else ""
        self.script.append(f"CREATE TABLE {table.name} ({', '.join(columns)}) {partitioning}")

        stem = f"part{self.tables.index(table)}"
        if table.is_partitioned:
            table.leaves = [f"{stem}_0", f"{stem}_1"]
            for remainder, leaf in enumerate(table.leaves):
                bound = f"FOR VALUES WITH (MODULUS 2, REMAINDER {remainder})"
                self.script.append(f"CREATE TABLE {leaf} PARTITION OF {table.name} {bound}")
        elif table.layout == "inherited":
            table.leaves = [stem]
            self.script.append(f"CREATE TABLE {stem} () INHERITS ({table.name})")

    def fill(self, table):
        columns = ", ".join([table.key, "n", "tenant", "created_at", *(column for column, _, _ in table.links)])
        rows = [(table.name, n, key) for n, key in enumerate(table.ids[:ROWS])]
        if table.layout == "inherited":
            rows.append((table.leaves[0], ROWS, table.ids[ROWS]))
        # Some holders have an id in one row only.
        rare_row = self.chance.choice([None, self.chance.randrange(len(rows))])
        for name, n, key in rows:
            values = [f"'{key}'", str(n), str(n % 2), "NULL" if self.maybe(0.1) else TIMES[table.time_type]]
            for column, kind, target in table.links:
                # Of the same tenant, for composite keys.
                linked = self.chance.choice(target.ids[n % 2 : ROWS : 2])
                is_null = n != rare_row if column == "held" and rare_row is not None else self.maybe(0.2)
                template = (HOLDERS | SEALED)[kind] if column == "held" else "'{}'"
                values.append("NULL" if is_null else template.format(linked))
            self.script.append(f"INSERT INTO {name} ({columns}) VALUES ({', '.join(values)})")

    def add_foreign_keys(self, table):
        for column, _, target in table.links:
            if column == "held":
                continue
            tenant = "tenant, " if target.layout == "by tenant" or self.maybe(0.3) else ""
            key = f"FOREIGN KEY ({tenant}{column}) REFERENCES {target.name} ({tenant}{target.key})"
            key += f" {self.chance.choice(ACTIONS)} {self.chance.choice(TIMINGS)}"
            constrained = table.leaves if table.is_partitioned and self.maybe(0.3) else [table.name]
            if (constrained != [table.name] or not table.is_partitioned) and self.maybe(0.2):
                key += " NOT VALID"
            for name in constrained:
                self.script.append(f"ALTER TABLE {name} ADD CONSTRAINT {column} {key}")
                if self.maybe(0.3):
                    self.script.append(f"COMMENT ON CONSTRAINT {column} ON {name} IS 'it''s mine'")

    def add_rules(self, table):
        rules = []
        if self.maybe(0.3):
            rules.append(f"CHECK (n > 3 AND {table.key} IS NOT NULL) NOT VALID")
        if self.maybe(0.2) and table.layout == "plain":
            timing = self.chance.choice(TIMINGS)
            rules.append(f"CONSTRAINT sane{self.tables.index(table)} UNIQUE (n, {table.key}) {timing}")
        elif self.maybe(0.3):
            rules.append(f"CONSTRAINT sane{self.chance.randrange(len(self.tables))} CHECK (n >= 0)")
        if self.may_break_a_rule and self.maybe(0.3):
            validity = self.chance.choice(["", "NOT VALID"])
            rules.append(f"CONSTRAINT v4 CHECK (substr({table.key}::text, 15, 1) = '4') {validity}")
        self.script += [f"ALTER TABLE {table.name} ADD {rule}" for rule in rules]

    def add_extras(self, table):
        if self.maybe(0.4):
            events = self.chance.choice(["UPDATE", "INSERT OR DELETE"])
            when, level = self.chance.choice(["BEFORE", "AFTER"]), self.chance.choice(["ROW", "STATEMENT"])
            mode = self.chance.choice(["ENABLE"] * 4 + ["ENABLE ALWAYS", "ENABLE REPLICA", "DISABLE"])
            self.script.append(
                f"CREATE TRIGGER fail {when} {events} ON {table.name} FOR EACH {level} EXECUTE FUNCTION fail()"
            )
            self.script.append(f"ALTER TABLE {table.name} {mode} TRIGGER fail")
        if self.maybe(0.2):
            forced = ", FORCE ROW LEVEL SECURITY" if not self.may_break_a_rule and self.maybe(0.5) else ""
            self.script.append(f"ALTER TABLE {table.name} ENABLE ROW LEVEL SECURITY{forced}")
            self.script.append(f"CREATE POLICY half ON {table.name} USING (tenant = 0)")
        if self.maybe(0.1):
            self.script.append(f"CREATE MATERIALIZED VIEW view{self.tables.index(table)} AS TABLE {table.name}")
        if self.maybe(0.2):
            self.script.append(f"ALTER TABLE {table.name} REPLICA IDENTITY {self.chance.choice(['FULL', 'NOTHING'])}")
        if self.maybe(0.3):
            listed = f"({table.key}, n)" if self.major > 14 and self.maybe(0.2) else ""
            self.publications.append(
                f"CREATE PUBLICATION changes{len(self.publications)} FOR TABLE ONLY {table.name} {listed} "
                f"WITH (publish_via_partition_root = {bool(listed) or self.maybe(0.5)})"
            )
