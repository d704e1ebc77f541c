"""What would commit and do harm is a blocker, and its way out works."""

import pytest

from tests.harness.support import ALL, DATED, OLD, SHEET, UNDO, as_superuser, assert_blocked, findings, raises, rekey

TRIGGER = """CREATE FUNCTION capture() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;
             CREATE TRIGGER copy AFTER {} ON t FOR EACH ROW EXECUTE FUNCTION capture();
             ALTER TABLE t ENABLE ALWAYS TRIGGER copy"""
HALVES = """DROP TABLE t; CREATE TABLE t ({}) PARTITION BY RANGE (id);
            CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO ({bound});
            CREATE TABLE high PARTITION OF t FOR VALUES FROM ({bound}) TO (MAXVALUE); INSERT INTO t DEFAULT VALUES"""
EVEN_HALVES = HALVES.format(DATED, bound="'80000000000000000000000000000000'")
HARMS = {
    "always trigger": (
        TRIGGER.format("UPDATE OF id"), "55000", "copy on public.t", "ALTER TABLE t DISABLE TRIGGER copy",
    ),
    "first digits": (
        "ALTER TABLE t ADD code text GENERATED ALWAYS AS (left(id::text, 8)) STORED CONSTRAINT short UNIQUE",
        "23505", "unique index short", "ALTER TABLE t DROP code; CREATE UNIQUE INDEX ON t (right(id::text, 8))",
    ),
    "first digits of a reference": (
        """CREATE TABLE uses (id uuid REFERENCES t, n int);
           CREATE UNIQUE INDEX short ON uses (n, left(id::text, 13))""",
        "23505", "unique index short", "DROP INDEX short",
    ),
    "even ranges": (EVEN_HALVES, "55000", "even ranges", "DROP TABLE high"),
    "generated time": (
        "ALTER TABLE t ADD born timestamptz GENERATED ALWAYS AS (timeflake_timestamp(id)) STORED",
        "428C9", "public.t.born", "ALTER TABLE t ALTER born DROP EXPRESSION",
    ),
    "a check that the new default breaks": (
        "DELETE FROM t; ALTER TABLE t ADD CONSTRAINT v4 CHECK (substr(id::text, 15, 1) = '4')",
        "23514", "constraint v4", "ALTER TABLE t DROP CONSTRAINT v4",
    ),
    "exclusion": (
        """RESET ROLE; CREATE EXTENSION btree_gist; SET ROLE shop_owner;
           CREATE TABLE mails (address text, id uuid REFERENCES t,
                               CONSTRAINT one_owner EXCLUDE USING gist (address WITH =, id WITH <>))""",
        "23P01", "one_owner", "ALTER TABLE mails DROP CONSTRAINT one_owner",
    ),
    "an older index for a foreign key": (
        """CREATE TABLE uses (id uuid); ALTER TABLE t DROP CONSTRAINT t_pkey; CREATE UNIQUE INDEX older ON t (id);
           ALTER TABLE t ADD PRIMARY KEY (id); ALTER TABLE uses ADD FOREIGN KEY (id) REFERENCES t;
           RESET ROLE; UPDATE pg_constraint SET contype = 'u' WHERE conname = 't_pkey'; SET ROLE shop_owner""",
        "55000", "older index", "DROP INDEX older",
    ),
}  # fmt: skip
HARMLESS = {
    "always trigger on inserts": TRIGGER.format("INSERT"),
    "always trigger on another column": TRIGGER.format("UPDATE OF created_at"),
    "always trigger where nothing changes": f"{TRIGGER.format('UPDATE')}; DELETE FROM t",
    "ranges of time": HALVES.format(DATED, bound="timeflake_min('2030-01-01Z')"),
    "a few last digits": "CREATE UNIQUE INDEX ON t (right(id::text, 3))",
    "a check on the id and another column": "ALTER TABLE t ADD other uuid CHECK (other <> id)",
}
CALL = "timeflake_rekey('t', 'created_at', 'id')"


@pytest.fixture
def keyed(owner):
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES")
    return owner


@pytest.mark.parametrize("case", HARMS)
def test_harm(keyed, case):
    setup, sqlstate, phrase, way_out = HARMS[case]
    keyed.run(setup)
    assert_blocked(keyed, sqlstate, phrase, call=CALL)
    keyed.run(way_out)
    rekey(keyed, CALL)
    keyed.run("INSERT INTO t SELECT FROM generate_series(1, 3)")


@pytest.mark.parametrize("case", HARMLESS)
def test_no_harm(keyed, case):
    keyed.run(HARMLESS[case])
    assert findings(keyed, "blocker", CALL) == []
    rekey(keyed, CALL)


@pytest.mark.parametrize("case", ["first digits", "even ranges", "a check that the new default breaks"])
def test_an_adopt_refuses_in_the_same_way(keyed, case):
    setup, sqlstate, phrase, way_out = HARMS[case]
    keyed.run(setup)
    with raises(sqlstate, phrase):
        keyed.run("SELECT timeflake_adopt('t')")
    keyed.run(f"{way_out}; SELECT timeflake_adopt('t'); INSERT INTO t SELECT FROM generate_series(1, 3)")


def test_an_always_trigger_would_see_rows_change_partition(keyed):
    keyed.run(f"""DROP TABLE t; CREATE TABLE t ({DATED}) PARTITION BY HASH (id);
                  CREATE TABLE part PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
                  INSERT INTO t DEFAULT VALUES; {TRIGGER.format("DELETE")}""")
    assert_blocked(keyed, "55000", "ENABLE ALWAYS", call=CALL)


@pytest.mark.parametrize(
    ("grant", "call"),
    [
        ("GRANT UPDATE (kind) ON sheet TO PUBLIC", ALL),
        ("ALTER TABLE sheet RENAME TO stored; CREATE VIEW sheet AS TABLE stored; GRANT INSERT ON stored TO anon", ALL),
        ("GRANT DELETE ON timeflake_map TO anon", UNDO),
        ("GRANT INSERT ON timeflake_map TO anon", CALL),
    ],
)
def test_a_sheet_or_a_map_that_another_role_can_write(keyed, grant, call):
    keyed.run("RESET ROLE")
    keyed.ensure_role("anon")
    keyed.run(f"SET ROLE shop_owner; {SHEET}; SELECT {ALL}; {grant}")
    keyed.run(assert_blocked(keyed, "42501", "REVOKE", call=call).split("run: ")[1])
    rekey(keyed, call)


def test_a_strangers_sheet(keyed):
    keyed.run(f"{SHEET}; RESET ROLE")
    keyed.ensure_role("stranger")
    as_superuser(keyed, "ALTER TABLE sheet OWNER TO stranger; GRANT SELECT ON sheet TO shop_owner")
    assert_blocked(keyed, "42501", "belongs to stranger", call=ALL)


def test_a_sheet_of_a_role_that_owns_no_key(owner):
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES; {SHEET}; RESET ROLE")
    owner.ensure_role("stranger")
    as_superuser(owner, "ALTER TABLE sheet OWNER TO stranger; GRANT SELECT ON sheet TO shop_owner")
    assert_blocked(owner, "42501", "belongs to stranger", call=ALL)
    owner.run("CREATE TABLE own_sheet AS TABLE sheet; INSERT INTO own_sheet VALUES ('skip', 'sheet')")
    assert rekey(owner, "timeflake_rekey_all('own_sheet')") == {"t": 1}


def test_a_generated_column_draws_a_warning(owner):
    owner.run(f"""CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz,
                                  slug text GENERATED ALWAYS AS (right(id::text, 6)) STORED);
                  INSERT INTO t VALUES ('{OLD}', '2024-01-01Z')""")
    assert "Generated column public.t.slug" in str(findings(owner, "warning"))
