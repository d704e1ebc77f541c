-- @include extension_schema.sql

-- This runs as a superuser, so the queries below must find nothing that a user has planted.
-- PostgreSQL puts the caller's search_path back when the script ends.
SET LOCAL search_path = pg_catalog, pg_temp;

-- @include close_maps.sql

DO $timeflake$
DECLARE
  statement text;
BEGIN
  -- Earlier releases kept their internals beside the public functions.
  FOR statement IN
    SELECT format('DROP %s %s', upper(kind), string_agg(member.identity, ', '))
    FROM pg_extension e
    JOIN pg_depend d ON (d.refclassid, d.refobjid, d.deptype) = ('pg_extension'::regclass, e.oid, 'e')
    CROSS JOIN pg_identify_object(d.classid, d.objid, 0) AS member (kind)
    WHERE e.extname = 'timeflake'
      -- After pg_upgrade, a type and a function can have the same oid.
      AND (d.classid, d.objid) IN (SELECT p.tableoid, p.oid FROM pg_proc p
                                   WHERE p.pronamespace = e.extnamespace AND p.proname ~ '^_timeflake'
                                   UNION ALL
                                   SELECT t.tableoid, t.oid FROM pg_type t
                                   WHERE t.typnamespace = e.extnamespace AND t.typtype = 'c')
    GROUP BY kind
    ORDER BY kind
  LOOP
    EXECUTE statement;
  END LOOP;

  -- PostgreSQL takes a closed map's rights for the extension's own, and pg_dump would leave them out.
  WITH forgotten AS (
    DELETE FROM pg_init_privs i
    WHERE i.classoid = 'pg_class'::regclass AND i.objoid IN (SELECT _timeflake.all_maps()::oid)
    RETURNING i.classoid, i.objoid
  )
  DELETE FROM pg_shdepend d
  USING pg_database db
  WHERE (d.dbid, db.datname, d.deptype) = (db.oid, current_database(), 'i')
    AND (d.classid, d.objid) IN (TABLE forgotten);
END $timeflake$;
