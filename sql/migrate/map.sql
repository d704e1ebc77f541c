-- The map of old ids to new ones.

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

-- The comment of a map that timeflake_rekey_all made. Stored in users' databases: never change it.
CREATE FUNCTION _timeflake_shared_marker() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'timeflake map of several keys'::text;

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

CREATE FUNCTION _timeflake_map_blockers(job _timeflake_job) RETURNS SETOF _timeflake_blocker
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF job.existing_map IS NULL AND job.undo THEN
    RETURN QUERY
    SELECT 'undefined_table',
           format('there is no map %s to undo', @extschema@._timeflake_map(job)),
           'Name the map with map_table.';
  ELSIF job.existing_map IS NULL THEN
    RETURN QUERY
    SELECT 'insufficient_privilege',
           format('permission denied to create the map in schema %I', job.map_schema),
           'Name a table in another schema with map_table.'
    WHERE NOT has_schema_privilege(job.map_schema::text, 'CREATE');
  ELSIF NOT @extschema@._timeflake_may_use_map(job) THEN
    RETURN QUERY
    SELECT 'duplicate_table',
           format('%s already exists and is not this key''s map', job.existing_map),
           format('Choose another name with map_table. If it is the map, run '
                  'COMMENT ON TABLE %s IS %L.', job.existing_map, job.map_marker);
  ELSIF job.existing_map NOT IN (SELECT @extschema@._timeflake_trusted_maps(job)) THEN
    RETURN QUERY
    SELECT 'duplicate_table',
           format('%s is not a map that an owner of the keys has made', job.existing_map),
           'Choose another name with map_table. If it is the map, give it to that owner.';
  ELSE
    RETURN QUERY SELECT * FROM @extschema@._timeflake_ownership_blockers(ARRAY[job.existing_map::oid]);
  END IF;
END $$;

CREATE FUNCTION _timeflake_map_guards(job _timeflake_job) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT @extschema@._timeflake_closing_statements(
                   job.map_schema, job.map_name, array_agg(k.relation), array_agg(k.column_name))
          FROM unnest(job.keys) AS k);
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
