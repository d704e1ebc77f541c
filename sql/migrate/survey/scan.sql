-- Finds the columns that hold a job's ids without a foreign key.

-- The users' own tables: no partitions, no maps, and none of the system's or an extension's.
CREATE FUNCTION _timeflake_user_tables() RETURNS SETOF oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH members AS MATERIALIZED (
    SELECT d.classid, d.objid FROM pg_depend d WHERE d.deptype = 'e'
  )
  SELECT c.oid
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f')
    AND NOT c.relispartition
    AND n.nspname !~ '^(pg_|information_schema$)'
    AND ('pg_class'::regclass::oid, c.oid) NOT IN (TABLE members)
    AND ('pg_namespace'::regclass::oid, n.oid) NOT IN (TABLE members)
    AND c.oid NOT IN (SELECT @extschema@._timeflake_all_maps()::oid);
END $$;

-- The columns whose type could hold an id. A parent's column stands for its children's.
CREATE FUNCTION _timeflake_suspects(tables oid[]) RETURNS SETOF _timeflake_column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.relation, c.column_name
  FROM @extschema@._timeflake_columns(tables) AS c
  JOIN pg_type base ON base.oid = c.base_type
  JOIN pg_type t ON t.oid = CASE base.typcategory WHEN 'A' THEN base.typelem ELSE base.oid END
  WHERE NOT c.is_generated
    AND NOT c.is_inherited
    AND (t.typcategory = 'S' OR t.oid = ANY ('{uuid,json,jsonb,xml,bytea}'::regtype[]));
END $$;

-- A query for those ids in the array $1 that a readable key has or had, and whether each is old.
CREATE FUNCTION _timeflake_known_ids(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  given CONSTANT text := 'pg_catalog.unnest($1) s (id)';
  -- A survey has no map of its own, and reports the old ids of all.
  is_survey CONSTANT boolean := job.map_name IS NULL;
  whole_maps CONSTANT regclass[] := ARRAY(
    SELECT map FROM unnest(@extschema@._timeflake_readable_maps(job)) AS map
    WHERE is_survey OR map = job.existing_map);
  -- Going back, the ids to change are those that the map gave out.
  side CONSTANT name := CASE WHEN job.undo THEN 'new_id' ELSE 'old_id' END;
  keys CONSTANT text := (
    SELECT string_agg(@extschema@._timeflake_key_rows(k, job.time_zone), ' UNION ALL ')
    FROM unnest(job.keys) AS k
    WHERE @extschema@._timeflake_is_readable(k.relation::oid));
  known text := format('SELECT s.id, true FROM %s WHERE %s', given,
                       @extschema@._timeflake_in_maps(whole_maps, side, 's'::name, 'id'::name));
BEGIN
  IF job.undo OR keys IS NULL THEN
    RETURN known;
  END IF;
  known := known || format(
    ' UNION ALL SELECT k.id, %s FROM %s JOIN (%s) k ON k.id OPERATOR(pg_catalog.=) s.id',
    @extschema@._timeflake_will_change(job), given, keys);
  IF is_survey OR cardinality(job.other_maps) = 0 THEN
    RETURN known;
  END IF;
  -- Of other maps, a run takes over only what they gave to its own keys.
  RETURN known || format(
    ' UNION ALL SELECT s.id, true FROM %s JOIN (%s) o ON o.old_id OPERATOR(pg_catalog.=) s.id '
    'JOIN (%s) k ON k.id OPERATOR(pg_catalog.=) o.new_id',
    given, @extschema@._timeflake_other_pairs(job), keys);
END $$;

-- Those of the ids that a key or a map has, and whether each is old. If the keys could not be
-- read, that is NULL for every id.
CREATE FUNCTION _timeflake_recognize(job _timeflake_job, ids uuid[])
  RETURNS TABLE (id uuid, is_old boolean)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  query CONSTANT text := @extschema@._timeflake_known_ids(job);
BEGIN
  PERFORM set_config('search_path', job.search_path, true);
  RETURN QUERY EXECUTE query USING ids;
  RAISE SQLSTATE 'TFEND';
EXCEPTION
  WHEN SQLSTATE 'TFEND' THEN
    RETURN;
  WHEN lock_not_available OR out_of_memory THEN
    RETURN QUERY SELECT unnest(ids), NULL::boolean;
END $$;

-- What samples show of the columns. A column with nothing like an id is left out.
CREATE FUNCTION _timeflake_sightings(job _timeflake_job, suspects _timeflake_column[], owners oid[])
  RETURNS TABLE (relation regclass, column_name name,
                 holds_ids boolean, old_share numeric, is_unread boolean)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ids_at_once CONSTANT bigint := pg_size_bytes(current_setting('work_mem')) / 32;
BEGIN
  RETURN QUERY
  WITH tables AS MATERIALIZED (
    SELECT s.relation,
           array_agg(s.column_name) AS columns,
           CASE WHEN @extschema@._timeflake_may_sample(s.relation::oid, owners) THEN
             @extschema@._timeflake_promising(s.relation, array_agg(s.column_name), job.search_path)
           END AS promising
    FROM unnest(suspects) AS s
    GROUP BY s.relation
  ), sampled AS MATERIALIZED (
    SELECT t.relation, each_name, s.value_number, s.weight, s.id
    FROM tables t,
         unnest(t.promising) AS each_name,
         @extschema@._timeflake_sampled_ids(t.relation, each_name, job.search_path) AS s
    UNION ALL
    SELECT t.relation, each_name, NULL, NULL, NULL
    FROM tables t, unnest(t.columns) AS each_name
    WHERE t.promising IS NULL
  ), batches AS (
    SELECT array_agg(numbered.id) AS ids
    FROM (SELECT s.id, row_number() OVER () AS number
          FROM sampled s WHERE s.id IS NOT NULL GROUP BY s.id) AS numbered
    GROUP BY numbered.number / ids_at_once
  ), known AS MATERIALIZED (
    SELECT r.id, r.is_old FROM batches, @extschema@._timeflake_recognize(job, batches.ids) AS r
  ), by_value AS (
    SELECT s.relation, s.each_name, s.weight,
           bool_or(known.is_old IS NOT NULL) AS has_id,
           bool_or(known.is_old) AS has_old_id,
           bool_or(s.id IS NULL OR known.id IS NOT NULL AND known.is_old IS NULL) AS unread
    FROM sampled s
    LEFT JOIN known ON known.id = s.id
    GROUP BY s.relation, s.each_name, s.value_number, s.weight
  )
  SELECT v.relation, v.each_name,
         bool_or(v.has_id),
         coalesce(sum(v.weight) FILTER (WHERE v.has_old_id), 0),
         bool_or(v.unread)
  FROM by_value v
  GROUP BY v.relation, v.each_name;
END $$;
