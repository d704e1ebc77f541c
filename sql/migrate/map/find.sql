-- Which tables are maps, and which of them a job respects.

CREATE FUNCTION _timeflake_map(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format('%I.%I', job.map_schema, job.map_name);
END $$;

-- The map as a table of old_id and new_id, in the direction of the job.
CREATE FUNCTION _timeflake_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(CASE WHEN job.undo THEN '(SELECT new_id AS old_id, old_id AS new_id FROM %s)'
                     ELSE '%s' END,
                @extschema@._timeflake_map(job));
END $$;

-- The comment of a map that timeflake_rekey_all made. Stored in users' databases: never change it.
CREATE FUNCTION _timeflake_shared_marker() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'timeflake map of several keys'::text;

-- Anyone can give a table that comment. It counts if its owner could have rekeyed one of the keys.
CREATE FUNCTION _timeflake_trusted_maps(job _timeflake_job) RETURNS SETOF regclass
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key_owners CONSTANT oid[] := @extschema@._timeflake_owners(
    ARRAY(SELECT k.relation::oid FROM unnest(job.keys) AS k));
BEGIN
  RETURN QUERY
  SELECT map
  FROM @extschema@._timeflake_all_maps() AS map
  JOIN pg_class c ON c.oid = map
  WHERE EXISTS (SELECT FROM unnest(key_owners) AS key_owner
                WHERE pg_has_role(c.relowner, key_owner, 'USAGE'))
  ORDER BY map;
END $$;

CREATE FUNCTION _timeflake_other_maps(job _timeflake_job) RETURNS regclass[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT map FROM @extschema@._timeflake_trusted_maps(job) AS map
    WHERE map IS DISTINCT FROM job.existing_map AND @extschema@._timeflake_is_readable(map::oid));
END $$;

-- The job's own map, if it exists, and the others that it respects.
CREATE FUNCTION _timeflake_maps(job _timeflake_job) RETURNS regclass[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN array_remove(job.existing_map || job.other_maps, NULL);
END $$;

-- The same before the locks, when row security may still hide the job's own.
CREATE FUNCTION _timeflake_readable_maps(job _timeflake_job) RETURNS regclass[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF @extschema@._timeflake_is_readable(job.existing_map::oid) THEN
    RETURN @extschema@._timeflake_maps(job);
  END IF;
  RETURN job.other_maps;
END $$;

-- Whether the existing map was made for the job's one key alone. 0.1.0 quoted every name in
-- the map's comment if its caller had set quote_all_identifiers.
CREATE FUNCTION _timeflake_is_keys_own_map(job _timeflake_job) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = on AS $$
BEGIN
  RETURN cardinality(job.keys) = 1 AND EXISTS (
    SELECT FROM unnest(job.keys) AS k
    WHERE obj_description(job.existing_map, 'pg_class')
            IN (nullif(job.map_marker, @extschema@._timeflake_shared_marker()),
                format('timeflake map of %s.%I', k.relation, k.column_name)));
END $$;

-- A sheet may use any map, and any key may use a sheet's.
CREATE FUNCTION _timeflake_may_use_map(job _timeflake_job) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  marker CONSTANT text := coalesce(obj_description(job.existing_map, 'pg_class'), '');
BEGIN
  RETURN @extschema@._timeflake_is_keys_own_map(job)
      OR starts_with(marker, 'timeflake map of ')
         AND @extschema@._timeflake_shared_marker() IN (marker, job.map_marker);
END $$;

-- A condition: one of the maps has the id in its column old_id or new_id.
CREATE FUNCTION _timeflake_in_maps(maps regclass[], side name, alias name, id_column name)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF cardinality(maps) = 0 THEN
    RETURN 'false';
  END IF;
  RETURN (
    SELECT format('EXISTS (SELECT 1 FROM (%s) m WHERE m.id OPERATOR(pg_catalog.=) %I.%I)',
                  string_agg(format('SELECT %I AS id FROM %s', side, map), ' UNION ALL '),
                  alias, id_column)
    FROM unnest(maps) AS map);
END $$;
