"""Random queries on the time and the public forms of ids. random_tables.py makes the tables that they read."""

import random
import uuid
from datetime import datetime

from tests.planner.random_lookups import lookup

LAST_MS = 2**48 - 1
MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
# Each zone with moments at which its clocks went forward and back, or its calendar is odd.
ZONES = {
    "UTC": ["2024-01-31T00:00Z", "2024-02-29T00:00Z"],
    "America/New_York": ["2025-03-09T07:00Z", "2025-11-02T06:00Z"],
    "Europe/Paris": ["2024-03-31T01:00Z", "2024-10-27T01:00Z"],
    "America/Sao_Paulo": ["2017-10-15T03:00Z", "2018-02-18T02:00Z"],  # At midnight.
    "Australia/Lord_Howe": ["2024-10-05T15:30Z", "2024-04-06T15:00Z"],  # By half an hour.
    "Pacific/Apia": ["2011-12-30T10:00Z", "2012-03-31T14:00Z"],  # A whole day was skipped.
    "Europe/Moscow": ["2011-03-26T23:00Z", "2014-10-25T22:00Z"],  # MSK changed its meaning.
    "Pacific/Kiritimati": ["1994-12-31T10:00Z", "2024-12-31T10:00Z"],  # +14
    "Etc/GMT+12": ["2024-03-01T12:00Z", "2025-01-01T12:00Z"],
    "Asia/Kolkata": ["2024-12-31T18:30Z", "2024-04-30T18:30Z"],
    # PostgreSQL 18 then takes these abbreviations for the session's own, and the last has two offsets.
    "UTC+3": ["2024-01-31T03:00Z", "2024-03-01T03:00Z"],
    "GMT-03:00": ["2024-01-31T21:00Z", "2024-02-29T21:00Z"],
    "UTC5UTC,M3.2.0,M11.1.0": ["2025-03-09T07:00Z", "2025-11-02T06:00Z"],
    "FAR+150": ["2024-01-31T06:00Z", "2024-03-01T06:00Z"],
}
ABBREVIATIONS = ["utc", "GMT", "CET", "MSK", "EST5EDT"]
EXTREMES = {
    "timestamptz": ["infinity", "-infinity", "294276-12-31 23:59:59Z", "4714-11-24 00:00Z BC"],
    "timestamp": ["infinity", "-infinity", "294276-12-31 23:59:59", "4714-11-24 00:00 BC"],
    "date": ["infinity", "-infinity", "5874897-12-31", "4714-11-24 BC"],
    "bigint": [str(2**63 - 1), str(-(2**63))],
    "numeric": ["NaN", "Infinity", "-Infinity", "1e400", "-1e400"],
    "float8": ["NaN", "Infinity", "-Infinity", "1e300"],
}
TIMES = ["timestamptz", "timestamp", "date"]
UNITS = "microseconds ms second Minute hours day week month qtr year decade century millennium".split()
SPANS = ["1 us", "90 min", "-1 day", "1 day", "1 month", "-1 month", "1 year -2 days 3 h", "5000 hours", "900 years"]
# As a zone, an interval loses its fraction of a second, and wraps around after 68 years.
OFFSETS = ["-30 hours", "5:30", "1:00:00.5", "-0:00:01.999", "700000 hours"]
STRIDES = ["1 ms", "7 s", "1 hour", "1 day 1 min"]
# From each type: the operations that follow the time, and the type that they give.
OPERATIONS = {
    "timestamptz": {
        "{x}::date": "date",
        "date({x})": "date",
        "{x}::timestamp": "timestamp",
        "{x}::timestamptz(0)": "timestamptz",
        "{x} AT TIME ZONE {zone}": "timestamp",
        "{x} AT TIME ZONE 'UTC'": "timestamp",
        "{x} AT TIME ZONE {offset}": "timestamp",
        "date_trunc({unit}, {x})": "timestamptz",
        "date_trunc('milliseconds', {x})": "timestamptz",
        "date_trunc({unit}, {x}, {zone})": "timestamptz",
        "date_bin({stride}, {x}, '2020-01-01 00:20Z')": "timestamptz",
        "{x} + {span}": "timestamptz",
        "{x} - {span}": "timestamptz",
        "extract(epoch FROM {x})": "numeric",
        "date_part('EPOCH', {x})": "float8",
    },
    "timestamp": {
        "{x}::date": "date",
        "{x}::timestamptz": "timestamptz",
        "{x}::timestamp(2)": "timestamp",
        "{x} AT TIME ZONE {zone}": "timestamptz",
        "{x} AT TIME ZONE {offset}": "timestamptz",
        "date_trunc({unit}, {x})": "timestamp",
        "date_bin({stride}, {x}, '2020-01-01')": "timestamp",
        "{span} + {x}": "timestamp",
        "{x} - {span}": "timestamp",
        "extract(epoch FROM {x})": "numeric",
    },
    "date": {
        "{x}::timestamp": "timestamp",
        "date_trunc({unit}, {x})": "timestamptz",
        "{x} + {span}": "timestamp",
        "{x} - {span}": "timestamp",
        "extract(epoch FROM {x})": "numeric",
    },
    "numeric": {"floor({x})": "numeric", "{x}::bigint": "bigint", "{x}::float8": "float8"},
    "float8": {"floor({x})": "float8", "{x}::bigint": "bigint"},
}
CAST = "e.id::uuid::timestamptz"
WRITABLE = ["plain", "typed", "parted", "guarded", "indexed", "assorted", "recent", "recent_parts"]
WRITABLE += ["keyed", "keyed_parts", "numbered_parts"]
# These hide some rows from the reader.
SECRET = ["guarded", "recent", "recent_parts", "barrier", "(TABLE recent UNION ALL TABLE barrier)"]
SECRET += ["(TABLE recent UNION ALL TABLE recent_parts)"]
TABLES = [*WRITABLE, "joined", "barrier", "remote", "sharded", "(TABLE plain UNION ALL TABLE parted)"]
TABLES += ["keyed", "(TABLE keyed UNION ALL TABLE plain)"]
# These have a unique index with n, which makes a join on that find at most one row.
UNIQUE = ["keyed", "keyed", "keyed", "numbered_parts"]
POLICY = "timeflake_timestamp(id) >= horizon()"
# Each can use an index of another type on the table "assorted".
OTHER_INDEXES = [
    "e.n < 50",
    "e.tenant = 1",
    "ARRAY[e.n] && '{3, 5, 80}'",
    "int4range(e.n, e.n + 2) @> 40",
    "point(e.n, e.tenant) <@ box '(0, 0), (90, 1)'",
]
# Each raises an error for some rows of the table "broken", which no event belongs to.
FAILING = [
    "{time} >= o.text::timestamptz",
    "{time} < o.at + interval '1 day'",
    "{time} >= o.at - interval '1 month' - interval '1 hour'",
    "{time} < o.day + 1",
    "{time} < o.at AT TIME ZONE interval '1 hour'",
    "{time} < o.day + interval '1 hour'",
    "{time} >= o.day::timestamptz",
    "{time} >= o.at - o.span",
    "{time} >= to_timestamp(1000000000 / o.divisor)",
    "{time} < date_trunc(o.unit, o.at)",
    "{time} AT TIME ZONE o.zone > '2000-01-01'",
    "({time} AT TIME ZONE o.zone)::date <= o.day",
    "date_trunc(o.unit, {time}) < '2020-01-01Z'",
    "date_bin(o.span, {time}, '2000-01-01Z') < '2020-01-01Z'",
    "{time} + o.span < '2020-01-01Z'",
    "({time}, e.id) > (o.at, o.id::uuid)",
    "{time} < '1980-01-01Z' OR e.n = 100 / o.divisor",
    "{time} > (SELECT o.text::timestamptz)",
    "{time} <@ tstzrange('2000-01-01Z', o.at)",
    "o.text::timestamptz - {time} < interval '1 year'",
    "{time} < '2020-01-01Z' OR ({time} = '2020-01-01Z' AND e.id < o.id::uuid)",
]
FILTERS = [
    "SELECT e.n FROM {table} e, one o WHERE {condition}",
    "SELECT e.n FROM {table} e WHERE {alone}",
    "SELECT e.n FROM timed e WHERE {of_view}",
    "SELECT e.n, o.n FROM {table} e JOIN other o ON {condition}",
    "SELECT e.n, o.n FROM {table} e LEFT JOIN other o ON {condition}",
    "SELECT e.n, o.n FROM other o LEFT JOIN {table} e ON {condition}",
    "SELECT e.n, o.n FROM other o LEFT JOIN {table} e ON e.n = o.n WHERE {condition}",
    "SELECT e.n, o.n FROM other o FULL JOIN {table} e ON e.n = o.n AND ({condition})",
    "SELECT e.n, o.n FROM other o FULL JOIN {table} e USING (n) WHERE {condition}",
    "SELECT o.n FROM other o WHERE EXISTS (SELECT FROM {table} e WHERE {condition})",
    "SELECT e.n FROM {table} e WHERE NOT EXISTS (SELECT FROM other o WHERE {condition})",
    "SELECT o.n, (SELECT max(e.n) FROM {table} e WHERE {condition}) FROM other o",
    "SELECT o.n, l.n FROM other o, LATERAL (SELECT n FROM {table} e WHERE {condition} ORDER BY id, n LIMIT 2) l",
    "SELECT e.n, {condition} FROM {table} e, one o",
    # Many lines repeat a few bounds, so the planner may cache the inner side, of which it needs one row.
    "SELECT l.n, e.n FROM lines l JOIN other o ON o.n = l.batch LEFT JOIN {unique} e ON e.n = l.n AND {joined}",
    "SELECT l.n, e.n FROM lines l JOIN one o ON o.n = l.batch LEFT JOIN {unique} e ON e.n = l.n AND {joined}",
    "SELECT l.n, e.n FROM lines l JOIN other o ON o.n = l.batch JOIN {unique} e ON e.n = l.n AND ({condition})",
    "SELECT l.n FROM lines l, one o WHERE EXISTS (SELECT FROM {unique} e WHERE e.n = l.n AND {joined})",
    "SELECT e.n FROM assorted e WHERE ({alone}) AND {other_index}",
    "SELECT e.n FROM assorted e WHERE ({alone}) OR {other_index}",
    "SELECT timeflake_timestamp(e.id) FROM assorted e WHERE {other_index}",
    "SELECT e.n FROM {secret} e WHERE seen(e.n) AND ({alone})",
    "SELECT e.n FROM {secret} e WHERE seen(e.n) AND {policy}",
    "SELECT e.n FROM {secret} e WHERE seen(e.n) AND (({alone}) OR {policy})",
    "SELECT e.n FROM other o JOIN {secret} e ON seen(e.n) AND ({condition})",
    "SELECT e.n FROM broken o JOIN {table} e ON e.tenant = o.tenant AND ({failing})",
    "SELECT o.tenant, (SELECT count(*) FROM {local} e WHERE e.tenant = o.tenant AND ({failing})) FROM broken o",
    "UPDATE {writable} e SET n = -e.n FROM one o WHERE {condition} RETURNING e.n",
    "DELETE FROM {writable} e USING other o WHERE {condition} RETURNING e.n",
]
# These select just their sort keys, so the rows and their order are fixed, also among ties.
SORTS = [
    "SELECT {keys} FROM {table} e ORDER BY {order}",
    "SELECT {keys} FROM {table} e WHERE {alone} ORDER BY {order} LIMIT 9",
    "SELECT {keys} FROM {table} e WHERE e.tenant = 1 ORDER BY {order} LIMIT 30",
    "SELECT {keys} FROM {table} e WHERE e.tenant IN (0, 2) ORDER BY {order} LIMIT 30",
    "SELECT {keys} FROM {table} e LEFT JOIN other o ON e.n = o.n ORDER BY {order} LIMIT 30",
    "SELECT {keys} FROM other o LEFT JOIN {table} e ON e.n = o.n * 20 ORDER BY {order}",
    "SELECT {keys} FROM other o FULL JOIN {table} e ON e.id = o.id ORDER BY {order}",
    "SELECT DISTINCT {keys} FROM {table} e ORDER BY {order}",
    "SELECT min({time}), max({time}) FROM {table} e",
    "SELECT min({time}), max({time}) FROM {table} e WHERE {alone}",
]
# Each query takes one value of each.
SETTINGS = {
    "plan_cache_mode": ["force_custom_plan", "force_generic_plan"],
    "enable_seqscan": ["on", "off"],
    "enable_sort": ["on", "off"],
    "enable_hashjoin": ["on", "off"],
    "enable_mergejoin": ["on", "off"],
    "enable_memoize": ["on", "on", "on", "off"],
    "enable_material": ["on", "on", "off"],
    "enable_bitmapscan": ["on", "on", "off"],
    "enable_indexonlyscan": ["on", "on", "off"],
    "enable_incremental_sort": ["on", "on", "off"],
    "enable_partitionwise_join": ["off", "on"],
    "enable_partitionwise_aggregate": ["off", "on"],
    "constraint_exclusion": ["partition", "on"],
    "random_page_cost": [4, 1],
    "join_collapse_limit": [8, 8, 1],
    "max_parallel_workers_per_gather": [0] * 19 + [2],
}


class Queries(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.zone = list(ZONES)[seed % len(ZONES)]
        changes = [int(datetime.fromisoformat(change).timestamp()) * 1000 for change in ZONES[self.zone]]
        self.centres_ms = [0, 946_684_800_000, LAST_MS, *changes * 3]
        self.ids = sorted({uuid.UUID(int=0), uuid.UUID(int=2**128 - 1), *(self.new_id() for _ in range(200))})
        self.parameters, self.secret = [], None

    def unix_ms(self):
        distance = self.choice([0, 0, 0, 30 * MINUTE, HOUR, 6 * HOUR, DAY, 15 * DAY]) * self.randint(-3, 3)
        return self.choice(self.centres_ms) + distance + self.randint(-1, 1)

    def new_id(self):
        if self.random() < 0.05:
            return uuid.UUID(int=self.getrandbits(128), version=4)
        random_part = self.choice([0, 2**80 - 1, self.getrandbits(80)])
        return uuid.UUID(int=min(max(self.unix_ms(), 0), LAST_MS) << 80 | random_part)

    def instant(self):
        unix_ms = self.choice([self.unix_ms(), self.choice(self.ids).int >> 80])
        seconds, micros = divmod(unix_ms * 1000 + self.choice([0, 0, 0, 1, 500, 999]), 1_000_000)
        return f"(timestamptz 'epoch' + interval '{seconds // 3600}:0:0' + interval '{seconds % 3600}.{micros:06} s')"

    def any_zone(self):
        return self.choice([self.zone, self.zone, self.choice(list(ZONES))])

    def argument(self, kind, value):
        """The value itself, or a parameter for it."""
        if self.random() < 0.8:
            return value
        self.parameters.append((kind, value))
        return f"${len(self.parameters)}"

    def operation(self, kind):
        """A template with {x} for its operand, and the type that it gives."""
        template, result = self.choice(list(OPERATIONS[kind].items()))
        zone = self.choice([self.any_zone(), self.any_zone(), self.choice(ABBREVIATIONS)])
        for name, its_kind, value in [
            ("{zone}", "text", zone),
            ("{unit}", "text", self.choice(UNITS + ["hours", "day"] * 5)),
            ("{span}", "interval", self.choice(SPANS)),
            ("{offset}", "interval", self.choice(OFFSETS)),
            ("{stride}", "interval", self.choice(STRIDES)),
        ]:
            if name in template:
                template = template.replace(name, self.argument(its_kind, f"'{value}'::{its_kind}"))
        return f"({template})", result

    def expression(self):
        template, kind = "{x}", "timestamptz"
        for _ in range(self.choice([0, 0, 1, 1, 1, 2, 2, 3])):
            if kind in OPERATIONS:
                outer, kind = self.operation(kind)
                template = outer.replace("{x}", template)
        return template, kind

    def constant(self, template, kind):
        """Mostly a value that the expression takes, or one beside it, of any type that compares."""
        other = self.choice([kind, self.choice(TIMES if kind in TIMES else ["numeric", "float8", "bigint"])])
        if self.random() < 0.1:
            return self.choice([f"NULL::{other}"] + [f"'{extreme}'::{other}" for extreme in EXTREMES[other]])
        nudges = ["interval '1 us'", "interval '30 min'"] if kind in TIMES else ["0.000001", "0.5"]
        nudge = self.choice(["", "", f" {self.choice('+-')} {self.choice(nudges)}"])
        return f"({template.format(x=self.instant())}{nudge})::{other}"

    def comparison(self, time, joins):
        template, kind = self.expression()
        left = template.format(x=self.choice([time] * 4 + [time.replace("timeflake_timestamp(e.id)", CAST)]))
        if self.random() < 0.1:
            template, kind, left = "(extract(epoch FROM {x}) * 1000)::bigint", "bigint", "timeflake_unix_ms(e.id)"

        def bound():
            source = self.randrange(0 if joins else 2, 9)
            if source == 0:
                return f'o."{kind}"'
            if source == 1:
                return template.format(x="timeflake_timestamp(o.id)")
            if source == 2:
                return f"(SELECT {self.constant(template, kind)})"
            if source == 3:
                return self.argument(kind, f"({template.format(x=self.instant())})") if "$" not in template else bound()
            return self.constant(template, kind)

        if self.random() < 0.12:
            return self.cursor(left, template, bound)
        if kind == "timestamptz" and self.random() < 0.3:
            return self.choice([self.within_range, self.age])(left, template, joins)
        form = self.random()
        if form < 0.15:
            return f"{left} {self.choice(['', 'NOT'])} BETWEEN {self.choice(['', 'SYMMETRIC'])} {bound()} AND {bound()}"
        if form < 0.35:
            id = self.choice(self.ids)
            first = self.choice([bound(), template.format(x=f"timeflake_timestamp('{id}')")])
            column, value = self.choice([("e.id", f"'{id}'::uuid")] * 4 + [("e.id", "NULL::uuid"), ("e.n", "50")])
            sides = self.sample([f"({left}, {column})", f"({first}, {value})"], 2)
            return f" {self.choice(['<', '<=', '>=', '>'])} ".join(sides)
        return f" {self.choice(['<', '<=', '=', '=', '>=', '>', '<>'])} ".join(self.sample([left, bound()], 2))

    def joined(self):
        """One comparison with a public form, or with a time of the other table, which several ids may share."""
        if self.random() < 0.2:
            return "timeflake_to_base62(e.id) = o.base62"
        time, bound = self.choice(
            [("timeflake_timestamp(e.id)", "o.shared")] * 2 + [("timeflake_timestamp(e.id)::date", "o.shared::date")]
        )
        return f"{time} {self.choice(['=', '=', '=', '<=', '>'])} {bound}"

    def settings(self):
        return "; ".join(f"SET {name} = {self.choice(values)}" for name, values in SETTINGS.items())

    def cursor(self, left, template, bound):
        """As ORMs write it, and some ways in which they do not."""
        id, operator = self.choice(self.ids), self.choice(["<", ">", "<=", ">="])
        first = self.choice([bound(), *[template.format(x=f"timeflake_timestamp('{id}')")] * 2])
        second = self.choice([first] * 3 + [f"(SELECT {first})", bound()])
        tie = self.choice([f"e.id {operator} '{id}'"] * 3 + [f"'{id}' {operator} e.id", "e.id < NULL", "e.n < 50"])
        arms = [f"{left} {operator} {first}", f"({left} = {second} AND {tie})"]
        arms += self.sample([f"{left} IS NULL", f"({left} = {first} AND e.n % 2 = 0)"], self.choice([0, 0, 1, 2]))
        return " OR ".join(self.sample(arms, len(arms)))

    def within_range(self, left, template, joins):
        one, other = (f"({self.constant(template, 'timestamptz')})::timestamptz" for _ in range(2))
        edges = [f"least({one}, {other}), greatest({one}, {other})", f"{one}, NULL", f"NULL, (SELECT {other})"]
        edges += [f"{one}, {one}", "now() - interval '5 years', now()"]
        period = f"tstzrange({self.choice(edges)}, '{self.choice('[(')}{self.choice('])')}')"
        period = self.choice([period] * 4 + ["NULL::tstzrange"] + ["o.period"] * joins)
        return self.choice([f"{left} <@ {period}", f"{period} @> {left}"])

    def age(self, left, template, joins):
        instant = self.choice([template.format(x=self.instant())] * 3 + ["now()"] + ["o.finite"] * joins)
        span = self.argument("interval", f"interval '{self.choice([*SPANS, '0', '-178000000 years'])}'")
        difference = " - ".join(self.sample([left, instant], 2))
        return f" {self.choice(['<', '<=', '=', '>=', '>'])} ".join(self.sample([difference, span], 2))

    def condition(self, time="timeflake_timestamp(e.id)", joins=True, depth=0):
        if depth == 3 or self.random() < 0.6:
            return lookup(self, joins) if self.random() < 0.2 else self.comparison(time, joins)
        form = self.choice(
            ["({}) AND ({})"] * 2
            + ["({}) OR ({})"] * 2
            + ["NOT ({})", "({}) IS NULL", "({}) OR e.n < 5", f"({{}}) OR {time} IS NULL"]
        )
        return form.format(*(self.condition(time, joins, depth + 1) for _ in range(form.count("{}"))))

    def sort_keys(self):
        time = "timeflake_timestamp(e.id)"
        times = [time, "timeflake_unix_ms(e.id)", f"{time} AT TIME ZONE 'UTC'", self.expression()[0].format(x=time)]
        later = self.sample(["e.id::uuid", "e.id::uuid", "e.n", self.choice(times)], self.randint(0, 2))
        return [*self.choice([[], [], ["e.tenant"]]), self.choice(times), *later]

    def query(self):
        """Its text, and whether its order is fixed. `parameters` has its types and values, `secret` its source."""
        self.parameters, self.secret = [], self.choice(SECRET)
        shape = self.choice(self.choice([FILTERS, FILTERS, SORTS]))
        keys = self.sort_keys() if shape in SORTS else []
        usual = self.choice(["ASC", "DESC"] * 2 + ["ASC NULLS FIRST", "DESC NULLS LAST"])
        directions = [usual] * 6 + ["ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS LAST"]
        parts = {
            "table": lambda: self.choice(TABLES),
            "writable": lambda: self.choice(WRITABLE),
            "local": lambda: self.choice(["plain", "typed", "parted", "indexed", "assorted"]),
            "unique": lambda: self.choice(UNIQUE),
            "joined": self.joined,
            "secret": lambda: self.secret,
            "policy": lambda: POLICY.replace("(id)", "(e.id)"),
            "other_index": lambda: self.choice(OTHER_INDEXES),
            "failing": lambda: self.choice(FAILING).format(time="timeflake_timestamp(e.id)"),
            "condition": self.condition,
            "alone": lambda: self.condition(joins=False),
            "of_view": lambda: self.condition("e.created_at", joins=False),
            "keys": lambda: ", ".join(keys),
            "order": lambda: ", ".join(f"{key} {self.choice(directions)}" for key in keys),
            "time": lambda: self.choice([key for key in keys if "timeflake" in key]),
        }
        return shape.format(**{name: part() for name, part in parts.items() if f"{{{name}}}" in shape}), shape in SORTS
