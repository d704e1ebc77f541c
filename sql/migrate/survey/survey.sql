-- Lists the columns that a migration of the whole database would touch.

-- A job that only looks, at the caller's own tables.
CREATE FUNCTION _timeflake.survey_job(search_path text) RETURNS _timeflake.job
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  job _timeflake.job := _timeflake.new_job(
    NULL::timestamptz, NULL::text, NULL::text, interval '0', search_path);
BEGIN
  job.owners := _timeflake.own_roles();
  job.is_looking := true;
  RETURN job;
END $$;

CREATE FUNCTION _timeflake.surveyed_tables(schemas name[]) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  schema_ids CONSTANT oid[] := ARRAY(
    SELECT _timeflake.find_schema(wanted) FROM unnest(schemas) AS wanted);
BEGIN
  RETURN ARRAY(SELECT c.oid
               FROM _timeflake.user_tables() AS table_id
               JOIN pg_class c ON c.oid = table_id
               WHERE schemas IS NULL OR c.relnamespace = ANY (schema_ids));
END $$;

-- The tables that could not be read. A partitioned one stands for its partitions if none could.
CREATE FUNCTION _timeflake.unread(sightings _timeflake.sighting[])
  RETURNS TABLE (relation regclass, obstacle text)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH tables AS (
    SELECT s.stored_in, pg_partition_root(s.stored_in) AS root, min(s.obstacle) AS reason
    FROM unnest(sightings) AS s
    JOIN pg_class c ON c.oid = s.stored_in AND c.relkind <> 'p'
    GROUP BY s.stored_in
  ), named AS (
    SELECT CASE WHEN root IS NOT NULL AND bool_and(reason IS NOT NULL) OVER (PARTITION BY root)
                THEN root ELSE stored_in END AS subject,
           reason
    FROM tables
  )
  SELECT subject, min(reason) FROM named WHERE reason IS NOT NULL GROUP BY subject ORDER BY 1;
END $$;

-- The columns that belong on a sheet: those with ids of a key or a map, and those of type uuid,
-- which may get some before the run. A column that follows another is left to that one.
CREATE FUNCTION _timeflake.listed(sightings _timeflake.sighting[]) RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  with_old_ids CONSTANT _timeflake.column[] := ARRAY(
    SELECT DISTINCT (s.relation, s.column_name)::_timeflake.column
    FROM unnest(sightings) AS s
    WHERE s.old_values > 0);
BEGIN
  RETURN QUERY
  WITH following AS MATERIALIZED (
    SELECT * FROM _timeflake.referencing()
    UNION
    SELECT a.attrelid::regclass, a.attname FROM pg_attribute a WHERE a.attgenerated <> ''
  ), covered AS (
    SELECT * FROM _timeflake.generated_from(_timeflake.followers(with_old_ids))
    UNION
    SELECT * FROM _timeflake.derived(ARRAY(
      SELECT c FROM unnest(with_old_ids) AS c
      WHERE (c.relation, c.column_name) NOT IN (TABLE following)))
  )
  (SELECT * FROM unnest(with_old_ids) EXCEPT (TABLE following INTERSECT TABLE covered))
  UNION
  (SELECT s.relation, s.column_name
   FROM unnest(sightings) AS s
   JOIN pg_class c ON c.oid = s.relation
   WHERE s.has_new_ids
      OR c.relkind <> 'm'
         AND _timeflake.column_type(s.relation, s.column_name) = ANY ('{uuid,uuid[]}'::regtype[])
   EXCEPT
   TABLE following);
END $$;

-- What to do with a column that is no key, and why.
CREATE FUNCTION _timeflake.proposal(relation regclass, column_name name, has_old_ids boolean,
                                    names_files boolean, OUT kind text, OUT note text)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  base_type CONSTANT regtype := _timeflake.column_type(relation, column_name);
  type_class CONSTANT text := _timeflake.type_class(base_type);
  sounds_like_files CONSTANT boolean := type_class = 'string'
    AND lower(replace(column_name::text, '_', '')) ~ '(file|storage|object|blob|s3)(name|path|key)';
BEGIN
  kind := 'holder';
  IF (SELECT c.relkind FROM pg_class c WHERE c.oid = relation) = 'm' THEN
    note := 'A materialized view. The run refreshes it.';
  ELSIF NOT _timeflake.is_changeable(type_class) THEN
    note := format('A rekey cannot change ids in %s. Make it skip, and update it from the map.',
                   CASE relation WHEN 'pg_largeobject'::regclass THEN 'large objects'
                                 ELSE base_type::text END);
  ELSIF names_files OR has_old_ids AND sounds_like_files THEN
    kind := 'undecided';
    note := 'Its ids name stored files. Make it skip, or make it a holder and rename the files.';
  END IF;
END $$;

CREATE FUNCTION _timeflake.survey(schemas name[], search_path text)
  RETURNS TABLE (kind text, relation regclass, column_name name, time_column name,
                 estimated_rows bigint, old_share real, note text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET lock_timeout = '100ms' SET jit = off AS $$
DECLARE
  tables CONSTANT oid[] := _timeflake.surveyed_tables(schemas);
  job _timeflake.job := _timeflake.survey_job(search_path);
  proposals _timeflake.proposed_key[];
  unread_maps regclass[];
BEGIN
  proposals := ARRAY(SELECT _timeflake.find_keys(job, tables));
  -- A map outlasts its key, which may be text that has since filled with other values.
  job.keys := ARRAY(SELECT (c.relation, c.column_name, NULL)::_timeflake.key
                    FROM _timeflake.primary_key_columns(tables) AS c
                    WHERE _timeflake.can_be_key(c.base_type));
  SELECT coalesce(array_agg(map) FILTER (WHERE is_readable), '{}'),
         array_agg(map) FILTER (WHERE NOT is_readable)
  INTO job.other_maps, unread_maps
  FROM _timeflake.trusted_maps(job) AS map, _timeflake.can_read_now(map) AS is_readable;
  job.keys := ARRAY(SELECT p.key FROM unnest(proposals) AS p WHERE p.reason_to_stay IS NULL);
  job.sightings := _timeflake.scan(
    job,
    ARRAY(SELECT _timeflake.places(tables)
          UNION ALL SELECT _timeflake.large_object_place()),
    ARRAY(SELECT p.far_count FROM unnest(proposals) AS p WHERE p.reason_to_stay IS NULL));

  RETURN QUERY
  WITH columns AS MATERIALIZED (
    SELECT s.relation, s.column_name,
           sum(s.all_rows)::bigint AS all_rows,
           -- Rows may come between the two passes.
           coalesce(sum(s.old_values) / nullif(greatest(sum(s.all_values), sum(s.old_values)), 0), 0)
             AS share,
           bool_or(s.has_new_ids) AS has_new_ids,
           bool_or(s.names_files) AS names_files,
           min(s.obstacle) AS obstacle
    FROM unnest(job.sightings) AS s
    GROUP BY s.relation, s.column_name
  ), keys AS MATERIALIZED (
    SELECT (p.key).*, p.key, p.reason_to_stay, p.is_from_application, c.all_rows, c.share, c.obstacle
    FROM unnest(proposals) AS p
    JOIN columns c ON (c.relation, c.column_name) = ((p.key).relation, (p.key).column_name)
  ), unread AS MATERIALIZED (
    SELECT * FROM _timeflake.unread(job.sightings)
    UNION ALL
    SELECT map, 'it is a map that is closed to you, or locked' FROM unnest(unread_maps) AS map
  ), others AS (
    SELECT c.*
    FROM columns c
    WHERE (c.relation, c.column_name) NOT IN (SELECT k.relation, k.column_name FROM keys k)
      AND c.relation NOT IN (SELECT u.relation FROM unread u
                             UNION ALL
                             SELECT k.relation FROM keys k WHERE k.obstacle IS NOT NULL)
      AND (c.relation, c.column_name) IN (SELECT * FROM _timeflake.listed(job.sightings))
  ), listed AS (
    SELECT CASE WHEN k.reason_to_stay IS NULL THEN 'key' ELSE 'skip' END AS proposed,
           k.relation, k.column_name, k.time_column, k.all_rows, k.share,
           coalesce(k.reason_to_stay || ' Make it a key to rekey it all the same.',
                    _timeflake.key_note(k.key, k.is_from_application)) AS remark
    FROM keys k
    WHERE k.obstacle IS NULL AND k.relation NOT IN (SELECT u.relation FROM unread u)
    UNION ALL
    SELECT p.kind, o.relation, o.column_name, NULL, o.all_rows, o.share, p.note
    FROM others o,
         _timeflake.proposal(o.relation, o.column_name, o.share > 0, o.names_files) AS p
    UNION ALL
    -- With its time column, so that changing the kind to key is enough.
    SELECT DISTINCT 'skip', coalesce(u.relation, k.relation), NULL::name, k.time_column,
           _timeflake.estimated_rows(coalesce(u.relation, k.relation)::oid), 1,
           format('It could not be read: %s.', coalesce(u.obstacle, k.obstacle))
    FROM unread u
    FULL JOIN (SELECT * FROM keys WHERE obstacle IS NOT NULL) AS k ON k.relation = u.relation
  )
  SELECT l.proposed, l.relation, l.column_name, l.time_column, l.all_rows, l.share::real, l.remark
  FROM listed l
  ORDER BY l.relation::text COLLATE "C", l.proposed <> 'key', l.column_name;
END $$;
