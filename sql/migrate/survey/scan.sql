-- The scan: counts the old ids in every row. The survey, the dry run, the run and the undo all use it.

CREATE FUNCTION _timeflake.busy() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'another session has locked or changed it'::text;

-- One pass over a table, which counts its rows and spares most columns a closer look.
CREATE FUNCTION _timeflake.census(job _timeflake.job, stored_in regclass, columns name[],
                                  type_classes text[], seeks_only_uuidv4s boolean,
                                  OUT all_rows bigint, OUT all_values bigint[],
                                  OUT are_promising boolean[], OUT obstacle text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query text;
BEGIN
  IF stored_in = 'pg_largeobject'::regclass THEN
    SELECT count(*), ARRAY[count(*)], ARRAY[true],
           CASE WHEN NOT bool_and(o.is_readable) THEN 'you lack the right to some large objects' END
    INTO all_rows, all_values, are_promising, obstacle
    FROM _timeflake.large_objects() AS o;
    RETURN;
  END IF;
  obstacle := coalesce(_timeflake.obstacle(pg_partition_root(stored_in)::oid, job.owners),
                       _timeflake.obstacle(stored_in::oid, job.owners));
  IF obstacle IS NOT NULL THEN
    RETURN;
  END IF;

  IF job.is_running AND pg_table_size(stored_in) > pg_size_bytes('16 MB') THEN
    RAISE NOTICE 'scan: reading %', stored_in;
  END IF;
  SELECT format(
           'SELECT pg_catalog.count(*), ARRAY[%s], ARRAY[%s] FROM %s t',
           string_agg(format('pg_catalog.count(t.%I)', column_name), ', '),
           string_agg(format(
             CASE
               -- Printing is slow, so this stops at the first such value. Citus refuses the subquery.
               WHEN type_class = 'jsonb' AND NOT _timeflake.has_extension('citus'::name)
                 THEN 'EXISTS (SELECT 1 FROM %2$s t '
                      'WHERE _timeflake.may_hold_ids(t.%1$I::pg_catalog.text))'
               WHEN type_class <> 'string' THEN 'pg_catalog.count(t.%1$I) OPERATOR(pg_catalog.>) 0'
               WHEN seeks_only_uuidv4s
                 THEN 'pg_catalog.bool_or(_timeflake.may_hold_uuidv4s(t.%1$I::pg_catalog.text))'
               ELSE 'pg_catalog.bool_or(_timeflake.may_hold_ids(t.%1$I::pg_catalog.text))'
             END, column_name, _timeflake.alone(stored_in)), ', '),
           _timeflake.alone(stored_in))
  INTO query
  FROM unnest(columns, type_classes) AS c (column_name, type_class);
  PERFORM set_config('search_path', job.search_path, true);
  EXECUTE query INTO all_rows, all_values, are_promising;
  RAISE SQLSTATE 'TFEND';
EXCEPTION
  WHEN SQLSTATE 'TFEND' THEN
    RETURN;
  WHEN lock_not_available OR transaction_rollback OR syntax_error_or_access_rule_violation THEN
    obstacle := _timeflake.busy();
END $$;

-- What each place holds, by its number. A negative number is a key's, without its far misfits.
CREATE FUNCTION _timeflake.tally(job _timeflake.job, places _timeflake.place[], far_versions integer)
  RETURNS TABLE (number integer, old_values bigint, has_own_ids boolean, has_new_ids boolean,
                 names_files boolean, may_lack_times boolean, versions integer,
                 sought_versions integer, has_failed boolean)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET enable_mergejoin = off AS $$
DECLARE
  ids_in_memory CONSTANT bigint := least(pg_size_bytes(current_setting('work_mem')) / 32, 10000000);
BEGIN
  RETURN QUERY
  WITH rest AS MATERIALIZED (
    SELECT * FROM _timeflake.judged_rest(job)
  ), stored AS MATERIALIZED (
    SELECT * FROM _timeflake.stored_pairs(job) AS p WHERE NOT (job.undo AND p.is_borrowed)
  ), known AS NOT MATERIALIZED (
    SELECT id, 'own' AS tie FROM rest WHERE is_old
    UNION ALL
    SELECT old_id, CASE WHEN is_own THEN 'own' ELSE 'other' END FROM stored
    UNION ALL
    SELECT new_id, 'new' FROM stored
  ), sought_versions (bits) AS MATERIALIZED (
    SELECT far_versions | coalesce(bit_or(_timeflake.version_bit(id)), 0)
    FROM known
    WHERE EXISTS (SELECT FROM unnest(places) AS p WHERE p.type_class <> 'uuid')
  ), held AS MATERIALIZED (
    SELECT * FROM _timeflake.held_ids(job, places, (TABLE sought_versions))
  ), wanted AS MATERIALIZED (
    -- Only distinct ids are hashed, since one id in millions of rows would not fit in memory.
    SELECT DISTINCT id FROM held WHERE id IS NOT NULL
  ), matches AS MATERIALIZED (
    SELECT sought.id, tie, tie <> 'new' AS is_old, _timeflake.version_bit(sought.id) AS version_bit
    FROM (SELECT * FROM known
          UNION ALL
          -- A key that could not be read gives its number instead.
          SELECT id, CASE WHEN id IS NULL THEN key_number::text ELSE 'own' END
          FROM _timeflake.key_rows(job, 'far'::text, (
            SELECT ARRAY(TABLE wanted) WHERE (SELECT count(*) FROM wanted) <= ids_in_memory))
          UNION ALL
          -- What another map gave to the job's keys.
          SELECT old_id, 'own' FROM stored
          WHERE job.map_name IS NOT NULL AND NOT is_own
            AND new_id IN (SELECT id FROM rest WHERE NOT is_old)) AS sought
    LEFT JOIN wanted ON wanted.id = sought.id
    WHERE (wanted.id IS NOT NULL OR sought.id IS NULL) AND EXISTS (SELECT FROM wanted)
  ), changing_rows AS (
    SELECT key_number, id,
           _timeflake.is_out_of_range(coalesce(own_time, job.fallback_time)) IS NOT FALSE
             AS lacks_time
    FROM rest
    WHERE is_old
    UNION ALL
    -- An id that seems to fit may be old in another key or in a map.
    SELECT key_number, id, false
    FROM rest
    WHERE NOT is_old
      AND id IN (SELECT id FROM known WHERE tie <> 'new' AND NOT _timeflake.is_far(id))
  ), failures (failed) AS (
    SELECT place_number FROM held WHERE address IS NULL
    UNION ALL
    SELECT -key_number FROM rest WHERE id IS NULL
    UNION ALL
    SELECT -tie::integer FROM matches WHERE id IS NULL
  )
  SELECT h.place_number, count(DISTINCT h.address) FILTER (WHERE is_old), bool_or(tie = 'own'),
         bool_or(NOT is_old), bool_or(is_old AND h.names_file), false,
         bit_or(version_bit) FILTER (WHERE is_old), (TABLE sought_versions), false
  FROM held h
  JOIN matches USING (id)
  GROUP BY h.place_number
  UNION ALL
  SELECT -key_number, count(*), true, false, false, bool_or(lacks_time), bit_or(_timeflake.version_bit(id)), 0, false
  FROM changing_rows
  GROUP BY key_number
  UNION ALL
  SELECT DISTINCT failed, 0, false, false, false, false, 0, 0, true FROM failures;
END $$;

-- A sighting for each place, and one for the old ids of each key as a whole.
CREATE FUNCTION _timeflake.scan(job _timeflake.job, places _timeflake.place[],
                                far_counts _timeflake.far_count[])
  RETURNS _timeflake.sighting[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  uuidv4_bit CONSTANT integer := 1 << 4;
  seeks_only_uuidv4s CONSTANT boolean :=
    job.existing_map IS NULL AND coalesce(cardinality(job.other_maps), 0) = 0
    AND (SELECT bit_or(f.versions | f.other_versions) = uuidv4_bit FROM unnest(far_counts) AS f);
  counted _timeflake.sighting[];
  promising _timeflake.place[];
  sightings _timeflake.sighting[];
BEGIN
  job.is_looking := true;
  WITH tables AS MATERIALIZED (
    SELECT t.*, census.*
    FROM (SELECT p.stored_in, array_agg(p.relation) AS relations, array_agg(p.column_name) AS columns,
                 array_agg(p.type_class) AS type_classes
          FROM unnest(places) AS p
          GROUP BY p.stored_in) AS t,
         _timeflake.census(job, t.stored_in, t.columns, t.type_classes, seeks_only_uuidv4s)
           AS census
  ), keys AS MATERIALIZED (
    -- Going back, a key is a holder like any other.
    SELECT k.relation, k.column_name FROM unnest(job.keys) AS k WHERE NOT job.undo
  )
  SELECT array_agg((c.relation, c.column_name, t.stored_in, t.all_rows, c.all_values,
                    0, false, false, false, false, 0, t.obstacle)::_timeflake.sighting),
         -- A text key's other values may hold ids too.
         array_agg((c.relation, c.column_name, t.stored_in,
                    CASE WHEN keys.relation IS NULL THEN c.type_class ELSE 'text key' END
                   )::_timeflake.place)
           FILTER (WHERE c.is_promising AND (keys.relation IS NULL OR c.type_class = 'string'))
  INTO counted, promising
  FROM tables t
  CROSS JOIN unnest(t.relations, t.columns, t.type_classes, t.all_values, t.are_promising)
    AS c (relation, column_name, type_class, all_values, is_promising)
  LEFT JOIN keys ON (keys.relation, keys.column_name) = (c.relation, c.column_name);

  sightings := ARRAY(
    WITH numbered AS (
      SELECT p.ordinality AS number, p.relation, p.column_name, p.stored_in, 100 / s.percentage AS scale
      FROM unnest(promising) WITH ORDINALITY AS p
      LEFT JOIN unnest(job.samples) AS s USING (stored_in, column_name)
      UNION ALL
      SELECT -k.ordinality, k.relation, k.column_name, k.relation, NULL
      FROM unnest(job.keys) WITH ORDINALITY AS k
    ), parts AS (
      SELECT * FROM unnest(counted)
      UNION ALL
      SELECT n.relation, n.column_name, n.stored_in, 0, 0,
             coalesce((t.old_values * n.scale)::bigint, t.old_values),
             t.has_own_ids, t.has_new_ids, t.names_files, t.may_lack_times,
             CASE WHEN n.scale IS NULL THEN t.versions ELSE t.sought_versions END,
             CASE WHEN t.has_failed THEN _timeflake.busy() END
      FROM _timeflake.tally(
             job, coalesce(promising, '{}'),
             (SELECT coalesce(bit_or(f.versions), 0) FROM unnest(far_counts) AS f)) AS t
      JOIN numbered n USING (number)
      UNION ALL
      SELECT f.relation, f.column_name, f.relation, 0, 0, coalesce(f.ids, 0), f.ids > 0,
             false, false, f.may_lack_times, f.versions,
             CASE WHEN f.ids IS NULL THEN _timeflake.busy()
                  ELSE _timeflake.family_obstacle(f.relation::oid, job.owners) END
      FROM unnest(far_counts) AS f
    )
    SELECT (relation, column_name, stored_in, sum(all_rows), sum(all_values), sum(old_values),
            bool_or(has_own_ids), bool_or(has_new_ids), bool_or(names_files), bool_or(may_lack_times),
            bit_or(versions), min(obstacle))::_timeflake.sighting
    FROM parts
    GROUP BY relation, column_name, stored_in
    ORDER BY relation::text COLLATE "C", column_name);

  -- A table that was dropped meanwhile holds nothing.
  RETURN ARRAY(SELECT s FROM unnest(sightings) AS s
               WHERE EXISTS (SELECT FROM pg_class c WHERE c.oid = s.stored_in));
END $$;
