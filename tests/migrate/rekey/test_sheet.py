"""A whole database in one pass, and back."""

import pytest

from tests.harness.support import DATED, UNDO, as_superuser, findings, raises, rekey, snapshot

CALL = "timeflake_rekey_all('sheet', fallback_time => '2020-01-01Z', time_zone => 'UTC')"
APP = """
    CREATE TABLE users (id uuid PRIMARY KEY, created_at timestamptz, n int);
    CREATE TABLE posts (id uuid PRIMARY KEY DEFAULT timeflake(), author uuid REFERENCES users,
                        editor uuid REFERENCES users, created timestamp, n int);
    CREATE TABLE tags (id uuid PRIMARY KEY, n int);
    CREATE TABLE events (subject uuid, seen_by uuid[], url text, payload jsonb, n int);
    INSERT INTO users SELECT gen_random_uuid(), timestamptz '2024-01-01Z' + n * interval '1 microsecond', n
      FROM generate_series(1, 20) n;
    INSERT INTO posts SELECT gen_random_uuid(), id, id, '2024-06-01', n FROM users;
    INSERT INTO tags SELECT overlay(gen_random_uuid()::text PLACING 'f' FROM 1)::uuid, n FROM users;
    INSERT INTO events SELECT CASE WHEN n < 10 THEN author ELSE id END, ARRAY[author], '/posts/' || id,
                              jsonb_build_object(id, upper(author::text)), n FROM posts;
    INSERT INTO events VALUES (gen_random_uuid(), '{}', '/', '{}', 0);
    CREATE TABLE sheet AS SELECT * FROM timeflake_survey();
    UPDATE sheet SET kind = 'holder' WHERE column_name = 'url'"""
LINKED = """SELECT count(*) FROM events e JOIN posts p USING (n) JOIN users u USING (n)
            WHERE subject IN (u.id, p.id) AND seen_by = ARRAY[u.id] AND url = '/posts/' || p.id AND editor = u.id
              AND payload = jsonb_build_object(p.id, upper(u.id::text))"""


@pytest.fixture
def app(owner):
    owner.run(APP)
    return owner


def data(db):
    return sorted(db.dump("--data-only", "--exclude-table=*map", "--exclude-table=sheet").splitlines())


def test_survey_dry_run_run_survey(app):
    state = snapshot(app)
    assert findings(app, "blocker", CALL) == [] and snapshot(app) == state
    app.notices.clear()
    with app.connection.transaction():
        changed = rekey(app, CALL)
        writes = app.rows("""SELECT relname, n_tup_upd FROM pg_stat_xact_user_tables
                             WHERE n_tup_upd > 0 AND relname <> 'sheet'""")
    assert changed == dict(writes) == {"users": 20, "posts": 20, "tags": 20, "events": 20}
    phases = list(dict.fromkeys(notice.split(": ")[1] for notice in app.notices[:-1]))
    tables = [f"table {number} of 4" for number in [1, 2, 3, 4]]
    assert [phase for phase in phases if phase in {"scan", "map", *tables}] == ["scan", "map", *tables]
    assert "VACUUM" in app.notices[-1]

    assert app.value(LINKED) == 20
    assert app.value("SELECT bool_and(timeflake_timestamp(id) = '2020-01-01Z') FROM tags")
    assert app.value("SELECT count(*) FROM timeflake_map") == 60
    assert app.rows("SELECT * FROM timeflake_survey() WHERE old_share > 0") == []
    assert app.rows("SELECT relation, column_name FROM timeflake_survey() ORDER BY 1, 2") == app.rows(
        "SELECT relation, column_name FROM sheet ORDER BY 1, 2"
    )
    assert rekey(app, CALL) == {}


def test_undo_gives_back_the_old_data_so_a_wrong_zone_can_be_put_right(app):
    before = data(app)
    rekey(app, CALL.replace("UTC", "Asia/Tokyo"))
    app.run("INSERT INTO posts (author, n) SELECT id, 99 FROM users WHERE n = 1")
    since = app.value("SELECT id FROM posts WHERE n = 99")
    assert findings(app, "blocker", UNDO) == []
    assert rekey(app, UNDO) == {"users": 20, "posts": 21, "tags": 20, "events": 20}
    assert app.value("DELETE FROM posts p USING users u WHERE u.id = author AND p.n = 99 RETURNING p.id") == since
    assert data(app) == before and app.rows("TABLE timeflake_map") == []
    assert "DEFAULT" not in app.dump("--schema-only", "--table=users")

    rekey(app, CALL)
    assert app.value("SELECT bool_and(timeflake_timestamp(id) = '2024-06-01Z') FROM posts")


def test_undo_of_a_single_rekey(app):
    before = data(app)
    rekey(
        app,
        "timeflake_rekey('users', 'created_at', extra_columns => '{events.subject, events.seen_by, events.payload}')",
    )
    with raises("42P01", "map_table"):
        rekey(app, UNDO)
    rekey(app, UNDO.replace(")", ", map_table => 'users_timeflake_map')"))
    assert data(app) == before


def test_undo_never_strands_a_key(app):
    rekey(app, CALL)
    app.run("DELETE FROM sheet WHERE relation = 'tags'::regclass")
    assert "public.tags.id has new ids" in findings(app, "blocker", UNDO)[0]
    with raises("55000", "public.tags.id"):
        rekey(app, UNDO)


def test_ids_stay_valid_and_in_order(app):
    rekey(app, CALL)
    assert app.value("SELECT array_agg(n ORDER BY id) FROM users") == list(range(1, 21))
    assert {uuid.version for (uuid,) in app.rows("SELECT new_id FROM timeflake_map")} == {7}


def test_the_plain_form(app):
    expected = app.rows("SELECT timeflake_derive(id, created_at) FROM users ORDER BY n")
    rekey(app, CALL.replace(")", ", uuidv7 => false)"))
    assert app.rows("SELECT id FROM users ORDER BY n") == expected


def test_a_holder_added_later_is_brought_up_to_date(app):
    app.run("UPDATE sheet SET kind = ' Skip ' WHERE column_name = 'url'")
    assert "public.users.id" in findings(app, "summary", CALL)[0]
    rekey(app, CALL)
    assert findings(app, "summary", CALL)[0] == "No old id is left outside the skip rows."
    assert app.rows("SELECT column_name, old_share > 0.9 FROM timeflake_survey() WHERE old_share > 0") == [
        ("url", True)
    ]
    app.run("UPDATE sheet SET kind = 'holder' WHERE column_name = 'url'")
    assert rekey(app, CALL) == {"events": 20} and app.value(LINKED) == 20


def test_the_earliest_time_of_a_shared_id_counts(app):
    app.run("""CREATE TABLE cards AS SELECT id, timestamptz '2023-01-01Z' AS created FROM users;
               INSERT INTO sheet VALUES ('key', 'cards', 'id', 'created')""")
    rekey(app, CALL)
    assert app.value("SELECT count(*) FROM users JOIN cards USING (id) WHERE timeflake_timestamp(id) = created") == 20


def test_a_view_of_plain_text_is_a_sheet(app):
    app.run("""CREATE VIEW typed (kind, relation, column_name, time_column) AS
               VALUES ('KEY', ' Users ', 'ID', ' Created_At'), ('holder', 'public.events', 'subject', ''),
                      ('skip', 'events', ' SEEN_BY', NULL), ('skip', 'events', 'payload', NULL),
                      ('skip', 'gone', 'id', NULL)""")
    assert rekey(app, "timeflake_rekey_all('typed')") == {"users": 20, "posts": 20, "events": 9}


def test_further_keys_close_the_map_to_roles_that_cannot_read_them(app):
    app.run("RESET ROLE")
    app.ensure_role("reader")
    app.run("""SET ROLE shop_owner; GRANT SELECT ON users TO reader;
               ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;
               CREATE VIEW first AS SELECT * FROM sheet WHERE kind = 'holder' OR relation = 'users'::regclass""")
    may_read = "SELECT has_table_privilege('reader', 'timeflake_map', 'SELECT')"
    rekey(app, "timeflake_rekey_all('first')")
    assert app.value(may_read)
    rekey(app, CALL)
    assert not app.value(may_read)


def test_keys_in_several_schemas_need_map_table(app):
    as_superuser(app, "CREATE SCHEMA more AUTHORIZATION shop_owner; ALTER TABLE tags SET SCHEMA more")
    with raises("22023", "several schemas", "map_table"):
        rekey(app, CALL)
    rekey(app, CALL.replace(")", ", map_table => 'more.ids')"))
    assert app.value("SELECT count(*) FROM more.ids") == 60


BAD_SHEETS = [
    ("UPDATE sheet SET kind = 'hold' WHERE column_name = 'url'", "22023", "(hold, events, url): the kind is unknown"),
    ("UPDATE sheet SET kind = NULL WHERE column_name = 'url'", "22023", "events, url"),
    ("UPDATE sheet SET column_name = 'x; DROP TABLE tags' WHERE column_name = 'url'", "42703", "x; DROP TABLE tags"),
    ("UPDATE sheet SET relation = NULL WHERE column_name = 'url'", "22004", "url"),
    ("UPDATE sheet SET column_name = 'n' WHERE column_name = 'url'", "42804", "(holder, events, n)"),
    ("UPDATE sheet SET kind = 'key' WHERE column_name = 'payload'", "42804", "uuid or text"),
    ("INSERT INTO sheet VALUES ('key', 'events', 'n')", "42804", "An integer key"),
    ("UPDATE sheet SET time_column = 'author' WHERE time_column = 'created'", "42804", "(key, posts, id)"),
    ("INSERT INTO sheet VALUES ('holder', 'events', 'URL')", "42701", "public.events, url"),
    ("INSERT INTO sheet VALUES ('skip', 'events', 'url')", "42701", "holder and skip"),
    ("INSERT INTO sheet VALUES ('key', 'pg_proc', 'nope')", "42501", "must be owner"),
    ("INSERT INTO sheet VALUES ('skip', 'events')", "22023", "(skip, public.events, ) and (holder"),
    ("INSERT INTO sheet VALUES ('skip', 'events', 'nope')", "42703", "(skip, events, nope)"),
    ("INSERT INTO sheet VALUES ('skip', 'posts', 'author')", "22023", "(skip, public.posts, author)"),
    ("DROP TABLE tags", "42809", "is not a table"),
    ("DELETE FROM sheet WHERE kind = 'key'", "22023", "no row of kind key"),
    ("ALTER TABLE sheet DROP time_column", "42703", "no column time_column"),
    (
        "ALTER TABLE sheet ALTER relation TYPE text; INSERT INTO sheet VALUES ('key', 'tags; DROP TABLE tags', 'id')",
        "42602",
        "tags; DROP TABLE tags",
    ),
]


def test_a_bad_sheet_is_a_blocker_that_names_the_row(app):
    for edit, sqlstate, phrase in BAD_SHEETS:
        with app.connection.transaction(force_rollback=True):
            app.run(edit)
            [blocker] = findings(app, "blocker", CALL)
            assert phrase in blocker, edit
            with raises(sqlstate, phrase):
                rekey(app, CALL)


def test_a_key_without_a_time_needs_a_fallback(app):
    call = "timeflake_rekey_all('sheet', time_zone => 'UTC')"
    assert [blocker.split(".")[1] for blocker in findings(app, "blocker", call)] == ["tags"]
    with raises("22004", "fallback_time"):
        rekey(app, call)


def test_only_rows_whose_key_is_in_the_map_are_written(owner):
    owner.run(f"""CREATE TABLE t ({DATED}, parent uuid REFERENCES t);
                  INSERT INTO t VALUES (DEFAULT), (timeflake('2024-01-01Z'));
                  CREATE TABLE sheet AS SELECT * FROM timeflake_survey()""")
    assert rekey(owner, "timeflake_rekey_all('sheet')") == {"t": 1}
    owner.run("INSERT INTO t VALUES ('f47ac10b-58cc-4372-a567-0e02b2c3d479')")
    assert rekey(owner, "timeflake_rekey_all('sheet', undo => true)") == {"t": 1}
