-- Which tables are maps, and which of them a job respects.

CREATE FUNCTION _timeflake.map(request _timeflake.request) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format('%I.%I', request.map_schema, request.map_name);
END $$;

-- The comment of a map that timeflake_rekey_all made. Stored in users' databases: never change it.
CREATE FUNCTION _timeflake.shared_marker() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'timeflake map of several keys'::text;

-- Anyone can give a table that comment. It counts if its owner could have rekeyed one of the keys.
CREATE FUNCTION _timeflake.trusted_maps(request _timeflake.request) RETURNS SETOF regclass
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key_owners CONSTANT oid[] := _timeflake.owners(
    ARRAY(SELECT k.relation::oid FROM unnest(request.keys) AS k));
BEGIN
  RETURN QUERY
  SELECT map
  FROM _timeflake.all_maps() AS map
  JOIN pg_class c ON c.oid = map
  WHERE EXISTS (SELECT FROM unnest(key_owners) AS key_owner
                WHERE pg_has_role(c.relowner, key_owner, 'USAGE'))
  ORDER BY map;
END $$;

-- The maps that a job respects besides its own, unless the sheet says to skip them.
CREATE FUNCTION _timeflake.other_maps(request _timeflake.request, scope _timeflake.scope) RETURNS regclass[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT map FROM _timeflake.trusted_maps(request) AS map
    WHERE map IS DISTINCT FROM scope.existing_map
      AND map NOT IN (SELECT s.relation FROM unnest(request.skipped) AS s)
      AND _timeflake.is_readable(map::oid));
END $$;

-- Format 2 has a third column, from the first time that a pair is taken over from another map.
-- It lists the columns that took that pair, so that an undo reverts no others.
CREATE FUNCTION _timeflake.has_borrowed(map regclass) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM pg_attribute a WHERE (a.attrelid, a.attname) = (map, 'borrowed_for'));
END $$;

-- A column as that list names it.
CREATE FUNCTION _timeflake.borrower(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN _timeflake.label(coalesce(pg_partition_root(relation), relation), column_name);
END $$;

-- The pairs in the maps that a job respects, in its direction. Earlier releases replaced sentinels
-- too, and only an undo heeds that. Before the locks, row security may hide the job's own map.
CREATE FUNCTION _timeflake.stored_pairs(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (old_id uuid, new_id uuid, is_own boolean, is_borrowed boolean)
  LANGUAGE plpgsql VOLATILE ROWS 10000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  template CONSTANT text := CASE
    WHEN request.undo THEN 'SELECT new_id, old_id, %s FROM %s'
    ELSE 'SELECT old_id, new_id, %s FROM %s WHERE NOT _timeflake.is_sentinel(old_id)' END;
BEGIN
  RETURN QUERY
  SELECT pair.old_id, pair.new_id, map IS NOT DISTINCT FROM scope.existing_map, pair.is_borrowed
  FROM (SELECT map FROM unnest(scope.existing_map || CASE WHEN NOT request.undo THEN scope.other_maps END) AS map
        WHERE _timeflake.is_readable(map::oid) OFFSET 0) AS readable,
       _timeflake.probe(
         map,
         format(template, CASE WHEN _timeflake.has_borrowed(map) THEN 'borrowed_for IS NOT NULL' ELSE 'false' END, map),
         request.search_path) AS pair (old_id uuid, new_id uuid, is_borrowed boolean);
END $$;

-- Whether the existing map was made for the job's one key alone. 0.1.0 quoted every name in
-- the map's comment if its caller had set quote_all_identifiers.
CREATE FUNCTION _timeflake.is_keys_own_map(request _timeflake.request, scope _timeflake.scope) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = on AS $$
BEGIN
  RETURN cardinality(request.keys) = 1 AND EXISTS (
    SELECT FROM unnest(request.keys) AS k
    WHERE obj_description(scope.existing_map, 'pg_class')
            IN (nullif(request.map_marker, _timeflake.shared_marker()),
                format('timeflake map of %s.%I', k.relation, k.column_name)));
END $$;

-- A sheet may use any map, and any key may use a sheet's.
CREATE FUNCTION _timeflake.may_use_map(request _timeflake.request, scope _timeflake.scope) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  marker CONSTANT text := coalesce(obj_description(scope.existing_map, 'pg_class'), '');
BEGIN
  RETURN _timeflake.is_keys_own_map(request, scope)
      OR starts_with(marker, 'timeflake map of ')
         AND _timeflake.shared_marker() IN (marker, request.map_marker);
END $$;
