"""What timeflake_survey lists."""

import pytest

from tests.cluster.support import KEYED, as_superuser, raises

LISTED = "SELECT kind, relation, column_name, time_column, old_share FROM timeflake_survey()"


def notes(db):
    return dict(db.rows("SELECT format('%s.%s', relation, column_name), note FROM timeflake_survey()"))


def test_keys_holders_and_what_cannot_follow(owner):
    owner.run("""CREATE TABLE users (id uuid PRIMARY KEY, "createdAt" timestamp, updated_at timestamptz, name text);
        INSERT INTO users SELECT gen_random_uuid(), '2024-01-01', now(), 'Ann' FROM generate_series(1, 3);
        INSERT INTO users VALUES (timeflake('2024-01-01Z'), '2024-01-01');
        CREATE TABLE profiles (id uuid PRIMARY KEY REFERENCES users, avatar uuid, digest text DEFAULT md5(''));
        CREATE TABLE tokens (user_id uuid REFERENCES users, id uuid, expires_at date, PRIMARY KEY (user_id, id));
        CREATE TABLE links (a uuid, b uuid, PRIMARY KEY (a, b));
        CREATE TABLE logs AS SELECT '/u/' || id AS path, to_jsonb(id) AS body, uuid_send(id) AS raw FROM users;
        INSERT INTO logs VALUES ('/', NULL, NULL), ('/about', NULL, NULL);
        CREATE TABLE prisma (id text PRIMARY KEY); INSERT INTO prisma VALUES (gen_random_uuid());
        CREATE TABLE countries (id text PRIMARY KEY); INSERT INTO countries VALUES ('fr')""")
    as_superuser(
        owner,
        """CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
        CREATE FOREIGN TABLE remote (id uuid, name text) SERVER far; ALTER TABLE remote OWNER TO shop_owner""",
    )
    assert owner.rows(LISTED) == [
        ("holder", "links", "a", None, 0),
        ("holder", "links", "b", None, 0),
        ("holder", "logs", "body", None, 0.75),
        ("holder", "logs", "path", None, 0.5),
        ("skip", "logs", "raw", None, 0.75),
        ("skip", "prisma", "id", None, 0),
        ("holder", "profiles", "avatar", None, 0),
        ("skip", "remote", "id", None, None),
        ("key", "tokens", "id", None, 0),
        ("key", "users", "id", "createdAt", 0.75),
    ]
    said = notes(owner)
    assert "time_zone" in said["users.id"] and "fallback_time" in said["tokens.id"]
    assert "A text key that holds UUIDs" in said["prisma.id"] and "bytea" in said["logs.raw"]


@pytest.mark.parametrize(
    ("columns", "guess"),
    [
        ("updated_at timestamptz, inserted_at timestamp", "inserted_at"),
        ("timestamp timestamptz, created date", "created"),
        ("created_on date, creation_time timestamptz", "creation_time"),
        ("date_joined timestamptz, last_login timestamptz", "date_joined"),
        ("created_at text, created_by_at date, recreated_at date, expires_at date", None),
    ],
)
def test_the_guess_of_the_time_column(owner, columns, guess):
    owner.run(f"CREATE TABLE t (id uuid PRIMARY KEY, {columns})")
    assert owner.value("SELECT time_column FROM timeflake_survey()") == guess


def test_partitions_and_rings(owner):
    owner.run(f"""CREATE TABLE parted ({KEYED}, other uuid) PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE TABLE x ({KEYED}); CREATE TABLE y ({KEYED}, FOREIGN KEY (id) REFERENCES x);
        ALTER TABLE x ADD FOREIGN KEY (id) REFERENCES y""")
    assert [row[:3] for row in owner.rows(LISTED)] == [
        ("key", "parted", "id"),
        ("holder", "parted", "other"),
        ("key", "x", "id"),
        ("key", "y", "id"),
    ]


def test_only_the_roles_own_tables_are_read(owner):
    owner.run(f"CREATE TABLE t ({KEYED}); SELECT timeflake_rekey('t', 'at'); RESET ROLE; CREATE TABLE mine ({KEYED})")
    owner.run(f"CREATE TABLE member ({KEYED}); ALTER EXTENSION plpgsql ADD TABLE member")
    assert [row[1] for row in owner.rows(LISTED)] == ["mine"]
    assert "left out: shop_owner" in owner.notices[-1] and "SET ROLE" in owner.notices[-1]
    owner.ensure_role("migrator")
    owner.run("GRANT shop_owner TO migrator; SET ROLE migrator")
    assert [row[1] for row in owner.rows(LISTED)] == ["t"]


def test_what_cannot_be_read_is_listed_with_a_note(owner):
    owner.run(f"CREATE TABLE t ({KEYED}, body text); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    assert owner.rows(LISTED) == [("key", "t", "id", None, None), ("holder", "t", "body", None, None)]
    assert "could not be read" in notes(owner)["t.id"]


def test_schemas(owner):
    as_superuser(owner, "CREATE SCHEMA app AUTHORIZATION shop_owner")
    owner.run(f"CREATE TABLE t ({KEYED}); CREATE TABLE app.u ({KEYED})")
    assert owner.rows("SELECT relation FROM timeflake_survey(ARRAY[' App '])") == [("app.u",)]
    for schemas in ["{nope}", "{NULL}"]:
        with raises("3F000", "does not exist"):
            owner.run(f"SELECT timeflake_survey('{schemas}')")


@pytest.mark.parametrize("locked", ["t", "notes"])
def test_a_locked_table_is_passed_over(owner, locked):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES;
                  CREATE TABLE notes AS SELECT id::text AS body FROM t; SET statement_timeout = '30 s'""")
    with owner.connect() as other, other.transaction():
        other.execute(f"LOCK {locked}")
        assert any("lock" in note or "not be read" in note for note in filter(None, notes(owner).values()))


def test_it_keeps_no_lock(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES;
                  CREATE TABLE notes AS SELECT id::text AS body FROM t""")
    with owner.connection.transaction():
        assert len(owner.rows(LISTED)) == 2
        assert owner.rows("SELECT mode FROM pg_locks WHERE relation IN ('t'::regclass, 'notes'::regclass)") == []
