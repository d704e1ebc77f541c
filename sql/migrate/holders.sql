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

-- Planning a query runs code of the table's owner, so only these owners' tables are read.
CREATE FUNCTION _timeflake_may_sample(table_id oid, owners oid[]) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN @extschema@._timeflake_is_readable(table_id) AND (
    SELECT bool_and(c.relowner = ANY (owners) AND c.relkind <> 'f')
    FROM unnest(@extschema@._timeflake_family(table_id)) AS member
    JOIN pg_class c ON c.oid = member);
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
  RAISE transaction_rollback;
EXCEPTION
  WHEN transaction_rollback THEN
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

CREATE FUNCTION _timeflake_holder_warnings(job _timeflake_job) RETURNS SETOF text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  owners CONSTANT oid[] := @extschema@._timeflake_owners(job.tables);
  visible CONSTANT oid[] := ARRAY(
    SELECT table_id FROM @extschema@._timeflake_user_tables() AS table_id
    WHERE @extschema@._timeflake_has_right(table_id));
  -- A partitioned table's column is left out if it changes in every partition.
  unnamed CONSTANT @extschema@._timeflake_column[] := ARRAY(
    SELECT DISTINCT s
    FROM @extschema@._timeflake_suspects(visible) AS s
    CROSS JOIN unnest(@extschema@._timeflake_family(s.relation::oid)) AS member
    JOIN pg_class c ON c.oid = member AND c.relkind <> 'p'
    WHERE (member::regclass, s.column_name) NOT IN (SELECT * FROM unnest(job.changing))
      AND (s.relation, s.column_name)
        NOT IN (SELECT * FROM unnest(job.skipped) WHERE column_name IS NOT NULL));
BEGIN
  RETURN QUERY
  WITH sightings AS MATERIALIZED (
    SELECT * FROM @extschema@._timeflake_sightings(job, unnamed, owners)
  )
  (SELECT format('Column %s.%I seems to hold these ids without a foreign key. %s',
                 s.relation, s.column_name,
                 CASE WHEN @extschema@._timeflake_column_type(s.relation, s.column_name)
                             = ANY (@extschema@._timeflake_holder_types())
                      THEN 'Add it to extra_columns, or to the sheet as a holder.'
                      ELSE 'Update it from the map afterwards.'
                 END)
   FROM sightings s
   WHERE s.old_share > 0
   ORDER BY 1)
  UNION ALL
  SELECT format('These tables were not looked at, or not wholly, and may hold the ids too: %s. '
                'The cause is another owner, row security, a lock or a large value.',
                string_agg(DISTINCT s.relation::text, ', '))
  FROM sightings s
  WHERE s.is_unread AND s.old_share = 0
  HAVING count(*) > 0;
END $$;
