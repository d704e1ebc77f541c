-- The function of a guard's triggers. The core file has it too, so that a guard outlasts the migration.
-- It runs with the rights of whoever inserts, and so calls only built-in functions.

CREATE FUNCTION timeflake_guard_trigger() RETURNS trigger
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- The trigger's condition follows a renamed column, which an argument would not.
  column_name CONSTANT name := (
    SELECT a.attname
    FROM pg_trigger t
    JOIN pg_depend d ON (d.classid, d.objid, d.refobjid) = ('pg_trigger'::regclass, t.oid, t.tgrelid)
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (t.tgrelid, d.refobjsubid)
    WHERE t.tgname = TG_NAME AND t.tgparentid = 0
      AND t.tgrelid = ANY (TG_RELID || ARRAY(SELECT pg_partition_ancestors(TG_RELID)::oid)));
  last_deleted CONSTANT text :=
    format('timeflake_guard.deleted_%s_%s', pg_partition_root(TG_RELID)::oid,
           encode(namesend(column_name), 'hex'));
  id uuid;
  id_time timestamptz;
  complaint text;
BEGIN
  EXECUTE format('SELECT ($1).%I::text::uuid', column_name)
  INTO id USING CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
  id_time := to_timestamp(('x' || encode(substr(uuid_send(id), 1, 6), 'hex'))::bit(48)::bigint / 1000.0);

  -- To a trigger, a row that changes partition is deleted, and then inserted.
  IF TG_OP = 'DELETE' THEN
    PERFORM set_config(last_deleted, id::text, true);
    RETURN NULL;
  ELSIF current_setting(last_deleted, true) = id::text
     OR id_time BETWEEN clock_timestamp() - interval '24 hours'
                    AND clock_timestamp() + interval '24 hours' THEN
    RETURN NULL;
  END IF;

  complaint := format('id %s for %s.%I is not time-ordered: it decodes to the year %s',
                      id, TG_RELID::regclass, column_name, extract(year FROM id_time));
  IF TG_ARGV[0] = 'warn' THEN
    RAISE WARNING '%, and came from role "%" with application_name "%"',
      complaint, current_user, current_setting('application_name');
    RETURN NULL;
  END IF;
  RAISE check_violation USING
    MESSAGE = complaint,
    HINT = 'Make the writer send time-ordered ids. '
           || CASE WHEN id_time < now() THEN 'Backfill this column with timeflake_uuidv7_at(). ' ELSE '' END
           || 'To load old rows, call timeflake_guard() with action => ''off'' first.',
    SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME, COLUMN = column_name, CONSTRAINT = TG_NAME;
END $$;
COMMENT ON FUNCTION timeflake_guard_trigger() IS 'the function of the triggers that timeflake_guard() makes';
