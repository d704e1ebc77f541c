"""What timeflake_rekey refuses or survives, changing nothing."""

import pytest

from tests.harness.support import ALL, UUIDV4_OF_N, decided_sheet, raises, snapshot

CALL = "timeflake_rekey('t', 'at')"
BLOCKERS = {
    "update rule": ("CREATE RULE skip AS ON UPDATE TO child DO INSTEAD NOTHING", CALL, "55000", "skip on public.child"),
    "generated reference": (
        "CREATE TABLE g (raw text, id uuid GENERATED ALWAYS AS (raw::uuid) STORED REFERENCES t)",
        CALL, "428C9", "public.g.id",
    ),
    "reference to a generated column": (
        """ALTER TABLE t ADD slug text GENERATED ALWAYS AS (id::text) STORED UNIQUE;
           CREATE TABLE links (slug text REFERENCES t (slug) ON UPDATE SET NULL)""",
        CALL, "55000", "links_slug_fkey",
    ),
    "reference of a sealed type": (
        """CREATE TYPE wrapped AS (id uuid);
           CREATE FUNCTION unwrap(wrapped) RETURNS uuid IMMUTABLE RETURN $1.id;
           CREATE CAST (wrapped AS uuid) WITH FUNCTION unwrap AS IMPLICIT;
           CREATE TABLE links (id wrapped REFERENCES t)""",
        CALL, "42804", "public.links.id follows a foreign key",
    ),
    "reference to a partition": (
        """CREATE TABLE parted (id uuid REFERENCES t, n int) PARTITION BY HASH (id);
           CREATE TABLE p0 PARTITION OF parted (UNIQUE (n)) FOR VALUES WITH (MODULUS 2, REMAINDER 0);
           CREATE TABLE direct (n int REFERENCES p0 (n) ON DELETE CASCADE)""",
        CALL, "55000", "direct_n_fkey",
    ),
    "null time": ("UPDATE t SET at = NULL", CALL, "22004", "fallback_time"),
    "early time": ("UPDATE t SET at = '1969-12-31Z'", CALL, "22008", "public.t"),
    "infinite time": ("UPDATE t SET at = 'infinity'", CALL, "22008", "public.t"),
    "early fallback": ("UPDATE t SET at = NULL", CALL[:-1] + ", fallback_time => '-infinity')", "22008", "public.t"),
    "timestamp": ("ALTER TABLE t ALTER at TYPE timestamp", CALL, "22023", "time_zone"),
    "date": ("ALTER TABLE t ALTER at TYPE date", CALL, "22023", "time_zone"),
    "key is a reference": (
        "CREATE TABLE grandchild (id uuid PRIMARY KEY REFERENCES child, at timestamptz)",
        "timeflake_rekey('grandchild', 'at')", "55000", "Rekey public.t instead",
    ),
    "a partition": (
        "CREATE TABLE parted (LIKE t) PARTITION BY RANGE (at); CREATE TABLE rest PARTITION OF parted DEFAULT",
        "timeflake_rekey('rest', 'at', 'id')", "42809", "Rekey public.parted instead",
    ),
    "a foreign table": (
        """RESET ROLE; CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
           CREATE FOREIGN TABLE remote () INHERITS (child) SERVER far; ALTER TABLE remote OWNER TO shop_owner;
           SET ROLE shop_owner""",
        CALL, "42809", "public.remote is not a local table",
    ),
    "another's child": (
        "RESET ROLE; ALTER TABLE child OWNER TO postgres; SET ROLE shop_owner", CALL, "42501", "public.child",
    ),
    "update revoked": ("REVOKE UPDATE ON child FROM shop_owner", CALL, "42501", "GRANT UPDATE ON public.child"),
    "map name taken": ("CREATE TABLE t_timeflake_map (old_id uuid, new_id uuid)", CALL, "42P07", "map_table"),
    "map not allowed": ("SELECT", CALL[:-1] + ", map_table => 'information_schema.map')", "42501", "map_table"),
}  # fmt: skip


@pytest.fixture(autouse=True)
def tables(owner):
    owner.run(f"""CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at timestamptz);
                  CREATE TABLE child (id uuid PRIMARY KEY REFERENCES t DEFERRABLE INITIALLY DEFERRED, n int);
                  INSERT INTO t SELECT {UUIDV4_OF_N}, '2024-01-01Z' FROM generate_series(1, 40) n;
                  INSERT INTO child SELECT id FROM t""")


def blockers(db, call=CALL):
    return [
        detail
        for (detail,) in db.rows(f"SELECT detail FROM {call.replace('rekey', 'rekey_plan')} WHERE kind = 'blocker'")
    ]


@pytest.mark.parametrize("case", BLOCKERS)
def test_blocker(owner, case):
    setup, call, sqlstate, phrase = BLOCKERS[case]
    owner.run(setup)
    state = snapshot(owner)
    [blocker] = blockers(owner, call)
    assert phrase in blocker
    with raises(sqlstate, phrase):
        owner.run(f"SELECT {call}")
    assert snapshot(owner) == state


def test_the_plan_lists_all_blockers(owner):
    for case in ["update rule", "null time", "timestamp", "map name taken"]:
        owner.run(BLOCKERS[case][0])
    assert len(blockers(owner)) == 4


@pytest.mark.parametrize(
    ("start", "sqlstate", "phrase"),
    [
        ("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "25000", "READ COMMITTED"),
        ("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "25000", "READ COMMITTED"),
        ("INSERT INTO child VALUES (gen_random_uuid())", "55006", "public.child has pending"),
    ],
)
def test_blocker_in_the_transaction(owner, start, sqlstate, phrase):
    with raises(sqlstate, phrase), owner.connection.transaction():
        owner.run(start)
        assert phrase in blockers(owner)[0]
        owner.run(f"SELECT {CALL}")


def test_rows_hidden_by_row_security_are_checked_too(owner):
    owner.run("UPDATE t SET at = NULL; ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    assert "row security hides its rows" in str(owner.rows("SELECT * FROM timeflake_rekey_plan('t', 'at')"))
    with raises("22004", "NULL: 40"):
        owner.run(f"SELECT {CALL}")


def test_malformed_arguments(owner):
    for arguments, sqlstate, phrase in [
        ("NULL", "22004", "time_column"),
        ("'nope'", "42703", "nope"),
        ("'id'", "42804", "uuid"),
        ("'at', time_zone => '+02'", "22023", "pg_timezone_names"),
        ("'at', time_zone => 'UTC''; --'", "22023", "not recognized"),
        ("'at', extra_columns => '{id}'", "42602", "schema.table.column"),
        ("'at', extra_columns => '{NULL}'", "42602", "schema.table.column"),
        ("'at', extra_columns => '{public.nope.id}'", "42P01", "nope"),
        ("'at', extra_columns => '{child.n}'", "42804", "integer"),
        ("'at', map_table => 'x; DROP TABLE t'", "22023", "not a valid identifier"),
        ("'at', map_table => 'nope.map'", "3F000", "nope"),
        ("'at', map_table => repeat('x', 64)", "42622", "63 bytes"),
        ("'at', lock_wait => '-1 s'", "22023", "lock_wait"),
        ("'at', lock_wait => NULL", "22023", "lock_wait"),
    ]:
        for function in ["timeflake_rekey", "timeflake_rekey_plan"]:
            with raises(sqlstate, phrase):
                owner.run(f"SELECT {function}('t', {arguments})")


def test_a_check_that_the_new_keys_break(owner):
    owner.run("""CREATE TABLE friends (lo uuid REFERENCES t, hi uuid REFERENCES t, CONSTRAINT ordered CHECK (lo < hi));
                 INSERT INTO friends SELECT a.id, b.id FROM t a JOIN t b ON a.id < b.id""")
    decided_sheet(owner)
    state = snapshot(owner)
    with raises("23514", "nothing was changed", "ordered", "friends"):
        owner.run(f"SELECT {ALL}")
    assert snapshot(owner) == state


def test_blockers_of_one_kind_make_one_row(owner):
    for number in range(25):
        owner.run(f"""CREATE TABLE uses{number:02} (id uuid REFERENCES t);
                      CREATE RULE quiet AS ON UPDATE TO uses{number:02} DO INSTEAD NOTHING""")
    [blocker] = blockers(owner)
    assert "25 in all" in blocker and blocker.count("quiet on public.uses") == 11
