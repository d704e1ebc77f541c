"""All that a rekey sets aside comes back exactly, or it rolls back."""

import pytest

from tests.harness.support import KEYED, as_superuser, findings, raises, rekey, snapshot

MODES = """SELECT tgrelid::regclass::text, tgfoid::regproc::text, tgenabled FROM pg_trigger ORDER BY 1, 2, 3"""


def test_the_modes_of_a_foreign_keys_triggers(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES;
        CREATE TABLE uses (id uuid REFERENCES t) PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF uses FOR VALUES WITH (MODULUS 1, REMAINDER 0); RESET ROLE""")
    triggers = owner.rows("SELECT tgrelid::regclass::text, tgname FROM pg_trigger WHERE tgrelid <> 'uses'::regclass")
    for (table, name), mode in zip(triggers, ["ENABLE ALWAYS", "DISABLE", "ENABLE REPLICA"], strict=False):
        owner.run(f'ALTER TABLE {table} {mode} TRIGGER "{name}"')
    before = owner.rows(MODES)
    owner.run("SET ROLE shop_owner")
    assert "only a superuser" in findings(owner, "blocker")[0]
    owner.run("RESET ROLE")
    assert rekey(owner) == {"t": 1}
    assert owner.rows(MODES) == before


def test_conditions_that_print_otherwise_when_read_back(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}, state varchar(9), n int); INSERT INTO t (state, n) VALUES ('odd', 0);
        ALTER TABLE t ADD CONSTRAINT listed CHECK (state IN ('new', 'paid')) NOT VALID,
                      ADD CHECK (n BETWEEN 1 AND 5 AND n <> 3) NOT VALID""")
    listed = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'listed'"
    before = owner.value(listed)
    assert rekey(owner) == {"t": 1}
    assert owner.value(listed) == before


def test_a_difference_rolls_everything_back(owner):
    owner.run(f"CREATE TABLE t ({KEYED}, parent uuid CONSTRAINT up REFERENCES t); INSERT INTO t DEFAULT VALUES")
    as_superuser(
        owner,
        """CREATE FUNCTION meddle() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
          IF EXISTS (SELECT FROM pg_constraint WHERE conname = 'up') THEN
            COMMENT ON CONSTRAINT up ON t IS 'odd';
          END IF;
        END $$;
        CREATE EVENT TRIGGER meddle ON ddl_command_end WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION meddle()""",
    )
    state = snapshot(owner)
    with raises("55000", "did not come back", "constraint up on public.t"):
        rekey(owner)
    assert snapshot(owner) == state


def test_a_truncate_trigger_is_left_alone(owner):
    """Citus has one on every table, and refuses to disable it."""
    owner.run(f"""CREATE TABLE t ({KEYED});
        CREATE TRIGGER emptied AFTER TRUNCATE ON t EXECUTE FUNCTION suppress_redundant_updates_trigger()""")
    assert "emptied" not in str(findings(owner, "sql"))


@pytest.mark.parametrize(
    ("is_back", "meddling", "phrase"),
    [
        ("tgenabled = 'O' FROM pg_trigger WHERE tgname = 'audit'", "DISABLE TRIGGER audit", "trigger audit"),
        ("relrowsecurity FROM pg_class WHERE relname = 't'", "DISABLE ROW LEVEL SECURITY", "row security"),
    ],
)
def test_a_trigger_or_a_table_that_stays_changed_rolls_everything_back(owner, is_back, meddling, phrase):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE TRIGGER audit BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""")
    as_superuser(
        owner,
        f"""CREATE FUNCTION meddle() RETURNS event_trigger LANGUAGE plpgsql AS
              $$ BEGIN IF (SELECT {is_back}) THEN ALTER TABLE t {meddling}; END IF; END $$;
            CREATE EVENT TRIGGER meddle ON ddl_command_end WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION meddle()""",
    )
    with raises("55000", "did not come back", phrase):
        rekey(owner)


def test_a_check_that_only_a_child_has_validated(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}); CREATE TABLE child () INHERITS (t); INSERT INTO t DEFAULT VALUES;
                  ALTER TABLE t ADD CONSTRAINT dated CHECK (at IS NOT NULL) NOT VALID;
                  ALTER TABLE child VALIDATE CONSTRAINT dated""")
    assert rekey(owner) == {"t": 1}
    validated = "SELECT conrelid::regclass::text FROM pg_constraint WHERE conname = 'dated' AND convalidated"
    assert owner.rows(validated) == [("child",)]


def test_a_foreign_key_keeps_its_index(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES; CREATE TABLE uses (id uuid REFERENCES t (id));
                  CREATE UNIQUE INDEX spare ON t (id)""")
    owner.run("REINDEX INDEX CONCURRENTLY t_pkey")
    rekey(owner)
    assert owner.value("SELECT conindid::regclass::text FROM pg_constraint WHERE contype = 'f'") == "t_pkey"


@pytest.mark.parametrize(
    "clauses",
    ["MATCH FULL ON UPDATE CASCADE ON DELETE RESTRICT NOT VALID", "ON DELETE SET NULL (id) INITIALLY DEFERRED"],
)
def test_a_foreign_key_beside_an_older_index_keeps_its_clauses(owner, clauses):
    if owner.major == 14:
        clauses = clauses.replace("(id)", "")
    owner.run(f"""CREATE TABLE t (n int, id uuid, at timestamptz, UNIQUE (n, id));
        ALTER TABLE t ADD PRIMARY KEY (n, id);
        CREATE TABLE uses (id uuid, n int); ALTER TABLE uses ADD FOREIGN KEY (n, id) REFERENCES t {clauses};
        INSERT INTO t VALUES (1, gen_random_uuid(), now()); INSERT INTO uses SELECT id, n FROM t""")
    before = owner.dump("--schema-only", "--table=uses")
    assert rekey(owner) == {"t": 1, "uses": 1}
    assert owner.dump("--schema-only", "--table=uses") == before
