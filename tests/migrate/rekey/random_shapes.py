"""Tables that the survey must ask about, or prove. Each is added to a random schema beside one of its keys.

In a script, `known` is a query for the ids of that key, and `fresh` one for ids of no other table.
"""

MADE = "created_at timestamptz DEFAULT '2023-01-01Z'"
SHAPES = [
    f"CREATE TABLE side (id uuid PRIMARY KEY, {MADE}); INSERT INTO side {{known}} LIMIT 3",
    """CREATE TABLE history (id uuid, rev int, PRIMARY KEY (id, rev));
       INSERT INTO history SELECT id, 1 FROM ({fresh} UNION ALL {known}) ids""",
    f"""CREATE TABLE clips (ref uuid UNIQUE DEFAULT gen_random_uuid(), n serial PRIMARY KEY, {MADE});
        INSERT INTO clips {{fresh}}""",
    f"""CREATE TABLE streams (id uuid, version int, {MADE}, PRIMARY KEY (id, version));
        INSERT INTO streams SELECT id, generate_series(1, 2) FROM ({{fresh}}) ids""",
    "CREATE TABLE prefixed (id text PRIMARY KEY); INSERT INTO prefixed SELECT 'usr_' || id FROM ({fresh}) ids",
    f"""CREATE TABLE adopted (id text PRIMARY KEY, {MADE}); INSERT INTO adopted {{fresh}};
        INSERT INTO adopted SELECT public.timeflake_uuidv7() FROM generate_series(1, 9)""",
    f"CREATE TABLE api_keys (id uuid PRIMARY KEY, {MADE}); INSERT INTO api_keys {{fresh}}",
    f"""CREATE TABLE pages (id uuid PRIMARY KEY, {MADE}); INSERT INTO pages {{fresh}};
        INSERT INTO pages VALUES (md5('/about')::uuid)""",
    """CREATE TABLE bookings (id uuid PRIMARY KEY, "time" date DEFAULT '2099-01-01'); INSERT INTO bookings {fresh}""",
    "CREATE TABLE imports (id uuid PRIMARY KEY, created_at text); INSERT INTO imports {fresh}",
    "CREATE TABLE files AS SELECT '/srv/' || replace(id::text, '-', '') || '/logs' AS uri FROM ({known}) ids",
    "CREATE TABLE links AS SELECT public.timeflake_to_base62(id) AS short FROM ({known}) ids",
    "CREATE TABLE friends AS SELECT a.id AS lo, b.id AS hi FROM ({known}) a JOIN ({known}) b ON a.id < b.id",
    f"""CREATE TABLE copies (id uuid PRIMARY KEY, legacy uuid, slug text UNIQUE, {MADE});
        INSERT INTO copies SELECT id, id, left(id::text, 8) FROM ({{fresh}}) ids""",
    """CREATE TABLE ledger AS SELECT to_jsonb(id) AS entry FROM ({known}) ids;
       CREATE TRIGGER sealed BEFORE UPDATE ON ledger FOR EACH ROW EXECUTE FUNCTION fail()""",
    "CREATE TABLE requests AS SELECT id, jsonb_build_object('trace', id) AS body FROM ({fresh}) ids",
]


def query_for(ids):
    return f"SELECT unnest('{{{','.join(map(str, ids))}}}'::uuid[]) AS id"


def some_shapes(schema):
    """Scripts for up to three of them."""
    return [
        shape.format(
            known=query_for(schema.chance.choice(schema.targets).ids[:-1]),
            fresh=query_for(schema.new_id() for _ in range(3)),
        )
        for shape in schema.chance.sample(SHAPES, schema.chance.randint(0, 3))
    ]
