"""The dry run's summary rests on the rows, and not on the survey's guess."""

import pytest

from tests.harness.support import ALL, DATED, OLD, SHEET, findings, rekey

DONE = "No old id is left outside the skip rows."
STRANGERS = "UUIDs in public.x.v that have no time and come from no key, and so stay: {}."
# A UUIDv4 that decodes to 2020.
PAST = "016fa936-bff0-497a-8a3c-428548fee8c9"


@pytest.fixture
def keyed(owner):
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t SELECT FROM generate_series(1, 7); {SHEET}")
    return owner


def test_it_counts_each_keys_ids(keyed):
    assert findings(keyed, "summary", ALL)[1:] == ["Ids of the key public.t.id that would change: 7."]


@pytest.mark.parametrize(
    "value", [f"uuid '{OLD}'", f"uuid '{PAST}'", f"'see {OLD}'", f"to_jsonb(text '{OLD.replace('-', '')}')"]
)
def test_it_names_a_column_with_uuidv4s_of_no_key(keyed, value):
    rekey(keyed, ALL)
    keyed.run(f"CREATE TABLE x AS SELECT {value} AS v")
    assert findings(keyed, "summary", ALL) == [DONE, STRANGERS.format(1)]
    keyed.run("INSERT INTO sheet VALUES ('skip', 'x', 'v')")
    assert findings(keyed, "summary", ALL) == [DONE]


@pytest.mark.parametrize("value", ["md5(n::text)", "encode(sha256(n::text::bytea), 'hex')", "timeflake()"])
def test_it_does_not_name_what_looks_like_one_by_chance(keyed, value):
    rekey(keyed, ALL)
    keyed.run(f"CREATE TABLE x AS SELECT {value} AS v FROM generate_series(1, 2000) n")
    assert findings(keyed, "summary", ALL) == [DONE]


def test_that_of_one_table_speaks_of_that_table(keyed):
    keyed.run(f"CREATE TABLE fresh ({DATED}); INSERT INTO fresh VALUES (timeflake_uuidv7())")
    assert findings(keyed, "summary", "timeflake_rekey('fresh', 'created_at')") == [DONE]
