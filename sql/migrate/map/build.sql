-- The statements that make or extend the map.

CREATE FUNCTION _timeflake_map_guards(job _timeflake_job) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT @extschema@._timeflake_closing_statements(
                   job.map_schema, job.map_name, array_agg(k.relation), array_agg(k.column_name))
          FROM unnest(job.keys) AS k);
END $$;

CREATE FUNCTION _timeflake_map_steps(job _timeflake_job) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := @extschema@._timeflake_map(job);
  steps text[] := ARRAY[
    format('INSERT INTO %s (old_id, new_id) %s', map, @extschema@._timeflake_added_pairs(job))];
BEGIN
  IF job.undo THEN
    steps := NULL;
  ELSIF job.existing_map IS NULL THEN
    -- Indexes are quicker to build than to fill.
    steps := ARRAY[
      format('CREATE TABLE %s (old_id pg_catalog.uuid NOT NULL, new_id pg_catalog.uuid)', map),
      format('COMMENT ON TABLE %s IS %L', map, job.map_marker)]
      || @extschema@._timeflake_map_guards(job)
      || steps
      || format('ALTER TABLE %s ADD PRIMARY KEY (old_id), ADD UNIQUE (new_id)', map);
  ELSIF NOT @extschema@._timeflake_is_keys_own_map(job) THEN
    -- Its readers must not gain the ids of further keys.
    steps := @extschema@._timeflake_map_guards(job) || steps;
  END IF;
  RETURN steps || ('ANALYZE ' || map);
END $$;
