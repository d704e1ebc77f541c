-- What stops a rekey in its map.

CREATE FUNCTION _timeflake.map_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := _timeflake.map(request);
BEGIN
  IF scope.existing_map IS NULL AND request.undo THEN
    RETURN QUERY
    SELECT 'undefined_table', map,
           format('there is no map %s to undo', map),
           'Name the map with map_table.';
  ELSIF scope.existing_map IS NULL THEN
    RETURN QUERY
    SELECT 'insufficient_privilege', map,
           format('permission denied to create the map in schema %I', request.map_schema),
           'Name a table in another schema with map_table.'
    WHERE NOT has_schema_privilege(request.map_schema::text, 'CREATE');
  ELSIF NOT _timeflake.may_use_map(request, scope) THEN
    RETURN QUERY
    SELECT 'duplicate_table', map,
           format('%s already exists and is not this key''s map', scope.existing_map),
           format('Choose another name with map_table. If it is the map, run '
                  'COMMENT ON TABLE %s IS %L.', scope.existing_map, request.map_marker);
  ELSIF scope.existing_map NOT IN (SELECT _timeflake.trusted_maps(request)) THEN
    RETURN QUERY
    SELECT 'duplicate_table', map,
           format('%s is not a map that an owner of the keys has made', scope.existing_map),
           'Choose another name with map_table. If it is the map, give it to that owner.';
  ELSE
    RETURN QUERY SELECT * FROM _timeflake.ownership_blockers(ARRAY[scope.existing_map::oid]);
  END IF;
END $$;

CREATE FUNCTION _timeflake.closed_map_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'insufficient_privilege',
         'maps',
         format('maps that you may not read, and whose ids could change again: %s', count(*)),
         'Run this as their owner, get SELECT on them, or list them as skip. timeflake_survey() names them.'
  FROM _timeflake.trusted_maps(request) AS map
  WHERE NOT request.undo
    AND map IS DISTINCT FROM scope.existing_map
    AND map <> ALL (scope.other_maps)
    AND map NOT IN (SELECT s.relation FROM unnest(request.skipped || request.undecided) AS s)
  HAVING count(*) > 0;
END $$;

CREATE FUNCTION _timeflake.borrowing_blockers(scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         scope.existing_map::text,
         format('the published map %s needs another column, which would stop its subscribers',
                scope.existing_map),
         'Add the column borrowed_for text[] to it, first on the subscribers and then here.'
  WHERE scanned.is_borrowing
    AND NOT _timeflake.has_borrowed(scope.existing_map)
    AND EXISTS (SELECT FROM pg_publication_rel r WHERE r.prrelid = scope.existing_map);
END $$;

CREATE FUNCTION _timeflake.map_warnings(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT NULL::text,
         scope.existing_map::text,
         format('Other roles can read ids in the map %s that they cannot read in their tables',
                scope.existing_map),
         format('The rekey will run: %s;', array_to_string(guards, '; '))
  FROM _timeflake.map_guards(request) AS guards
  WHERE scope.existing_map IS NOT NULL AND NOT request.undo AND guards IS NOT NULL;

  RETURN QUERY
  SELECT NULL::text,
         scope.existing_map::text,
         format('The undo empties the map %s', scope.existing_map),
         'First reverse what you did from it, such as renaming files, or copy it.'
  WHERE request.undo;
END $$;
