-- Turns the caller's arguments into a job. A malformed argument raises an error.

-- Whether a name, as someone typed it, differs from a real one only in case, quotes or spaces.
CREATE FUNCTION _timeflake_resembles(typed text, actual name) RETURNS boolean
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN lower(btrim(typed, E' \t\r\n')) IN (lower(actual), lower('"' || actual || '"'));
END $$;

-- The way out for a key that is no uuid, if there is one.
CREATE FUNCTION _timeflake_key_advice(base_type regtype) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN CASE
    WHEN base_type = ANY ('{text,varchar,bpchar}'::regtype[])
      THEN 'Convert it to uuid first. See "A text key that holds UUIDs" in docs/recipes.md.'
    WHEN base_type = ANY ('{smallint,integer,bigint}'::regtype[])
      THEN 'Convert it to uuid first. See "An integer key" in docs/recipes.md.'
  END;
END $$;

-- The column of exactly this name, or else the only one that resembles it.
CREATE FUNCTION _timeflake_find_column(relation regclass, wanted text, types regtype[])
  RETURNS name
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  names CONSTANT name[] := ARRAY(
    SELECT a.attname FROM pg_attribute a
    WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped);
  matches name[] := ARRAY[wanted::name];
  base_type regtype;
BEGIN
  IF wanted <> ALL (names) THEN
    matches := ARRAY(SELECT each_name FROM unnest(names) AS each_name
                     WHERE @extschema@._timeflake_resembles(wanted, each_name));
  END IF;
  IF cardinality(matches) = 0 THEN
    RAISE undefined_column USING
      MESSAGE = format('column "%s" of table %s does not exist', left(wanted, 63), relation);
  ELSIF cardinality(matches) > 1 THEN
    RAISE ambiguous_column USING
      MESSAGE = format('column "%s" of table %s is ambiguous', wanted, relation),
      DETAIL = format('It could mean any of %s.', matches),
      HINT = 'Write the name in its exact letter case.';
  END IF;

  base_type := @extschema@._timeflake_column_type(relation, matches[1]);
  IF base_type <> ALL (types) THEN
    RAISE datatype_mismatch USING
      MESSAGE = format('column %s.%I has type %s', relation, matches[1], base_type),
      HINT = coalesce(
        CASE WHEN types = '{uuid}'::regtype[] THEN @extschema@._timeflake_key_advice(base_type) END,
        format('Name a column of type %s.', array_to_string(types, ' or ')));
  END IF;
  RETURN matches[1];
END $$;

CREATE FUNCTION _timeflake_check_table(relation regclass) RETURNS void
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  IF relation IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'relation must not be null';
  ELSIF NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = relation AND c.relkind IN ('r', 'p')) THEN
    RAISE wrong_object_type USING MESSAGE = format('%s is not a table', relation);
  END IF;
END $$;

-- The column that holds a table's ids.
CREATE FUNCTION _timeflake_key_column(relation regclass, id_column name) RETURNS name
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_primary_key name[];
  advice text;
BEGIN
  IF id_column IS NOT NULL THEN
    RETURN @extschema@._timeflake_find_column(relation, id_column::text, '{uuid}'::regtype[]);
  END IF;
  SELECT coalesce(array_agg(a.attname) FILTER (WHERE base_type = 'uuid'::regtype), '{}'),
         CASE count(*) WHEN 1 THEN min(@extschema@._timeflake_key_advice(base_type)) END
  INTO in_primary_key, advice
  FROM pg_constraint c
  JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
  CROSS JOIN @extschema@._timeflake_base_type(a.atttypid) AS base_type
  WHERE c.conrelid = relation AND c.contype = 'p';
  IF cardinality(in_primary_key) <> 1 THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('cannot tell which column of %s holds its ids', relation),
      DETAIL = format('It has %s uuid columns in a primary key.', cardinality(in_primary_key)),
      HINT = concat_ws(' ', 'Name the column with id_column.',
                       'Or, for its primary key: ' || advice);
  END IF;
  RETURN in_primary_key[1];
END $$;

CREATE FUNCTION _timeflake_time_column(relation regclass, time_column name) RETURNS name
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN @extschema@._timeflake_find_column(relation, time_column::text,
                                         '{timestamptz,timestamp,date}'::regtype[]);
END $$;

CREATE FUNCTION _timeflake_time_zone(time_zone text) RETURNS text
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  known text;
BEGIN
  SELECT z.name INTO known
  FROM pg_timezone_names z
  WHERE lower(z.name COLLATE "C") = lower(btrim(time_zone, E' \t\r\n') COLLATE "C");
  IF NOT FOUND THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('time zone "%s" not recognized', left(time_zone, 63)),
      DETAIL = 'Offsets and abbreviations are refused: '
               'PostgreSQL reads "UTC+2" as two hours behind UTC.',
      HINT = 'Use a name from pg_timezone_names, such as UTC or Europe/Berlin.';
  END IF;
  RETURN known;
END $$;

-- A value for lock_timeout, to which zero would mean no limit.
CREATE FUNCTION _timeflake_timeout_ms(wait interval) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF wait IS NULL OR wait NOT BETWEEN interval '0' AND interval '24 days' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'lock_wait must lie between zero and 24 days';
  END IF;
  RETURN greatest(1, extract(epoch FROM wait) * 1000)::integer::text;
END $$;

-- A job with the arguments that every rekey takes. The map's schema and name stay NULL unless given.
CREATE FUNCTION _timeflake_new_job(fallback_time timestamptz, time_zone text, map_table text,
                                   lock_wait interval, search_path text)
  RETURNS _timeflake_job
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  job @extschema@._timeflake_job;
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
  job.map_schema := parts[cardinality(parts) - 1]::name;
  job.map_name := parts[cardinality(parts)]::name;
  job.fallback_time := fallback_time;
  job.time_zone := @extschema@._timeflake_time_zone(time_zone);
  job.lock_wait := lock_wait;
  job.search_path := search_path;
  job.uuidv7 := false;
  job.undo := false;

  -- These refuse a schema that does not exist, and a wait out of range.
  PERFORM quote_ident(job.map_schema)::regnamespace, @extschema@._timeflake_timeout_ms(lock_wait);
  RETURN job;
END $$;

-- An entry of extra_columns, with its column as typed.
CREATE FUNCTION _timeflake_extra_column(entry text, default_schema name) RETURNS _timeflake_column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  parts text[] := parse_ident(entry);
  relation regclass;
BEGIN
  IF cardinality(parts) = 2 THEN
    parts := default_schema::text || parts;
  ELSIF cardinality(parts) IS DISTINCT FROM 3 THEN
    RAISE invalid_name USING
      MESSAGE = format('extra column %s is not a column''s name', quote_nullable(left(entry, 63))),
      HINT = 'Write it as schema.table.column.';
  END IF;
  relation := format('%I.%I', parts[1], parts[2])::regclass;
  RETURN (relation, parts[3]::name);
END $$;

-- The job of timeflake_rekey, which has one key.
CREATE FUNCTION _timeflake_table_job(
    relation regclass, time_column name, id_column name, fallback_time timestamptz, time_zone text,
    extra_columns text[], map_table text, lock_wait interval, search_path text)
  RETURNS _timeflake_job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET quote_all_identifiers = off AS $$
DECLARE
  job @extschema@._timeflake_job :=
    @extschema@._timeflake_new_job(fallback_time, time_zone, map_table, lock_wait, search_path);
  key @extschema@._timeflake_key;
  table_schema name;
  stem text;
BEGIN
  PERFORM @extschema@._timeflake_check_table(relation);
  IF time_column IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'time_column must not be null';
  END IF;

  SELECT n.nspname, c.relname::text INTO table_schema, stem
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.oid = relation;
  job.holders := ARRAY(SELECT @extschema@._timeflake_extra_column(entry, table_schema)
                       FROM unnest(extra_columns) AS entry);

  -- Before any message about a column, which would tell of another role's table.
  job.faults := ARRAY(
    SELECT @extschema@._timeflake_ownership_blockers(
      relation::oid || ARRAY(SELECT h.relation::oid FROM unnest(job.holders) AS h)));
  IF cardinality(job.faults) > 0 THEN
    RETURN job;
  END IF;

  key.relation := relation;
  key.column_name := @extschema@._timeflake_key_column(relation, id_column);
  key.time_column := @extschema@._timeflake_time_column(relation, time_column);
  job.keys := ARRAY[key];
  job.holders := ARRAY(
    SELECT (h.relation,
            @extschema@._timeflake_find_column(h.relation, h.column_name::text,
                                            @extschema@._timeflake_holder_types())
           )::@extschema@._timeflake_column
    FROM unnest(job.holders) AS h);

  WHILE octet_length(stem || '_timeflake_map') > 63 LOOP
    stem := left(stem, -1);
  END LOOP;
  job.map_schema := coalesce(job.map_schema, table_schema);
  job.map_name := coalesce(job.map_name, (stem || '_timeflake_map')::name);
  -- The comment by which a later run knows its map. Stored in users' databases: never change it.
  job.map_marker := format('timeflake map of %s.%I', relation, key.column_name);
  RETURN job;
END $$;
