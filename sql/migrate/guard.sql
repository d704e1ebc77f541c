-- Triggers that refuse an inserted id of a future time, as most UUIDv4s are. Among ids of version 7,
-- they also refuse the UUIDv4s that decode to the past.
--
-- Users' dumps hold these triggers, so they name no internal function.

-- Whether a key's new ids are of version 7: by its default, or else by its rows.
CREATE FUNCTION _timeflake.is_of_version_7(key _timeflake.key, search_path text) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  kind CONSTANT text := _timeflake.default_kind(key.relation, key.column_name);
  query CONSTANT text := format(
    'SELECT pg_catalog.bool_or(_timeflake.uuid_version(id) OPERATOR(pg_catalog.=) 7) '
    '       AND NOT pg_catalog.bool_or(_timeflake.is_plain(id)) FROM (%1$s) k',
    _timeflake.key_query(key, NULL::text));
BEGIN
  IF kind IN ('uuidv7', 'timeflake') THEN
    RETURN kind = 'uuidv7';
  END IF;
  RETURN EXISTS (SELECT FROM _timeflake.probe(key.relation, query, search_path) AS by_rows (is_7 boolean) WHERE is_7);
END $$;

-- A trigger's condition, which spares a good row the call. Each constant has its exact type, so that
-- no operator in the caller's search_path can match better.
CREATE FUNCTION _timeflake.guard_condition(key _timeflake.key, row_name text, is_of_version_7 boolean)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  id CONSTANT text := format('%I.%I', row_name, key.column_name);
  time_of CONSTANT regprocedure :=
    format('%I.timeflake_timestamp(uuid)', _timeflake.schema())::regprocedure;
  seconds CONSTANT text := '(date_part(''epoch''::text, now()) %2$s 86400::float8)';
  -- A template for whether the id's time is later (>) or earlier (<) than a day ahead (+) or ago (-).
  lies text;
  is_uuid text;
  -- The cheaper half comes first.
  is_past_uuidv4 text := '%1$s AND %2$s';
  is_uuidv4 text :=
    'get_byte(uuid_send(%1$s::uuid), 6) >> 4 = 4 AND get_byte(uuid_send(%1$s::uuid), 8) >> 6 = 2';
BEGIN
  IF _timeflake.is_text_column(key.relation, key.column_name) THEN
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
CREATE FUNCTION _timeflake.guard_steps(request _timeflake.request, scope _timeflake.scope, action text,
                                       is_of_version_7 boolean)
  RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key CONSTANT _timeflake.key := request.keys[1];
  trigger_function CONSTANT regprocedure :=
    format('%I.timeflake_guard_trigger()', _timeflake.schema())::regprocedure;
  -- Partitions and chunks take their parent's triggers. Inheritance children do not.
  tables CONSTANT oid[] := ARRAY(
    SELECT c.oid FROM pg_class c
    WHERE c.oid = ANY (scope.tables) AND NOT c.relispartition
      AND (c.oid = key.relation
           OR key.relation NOT IN (SELECT h.relation FROM _timeflake.hypertables() AS h)));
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
                  _timeflake.guard_condition(key, events.row_name, is_of_version_7),
                  trigger_function::regproc, action)
    FROM pg_class c
    JOIN (VALUES ('INSERT', 'new', 'timeflake_guard_'),
                 ('DELETE', 'old', 'timeflake_moves_')) AS events (event, row_name, prefix)
      ON events.event = 'INSERT' OR c.relkind = 'p'
    WHERE c.oid = ANY (tables) AND action <> 'off');
END $$;

CREATE FUNCTION _timeflake.guard(relation regclass, id_column name, action text, search_path text)
  RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  request CONSTANT _timeflake.request := _timeflake.key_request(relation, id_column, search_path);
  scope _timeflake.scope := _timeflake.key_scope(request.keys[1]);
  wanted CONSTANT text := lower(btrim(action, E' \t\r\n') COLLATE "C");
  key CONSTANT _timeflake.key := request.keys[1];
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
          SELECT FROM unnest(scope.changing) AS c
          WHERE _timeflake.default_kind(c.relation, c.column_name) = 'unordered') THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('the default of %s makes ids that a guard would refuse',
                       _timeflake.label(relation, key.column_name)),
      HINT = 'Change it first, with timeflake_adopt() or a rekey.';
  END IF;
  PERFORM _timeflake.prepare_citus();
  IF wanted <> 'off' AND _timeflake.is_text_column(relation, key.column_name) THEN
    PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.unusable_key_blockers(_timeflake.count_keys(request, scope))));
  END IF;
  IF wanted <> 'off' THEN
    is_of_version_7 := _timeflake.is_of_version_7(key, search_path);
  END IF;
  PERFORM _timeflake.lock_politely(relation, search_path);

  scope.tables := _timeflake.family(relation::oid);
  FOREACH statement IN ARRAY _timeflake.guard_steps(request, scope, wanted, is_of_version_7) LOOP
    -- The condition names built-in objects without their schema.
    PERFORM set_config('search_path', _timeflake.reading_path(request, scope), true);
    EXECUTE statement;
    SET LOCAL search_path = pg_catalog, pg_temp;
  END LOOP;
END $$;
