"""Which ids are old, and which time their new ids take."""

import pytest

from tests.harness.support import ALL, ANSWERED_SHEET, DATED, OLD, SHEET, assert_blocked, findings, rekey, survey

WITH_FALLBACK = "timeflake_rekey_all('sheet', fallback_time => '2015-01-01Z')"
# A UUIDv4 that decodes to 2020.
PAST = "016fa936-bff0-497a-8a3c-428548fee8c9"


def years(db, table):
    return [year for (year,) in db.rows(f"SELECT extract(year FROM timeflake_timestamp(id)) FROM {table} ORDER BY 1")]


def test_a_real_time_beats_the_fallback(owner):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES;
                  CREATE TABLE settings (id uuid PRIMARY KEY); INSERT INTO settings SELECT id FROM t;
                  {SHEET}; UPDATE sheet SET kind = 'key'""")
    assert findings(owner, "blocker", ALL) == []
    rekey(owner, WITH_FALLBACK)
    assert years(owner, "t") == years(owner, "settings") == [2024]


def test_an_id_that_fits_one_key_is_old_in_none(owner):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t VALUES (timeflake_min('2024-01-01Z'));
                  CREATE TABLE cards ({DATED}); INSERT INTO cards SELECT id, '2023-01-01Z' FROM t; {SHEET}""")
    assert survey(owner) == {"t.id": ("key", 0), "cards.id": ("key", 0)}
    assert rekey(owner, ALL) == {}


def test_an_id_that_is_old_in_one_key_is_old_in_a_timeless_one(owner):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t VALUES ('{PAST}');
                  CREATE TABLE settings (id uuid PRIMARY KEY); INSERT INTO settings SELECT id FROM t;
                  {SHEET}; UPDATE sheet SET kind = 'key'""")
    assert rekey(owner, ALL) == {"t": 1, "settings": 1}


def test_a_key_without_old_rows_needs_no_time(owner):
    owner.run(f"""CREATE TABLE empty (id uuid PRIMARY KEY); CREATE TABLE fresh (id uuid PRIMARY KEY);
                  INSERT INTO fresh VALUES (timeflake()); {SHEET}""")
    assert rekey(owner, ALL) == {}
    owner.run(f"INSERT INTO empty VALUES ('{OLD}')")
    assert_blocked(owner, "22004", "public.empty.id has no time column", "audit log", call=ALL)


@pytest.mark.parametrize(
    ("neighbour", "expected"), [("DEFAULT", [2015, 2015]), ("'0170' || repeat('0', 28)", [2015, 2020, 2020])]
)
def test_a_timeless_uuidv4_that_decodes_to_the_past_is_judged_by_its_neighbours(owner, neighbour, expected):
    owner.run(f"CREATE TABLE t (id uuid PRIMARY KEY); INSERT INTO t VALUES ('{PAST}'), ('{OLD}'); {SHEET}")
    if neighbour != "DEFAULT":
        owner.run(f"INSERT INTO t VALUES (({neighbour})::uuid)")
    rekey(owner, WITH_FALLBACK)
    assert years(owner, "t") == expected


@pytest.mark.parametrize("sentinel", ["00000000-0000-0000-0000-000000000001", "ffffffff-ffff-4fff-bfff-ffffffffffff"])
def test_a_sentinel_is_kept_even_if_a_map_has_it(owner, sentinel):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t VALUES ('{sentinel}'), (DEFAULT);
                  CREATE TABLE other AS SELECT uuid '{sentinel}' AS nobody; {SHEET}""")
    assert survey(owner) == {"t.id": ("key", 0.5), "other.nobody": ("holder", 0)}
    assert rekey(owner, ALL) == {"t": 1}
    owner.run(f"INSERT INTO timeflake_map VALUES ('{sentinel}', timeflake())")
    assert rekey(owner, ALL) == {}
    assert survey(owner) == {"t.id": ("key", 0), "other.nobody": ("holder", 0)}


def test_a_version_1_id_gives_its_own_time(owner):
    of_2019, of_the_future = "0a8c6000-3e75-11e9-8a11-0b1122334455", "db4fa000-68ca-1fed-9c22-0b1122334455"
    owner.run(f"CREATE TABLE t (id uuid PRIMARY KEY); INSERT INTO t VALUES ('{of_2019}'); {SHEET}")
    rekey(owner, ALL)
    assert owner.value("SELECT timeflake_timestamp(id)::date::text FROM t") == "2019-03-04"
    owner.run(f"INSERT INTO t VALUES ('{of_the_future}')")
    rekey(owner, WITH_FALLBACK)
    assert years(owner, "t") == [2015, 2019]


def test_the_rows_of_a_temporal_key_get_one_id(owner):
    if owner.major < 18:
        pytest.skip("this server has no temporal keys")
    owner.run(f"""RESET ROLE; CREATE EXTENSION btree_gist; SET ROLE shop_owner;
        CREATE TABLE t (id uuid, valid daterange, created_at timestamptz, PRIMARY KEY (id, valid WITHOUT OVERLAPS));
        CREATE TABLE stays (id uuid, stay daterange, FOREIGN KEY (id, PERIOD stay) REFERENCES t (id, PERIOD valid));
        INSERT INTO t VALUES ('{OLD}', '[2024-01-01,)', '2024-01-01Z'), ('{OLD}', '(,2024-01-01)', '2023-01-01Z');
        INSERT INTO stays VALUES ('{OLD}', '[2023-12-30,2024-01-02)'); {SHEET}""")
    assert findings(owner, "blocker", ALL) == []
    rekey(owner, ALL)
    assert years(owner, "t") + years(owner, "stays") == [2023] * 3


def test_a_time_column_that_goes_unused_draws_a_warning(owner):
    owner.run(f"CREATE TABLE t (id uuid PRIMARY KEY, start_time date); INSERT INTO t VALUES ('{OLD}'); {SHEET}")
    assert "start_time" in owner.value("SELECT note FROM sheet")
    assert "although it has start_time" in str(findings(owner, "warning", WITH_FALLBACK))


def test_a_version_7_id_is_never_old_unless_it_lies_ahead(owner):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t VALUES ('{OLD}', '2023-01-01Z');
        INSERT INTO t VALUES (timeflake_uuidv7_at('2021-06-01Z'), '2024-01-01Z');
        INSERT INTO t VALUES (timeflake_uuidv7_at('2100-06-01Z'), '2022-01-01Z'); {ANSWERED_SHEET}""")
    assert rekey(owner, ALL) == {"t": 2}
    assert "differ from created_at by more than 24 hours: 1." in owner.value("SELECT note FROM timeflake_survey()")
    assert years(owner, "t") == [2021, 2022, 2023]


@pytest.mark.parametrize("generator", ["timeflake_uuidv7_at", "timeflake"])
def test_fallback_time_does_not_decide_which_ids_are_old(owner, generator):
    owner.run(f"""CREATE TABLE t (id uuid PRIMARY KEY); INSERT INTO t VALUES ('{OLD}');
        INSERT INTO t SELECT {generator}(now() - n * interval '1 day') FROM generate_series(1, 199) n; {SHEET}""")
    assert survey(owner) == {"t.id": ("key", 0.005)}
    assert rekey(owner, "timeflake_rekey_all('sheet', fallback_time => now())") == {"t": 1}


def test_a_handwritten_id_saves_no_uuidv4(owner):
    owner.run(f"""CREATE TABLE t (id uuid PRIMARY KEY);
                  INSERT INTO t SELECT gen_random_uuid() FROM generate_series(1, 99);
                  INSERT INTO t VALUES ('{PAST}'), ('00000001-0000-0000-0000-000000000000'); {SHEET}""")
    assert rekey(owner, WITH_FALLBACK) == {"t": 100}


def test_a_late_id_without_hyphens_that_decodes_to_a_near_time(owner):
    owner.run(f"""CREATE TABLE t (id char(32) PRIMARY KEY, created_at timestamptz DEFAULT '2024-01-01Z');
        INSERT INTO t VALUES ('{PAST.replace("-", "")}'); {SHEET}""")
    assert rekey(owner, ALL) == {"t": 1}
    assert survey(owner) == {"t.id": ("key", 0)}
