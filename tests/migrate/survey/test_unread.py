"""A table that cannot be read is a question, and blocks a run until the user skips it."""

import pytest

from tests.harness.support import (
    ALL,
    DATED,
    SHEET,
    UNDO,
    as_superuser,
    assert_blocked,
    findings,
    questions,
    rekey,
    survey,
)

FORCE = "ALTER TABLE notes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"


@pytest.fixture
def keyed(owner):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t SELECT FROM generate_series(1, 5);
                  CREATE TABLE notes AS SELECT id AS author, to_jsonb(id) AS body FROM t""")
    return owner


@pytest.mark.parametrize(
    ("change", "reason"), [(FORCE, "row security"), ("ALTER TABLE notes OWNER TO postgres", "belongs to postgres")]
)
def test_only_the_user_skips(keyed, change, reason):
    as_superuser(keyed, change)
    keyed.run(SHEET)
    assert reason in questions(keyed)["notes"]
    assert_blocked(keyed, "55000", "public.notes is undecided", call=ALL)
    with keyed.connection.transaction(force_rollback=True):
        keyed.run("DELETE FROM sheet WHERE kind = 'undecided'")
        for call in [ALL, "timeflake_rekey('t', 'created_at')"]:
            assert_blocked(keyed, "42501", "could not be searched", reason, call=call)
    keyed.run("UPDATE sheet SET kind = 'skip' WHERE kind = 'undecided'")
    assert rekey(keyed, ALL) == {"t": 5}


def test_a_holder_without_a_column_covers_its_table(keyed):
    keyed.run(f"{FORCE}; {SHEET}; UPDATE sheet SET kind = 'holder' WHERE kind = 'undecided'")
    assert findings(keyed, "blocker", ALL) == [] and rekey(keyed, ALL) == {"t": 5, "notes": 5}
    keyed.run("RESET ROLE")
    assert keyed.value("SELECT count(*) FROM notes JOIN t ON author = id AND body = to_jsonb(id)") == 5


def test_an_undo_keeps_the_map(keyed):
    keyed.run(f"{SHEET}; SELECT {ALL}; {FORCE}; DELETE FROM sheet WHERE kind = 'holder'")
    assert_blocked(keyed, "42501", "public.notes could not be searched", call=UNDO)
    assert keyed.value("SELECT count(*) FROM timeflake_map") == 5


def test_a_table_that_can_hold_no_id_is_no_question(keyed):
    as_superuser(keyed, "CREATE TABLE prices (n int PRIMARY KEY, currency varchar(3), amount numeric)")
    assert questions(keyed) == {}


def test_an_extensions_table_is_read_if_the_role_owns_it(keyed):
    as_superuser(keyed, "ALTER EXTENSION plpgsql ADD TABLE notes")
    assert survey(keyed)["notes.author"] == ("holder", 1)
    as_superuser(keyed, "ALTER TABLE notes OWNER TO postgres; GRANT SELECT ON notes TO shop_owner")
    keyed.run(SHEET)
    assert survey(keyed) == {"t.id": ("key", 1)}
    assert "were not looked at: public.notes" in str(findings(keyed, "warning", ALL))
