-- Triggers that refuse an inserted id of a future time, as most UUIDv4s are. Among ids of version 7,
-- they also refuse the UUIDv4s that decode to the past.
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

-- Whether a key's new ids are of version 7: by its default, or else by its rows.
CREATE FUNCTION _timeflake_is_of_version_7(key _timeflake_key, search_path text) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  kind CONSTANT text := @extschema@._timeflake_default_kind(key.relation, key.column_name);
  query CONSTANT text := format(
    'SELECT pg_catalog.bool_or(%1$I._timeflake_uuid_version(id) OPERATOR(pg_catalog.=) 7) '
    '       AND NOT pg_catalog.bool_or(%1$I._timeflake_is_plain(id)) FROM (%2$s) k',
    @extschema@._timeflake_schema(), @extschema@._timeflake_key_query(key, NULL::text));
  by_rows boolean;
BEGIN
  IF kind IN ('uuidv7', 'timeflake') THEN
    RETURN kind = 'uuidv7';
  END IF;
  PERFORM set_config('search_path', search_path, true);
  EXECUTE query INTO by_rows;
  RAISE SQLSTATE 'TFEND';
EXCEPTION WHEN SQLSTATE 'TFEND' THEN
  RETURN by_rows IS TRUE;
END $$;

-- A trigger's condition, which spares a good row the call. Each constant has its exact type, so that
-- no operator in the caller's search_path can match better.
CREATE FUNCTION _timeflake_guard_condition(key _timeflake_key, row_name text, is_of_version_7 boolean)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  id CONSTANT text := format('%I.%I', row_name, key.column_name);
  time_of CONSTANT regprocedure :=
    format('%I.timeflake_timestamp(uuid)', @extschema@._timeflake_schema())::regprocedure;
  seconds CONSTANT text := '(date_part(''epoch''::text, now()) %2$s 86400::float8)';
  -- Templates of the column. Is its time later (>) or earlier (<) than a day ahead (+) or ago (-)?
  lies text;
  is_uuid text;
  -- The cheaper half comes first.
  is_past_uuidv4 text := '%1$s AND %2$s';
  is_uuidv4 text :=
    'get_byte(uuid_send(%1$s::uuid), 6) >> 4 = 4 AND get_byte(uuid_send(%1$s::uuid), 8) >> 6 = 2';
BEGIN
  IF @extschema@._timeflake_is_text_column(key.relation, key.column_name) THEN
    -- The first 8 digits count steps of 65 seconds. The trigger function judges the last step.
    lies := 'lower(left(%1$s::text, 8) COLLATE "C") %3$s= '
            'lpad(to_hex((' || seconds || ' * 1000::float8)::bigint >> 16), 8, ''0''::text)';
    is_uuid := '%1$s::text COLLATE "C" ~* ''^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32})$''::text';
    is_uuidv4 := '%1$s::text COLLATE "C" ~* ''^(.{14}4.{4}[89ab].{16}|.{12}4.{3}[89ab].{15})$''::text AND '
                 || is_uuid;
  ELSIF EXISTS (SELECT FROM pg_proc p
                WHERE p.oid = time_of AND p.probin IS NOT NULL
                  AND has_function_privilege('public', p.oid, 'EXECUTE')) THEN
    lies := replace(time_of::regproc::text, '%', '%%') || '(%1$s::uuid) %3$s now() %2$s interval ''24 hours''';
  ELSE
    -- In a uuid's first 8 bytes, a second counts 1000 * 2^16.
    lies := 'uuid_send(%1$s::uuid) %3$s int8send((' || seconds || ' * 65536000::float8)::bigint)';
    is_past_uuidv4 := '%2$s AND %1$s';
  END IF;

  RETURN concat_ws(
    ' OR ',
    format(concat_ws(' AND ', lies, is_uuid), id, '+', '>'),
    CASE WHEN is_of_version_7 THEN format(format(is_past_uuidv4, lies, is_uuidv4), id, '-', '<') END);
END $$;

-- The statements that remove a key's guard, and make it anew unless it is to be off.
CREATE FUNCTION _timeflake_guard_steps(job _timeflake_job, action text, is_of_version_7 boolean)
  RETURNS text[]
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
    JOIN pg_depend d ON (d.classid, d.objid, d.refobjid) = ('pg_trigger'::regclass, t.oid, t.tgrelid)
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (t.tgrelid, d.refobjsubid)
    WHERE t.tgrelid = ANY (tables) AND t.tgfoid = trigger_function AND a.attname = key.column_name
  ) || ARRAY(
    SELECT format('CREATE TRIGGER %I AFTER %s ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION %s(%L)',
                  concat(events.prefix, key.column_name)::name, events.event, c.oid::regclass,
                  @extschema@._timeflake_guard_condition(key, events.row_name, is_of_version_7),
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
  key CONSTANT @extschema@._timeflake_key := job.keys[1];
  is_of_version_7 boolean;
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
  ELSIF wanted <> 'off' AND EXISTS (
          SELECT FROM unnest(job.changing) AS c
          WHERE @extschema@._timeflake_default_kind(c.relation, c.column_name) = 'unordered') THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('the default of %s makes ids that a guard would refuse',
                       @extschema@._timeflake_label(relation, key.column_name)),
      HINT = 'Change it first, with timeflake_adopt() or a rekey.';
  END IF;
  PERFORM @extschema@._timeflake_prepare_citus();
  IF wanted <> 'off' THEN
    is_of_version_7 := @extschema@._timeflake_is_of_version_7(key, search_path);
  END IF;
  PERFORM @extschema@._timeflake_lock_politely(relation, search_path);

  job.tables := @extschema@._timeflake_family(relation::oid);
  FOREACH statement IN ARRAY @extschema@._timeflake_guard_steps(job, wanted, is_of_version_7) LOOP
    -- The condition names built-in objects without their schema.
    PERFORM set_config('search_path', @extschema@._timeflake_reading_path(job), true);
    EXECUTE statement;
    SET LOCAL search_path = pg_catalog, pg_temp;
  END LOOP;
END $$;
