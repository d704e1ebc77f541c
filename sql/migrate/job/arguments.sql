-- Turns the caller's arguments into a request. A malformed argument raises an error.

-- A request with the arguments that every rekey takes. The map's schema and name stay NULL unless given.
CREATE FUNCTION _timeflake.new_request(fallback_time timestamptz, time_zone text, map_table text,
                                   lock_wait interval, search_path text)
  RETURNS _timeflake.request
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  request _timeflake.request;
  parts CONSTANT text[] := parse_ident(map_table);
BEGIN
  IF cardinality(parts) > 2 THEN
    RAISE invalid_name USING
      MESSAGE = format('map_table "%s" has too many parts', left(map_table, 63)),
      HINT = 'Write it as table or as schema.table.';
  ELSIF EXISTS (SELECT FROM unnest(parts) AS part WHERE part <> part::name::text) THEN
    RAISE name_too_long USING
      MESSAGE = format('map_table "%s..." is too long', left(map_table, 63)),
      HINT = 'Use a name of at most 63 bytes.';
  END IF;
  request.map_schema := parts[cardinality(parts) - 1]::name;
  request.map_name := parts[cardinality(parts)]::name;
  request.fallback_time := fallback_time;
  request.time_zone := _timeflake.time_zone(time_zone);
  request.lock_wait := lock_wait;
  request.search_path := search_path;
  request.uuidv7 := true;
  request.undo := false;

  -- These refuse a schema that does not exist, and a wait out of range.
  PERFORM quote_ident(request.map_schema)::regnamespace, _timeflake.timeout_ms(lock_wait);
  RETURN request;
END $$;

-- That of a survey, an adopt or a guard, which make no map.
CREATE FUNCTION _timeflake.looking_request(search_path text) RETURNS _timeflake.request
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN _timeflake.new_request(NULL::timestamptz, NULL::text, NULL::text, interval '0', search_path);
END $$;

-- The row of a sheet for an entry of extra_columns.
CREATE FUNCTION _timeflake.extra_column(entry text, default_schema name) RETURNS _timeflake.entry
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  parts text[] := parse_ident(entry);
BEGIN
  IF cardinality(parts) = 2 THEN
    parts := default_schema::text || parts;
  ELSIF cardinality(parts) IS DISTINCT FROM 3 THEN
    RAISE invalid_name USING
      MESSAGE = format('extra column %s is not a column''s name', quote_nullable(left(entry, 63))),
      HINT = 'Write it as schema.table.column.';
  END IF;
  RETURN ('holder'::text, format('%I.%I', parts[1], parts[2]), parts[3], NULL::text);
END $$;

-- The request of timeflake_rekey: a sheet with one key, and a map of its own.
CREATE FUNCTION _timeflake.table_request(
    relation regclass, time_column name, id_column name, fallback_time timestamptz, time_zone text,
    extra_columns text[], map_table text, lock_wait interval, search_path text)
  RETURNS _timeflake.request
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  request _timeflake.request :=
    _timeflake.new_request(fallback_time, time_zone, map_table, lock_wait, search_path);
  table_schema name;
  stem text;
BEGIN
  PERFORM _timeflake.check_table(relation);
  IF nullif(btrim(time_column), '') IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'time_column must not be null';
  END IF;
  SELECT n.nspname, c.relname::text INTO table_schema, stem
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.oid = relation;

  request := _timeflake.apply_sheet(
    request,
    ('key', relation::oid::text, id_column, time_column)::_timeflake.entry
      || ARRAY(SELECT _timeflake.extra_column(entry, table_schema)
               FROM unnest(extra_columns) AS entry));

  WHILE octet_length(stem || '_timeflake_map') > 63 LOOP
    stem := left(stem, -1);
  END LOOP;
  request.map_schema := coalesce(request.map_schema, table_schema);
  request.map_name := coalesce(request.map_name, (stem || '_timeflake_map')::name);
  -- The comment by which a later run knows its map. Stored in users' databases: never change it.
  request.map_marker := 'timeflake map of '
                    || _timeflake.label(relation, (request.keys[1]).column_name);
  RETURN request;
END $$;

-- The request of timeflake_rekey_all.
CREATE FUNCTION _timeflake.sheet_request(
    sheet regclass, fallback_time timestamptz, time_zone text, uuidv7 boolean, undo boolean,
    map_table text, lock_wait interval, search_path text, first_schema name)
  RETURNS _timeflake.request
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET quote_all_identifiers = off AS $$
DECLARE
  request _timeflake.request :=
    _timeflake.new_request(fallback_time, time_zone, map_table, lock_wait, search_path);
  key_schemas name[];
BEGIN
  IF uuidv7 IS NULL OR undo IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'uuidv7 and undo must not be null';
  END IF;
  request.sheet := sheet;
  request.uuidv7 := uuidv7;
  request.undo := undo;
  request.map_name := coalesce(request.map_name, 'timeflake_map');
  request.map_marker := _timeflake.shared_marker();

  request.faults := ARRAY(SELECT _timeflake.sheet_shape_faults(sheet));
  IF cardinality(request.faults) = 0 THEN
    -- Going back needs no times, so their columns may be gone.
    request := _timeflake.apply_sheet(request, ARRAY(
      SELECT (e.kind, e.relation, e.column_name, CASE WHEN NOT undo THEN e.time_column END)::_timeflake.entry
      FROM _timeflake.read_sheet(sheet, search_path) AS e));
  END IF;

  key_schemas := ARRAY(SELECT DISTINCT n.nspname
                       FROM unnest(request.keys) AS k
                       JOIN pg_class c ON c.oid = k.relation
                       JOIN pg_namespace n ON n.oid = c.relnamespace);
  request.map_schema := coalesce(request.map_schema,
                             CASE WHEN cardinality(key_schemas) = 1 THEN key_schemas[1]
                                  WHEN map_table IS NOT NULL THEN first_schema END);
  IF request.map_schema IS NULL AND cardinality(key_schemas) > 1 THEN
    request.faults := request.faults || (
      'invalid_parameter_value',
      'map_table',
      format('the keys are in several schemas: %s', array_to_string(key_schemas[1 : 10], ', ')),
      'Say where the map belongs with map_table, as schema.table.')::_timeflake.finding;
  END IF;
  RETURN request;
END $$;
