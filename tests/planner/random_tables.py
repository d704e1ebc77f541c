"""The tables that the queries of random_queries.py read. All hold the same ids, in other ways."""

from tests.planner.random_lookups import KEY, TEXT_FORMS
from tests.planner.random_queries import POLICY, WRITABLE

PLAIN = """
    SELECT timeflake_create_casts();
    CREATE DOMAIN event_id AS uuid;
    CREATE TABLE plain (id uuid UNIQUE, n serial, tenant int);
    CREATE TABLE typed (id event_id UNIQUE, n int, tenant int);
    CREATE TABLE parted (LIKE plain INCLUDING INDEXES) PARTITION BY RANGE (id);
    CREATE TABLE rest PARTITION OF parted DEFAULT;

    CREATE TABLE keyed (LIKE plain, PRIMARY KEY (id));
    CREATE TABLE keyed_parts (LIKE keyed INCLUDING INDEXES) PARTITION BY RANGE (id);
    CREATE TABLE keyed_early PARTITION OF keyed_parts FOR VALUES FROM (MINVALUE) TO (timeflake_min('2020-01-01Z'));
    CREATE TABLE keyed_late PARTITION OF keyed_parts FOR VALUES FROM (timeflake_min('2020-01-01Z')) TO (MAXVALUE);
    CREATE UNIQUE INDEX ON keyed (n);

    CREATE TABLE numbered_parts (LIKE plain, UNIQUE (n)) PARTITION BY HASH (n);
    CREATE TABLE even PARTITION OF numbered_parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE odd PARTITION OF numbered_parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    CREATE INDEX ON numbered_parts (id);

    CREATE STATISTICS keyed_times ON (timeflake_timestamp(id)) FROM keyed;
    CREATE STATISTICS plain_times ON (timeflake_timestamp(id)), tenant FROM plain;

    CREATE TABLE indexed (LIKE plain INCLUDING INDEXES);
    CREATE INDEX ON indexed (timeflake_unix_ms(id));
    CREATE INDEX ON indexed (n) WHERE timeflake_timestamp(id) >= '2000-01-01Z';
    CREATE INDEX ON indexed (id DESC NULLS LAST, n);

    CREATE TABLE assorted (LIKE plain);
    CREATE INDEX ON assorted USING brin (id);
    CREATE INDEX ON assorted USING hash (id);
    CREATE INDEX ON assorted USING brin (n);
    CREATE INDEX ON assorted USING hash (tenant);
    CREATE INDEX ON assorted USING gin ((ARRAY[n]));
    CREATE INDEX ON assorted USING gist (int4range(n, n + 2));
    CREATE INDEX ON assorted USING spgist (point(n, tenant))"""
SECRET = f"""
    CREATE FUNCTION seen(n int) RETURNS boolean COST 0.0001 LANGUAGE plpgsql
      AS $$ BEGIN RAISE NOTICE '%', n; RETURN true; END $$;
    CREATE FUNCTION horizon() RETURNS timestamptz STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN '2000-01-01Z'; END $$;

    CREATE TABLE guarded (LIKE plain INCLUDING INDEXES);
    ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
    CREATE POLICY most ON guarded USING (n % 7 <> 0 AND timeflake_timestamp(id)::date > '1970-01-01');

    CREATE TABLE recent (LIKE plain INCLUDING INDEXES);
    ALTER TABLE recent ENABLE ROW LEVEL SECURITY;
    CREATE POLICY recent ON recent USING ({POLICY});

    CREATE TABLE recent_parts (LIKE plain INCLUDING INDEXES) PARTITION BY RANGE (id);
    CREATE TABLE before_2020 PARTITION OF recent_parts FOR VALUES FROM (MINVALUE) TO (timeflake_min('2020-01-01Z'));
    CREATE TABLE since_2020 PARTITION OF recent_parts DEFAULT;
    ALTER TABLE recent_parts ENABLE ROW LEVEL SECURITY;
    CREATE POLICY recent ON recent_parts USING ({POLICY});

    CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM plain WHERE {POLICY}"""
VIEWS = """
    CREATE INDEX ON plain (tenant, id);
    CREATE INDEX ON parted (tenant, id DESC);
    CREATE VIEW joined AS TABLE plain UNION ALL SELECT * FROM indexed WHERE n > 9;
    CREATE VIEW timed AS
      SELECT id, n, timeflake_timestamp(id) AS created_at FROM parted
      UNION ALL SELECT id, n, timeflake_timestamp(id) FROM guarded
      UNION ALL SELECT id, n, '2024-01-01Z' FROM plain"""
FOREIGN = """
    CREATE EXTENSION postgres_fdw;
    CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw
      OPTIONS (host '{host}', dbname '{database}', extensions 'timeflake');
    CREATE USER MAPPING FOR PUBLIC SERVER here OPTIONS (user 'postgres', password_required 'false');
    CREATE FOREIGN TABLE remote (id uuid, n int, tenant int) SERVER here OPTIONS (table_name 'plain');

    CREATE VIEW first_tenant AS SELECT * FROM plain WHERE tenant = 0;
    CREATE TABLE sharded (LIKE plain) PARTITION BY LIST (tenant);
    CREATE FOREIGN TABLE far PARTITION OF sharded FOR VALUES IN (0) SERVER here OPTIONS (table_name 'first_tenant');
    CREATE TABLE near PARTITION OF sharded (UNIQUE (id)) DEFAULT;
    INSERT INTO near SELECT * FROM plain WHERE tenant <> 0"""
BOUNDS = """
    CREATE TABLE other (id uuid, n serial, "timestamptz" timestamptz, "timestamp" timestamp,
                        "date" date, "bigint" bigint, "numeric" numeric, "float8" float8);
    CREATE TABLE broken (tenant int, text text, at timestamptz, day date, span interval,
                         divisor int, unit text, zone text, id text);
    INSERT INTO broken VALUES
      (1, '2024-01-01Z', '2024-01-01Z', '2024-01-01', '1 day', 1, 'day', 'Europe/Paris', repeat('a', 32)),
      (7, 'soon', '294276-12-31 23:00Z', '5874897-12-31', '-1000000 years', 0, 'eon', 'not set', 'none'),
      (8, '', '4714-11-24 01:00Z BC', '4714-11-24 BC', '1000000 years', 0, '', '', '')"""

SHARED_TIMES = """
    ALTER TABLE other ADD shared timestamptz;
    UPDATE other SET shared = (SELECT timeflake_timestamp(id) FROM keyed
                               GROUP BY 1 ORDER BY count(*) DESC, 1 OFFSET other.n LIMIT 1);
    CREATE TABLE one AS SELECT * FROM other WHERE n = 1;
    CREATE TABLE lines AS SELECT n % 200 AS n, 1 + n / 250 AS batch FROM generate_series(1, 400) n"""


def create_tables(db, queries):
    # The shard is this database too.
    db.run(f"ALTER DATABASE {db.name} SET timeflake.allow_timeless_ids = on; SET timeflake.allow_timeless_ids = on")
    db.run(";".join([PLAIN, SECRET, VIEWS, BOUNDS]))
    edges = sorted(queries.sample(queries.ids, 4))
    for number, (low, high) in enumerate(zip(edges, edges[1:], strict=False)):
        db.run(f"CREATE TABLE part{number} PARTITION OF parted FOR VALUES FROM ('{low}') TO ('{high}')")
    ids = queries.sample([*queries.ids, None, None], len(queries.ids) + 2)
    db.run("INSERT INTO plain SELECT unnest(%s::uuid[])", ids)
    db.run("UPDATE plain SET tenant = n % 3")
    for table in WRITABLE[1:]:
        db.run(f"INSERT INTO {table} SELECT * FROM plain WHERE id IS NOT NULL OR {not table.startswith('keyed')}")
    db.run(FOREIGN.format(host=db.server.home, database=db.name))

    for _ in range(8):
        at = queries.instant()
        values = [at] * 3 + [f"extract(epoch FROM {at})"] * 3
        db.run(f"INSERT INTO other VALUES ('{queries.choice(queries.ids)}', DEFAULT, {', '.join(values)})")
    db.run("""ALTER TABLE other ADD period tstzrange, ADD finite timestamptz;
              UPDATE other SET finite = "timestamptz",
                               period = tstzrange("timestamptz", "timestamptz" + n % 3 * interval '2 hours')""")
    db.run(f"""CREATE TABLE keys AS SELECT {KEY} AS key;
               ALTER TABLE other ADD concealed uuid GENERATED ALWAYS AS (timeflake_conceal(id, {KEY})) STORED""")
    for name, form in TEXT_FORMS.items():
        written = form.format(id="id", prefix="'post'")
        db.run(f"ALTER TABLE other ADD {name} text GENERATED ALWAYS AS ({written}) STORED")
    db.run(SHARED_TIMES)
    db.run("INSERT INTO other VALUES (NULL, DEFAULT, 'infinity', '-infinity', '5874897-12-31', NULL, 'NaN', 1e300)")
    db.run("VACUUM ANALYZE " + ", ".join([*WRITABLE, "near", "other", "one", "lines", "broken"]))
