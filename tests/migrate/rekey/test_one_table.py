"""What timeflake_rekey must handle."""

import re

import pytest

from tests.harness.support import REKEY_USERS, decided_sheet, rekey, schema_changes, snapshot

ODD = '"Odd ""Schema"""."Order %s.Notes"'
REFERENCES = {
    "shop.users": ["id", "invited_by"],
    "shop.profiles": ["user_id"],
    "shop.photos": ["profile_id"],
    "shop.orders": ["user_id", "approved_by", "reviewed_by"],
    "shop.sessions": ["user_id"],
    "shop.legacy": ["user_id"],
    "shop.follows": ["a", "b"],
    "shop.friendships": ["lo", "hi"],
    ODD: ['"User ID"'],
    "shop.events": ["user_id"],
    "shop.notes": ["user_id"],
    "shop.notes_archive": ["user_id"],
    "shop.secrets": ["user_id"],
    "shop.loose": ["user_id"],
}
SMALL = """CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at timestamptz, n serial);
           INSERT INTO t (at) SELECT timestamptz '2024-01-01Z' + n * interval '1 day' FROM generate_series(1, 50) n"""


def relationships(db):
    """For each referencing row, which user it points at. An orphan shows its id."""
    queries = [
        f"SELECT t.n, coalesce(u.n::text, t.{column}::text) FROM {table} t "
        f"LEFT JOIN shop.users u ON u.id = t.{column} ORDER BY 1;"
        for table, columns in REFERENCES.items()
        for column in columns
    ]
    return db.psql("\n".join(queries))


def assert_only_default_and_map_changed(before, after, map_name):
    gone, new = schema_changes(before, after)
    assert gone and all("DEFAULT gen_random_uuid()" in line for line in gone)
    kept = {line.replace("gen_random_uuid()", "public.timeflake_uuidv7()") for line in gone}
    columns = {"old_id uuid NOT NULL,", "new_id uuid", ");"}
    assert [line for line in new if line not in kept | columns and map_name not in line] == []


def test_every_reference_follows_and_nothing_else_changes(shop):
    before, schema = relationships(shop), shop.dump("--schema-only")
    expected = shop.rows(
        "SELECT id, timeflake_derive_uuidv7(id, coalesce(created_at, '2021-01-01Z')) FROM shop.users ORDER BY n"
    )
    changed = rekey(shop, REKEY_USERS)

    assert changed.keys() == REFERENCES.keys()
    assert [changed[f"shop.{table}"] for table in ["users", "secrets", "events", "legacy"]] == [500, 400, 250, 50]
    assert all(any(notice.startswith("NOTICE") and table in notice for notice in shop.notices) for table in changed)
    assert any("VACUUM" in notice for notice in shop.notices)
    assert relationships(shop) == before
    assert shop.rows("SELECT id FROM shop.users ORDER BY n") == [(new,) for _, new in expected]
    assert sorted(shop.rows("TABLE shop.users_timeflake_map")) == sorted(expected)
    assert shop.value(
        "SELECT pg_get_userbyid(relowner) = current_user FROM pg_class WHERE relname = 'users_timeflake_map'"
    )
    assert shop.value("SELECT count(*) FROM shop.audit") == 0
    assert shop.value("SELECT count(*) FROM shop.user_totals JOIN shop.users ON id = user_id") == 500
    assert shop.value("SELECT count(DISTINCT updated_at) FROM (SELECT updated_at FROM shop.users UNION "
                      "SELECT updated_at FROM shop.orders) u") == 1  # fmt: skip
    assert_only_default_and_map_changed(schema, shop.dump("--schema-only"), "users_timeflake_map")

    state = snapshot(shop)
    assert rekey(shop, REKEY_USERS) == {}
    assert snapshot(shop) == state


def test_partitioned_parent_and_child(shop):
    schema = shop.dump("--schema-only")
    assert rekey(shop, "timeflake_rekey('shop.events', 'created_at')") == {"shop.events": 250, "shop.event_tags": 250}
    assert shop.value("SELECT count(*) FROM shop.event_tags t JOIN shop.events e ON e.id = event_id AND e.n = t.n "
                      "WHERE timeflake_timestamp(id) = date_trunc('milliseconds', created_at)") == 250  # fmt: skip
    assert_only_default_and_map_changed(schema, shop.dump("--schema-only"), "events_timeflake_map")


def test_the_plan_changes_nothing_and_its_sql_is_what_runs(shop):
    state = snapshot(shop)
    plan = shop.rows(f"SELECT * FROM {REKEY_USERS.replace('rekey', 'rekey_plan')}")
    assert [step for step, _, _ in plan] == list(range(1, len(plan) + 1))
    assert {kind for _, kind, _ in plan} == {"warning", "summary", "disk", "sql"}
    assert snapshot(shop) == state

    rows = "SELECT u.id, invited_by, o.user_id FROM shop.users u JOIN shop.orders o USING (n) ORDER BY n"
    pairs = "SELECT id, timeflake_derive_uuidv7(id, coalesce(created_at, '2021-01-01Z')) FROM shop.users"
    with shop.connection.transaction(force_rollback=True):
        for _, kind, detail in plan:
            # The statement that fills the map takes the run's findings as parameters.
            if kind == "sql":
                shop.run(re.sub(r"SELECT \* FROM \S+new_pairs.*", pairs, detail))
        by_hand = shop.rows(rows)
    assert by_hand != shop.rows(rows)
    rekey(shop, REKEY_USERS)
    assert by_hand == shop.rows(rows)


def test_extra_columns_in_a_later_run(owner):
    owner.run(f"{SMALL}; SELECT timeflake_rekey('t', 'at'); CREATE TABLE loose AS SELECT old_id FROM t_timeflake_map")
    assert rekey(owner, "timeflake_rekey('t', 'at', extra_columns => ARRAY[' Public.LOOSE.old_id '])") == {"loose": 50}
    assert owner.value("SELECT count(*) FROM loose JOIN t ON id = old_id") == 50


@pytest.mark.parametrize(("kind", "expected"), [("timestamp", "2024-07-01 10:00Z"), ("date", "2024-06-30 22:00Z")])
def test_time_zone(owner, kind, expected):
    owner.run(
        f"CREATE TABLE t (id uuid PRIMARY KEY, at {kind}); INSERT INTO t VALUES (gen_random_uuid(), '2024-07-01 12:00')"
    )
    owner.run("SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'SQL, DMY'")
    rekey(owner, "timeflake_rekey('t', ' AT', time_zone => ' europe/berlin ')")
    assert owner.value(f"SELECT timeflake_timestamp(id) = '{expected}' FROM t")


def test_ids_that_fit_their_time_and_an_adopted_default_are_kept(owner):
    owner.run(SMALL + "; SELECT timeflake_adopt('t', generator => 'timeflake_uuidv7'); SET DateStyle = 'SQL, DMY'")
    owner.run("SET TimeZone = 'Asia/Kolkata'")
    owner.run("""INSERT INTO t VALUES (DEFAULT, now(), -1), (DEFAULT, NULL, -2),
        (timeflake('2024-01-02Z'), '2024-01-01Z', -3), (timeflake('2024-01-01Z'), '2024-01-02Z', -4),
        (timeflake_min('2024-01-02 00:00:00.001Z'), '2024-01-01Z', 51), (timeflake_min('2019-01-01Z'), NULL, -5),
        (timeflake('2999-01-01Z'), NULL, 53)""")
    kept = owner.rows("SELECT id FROM t WHERE n < 0 ORDER BY n")
    decided_sheet(owner)
    assert rekey(owner, "timeflake_rekey_all('sheet', fallback_time => '2020-03-04Z')") == {"t": 52}
    assert owner.rows("SELECT id FROM t WHERE n < 0 ORDER BY n") == kept
    assert owner.value("SELECT timeflake_timestamp(id) = '2020-03-04Z' FROM t WHERE n = 53")
    assert "DEFAULT public.timeflake_uuidv7()" in owner.dump("--schema-only", "--table=t")


def test_cycles_deferred_constraints_and_per_partition_details(owner):
    owner.run(
        SMALL
        + """;
        CREATE TABLE twin (id uuid PRIMARY KEY REFERENCES t, n int, CONSTRAINT later UNIQUE (n, id) DEFERRABLE);
        INSERT INTO twin SELECT id, n FROM t;
        ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES twin DEFERRABLE, ADD CONSTRAINT recent CHECK (n > 25) NOT VALID;
        COMMENT ON CONSTRAINT recent ON t IS 'it''s new';
        CREATE TABLE kinds (kind int PRIMARY KEY); INSERT INTO kinds VALUES (1);
        CREATE TABLE parted (id uuid REFERENCES t MATCH FULL, kind int REFERENCES kinds INITIALLY DEFERRED, n int)
          PARTITION BY HASH (id);
        CREATE TABLE p0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE p1 (n int, kind int, id uuid CONSTRAINT own_name REFERENCES t MATCH FULL);
        ALTER TABLE parted ATTACH PARTITION p1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        COMMENT ON CONSTRAINT own_name ON p1 IS 'mine'; COMMENT ON CONSTRAINT parted_id_fkey ON p0 IS 'copy';
        INSERT INTO parted SELECT id, 1, n FROM t;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'fired for %', NEW; END $$"""
    )
    owner.run("""CREATE TRIGGER moved AFTER INSERT OR DELETE OR UPDATE ON parted FOR EACH ROW EXECUTE FUNCTION fail();
        CREATE TRIGGER whole BEFORE UPDATE ON parted EXECUTE FUNCTION fail();
        CREATE CONSTRAINT TRIGGER checked AFTER UPDATE ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail();
        ALTER TABLE p0 ENABLE REPLICA TRIGGER moved; ALTER TABLE p1 DISABLE TRIGGER moved""")
    catalog = """SELECT conrelid::regclass::text, conname, convalidated, conparentid <> 0, obj_description(oid)
                 FROM pg_constraint WHERE connamespace = 'public'::regnamespace AND conname !~ 'map' ORDER BY 1, 2"""
    schema, constraints = owner.dump("--schema-only"), owner.rows(catalog)
    assert rekey(owner, "timeflake_rekey('t', 'at')") == {"t": 50, "twin": 50, "parted": 50}
    assert owner.value("SELECT count(*) FROM t NATURAL JOIN twin NATURAL JOIN parted") == 50
    assert owner.rows(catalog) == constraints
    assert_only_default_and_map_changed(schema, owner.dump("--schema-only"), "t_timeflake_map")


def test_inheritance_children_of_the_table_itself(owner):
    owner.run(SMALL + "; CREATE TABLE archive () INHERITS (t); INSERT INTO archive (at) VALUES ('2020-01-01Z')")
    assert rekey(owner, "timeflake_rekey('t', 'at')") == {"t": 50, "archive": 1}
    assert owner.value("SELECT bool_and(timeflake_timestamp(id) = at) FROM t")


def test_names_that_contain_sql_stay_names(owner):
    table, key, time = '"x""; DROP TABLE t; --%s$$\\ and a name too long for a suffix"', '"\'); --%I"', '"a.b$1"'
    owner.run(
        SMALL
        + f"""; CREATE TABLE {table} ({key} uuid PRIMARY KEY, {time} date, "m" uuid REFERENCES {table});
        INSERT INTO {table} SELECT id, at, id FROM t; CREATE TABLE old_id (new_id uuid REFERENCES {table});
        INSERT INTO old_id SELECT id FROM t; UPDATE t SET id = DEFAULT"""
    )
    call = "timeflake_rekey(%s::text::regclass, %s, %s, time_zone => 'UTC')"
    assert "blocker" not in str(
        owner.rows(f"SELECT kind FROM {call.replace('rekey', 'rekey_plan')}", table, time[1:-1], None)
    )
    for expected in [[(50,), (50,)], []]:
        assert owner.rows(f"SELECT changed_rows FROM {call}", table, time[1:-1], key[1:-1]) == expected
    assert owner.value("SELECT count(*) FROM t") == 50
    owner.run("SELECT timeflake_adopt(%s::text::regclass)", table)


def test_map_table_and_an_empty_table(owner):
    owner.run("CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz)")
    assert rekey(owner, """timeflake_rekey('t', 'at', map_table => 'public."Old; URLs"')""") == {}
    assert owner.rows('SELECT old_id, new_id FROM "Old; URLs"') == []


def test_the_maps_columns_and_marker_are_format_1(owner):
    owner.run(SMALL.replace("(id uuid", '("Id" uuid') + "; SELECT timeflake_rekey('t', 'at')")
    assert owner.value("SELECT obj_description('t_timeflake_map'::regclass)") == 'timeflake map of public.t."Id"'
    assert owner.rows("""SELECT pg_get_constraintdef(oid) FROM pg_constraint
                         WHERE conrelid = 't_timeflake_map'::regclass AND contype <> 'n' ORDER BY 1""") == [
        ("PRIMARY KEY (old_id)",),
        ("UNIQUE (new_id)",),
    ]


def test_an_id_changes_once_though_its_time_was_edited(owner):
    owner.run(SMALL + "; SELECT timeflake_rekey('t', 'at'); UPDATE t SET at = '2020-01-01Z'")
    assert rekey(owner, "timeflake_rekey('t', 'at')") == {}


def test_a_row_that_comes_back_with_its_old_id_gets_the_same_new_one(owner):
    owner.run(SMALL + "; SELECT timeflake_rekey('t', 'at')")
    ids = owner.rows("SELECT id FROM t ORDER BY n")
    owner.run("UPDATE t SET id = old_id, at = '2020-01-01Z' FROM t_timeflake_map WHERE id = new_id AND n = 1")
    assert rekey(owner, "timeflake_rekey('t', 'at')") == {"t": 1}
    assert owner.rows("SELECT id FROM t ORDER BY n") == ids


@pytest.mark.parametrize("identity", ["NOTHING", "DEFAULT", "FULL"])
def test_a_published_table_without_a_key_keeps_its_replica_identity(owner, identity):
    owner.run(f"""{SMALL}; CREATE TABLE uses AS SELECT id FROM t;
        ALTER TABLE uses ADD FOREIGN KEY (id) REFERENCES t, REPLICA IDENTITY {identity};
        RESET ROLE; CREATE PUBLICATION changes FOR TABLE uses; SET ROLE shop_owner""")
    assert rekey(owner, "timeflake_rekey('t', 'at')") == {"t": 50, "uses": 50}
    assert owner.value("SELECT relreplident FROM pg_class WHERE relname = 'uses'") == identity[0].lower()
