"""What Citus and TimescaleDB cannot do is a blocker.

Neither Debian nor conda-forge packages them. A rekey only asks their catalogs, so these tests fill such catalogs.
"""

import pytest

from tests.harness.support import KEYED, as_superuser, findings, raises, rekey

EXTENSION = """INSERT INTO pg_extension (oid, extname, extowner, extnamespace, extrelocatable, extversion)
               VALUES (9999, '{}', 10, 11, false, '1')"""
CITUS = f"""{EXTENSION.format("citus")};
    SET allow_system_table_mods = on;
    CREATE VIEW pg_catalog.pg_dist_partition AS SELECT 'uses'::regclass AS logicalrelid, {{}}::text AS partkey;
    CREATE FUNCTION pg_catalog.column_to_column_name(regclass, text) RETURNS text RETURN $2;
    GRANT SELECT ON pg_dist_partition TO PUBLIC"""
TIMESCALE = f"""{EXTENSION.format("timescaledb")};
    CREATE SCHEMA timescaledb_information;
    CREATE VIEW timescaledb_information.dimensions AS
      SELECT name 'public' AS hypertable_schema, name 't' AS hypertable_name, name '{{}}' AS column_name;
    CREATE VIEW timescaledb_information.chunks AS
      SELECT *, {{}} AS is_compressed FROM timescaledb_information.dimensions;
    GRANT USAGE ON SCHEMA timescaledb_information TO PUBLIC;
    GRANT SELECT ON ALL TABLES IN SCHEMA timescaledb_information TO PUBLIC"""
USES = "CREATE TABLE uses (id uuid REFERENCES t, tenant int)"
TRIGGER = "CREATE TRIGGER same BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"


@pytest.mark.parametrize(
    ("tables", "catalogs", "phrase"),
    [
        (USES, CITUS.format("'tenant'"), None),
        (USES, CITUS.format("'id'"), "distribution column id"),
        (USES, CITUS.format("NULL"), "reference table"),
        (f"{USES}; ALTER TABLE uses ADD other uuid REFERENCES t", CITUS.format("'tenant'"), "more than one"),
        ("", TIMESCALE.format("at", "false"), None),
        ("", TIMESCALE.format("at", "true"), "compressed chunks"),
        ("", TIMESCALE.format("id", "false"), "partitioned on id"),
        (USES, TIMESCALE.format("at", "false"), "uses_id_fkey"),
        (TRIGGER, TIMESCALE.format("at", "false"), "has triggers"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_blocker(owner, tables, catalogs, phrase):
    owner.run(f"CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES; {tables}")
    as_superuser(owner, catalogs)
    if phrase:
        [blocker] = findings(owner, "blocker")
        assert phrase in blocker
        with raises("0A000", phrase):
            rekey(owner)
    else:
        assert rekey(owner) == {"t": 1}


def test_a_shard_gets_a_statement_that_needs_nothing_of_this_backend(owner):
    owner.run(f"CREATE TABLE t ({KEYED}); INSERT INTO t DEFAULT VALUES; {USES}")
    as_superuser(owner, CITUS.format("'tenant'"))
    [update] = [sql for sql in findings(owner, "sql") if sql.startswith("UPDATE ONLY public.uses")]
    assert "._timeflake" not in update
    assert "ctid" not in update
