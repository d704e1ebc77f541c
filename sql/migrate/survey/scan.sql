-- The scan: counts the old ids in every row. The survey, the dry run, the run and the undo all use it.

-- A sighting for each place that holds ids, and one for each key's old ids that are not far.
CREATE FUNCTION _timeflake.tally(request _timeflake.request, scope _timeflake.scope, scanned _timeflake.scanned,
                                 places _timeflake.place[], counts_strangers boolean)
  RETURNS SETOF _timeflake.sighting
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET enable_mergejoin = off SET enable_memoize = off SET work_mem = '4MB' AS $$
DECLARE
  -- The query has about four hash tables at a time.
  kilobytes CONSTANT bigint := pg_size_bytes(current_setting('maintenance_work_mem')) / 4 / 1024;
  ids_in_memory CONSTANT bigint := least(kilobytes * 1024 / 32, 10000000);
  far_versions CONSTANT integer := (SELECT coalesce(bit_or(n.far_versions), 0) FROM unnest(scanned.key_counts) AS n);
BEGIN
  PERFORM set_config('work_mem', greatest(kilobytes, 64)::text, true);
  RETURN QUERY
  WITH near AS MATERIALIZED (
    SELECT * FROM _timeflake.judged_near_rows(request, scope)
  ), stored AS MATERIALIZED (
    SELECT * FROM _timeflake.stored_pairs(request, scope) AS p WHERE NOT (request.undo AND p.is_borrowed)
  ), known AS NOT MATERIALIZED (
    SELECT id, 'own' AS tie FROM near WHERE is_old
    UNION ALL
    SELECT old_id, CASE WHEN is_own THEN 'own' ELSE 'other' END FROM stored
    UNION ALL
    SELECT new_id, 'new' FROM stored
  ), sought_versions (bits) AS MATERIALIZED (
    SELECT far_versions | coalesce(bit_or(_timeflake.version_bit(id)), 0)
    FROM known
    WHERE EXISTS (SELECT FROM unnest(places) AS p WHERE p.type_class <> 'uuid')
  ), held AS MATERIALIZED (
    SELECT h.* FROM sought_versions, _timeflake.held_ids(places, bits, request.search_path) AS h
  ), wanted AS MATERIALIZED (
    -- Only distinct ids are hashed, since one id in millions of rows would not fit in memory.
    SELECT DISTINCT id FROM held WHERE id IS NOT NULL
  ), matches AS MATERIALIZED (
    -- Each wanted id, without a tie if it is not known.
    SELECT id, tie, tie <> 'new' AS is_old, _timeflake.version_bit(id) AS version_bit
    FROM (SELECT * FROM known
          UNION ALL
          SELECT id, 'own'
          FROM _timeflake.far_rows(request, scope, (
            SELECT ARRAY(TABLE wanted) WHERE (SELECT count(*) FROM wanted) <= ids_in_memory))
          UNION ALL
          -- What another map gave to the job's keys.
          SELECT old_id, 'own' FROM stored
          WHERE request.map_name IS NOT NULL AND NOT is_own
            AND new_id IN (SELECT id FROM near WHERE NOT is_old)) AS sought
    RIGHT JOIN wanted USING (id)
    WHERE EXISTS (SELECT FROM wanted)
  ), matched AS (
    SELECT h.place_number,
           count(DISTINCT h.address) FILTER (WHERE is_old) AS old_values,
           bool_or(tie = 'own') AS has_own_ids,
           bool_or(NOT is_old) AS has_new_ids,
           min(h.address) FILTER (WHERE is_old AND NOT h.stands_alone) AS longer_text_at,
           bit_or(version_bit) FILTER (WHERE is_old) AS versions
    FROM held h
    JOIN matches USING (id)
    WHERE tie IS NOT NULL
    GROUP BY h.place_number
  ), unmatched_ids AS MATERIALIZED (
    SELECT id FROM matches
    WHERE counts_strangers AND tie IS NULL AND NOT _timeflake.is_sentinel(id)
      AND NOT EXISTS (SELECT FROM near WHERE near.id = matches.id)
  ), unmatched AS (
    -- A digest can look like a UUIDv4 without hyphens, and a plain timeflake like one of a past time.
    SELECT h.place_number,
           count(*) FILTER (WHERE is_grouped AND is_ahead) AS grouped,
           count(*) FILTER (WHERE NOT is_grouped AND is_uuidv4) AS bare,
           count(*) FILTER (WHERE is_grouped AND is_uuidv4 AND NOT is_ahead) AS past,
           sum(_timeflake.vote_for_digests(id)) FILTER (WHERE NOT is_grouped) >= 0 AS has_digests,
           bool_or(_timeflake.is_plain(id)) AS has_plain_ids
    FROM held h
    JOIN (SELECT id, _timeflake.is_ahead(id) AS is_ahead, _timeflake.is_uuidv4(id) AS is_uuidv4
          FROM unmatched_ids) AS u USING (id)
    WHERE NOT h.is_cut AND EXISTS (SELECT FROM unmatched_ids)
    GROUP BY h.place_number
  ), changing_rows AS (
    SELECT key_number, id,
           _timeflake.is_out_of_range(coalesce(own_time, request.fallback_time)) IS NOT FALSE AS lacks_time
    FROM near
    WHERE is_old
    UNION ALL
    -- An id that seems to fit may be old in another key or in a map.
    SELECT key_number, id, false
    FROM near
    WHERE NOT is_old
      AND id IN (SELECT id FROM known WHERE tie <> 'new' AND NOT _timeflake.is_far(id))
  )
  SELECT p.relation, p.column_name, p.stored_in, 0::bigint, 0::bigint,
         (coalesce(m.old_values, 0) * 100 / coalesce(p.sample, 100))::bigint,
         CASE WHEN p.type_class <> 'encoded'
              THEN u.grouped + CASE WHEN u.has_digests THEN 0 ELSE u.bare END
                             + CASE WHEN u.has_plain_ids THEN 0 ELSE u.past END END,
         m.has_own_ids, m.has_new_ids, p.type_class = 'encoded' AND m.old_values > 0, m.longer_text_at, false,
         CASE WHEN p.sample IS NULL THEN m.versions ELSE (TABLE sought_versions) END,
         NULL::text
  FROM unnest(places) WITH ORDINALITY AS p
  LEFT JOIN matched m ON m.place_number = p.ordinality
  LEFT JOIN unmatched u ON u.place_number = p.ordinality
  UNION ALL
  SELECT k.relation, k.column_name, k.relation, 0, 0, count(*), 0,
         true, false, false, NULL, bool_or(r.lacks_time), bit_or(_timeflake.version_bit(r.id)), NULL
  FROM changing_rows r
  JOIN unnest(request.keys) WITH ORDINALITY AS k ON k.ordinality = r.key_number
  GROUP BY k.relation, k.column_name;
END $$;

-- A sighting for each key's far misfits.
CREATE FUNCTION _timeflake.far_sightings(request _timeflake.request, scope _timeflake.scope,
                                         scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.sighting
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT k.relation, k.column_name, k.relation, 0::bigint, 0::bigint, coalesce(n.far_ids, 0), 0::bigint,
         n.far_ids > 0, false, false, NULL::tid, n.may_lack_times, n.far_versions,
         _timeflake.family_obstacle(k.relation::oid, scope.access)
  FROM unnest(request.keys) AS k
  LEFT JOIN unnest(scanned.key_counts) AS n USING (relation, column_name);
END $$;

-- A sighting for each place, and one for the old ids of each key as a whole.
CREATE FUNCTION _timeflake.scan(request _timeflake.request, scope _timeflake.scope, scanned _timeflake.scanned,
                                places _timeflake.place[], is_running boolean)
  RETURNS _timeflake.sighting[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  uuidv4_bit CONSTANT integer := 1 << 4;
  seeks_only_uuidv4s CONSTANT boolean :=
    scope.existing_map IS NULL AND coalesce(cardinality(scope.other_maps), 0) = 0
    AND (SELECT bit_or(n.versions) = uuidv4_bit FROM unnest(scanned.key_counts) AS n);
  counted _timeflake.sighting[];
  promising _timeflake.place[];
BEGIN
  WITH census AS MATERIALIZED (
    SELECT (c.place).*, c.*,
           -- Going back, a key is a holder like any other.
           NOT request.undo AND ((c.place).relation, (c.place).column_name)
                              IN (SELECT k.relation, k.column_name FROM unnest(request.keys) AS k) AS is_key
    FROM (SELECT array_agg(p) AS places FROM unnest(places) AS p GROUP BY p.stored_in) AS each_table,
         _timeflake.census(each_table.places, seeks_only_uuidv4s, is_running, scope.access, request.search_path) AS c
  )
  SELECT ARRAY(SELECT (relation, column_name, stored_in, all_rows, all_values, 0, 0,
                       false, false, false, NULL, false, 0, obstacle)::_timeflake.sighting
               FROM census),
         ARRAY(SELECT place FROM census WHERE may_hold_ids AND NOT is_key
               UNION ALL
               -- A text key's other values may hold ids too.
               SELECT (relation, column_name, stored_in, 'text key', NULL)::_timeflake.place
               FROM census WHERE may_hold_ids AND is_key AND type_class = 'string'
               UNION ALL
               SELECT (relation, column_name, stored_in, 'encoded', NULL)::_timeflake.place
               FROM census WHERE may_be_encoded)
  INTO counted, promising;

  counted := counted || ARRAY(SELECT _timeflake.tally(request, scope, scanned, promising, NOT is_running))
                     || ARRAY(SELECT _timeflake.far_sightings(request, scope, scanned));
  RETURN ARRAY(
    SELECT (relation, column_name, stored_in, sum(all_rows), sum(all_values), sum(old_values), sum(strangers),
            bool_or(has_own_ids), bool_or(has_new_ids), bool_or(has_encoded_ids), min(longer_text_at),
            bool_or(may_lack_times), bit_or(versions), min(obstacle))::_timeflake.sighting
    FROM unnest(counted)
    -- A table that was dropped meanwhile holds nothing.
    WHERE stored_in IN (SELECT c.oid FROM pg_class c)
    GROUP BY relation, column_name, stored_in
    ORDER BY relation::text COLLATE "C", column_name);
END $$;
