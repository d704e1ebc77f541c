"""What timeflake_survey lists."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.harness.support import ALL, DATED, KEYED, OLD, SHEET, as_superuser, findings, raises, rekey, survey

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
        ("undecided", "logs", "path", None, 0.5),
        ("undecided", "logs", "raw", None, 0.75),
        ("holder", "profiles", "avatar", None, 0),
        ("undecided", "remote", None, None, 1),
        ("holder", "tokens", "id", None, 0),
        ("key", "users", "id", "createdAt", 0.75),
    ]
    said = notes(owner)
    assert "time_zone" in said["users.id"] and "application makes" in said["users.id"]
    assert "foreign table" in said["remote."] and "bytea" in said["logs.raw"]


@pytest.mark.parametrize(
    ("columns", "guess"),
    [
        ("updated_at timestamptz, inserted_at timestamp", "inserted_at"),
        ("timestamp timestamptz, created date", "created"),
        ("created_on date, creation_time timestamptz", "creation_time"),
        ("time timestamptz, expires date", "time"),
        ("time timestamptz, uploaded_at date", "uploaded_at"),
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
    assert survey(owner) == {"mine.id": ("key", 0), "t": ("undecided", 1)}
    assert "belongs to shop_owner" in notes(owner)["t."]
    owner.ensure_role("migrator")
    owner.run("GRANT shop_owner TO migrator; SET ROLE migrator")
    assert survey(owner) == {"mine": ("undecided", 1), "t.id": ("key", 0)}


@pytest.mark.parametrize(
    ("change", "reason"),
    [("ALTER TABLE {} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "row security"),
     ("REVOKE SELECT ON {} FROM shop_owner", "right")],
)  # fmt: skip
def test_what_cannot_be_read_is_a_question(owner, change, reason):
    owner.run(f"""CREATE TABLE t ({KEYED}, body text); CREATE TABLE logs (body text) PARTITION BY HASH (body);
                  CREATE TABLE part PARTITION OF logs FOR VALUES WITH (MODULUS 1, REMAINDER 0);
                  {change.format("t")}; {change.format("logs")}""")
    assert survey(owner) == {"logs": ("undecided", 1), "t": ("undecided", 1)}
    assert all(reason in note for note in notes(owner).values())


def test_schemas(owner):
    as_superuser(owner, "CREATE SCHEMA app AUTHORIZATION shop_owner")
    owner.run(f"CREATE TABLE t ({KEYED}); CREATE TABLE app.u ({KEYED})")
    assert owner.rows("SELECT relation FROM timeflake_survey(ARRAY[' App '])") == [("app.u",)]
    for schemas in ["{nope}", "{NULL}"]:
        with raises("3F000", "does not exist"):
            owner.run(f"SELECT timeflake_survey('{schemas}')")


@pytest.mark.parametrize("locked", ["t", "notes"])
def test_a_locked_table_is_passed_over(owner, locked):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t VALUES ('{OLD}');
                  CREATE TABLE notes AS SELECT id::text AS body FROM t; SET statement_timeout = '30 s'""")
    with owner.connect() as other, other.transaction():
        other.execute(f"LOCK {locked}")
        [(relation, note)] = owner.rows("SELECT relation, note FROM timeflake_survey() WHERE kind = 'undecided'")
    assert relation == locked and "locked" in note


def test_it_keeps_no_lock(owner):
    owner.run(f"""CREATE TABLE t ({KEYED}); INSERT INTO t VALUES ('{OLD}');
                  CREATE TABLE notes AS SELECT id::text AS body FROM t""")
    with owner.connection.transaction():
        assert len(owner.rows(LISTED)) == 2
        assert owner.rows("SELECT mode FROM pg_locks WHERE relation IN ('t'::regclass, 'notes'::regclass)") == []


HOLDERS = {
    "late_text": "repeat('lorem é ', 300000) || id",
    "late_jsonb": "jsonb_build_object('body', repeat('lorem ipsum ', 900), 'author_id', id)",
    "in_hstore": "hstore('user', id::text)",
    "in_ltree": "('root.' || replace(id::text, '-', '_'))::ltree",
    "in_tsvector": "array_to_tsvector(ARRAY[id::text])",
    "in_composite": "(NULL, id)::ref",
    "in_composites": "ARRAY[(NULL, id)::ref]",
    "in_domain": "id::text::link",
    "in_range": "ids(id, id, '[]')",
    "in_bytes": r"'\xff00'::bytea || convert_to(repeat('x', 99) || upper(id::text), 'UTF8')",
    "in_byte_arrays": "ARRAY[uuid_send(id)]",
    "in_nested_bytes": "ARRAY[convert_to('id ' || id, 'UTF8')]",
}


def test_one_id_is_found_in_any_type_and_any_row(owner):
    as_superuser(owner, "CREATE EXTENSION hstore; CREATE EXTENSION ltree")
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES; SET bytea_output = escape;
        CREATE TYPE ref AS (kind text, id uuid); CREATE DOMAIN link AS text; CREATE TYPE ids AS RANGE (subtype = uuid);
        CREATE TABLE h AS SELECT {", ".join(f"{value} AS {name}" for name, value in HOLDERS.items())} FROM t;
        CREATE TABLE rare AS SELECT CASE n WHEN 19999 THEN (SELECT id::text FROM t) ELSE repeat('x', 200) END AS body
        FROM generate_series(1, 20000) n""")
    with owner.connection.transaction():
        owner.run("SET TRANSACTION READ ONLY")
        listed = survey(owner)
    assert listed.pop("rare.body") == ("holder", pytest.approx(1 / 20000))
    plain = {"h.late_jsonb": ("holder", 1), "h.in_domain": ("holder", 1)}
    assert listed == {"t.id": ("key", 1), **{f"h.{name}": ("undecided", 1) for name in HOLDERS}, **plain}
    assert owner.value("SELECT estimated_rows FROM timeflake_survey() WHERE column_name = 'body'") == 20000


@pytest.mark.parametrize(
    ("template", "kind"),
    [
        ("{}.png", "undecided"),
        ("s3://bucket/{}/original", "undecided"),
        ('{{"picture": "https://example.com/uploads/{}"}}', "undecided"),
        ("see {}/Résumé.PDF?download=1", "undecided"),
        ("{0}:{0}", "undecided"),
        ('{{"user": "{}"}}', "holder"),
        ('["{}", "0b7ac10b-58cc-4372-a567-0e02b2c3d479.png"]', "holder"),
    ],
)
def test_only_an_old_id_inside_longer_text_is_a_question(owner, template, kind):
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t VALUES ('{OLD}'); CREATE TABLE h (value text)")
    owner.run("INSERT INTO h VALUES (%s), (%s)", OLD, template.format(OLD))
    assert survey(owner)["h.value"] == (kind, 1)


def test_primary_keys_of_several_uuids(owner):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t SELECT FROM generate_series(1, 9);
        CREATE TABLE docs (id uuid, tenant uuid, PRIMARY KEY (id, tenant));
        CREATE TABLE pages (page uuid, tenant uuid, PRIMARY KEY (page, tenant));
        CREATE TABLE likes (a uuid, b uuid, PRIMARY KEY (a, b));
        INSERT INTO docs SELECT md5(id::text)::uuid, '{OLD}' FROM t;
        INSERT INTO pages SELECT gen_random_uuid(), '{OLD}' FROM t;
        INSERT INTO likes SELECT id, id FROM t""")
    proposed = {column: kind for column, (kind, _) in survey(owner).items() if kind != "undecided"}
    assert proposed == {"t.id": "key", "likes.a": "holder", "likes.b": "holder"}


def test_a_secret_is_no_candidate(owner):
    owner.run(f"""CREATE TABLE resets ("resetToken" uuid DEFAULT gen_random_uuid());
                  CREATE TABLE api_keys ({DATED}); CREATE TABLE t ({DATED})""")
    assert owner.rows("SELECT relation FROM timeflake_candidates()") == [("t",)]


def test_a_key_without_a_default_is_the_applications(owner):
    owner.run(f"""CREATE TABLE users (id uuid PRIMARY KEY, created_at timestamptz);
                  INSERT INTO users VALUES ('{OLD}', now()); {SHEET}""")
    assert "public.users.id has no default" in str(findings(owner, "warning", ALL))


def test_a_follower_is_listed_only_when_it_was_left_behind(owner):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t VALUES ('{OLD}');
        CREATE TABLE uses (id uuid REFERENCES t, link text GENERATED ALWAYS AS ('/' || id::text) STORED);
        CREATE TABLE archive () INHERITS (uses); INSERT INTO archive VALUES ('{OLD}'); {SHEET}""")
    assert survey(owner) == {"t.id": ("key", 1)}
    assert rekey(owner, ALL) == {"t": 1, "archive": 1}
    owner.run(f"INSERT INTO archive VALUES ('{OLD}')")
    assert survey(owner) == {"t.id": ("key", 0), "uses.id": ("holder", 0.5)}


def test_a_table_that_comes_and_goes_fails_no_call(owner):
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES; {SHEET}")
    as_superuser(owner, "CREATE PUBLICATION everything FOR ALL TABLES")
    done = Event()

    def stage():
        with owner.connect("shop_owner") as job:
            while not done.wait(0.002):
                job.execute("CREATE TABLE staging (id uuid PRIMARY KEY, line jsonb)")
                job.execute("INSERT INTO staging VALUES (gen_random_uuid(), '1'); SELECT pg_sleep(0.005)")
                job.execute("DROP TABLE staging")

    with ThreadPoolExecutor() as pool:
        staging = pool.submit(stage)
        try:
            for _ in range(12):
                assert survey(owner)["t.id"] == ("key", 1)
                assert findings(owner, "blocker", ALL) == []
                with owner.connection.transaction(force_rollback=True):
                    assert rekey(owner, ALL) == {"t": 1}
        finally:
            done.set()
        staging.result()


def test_a_key_under_forced_row_security_is_rekeyed_when_its_kind_is_changed(owner):
    owner.run(f"""CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES;
                  ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                  {SHEET}; UPDATE sheet SET kind = 'key'""")
    assert rekey(owner, ALL) == {"t": 1}


@pytest.mark.parametrize("first_digit", ["0", "f"], ids=["decodes to the past", "decodes to the far future"])
@pytest.mark.parametrize("is_rekeyed", [False, True], ids=["of a key", "of a map"])
def test_an_id_without_a_4_is_found_among_uuidv4s(owner, first_digit, is_rekeyed):
    rare = f"{first_digit}032ab00-9f1f-11ec-b3c8-9f6bdeced8f6"
    owner.run(f"CREATE TABLE t ({DATED}); INSERT INTO t VALUES ('{OLD}'), ('{rare}')")
    if is_rekeyed:
        rekey(owner, "timeflake_rekey('t', 'created_at')")
        owner.run("TRUNCATE t; INSERT INTO t DEFAULT VALUES; UPDATE t SET id = gen_random_uuid()")
    owner.run(f"CREATE TABLE notes AS SELECT 'see {rare}' AS note")
    assert survey(owner)["notes.note"] == ("undecided", 1)
