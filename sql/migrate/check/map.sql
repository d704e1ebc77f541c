-- What stops a rekey in its map.

CREATE FUNCTION _timeflake.map_blockers(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := _timeflake.map(job);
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
  ELSIF NOT _timeflake.may_use_map(job) THEN
    RETURN QUERY
    SELECT 'duplicate_table', map,
           format('%s already exists and is not this key''s map', job.existing_map),
           format('Choose another name with map_table. If it is the map, run '
                  'COMMENT ON TABLE %s IS %L.', job.existing_map, job.map_marker);
  ELSIF job.existing_map NOT IN (SELECT _timeflake.trusted_maps(job)) THEN
    RETURN QUERY
    SELECT 'duplicate_table', map,
           format('%s is not a map that an owner of the keys has made', job.existing_map),
           'Choose another name with map_table. If it is the map, give it to that owner.';
  ELSE
    RETURN QUERY SELECT * FROM _timeflake.ownership_blockers(ARRAY[job.existing_map::oid]);
  END IF;
END $$;

CREATE FUNCTION _timeflake.closed_map_blockers(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'insufficient_privilege',
         'maps',
         format('maps that you may not read, and whose ids could change again: %s', count(*)),
         'Run this as their owner, get SELECT on them, or list them as skip. timeflake_survey() names them.'
  FROM _timeflake.trusted_maps(job) AS map
  WHERE NOT job.undo
    AND map IS DISTINCT FROM job.existing_map
    AND map <> ALL (job.other_maps)
    AND map NOT IN (SELECT s.relation FROM unnest(job.skipped || job.undecided) AS s)
  HAVING count(*) > 0;
END $$;

CREATE FUNCTION _timeflake.borrowing_blockers(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         job.existing_map::text,
         format('the published map %s needs another column, which would stop its subscribers',
                job.existing_map),
         'Add the column borrowed_for text[] to it, first on the subscribers and then here.'
  WHERE job.is_borrowing
    AND NOT _timeflake.has_borrowed(job.existing_map)
    AND EXISTS (SELECT FROM pg_publication_rel r WHERE r.prrelid = job.existing_map);
END $$;

CREATE FUNCTION _timeflake.map_warnings(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT NULL::text,
         job.existing_map::text,
         format('Other roles can read ids in the map %s that they cannot read in their tables',
                job.existing_map),
         format('The rekey will run: %s;', array_to_string(guards, '; '))
  FROM _timeflake.map_guards(job) AS guards
  WHERE job.existing_map IS NOT NULL AND NOT job.undo AND guards IS NOT NULL;

  RETURN QUERY
  SELECT NULL::text,
         job.existing_map::text,
         format('The undo empties the map %s', job.existing_map),
         'First reverse what you did from it, such as renaming files, or copy it.'
  WHERE job.undo;
END $$;
