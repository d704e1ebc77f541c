"""The survey asks about what it cannot prove, and about nothing else. A question blocks until it is answered."""

import pytest

from tests.harness.support import (
    ALL,
    ANSWER,
    DATED,
    OLD,
    SHEET,
    UNDO,
    UUIDV4_OF_N,
    as_superuser,
    assert_blocked,
    findings,
    questions,
    raises,
    rekey,
    snapshot,
    survey,
)

MADE = "created_at timestamptz DEFAULT '2024-01-01Z'"
FILL = "INSERT INTO x SELECT FROM generate_series(1, 5)"


def trigger(events, body, table="x"):
    return f"""CREATE FUNCTION act() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; END $$;
               CREATE TRIGGER act {events} ON {table} FOR EACH ROW EXECUTE FUNCTION act()"""


# A script, the column that it raises a question about, and a phrase of the evidence.
KEYS = {
    "beside a serial key": (
        f"CREATE TABLE x (n serial PRIMARY KEY, ref uuid UNIQUE DEFAULT gen_random_uuid(), {MADE}); {FILL}",
        "x.ref",
        "not its table's primary key",
    ),
    "no primary key": (
        f"CREATE TABLE x (id uuid DEFAULT gen_random_uuid(), {MADE}); {FILL}",
        "x.id",
        "no other column",
    ),
    "event store": (
        f"""CREATE TABLE x (stream uuid, version int, {MADE}, PRIMARY KEY (stream, version));
            INSERT INTO x SELECT '{OLD}', generate_series(1, 3)""",
        "x.stream",
        "not its table's primary key",
    ),
    "history": (
        f"""CREATE TABLE x (id uuid, rev int, PRIMARY KEY (id, rev));
            INSERT INTO x VALUES ('{OLD}', 1); INSERT INTO x SELECT id, 2 FROM t""",
        "x.id",
        "deleted rows: 1",
    ),
    "prefix": (
        f"CREATE TABLE x (id text PRIMARY KEY DEFAULT 'usr_' || gen_random_uuid()); {FILL}",
        "x.id",
        "no key: 5",
    ),
    "prefix without hyphens": (
        f"CREATE TABLE x (id text PRIMARY KEY); INSERT INTO x VALUES ('m-{OLD.replace('-', '')}')",
        "x.id",
        "no key: 1",
    ),
    "version 5": (
        f"CREATE TABLE x ({DATED}); {FILL}; INSERT INTO x VALUES ('886313e1-3b8a-5372-9b90-0c9aee199e5d')",
        "x.id",
        "of version 5.",
    ),
    "digests": (
        f"CREATE TABLE x ({DATED}); INSERT INTO x SELECT md5(n::text)::uuid FROM generate_series(1, 5) n",
        "x.id",
        "like MD5 digests",
    ),
    "a default with a meaning": (
        f"""CREATE TABLE x (id uuid PRIMARY KEY DEFAULT current_setting('app.user')::uuid, {MADE});
            INSERT INTO x VALUES ('{OLD}')""",
        "x.id",
        "current_setting",
    ),
    "a secret column": (f'CREATE TABLE x ("resetToken" {DATED[3:]}); {FILL}', "x.resetToken", "secret"),
    "a table of secrets": (f"CREATE TABLE api_keys ({DATED})", "api_keys.id", "secret"),
    "sorted already": (
        f"""CREATE TABLE x ({DATED});
            INSERT INTO x SELECT overlay('{OLD}' PLACING n::text FROM 2)::uuid, to_timestamp(1700000000 + n / 3)
            FROM generate_series(10, 40) n""",
        "x.id",
        "already sort by time",
    ),
    "future times": (
        f"CREATE TABLE x ({DATED}); INSERT INTO x VALUES (DEFAULT, '2100-01-01Z')",
        "x.id",
        "future times",
    ),
    "a time in text": (
        f"CREATE TABLE x ({DATED.replace('timestamptz', 'text')}); {FILL}",
        "x.id",
        "created_at, of type",
    ),
}
HOLDERS = {
    "a path": ("CREATE TABLE x AS SELECT '/srv/' || id || '/logs' AS v FROM t", "x.v", '.../logs"'),
    "a path in JSON": ("CREATE TABLE x AS SELECT jsonb_build_array(id, '/t/' || id) AS v FROM t", "x.v", '"/t/'),
    "a path in an array": ("CREATE TABLE x AS SELECT ARRAY[id || '.png'] AS v FROM t", "x.v", "....png"),
    "a quote in a message": ("""CREATE TABLE x AS SELECT 'no "' || id || '"' AS v FROM t""", "x.v", "longer text"),
    "a file's name": ("CREATE TABLE x AS SELECT id::text AS storage_key FROM t", "x.storage_key", "like a file"),
    "a copy of the key": ("ALTER TABLE t ADD legacy uuid UNIQUE; UPDATE t SET legacy = id", "t.legacy", "own key, id"),
    "a materialized view": ("CREATE MATERIALIZED VIEW x AS SELECT id FROM t", "x.id", "refresh"),
    "bytes": ("CREATE TABLE x AS SELECT uuid_send(id) AS v FROM t", "x.v", "cannot change in bytea"),
    "base62": ("CREATE TABLE x AS SELECT timeflake_to_base62(id) AS v FROM t", "x.v", "base62"),
    "a ULID": ("CREATE TABLE x AS SELECT timeflake_to_ulid(id) AS v FROM t", "x.v", "ULID"),
    "a TypeID": ("CREATE TABLE x AS SELECT timeflake_to_typeid(id, 'my_user') AS v FROM t", "x.v", "prefix"),
}
COMPUTED = {
    "ordered pairs": (
        """CREATE TABLE x (a uuid REFERENCES t, b uuid REFERENCES t);
           INSERT INTO x SELECT a.id, b.id FROM t a JOIN t b ON a.id < b.id""",
        "t.id",
        "In public.x, a always sorts before b",
    ),
    "a short code": (
        "ALTER TABLE t ADD slug text UNIQUE; UPDATE t SET slug = 'P-' || upper(left(id::text, 10))",
        "t.id",
        "public.t.slug has the id's first digits",
    ),
    "an index on the first digits": ("CREATE INDEX short ON t (left(id::text, 8))", "t.id", "Index public.short"),
    "an append-only log": (
        "CREATE TABLE x AS SELECT to_jsonb(id) AS v FROM t;" + trigger("BEFORE UPDATE", "RAISE 'append-only'"),
        "x.v",
        "forbids updates",
    ),
    "an ignored update": (
        "CREATE TABLE x AS SELECT id FROM t;" + trigger("BEFORE UPDATE", "RETURN NULL"),
        "x.id",
        "forbids updates",
    ),
    "a fixed id": (
        trigger("AFTER UPDATE", "IF NEW.id <> OLD.id THEN RAISE EXCEPTION 'no'; END IF; RETURN NULL", "t"),
        "t.id",
        "forbids updates of id",
    ),
    "a seal": (
        "CREATE TABLE x (id uuid REFERENCES t, seal text);"
        + trigger("BEFORE INSERT", "NEW.seal := md5(NEW::text); RETURN NEW"),
        "t.id",
        "on public.x computes the row from id",
    ),
}
ORDINARY = {
    "ids in JSON": """CREATE TABLE x AS SELECT jsonb_build_object(id, ARRAY[id]) AS a, to_json(id) AS b,
                      jsonb_build_object('t', id)::text AS c, ARRAY[id::text] AS d, upper(id::text) AS e FROM t""",
    "three rows in order": """CREATE TABLE x AS SELECT a.id AS a, b.id AS b
                              FROM t a JOIN t b ON a.id < b.id LIMIT 3""",
    "digests": """CREATE TABLE x (v text PRIMARY KEY, w text UNIQUE);
                  INSERT INTO x SELECT md5(n::text), encode(sha256(n::text::bytea), 'hex')
                  FROM generate_series(1, 900) n""",
    "updated_at": "ALTER TABLE t ADD updated_at timestamptz;"
    + trigger(
        "BEFORE UPDATE", "IF to_jsonb(NEW) <> to_jsonb(OLD) THEN NEW.updated_at = now(); END IF; RETURN NEW", "t"
    ),
    "an audit": "CREATE TABLE x (entry jsonb);"
    + trigger(
        "AFTER UPDATE",
        "IF TG_WHEN <> 'AFTER' THEN RAISE 'misused'; END IF; INSERT INTO x VALUES (to_jsonb(NEW)); RETURN NULL",
        "t",
    ),
    "a validation": trigger("BEFORE UPDATE", "IF NEW.created_at > now() THEN RAISE 'no'; END IF; RETURN NEW", "t"),
    "a link table": "CREATE TABLE x (a uuid, n int, PRIMARY KEY (a, n)); INSERT INTO x SELECT id, 1 FROM t",
    "another system's ids": "CREATE TABLE x AS SELECT gen_random_uuid() AS request FROM t",
}


@pytest.fixture
def keyed(owner):
    """Numbered from 1001, so that no id starts like a digest that a case makes from a smaller number."""
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t SELECT {UUIDV4_OF_N} FROM generate_series(1001, 1020) n")
    return owner


@pytest.mark.parametrize("case", KEYS | HOLDERS | COMPUTED)
def test_a_question_blocks_until_it_is_answered(keyed, case):
    script, column, evidence = (KEYS | HOLDERS | COMPUTED)[case]
    call = "timeflake_rekey_all('sheet', fallback_time => '2020-01-01Z')"
    keyed.run(f"{script}; {SHEET}")
    asked = questions(keyed)
    assert list(asked) == [column] and evidence in asked[column]
    assert_blocked(keyed, "55000", "is undecided", call=call)

    keyed.run(ANSWER)
    assert rekey(keyed, call)["t"] == 20
    assert findings(keyed, "summary", call)[0] == "No old id is left outside the skip rows."


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_schema_gets_no_question(keyed, case):
    keyed.run(f"{ORDINARY[case]}; {SHEET}")
    assert questions(keyed) == {}
    assert rekey(keyed, ALL)["t"] == 20


def test_an_undecided_row_has_its_time_and_each_id_takes_its_earliest(owner):
    owner.run(f"""{KEYS["event store"][0]}; UPDATE x SET created_at = created_at + version * interval '1 day';
                  {SHEET}; UPDATE sheet SET kind = 'key'""")
    assert findings(owner, "summary", ALL)[1] == "Ids of the key public.x.stream that would change: 1."
    assert rekey(owner, ALL) == {"x": 3}
    assert owner.rows("SELECT DISTINCT timeflake_timestamp(stream)::date::text FROM x") == [("2024-01-02",)]


@pytest.mark.parametrize("case", ["version 5", "sorted already", "ordered pairs", "a short code", "a seal"])
def test_a_rekey_without_a_sheet_blocks_on_a_question_about_its_key(keyed, case):
    script, column, evidence = (KEYS | COMPUTED)[case]
    keyed.run(script)
    call = f"timeflake_rekey('{column.split('.')[0]}', 'created_at')"
    assert_blocked(keyed, "55000", evidence, "timeflake_survey()", call=call)


@pytest.mark.parametrize("case", ["prefix", "prefix without hyphens"])
def test_a_key_that_cannot_be_rekeyed_is_never_done(owner, case):
    owner.run(f"{KEYS[case][0]}; ALTER TABLE x ADD {MADE}; {SHEET}; UPDATE sheet SET kind = 'key'")
    for call in [ALL, "timeflake_rekey('x', 'created_at')"]:
        assert_blocked(owner, "42804", "x.id", "cannot be a key", call=call)
    with raises("42804", "cannot be a key"):
        owner.run("SELECT timeflake_guard('x')")


def test_a_key_of_another_type_is_mentioned(owner):
    as_superuser(owner, "CREATE EXTENSION citext")
    owner.run(f"CREATE TABLE x (id citext PRIMARY KEY DEFAULT gen_random_uuid()::text); {FILL}")
    assert survey(owner) == {"x.id": ("undecided", 1)}


def test_an_encoded_id_cannot_be_a_holders(keyed):
    keyed.run(f"{HOLDERS['base62'][0]}; {SHEET}; UPDATE sheet SET kind = 'holder' WHERE kind = 'undecided'")
    assert_blocked(keyed, "42804", "x.v", "cannot change", call=ALL)


def test_old_ids_that_were_kept_are_asked_about_again(keyed):
    keyed.run(f"{HOLDERS['a copy of the key'][0]}; {SHEET}; UPDATE sheet SET kind = 'skip' WHERE kind = 'undecided'")
    rekey(keyed, ALL)
    keyed.run(f"CREATE TABLE kept AS TABLE timeflake_map; {SHEET}")
    assert set(questions(keyed)) == {"t.legacy", "kept.old_id", "kept.new_id"}
    before = snapshot(keyed)
    assert_blocked(keyed, "55000", "is undecided", call=UNDO)
    assert snapshot(keyed) == before
