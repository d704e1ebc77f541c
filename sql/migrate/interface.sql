-- The public functions. Their bodies are bound by oid, while the PL/pgSQL behind them finds its
-- helpers by name. In the plain-SQL edition, that has the schema's name in it, so each first checks it.

CREATE FUNCTION _timeflake.check_schema(
    anchor regprocedure DEFAULT 'timeflake_uuidv7()',
    recorded name DEFAULT _timeflake.schema())
  RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  actual name;
BEGIN
  SELECT n.nspname INTO actual
  FROM pg_proc p
  JOIN pg_namespace n ON n.oid = p.pronamespace
  WHERE p.oid = anchor;
  IF actual <> recorded THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('timeflake was installed in schema "%s", which is now "%s"', recorded, actual),
      HINT = format('Run ALTER SCHEMA %I RENAME TO %I, or run the edition''s file again '
                    'with %1$I first in search_path.', actual, recorded);
  END IF;
END $$;

CREATE FUNCTION timeflake_candidates()
  RETURNS TABLE (relation regclass, id_column name, current_default text, estimated_rows bigint)
  VOLATILE PARALLEL UNSAFE
BEGIN ATOMIC
  SELECT _timeflake.check_schema();
  SELECT * FROM _timeflake.candidates();
END;
COMMENT ON FUNCTION timeflake_candidates() IS 'the columns whose default makes UUIDv4s';

CREATE FUNCTION timeflake_adopt(
    relation regclass,
    id_column name DEFAULT NULL,
    generator regproc DEFAULT NULL)
  RETURNS void
  VOLATILE PARALLEL UNSAFE
BEGIN ATOMIC
  SELECT _timeflake.check_schema();
  SELECT _timeflake.adopt(relation, id_column, generator, current_setting('search_path'));
END;
COMMENT ON FUNCTION timeflake_adopt(regclass, name, regproc)
  IS 'switches a table''s default to timeflakes, leaving its rows as they are';

CREATE FUNCTION timeflake_guard(
    relation regclass,
    id_column name DEFAULT NULL,
    action text DEFAULT 'error')
  RETURNS void
  VOLATILE PARALLEL UNSAFE
BEGIN ATOMIC
  SELECT _timeflake.check_schema();
  SELECT _timeflake.guard(relation, id_column, action, current_setting('search_path'));
END;
COMMENT ON FUNCTION timeflake_guard(regclass, name, text)
  IS 'makes a table refuse inserted ids that are not time-ordered, such as UUIDv4s';

CREATE FUNCTION timeflake_rekey_plan(
    relation regclass,
    time_column name,
    id_column name DEFAULT NULL,
    fallback_time timestamptz DEFAULT NULL,
    time_zone text DEFAULT NULL,
    extra_columns text[] DEFAULT '{}',
    map_table text DEFAULT NULL,
    lock_wait interval DEFAULT '5 s')
  RETURNS TABLE (step integer, kind text, detail text)
  VOLATILE PARALLEL UNSAFE
BEGIN ATOMIC
  SELECT _timeflake.check_schema();
  SELECT * FROM _timeflake.dry_run(_timeflake.table_request(
    relation, time_column, id_column, fallback_time, time_zone, extra_columns, map_table, lock_wait,
    current_setting('search_path')));
END;
COMMENT ON FUNCTION
  timeflake_rekey_plan(regclass, name, name, timestamptz, text, text[], text, interval)
  IS 'the blockers, warnings and SQL of a timeflake_rekey() call, changing nothing';

CREATE FUNCTION timeflake_rekey(
    relation regclass,
    time_column name,
    id_column name DEFAULT NULL,
    fallback_time timestamptz DEFAULT NULL,
    time_zone text DEFAULT NULL,
    extra_columns text[] DEFAULT '{}',
    map_table text DEFAULT NULL,
    lock_wait interval DEFAULT '5 s')
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  VOLATILE PARALLEL UNSAFE
BEGIN ATOMIC
  SELECT _timeflake.check_schema();
  SELECT * FROM _timeflake.run(_timeflake.table_request(
    relation, time_column, id_column, fallback_time, time_zone, extra_columns, map_table, lock_wait,
    current_setting('search_path')));
END;
COMMENT ON FUNCTION timeflake_rekey(regclass, name, name, timestamptz, text, text[], text, interval)
  IS 'replaces a table''s old ids with timeflakes of each row''s time, in every referencing column too';

CREATE FUNCTION timeflake_survey(schemas name[] DEFAULT NULL)
  RETURNS TABLE (kind text, relation regclass, column_name name, time_column name,
                 estimated_rows bigint, old_share real, note text)
  VOLATILE PARALLEL UNSAFE
BEGIN ATOMIC
  SELECT _timeflake.check_schema();
  SELECT * FROM _timeflake.survey(schemas, current_setting('search_path'));
END;
COMMENT ON FUNCTION timeflake_survey(name[])
  IS 'the keys, and the columns that hold their ids, as a sheet for timeflake_rekey_all()';

CREATE FUNCTION timeflake_rekey_all_plan(
    sheet regclass,
    fallback_time timestamptz DEFAULT NULL,
    time_zone text DEFAULT NULL,
    uuidv7 boolean DEFAULT true,
    undo boolean DEFAULT false,
    map_table text DEFAULT NULL,
    lock_wait interval DEFAULT '5 s')
  RETURNS TABLE (step integer, kind text, detail text)
  VOLATILE PARALLEL UNSAFE
BEGIN ATOMIC
  SELECT _timeflake.check_schema();
  SELECT * FROM _timeflake.dry_run(_timeflake.sheet_request(
    sheet, fallback_time, time_zone, uuidv7, undo, map_table, lock_wait,
    current_setting('search_path'), current_schema()));
END;
COMMENT ON FUNCTION
  timeflake_rekey_all_plan(regclass, timestamptz, text, boolean, boolean, text, interval)
  IS 'the blockers, warnings and SQL of a timeflake_rekey_all() call, changing nothing';

CREATE FUNCTION timeflake_rekey_all(
    sheet regclass,
    fallback_time timestamptz DEFAULT NULL,
    time_zone text DEFAULT NULL,
    uuidv7 boolean DEFAULT true,
    undo boolean DEFAULT false,
    map_table text DEFAULT NULL,
    lock_wait interval DEFAULT '5 s')
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  VOLATILE PARALLEL UNSAFE
BEGIN ATOMIC
  SELECT _timeflake.check_schema();
  SELECT * FROM _timeflake.run(_timeflake.sheet_request(
    sheet, fallback_time, time_zone, uuidv7, undo, map_table, lock_wait,
    current_setting('search_path'), current_schema()));
END;
COMMENT ON FUNCTION
  timeflake_rekey_all(regclass, timestamptz, text, boolean, boolean, text, interval)
  IS 'replaces the old ids of all a sheet''s keys and holders in one pass, or puts them back';
