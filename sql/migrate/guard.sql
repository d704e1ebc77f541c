-- Triggers that refuse an inserted id of a future time, as most UUIDv4s are.
--
-- Users' dumps hold these triggers, so they name no internal function. Nor does the trigger function,
-- which runs with the rights of whoever inserts.

CREATE FUNCTION timeflake_guard_trigger() RETURNS trigger
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- The trigger's condition follows a renamed column, which an argument would not.
  column_name CONSTANT name := (
    SELECT a.attname
    FROM pg_trigger t
    JOIN pg_attribute a
      ON (a.attrelid, a.attnum) = (t.tgrelid, substring(t.tgqual::text FROM 'varattno ([0-9]+)')::smallint)
    WHERE (t.tgrelid, t.tgname) = (TG_RELID, TG_NAME));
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
     OR id_time <= clock_timestamp() + interval '24 hours' THEN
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
    HINT = 'Make the writer send time-ordered ids. To load old rows, '
           'call timeflake_guard() with action => ''off'' first.',
    SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME, COLUMN = column_name, CONSTRAINT = TG_NAME;
END $$;
COMMENT ON FUNCTION timeflake_guard_trigger() IS 'the function of the triggers that timeflake_guard() makes';

-- A trigger's condition, which spares a good row the call. Without the library, it compares a uuid's
-- first 8 bytes, in which a second counts 1000 * 2^16, or a text's first 8 digits. Each constant has its
-- exact type, so that no operator in the caller's search_path can match better.
CREATE FUNCTION _timeflake_guard_condition(key _timeflake_key, row_name text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  limit_seconds CONSTANT text := '(date_part(''epoch''::text, now()) + 86400::float8)';
  last_id CONSTANT regprocedure :=
    format('%I.timeflake_max(timestamptz)', @extschema@._timeflake_schema())::regprocedure;
BEGIN
  IF @extschema@._timeflake_is_text_column(key.relation, key.column_name) THEN
    RETURN format(
      'lower(%1$I.%2$I::text COLLATE "C") > lpad(to_hex((%3$s * 1000::float8)::bigint >> 16), 8, ''0''::text) '
      'AND %1$I.%2$I::text COLLATE "C" ~* %4$L::text',
      row_name, key.column_name, limit_seconds, '^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32})$');
  ELSIF EXISTS (SELECT FROM pg_proc p
                WHERE p.oid = last_id AND p.probin IS NOT NULL
                  AND has_function_privilege('public', p.oid, 'EXECUTE')) THEN
    RETURN format('%I.%I::uuid > %s(now() + interval ''24 hours'')',
                  row_name, key.column_name, last_id::regproc);
  END IF;
  RETURN format('uuid_send(%I.%I::uuid) > int8send((%s * 65536000::float8)::bigint)',
                row_name, key.column_name, limit_seconds);
END $$;

-- The statements that remove a key's guard, and make it anew unless it is to be off.
CREATE FUNCTION _timeflake_guard_steps(job _timeflake_job, action text) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key CONSTANT @extschema@._timeflake_key := job.keys[1];
  trigger_function CONSTANT regprocedure :=
    format('%I.timeflake_guard_trigger()', @extschema@._timeflake_schema())::regprocedure;
  -- Partitions and chunks take their parent's triggers. Inheritance children do not.
  tables CONSTANT oid[] := ARRAY(
    SELECT c.oid FROM pg_class c
    WHERE c.oid = ANY (job.tables) AND NOT c.relispartition
      AND (c.oid = key.relation
           OR key.relation NOT IN (SELECT h.relation FROM @extschema@._timeflake_hypertables() AS h)));
BEGIN
  RETURN ARRAY(
    SELECT format('DROP TRIGGER %I ON %s', t.tgname, t.tgrelid::regclass)
    FROM pg_trigger t
    WHERE t.tgrelid = ANY (tables) AND t.tgfoid = trigger_function
      AND key.column_name = ANY (@extschema@._timeflake_columns_in(t.tgrelid, t.tgqual::text))
  ) || ARRAY(
    SELECT format('CREATE TRIGGER %I AFTER %s ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION %s(%L)',
                  concat(events.prefix, key.column_name)::name, events.event, c.oid::regclass,
                  @extschema@._timeflake_guard_condition(key, events.row_name),
                  trigger_function::regproc, action)
    FROM pg_class c
    JOIN (VALUES ('INSERT', 'new', 'timeflake_guard_'),
                 ('DELETE', 'old', 'timeflake_moves_')) AS events (event, row_name, prefix)
      ON events.event = 'INSERT' OR c.relkind = 'p'
    WHERE c.oid = ANY (tables) AND action <> 'off');
END $$;

CREATE FUNCTION _timeflake_guard(relation regclass, id_column name, action text, search_path text)
  RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  job @extschema@._timeflake_job := @extschema@._timeflake_key_job(relation, id_column, search_path);
  wanted CONSTANT text := lower(btrim(action, E' \t\r\n') COLLATE "C");
  statement text;
BEGIN
  IF action IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'action must not be null';
  ELSIF wanted NOT IN ('error', 'warn', 'off') THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('action "%s" is unknown', left(action, 63)), HINT = 'Use error, warn or off.';
  ELSIF pg_partition_root(relation) <> relation THEN
    RAISE wrong_object_type USING
      MESSAGE = format('%s is a partition', relation),
      HINT = format('Guard %s instead.', pg_partition_root(relation));
  END IF;
  PERFORM @extschema@._timeflake_prepare_citus();
  PERFORM @extschema@._timeflake_lock_politely(relation, search_path);

  job.tables := @extschema@._timeflake_family(relation::oid);
  FOREACH statement IN ARRAY @extschema@._timeflake_guard_steps(job, wanted) LOOP
    -- The condition names built-in objects without their schema.
    PERFORM set_config('search_path', @extschema@._timeflake_reading_path(job), true);
    EXECUTE statement;
    SET LOCAL search_path = pg_catalog, pg_temp;
  END LOOP;
END $$;
