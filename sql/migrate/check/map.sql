-- What stops a rekey in its map.

CREATE FUNCTION _timeflake_map_blockers(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := @extschema@._timeflake_map(job);
BEGIN
  IF job.existing_map IS NULL AND job.undo THEN
    RETURN QUERY
    SELECT 'undefined_table', map,
           format('there is no map %s to undo', map),
           'Name the map with map_table.';
  ELSIF job.existing_map IS NULL THEN
    RETURN QUERY
    SELECT 'insufficient_privilege', map,
           format('permission denied to create the map in schema %I', job.map_schema),
           'Name a table in another schema with map_table.'
    WHERE NOT has_schema_privilege(job.map_schema::text, 'CREATE');
  ELSIF NOT @extschema@._timeflake_may_use_map(job) THEN
    RETURN QUERY
    SELECT 'duplicate_table', map,
           format('%s already exists and is not this key''s map', job.existing_map),
           format('Choose another name with map_table. If it is the map, run '
                  'COMMENT ON TABLE %s IS %L.', job.existing_map, job.map_marker);
  ELSIF job.existing_map NOT IN (SELECT @extschema@._timeflake_trusted_maps(job)) THEN
    RETURN QUERY
    SELECT 'duplicate_table', map,
           format('%s is not a map that an owner of the keys has made', job.existing_map),
           'Choose another name with map_table. If it is the map, give it to that owner.';
  ELSE
    RETURN QUERY SELECT * FROM @extschema@._timeflake_ownership_blockers(ARRAY[job.existing_map::oid]);
  END IF;
END $$;

CREATE FUNCTION _timeflake_map_warnings(job _timeflake_job) RETURNS SETOF text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT format('Other roles can write the map %s, or read ids in it that they cannot read in '
                'their tables. To mend that, %s: %s;',
                job.existing_map,
                CASE WHEN job.undo OR @extschema@._timeflake_is_keys_own_map(job) THEN 'run'
                     ELSE 'the rekey will run' END,
                array_to_string(guards, '; '))
  FROM @extschema@._timeflake_map_guards(job) AS guards
  WHERE job.existing_map IS NOT NULL AND guards IS NOT NULL;

  RETURN QUERY
  SELECT format('Maps that you may not read: %s. An id that one of them gave out could change '
                'again. Run this as their owner, or get SELECT on them.', count(*))
  FROM @extschema@._timeflake_trusted_maps(job) AS map
  WHERE map <> ALL (@extschema@._timeflake_maps(job))
  HAVING count(*) > 0;
END $$;
