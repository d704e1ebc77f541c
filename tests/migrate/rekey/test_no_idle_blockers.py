"""Nothing blocks where nothing would break."""

import pytest

from tests.harness.support import ALL, DATED, SHEET, UNDO, assert_blocked, findings, rekey


@pytest.fixture
def keyed(owner):
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t SELECT FROM generate_series(1, 10)")
    return owner


def test_a_rule_blocks_only_where_rows_change(keyed):
    keyed.run(f"""CREATE TABLE log AS SELECT gen_random_uuid() AS request;
                  CREATE RULE append_only AS ON UPDATE TO log DO INSTEAD NOTHING; {SHEET}""")
    with keyed.connection.transaction(force_rollback=True):
        keyed.run("INSERT INTO log SELECT id FROM t")
        assert_blocked(keyed, "55000", "rule append_only", call=ALL)
    assert findings(keyed, "blocker", ALL) == [] and rekey(keyed, ALL) == {"t": 10}


def test_a_check_that_looks_the_id_up(keyed):
    keyed.run(f"""CREATE FUNCTION is_known(wanted uuid) RETURNS boolean STABLE LANGUAGE sql
                    AS 'SELECT EXISTS (SELECT FROM public.t WHERE id = wanted)';
                  CREATE TABLE likes (target uuid CHECK (is_known(target)));
                  INSERT INTO likes SELECT id FROM t; {SHEET}""")
    assert findings(keyed, "blocker", ALL) == [] and rekey(keyed, ALL) == {"t": 10, "likes": 10}


def test_a_time_that_is_generated_from_another_field_of_a_document(keyed):
    generate = "ALTER TABLE hooks ADD {} timestamptz GENERATED ALWAYS AS ({}) STORED".format
    keyed.run(f"""CREATE TABLE hooks AS SELECT jsonb_build_object('user', id, 'sent', 1700000000) AS payload FROM t;
                  {generate("sent_at", "to_timestamp((payload ->> 'sent')::float8)")}; {SHEET}""")
    with keyed.connection.transaction(force_rollback=True):
        keyed.run(generate("joined_at", "timeflake_timestamp((payload ->> 'user')::uuid)"))
        assert_blocked(keyed, "428C9", "hooks.joined_at", call=ALL)
    assert rekey(keyed, ALL) == {"t": 10, "hooks": 10}


def test_an_undo_needs_no_time_column(keyed):
    keyed.run(f"{SHEET}; SELECT {ALL}; ALTER TABLE t DROP created_at")
    assert rekey(keyed, UNDO) == {"t": 10}
