"""The internals stay out of the user's schema, grants and dumps."""

from tests.harness.support import DATED

# An argument of each type, for the functions that CALLS does not have.
ARGUMENTS = {
    "uuid": "'0194a2b3-c4d5-7e6f-8a1b-2c3d4e5f6071'::uuid",
    "timestamp with time zone": "now()",
    "bigint": "1::bigint",
    "numeric": "1::numeric",
    "bytea": "'0123456789abcdef'::bytea",
}
CALLS = {
    "timeflake_from_base62": "(' 2i1KoFfY3auBS745gImbZ')",
    "timeflake_from_hex": "(' 016fa936bff0997a0a3c428548fee8c9')",
    "timeflake_from_ulid": "(' 01jjhb7h6nfsqrm6sc7n75yr3h')",
    "timeflake_parse": "(' 2i1KoFfY3auBS745gImbZ')",
    "timeflake_try_parse": "(' bad')",
    "timeflake_text_timestamp": "(' 2i1KoFfY3auBS745gImbZ')",
    "timeflake_to_typeid": f"({ARGUMENTS['uuid']}, 'user')",
    "timeflake_from_typeid": "(' user_01jjhb7h6nfsqrm6sc7n75yr3h', 'user')",
    "timeflake_survey": "()",
    "timeflake_adopt": "('t')",
    "timeflake_guard": "('u')",
    "timeflake_rekey": "('t', 'created_at', extra_columns => '{u.doc}')",
    "timeflake_rekey_plan": "('t', 'created_at', extra_columns => '{u.doc}')",
    "timeflake_rekey_all": "('sheet')",
    "timeflake_rekey_all_plan": "('sheet')",
}
PUBLIC_FUNCTIONS = """
    SELECT oid::regprocedure::text, proname, proargtypes::oid[]::regtype[]::text[] FROM pg_proc
    WHERE proname ~ '^timeflake' AND proname !~ 'create_casts|guard_trigger'"""


def test_the_users_schema_holds_only_documented_functions(db):
    """test_pages.py shows that the reference has every function of this prefix."""
    members = """SELECT DISTINCT type, starts_with(identity, 'public.timeflake')
                 FROM pg_depend, pg_identify_object(classid, objid, objsubid)
                 WHERE refobjid = 'public'::regnamespace AND type <> 'extension'"""
    assert db.rows(members) == [("function", True)]


def test_dropping_the_extension_leaves_nothing(new_database):
    db = new_database()
    objects = "SELECT (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_type), count(*) FROM pg_namespace"
    before = db.rows(objects)
    db.install().run("DROP EXTENSION timeflake")
    assert db.rows(objects) == before


def test_a_dump_names_no_internal_whatever_was_granted(new_database):
    db = new_database()
    db.ensure_role("app")
    db.run("""ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
              ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO app;
              ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO app""")
    db.install().run(f"""
        REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC; GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO app;
        CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES;
        SELECT timeflake_rekey('t', 'created_at', map_table => 'pairs'); SELECT timeflake_guard('t');
        CREATE VIEW recent AS SELECT * FROM t WHERE timeflake_since(id, now())""")
    assert "_timeflake" not in db.dump() and "timeflake_guard_trigger" in db.dump()


def test_a_right_to_one_function_is_enough_for_it(new_database, edition):
    db = new_database()
    db.ensure_role("app")
    db.run("""ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
              ALTER DEFAULT PRIVILEGES REVOKE USAGE ON TYPES FROM PUBLIC; GRANT CREATE ON SCHEMA public TO app""")
    db.install(edition).run(f"""
        SET ROLE app;
        CREATE TABLE t ({DATED}); INSERT INTO t SELECT FROM generate_series(1, 300);
        CREATE TABLE u (id uuid PRIMARY KEY, doc jsonb); INSERT INTO u SELECT '{"0" * 32}', to_jsonb(id) FROM t LIMIT 1;
        CREATE TABLE sheet (kind, relation, column_name, time_column)
          AS VALUES ('key', 't', 'id', 'created_at'), ('holder', 'u', 'doc', NULL);
        -- A role that may insert also needs the new default.
        REVOKE INSERT ON t FROM app;
        RESET ROLE""")
    functions = db.rows(PUBLIC_FUNCTIONS)
    for signature, name, types in functions:
        arguments = CALLS.get(name) or f"({', '.join(ARGUMENTS[each] for each in types)})"
        with db.connection.transaction(force_rollback=True):
            assert not db.value("SELECT has_function_privilege('app', %s, 'EXECUTE')", signature)
            db.run(f"GRANT EXECUTE ON FUNCTION {signature} TO app; SET LOCAL ROLE app; SELECT {name}{arguments}")
    assert len(functions) > 35


def test_a_time_condition_uses_the_key_after_a_blanket_revoke(db):
    db.ensure_role("app")
    db.run("""CREATE TABLE t (id uuid PRIMARY KEY); REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
              GRANT SELECT ON t TO app; GRANT EXECUTE ON FUNCTION timeflake_timestamp TO app; SET ROLE app""")
    assert "Index Cond" in db.plan("SELECT FROM t WHERE timeflake_timestamp(id)::date = current_date")
