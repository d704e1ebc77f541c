-- Turns the caller's arguments into a job. A malformed argument raises an error.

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
