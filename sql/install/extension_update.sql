-- @include extension_refuse_pg_catalog.sql

-- This runs as a superuser, so the queries below must find nothing that a user has planted.
-- PostgreSQL puts the caller's search_path back when the script ends.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $timeflake$
DECLARE
  own_functions oid[];
  own_types oid[];
  statements text;
BEGIN
  -- @include extension_members.sql

  -- @include retire.sql
END $timeflake$;

SET LOCAL search_path = @extschema@, pg_temp;

-- @sources as statements
SET LOCAL search_path = pg_catalog, pg_temp;

DO $timeflake$
DECLARE
  -- current_user is the superuser that runs a trusted extension's script.
  updater CONSTANT name := coalesce(nullif(current_setting('role'), 'none')::name, session_user);
  own_functions oid[];
  own_types oid[];
  closed_maps oid[];
  statements text;
BEGIN
  -- @include extension_members.sql

  -- @include succeed.sql

  closed_maps := @extschema@._timeflake_close_maps(updater);

  -- PostgreSQL takes what a script grants for the extension's own, and pg_dump would leave it out.
  WITH forgotten AS (
    DELETE FROM pg_init_privs i
    WHERE i.classoid = 'pg_proc'::regclass AND i.objoid = ANY (own_functions)
       OR i.classoid = 'pg_class'::regclass AND i.objoid = ANY (closed_maps)
    RETURNING i.classoid, i.objoid
  )
  DELETE FROM pg_shdepend d
  USING pg_database db
  WHERE (d.dbid, db.datname, d.deptype) = (db.oid, current_database(), 'i')
    AND (d.classid, d.objid) IN (TABLE forgotten);
END $timeflake$;
