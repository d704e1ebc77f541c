-- The map of old ids to new ones.

-- 0.1.0 quoted every name in the comment if its caller had set quote_all_identifiers.
CREATE FUNCTION _timeflake_is_own_map(job _timeflake_job) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = on AS $$
DECLARE
  marker CONSTANT text := obj_description(job.existing_map, 'pg_class');
BEGIN
  RETURN EXISTS (
    SELECT FROM unnest(job.keys) AS k
    WHERE marker IN (job.map_marker, format('timeflake map of %s.%I', k.relation, k.column_name)));
END $$;

CREATE FUNCTION _timeflake_map_blockers(job _timeflake_job) RETURNS SETOF _timeflake_blocker
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF job.existing_map IS NULL THEN
    RETURN QUERY
    SELECT 'insufficient_privilege',
           format('permission denied to create the map in schema %I', job.map_schema),
           'Name a table in another schema with map_table.'
    WHERE NOT has_schema_privilege(job.map_schema::text, 'CREATE');
  ELSIF NOT "@home@"._timeflake_is_own_map(job) THEN
    RETURN QUERY
    SELECT 'duplicate_table',
           format('%s already exists and is not this key''s map', job.existing_map),
           format('Choose another name with map_table. If it is the map, run '
                  'COMMENT ON TABLE %s IS %L.', job.existing_map, job.map_marker);
  ELSE
    RETURN QUERY SELECT * FROM "@home@"._timeflake_ownership_blockers(ARRAY[job.existing_map::oid]);
  END IF;
END $$;

CREATE FUNCTION _timeflake_map_steps(job _timeflake_job) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := "@home@"._timeflake_map(job);
  steps text[] := ARRAY[
    format('INSERT INTO %s (old_id, new_id) %s', map, "@home@"._timeflake_new_pairs(job))];
BEGIN
  IF job.existing_map IS NULL THEN
    -- Indexes are quicker to build than to fill.
    steps := ARRAY[
      format('CREATE TABLE %s (old_id pg_catalog.uuid NOT NULL, new_id pg_catalog.uuid)', map),
      format('COMMENT ON TABLE %s IS %L', map, job.map_marker)]
      || "@home@"._timeflake_map_guards(job)
      || steps
      || format('ALTER TABLE %s ADD PRIMARY KEY (old_id), ADD UNIQUE (new_id)', map);
  END IF;
  RETURN steps || ('ANALYZE ' || map);
END $$;
