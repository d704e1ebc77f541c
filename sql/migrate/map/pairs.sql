-- The query for the pairs of old and new ids that a run adds to its map.

-- A query for each id of the keys, once, with its own_time and the created_at that counts.
-- It keeps the order of the rows, so that the updates read the map page by page.
CREATE FUNCTION _timeflake_dated_ids(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key_rows CONSTANT text := format(
    'SELECT id, own_time, coalesce(own_time, %s) AS created_at FROM (%s) r',
    @extschema@._timeflake_fallback(job), @extschema@._timeflake_all_key_rows(job));
BEGIN
  IF cardinality(job.keys) = 1 THEN
    RETURN key_rows;
  END IF;
  -- Of several keys that hold an id, the earliest time counts. That is rare, and counting the ids
  -- takes a fifth of the time of grouping them. Inlining key_rows would plan each table three times.
  RETURN format(
    'WITH key_rows AS MATERIALIZED (%s), '
    'counted AS (SELECT pg_catalog.count(id) OPERATOR(pg_catalog.>) pg_catalog.count(DISTINCT id) '
    'AS has_repeats FROM key_rows) '
    'SELECT * FROM key_rows WHERE NOT (SELECT has_repeats FROM counted) '
    'UNION ALL '
    '(SELECT id, pg_catalog.min(own_time), pg_catalog.min(created_at) '
    'FROM (SELECT *, pg_catalog.row_number() OVER () AS place '
    'FROM key_rows WHERE (SELECT has_repeats FROM counted)) numbered '
    'GROUP BY id ORDER BY pg_catalog.min(place))',
    key_rows);
END $$;

-- A query for the old and new ids that no map has yet.
CREATE FUNCTION _timeflake_new_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  maps CONSTANT regclass[] := @extschema@._timeflake_maps(job);
  pairs text;
BEGIN
  pairs := format(
    'SELECT k.id AS old_id, %1$I.%2$I(k.id, k.created_at) AS new_id FROM (%3$s) k '
    'WHERE %1$I._timeflake_is_old(k.id, k.own_time, %4$s)',
    @extschema@._timeflake_schema(),
    CASE WHEN job.uuidv7 THEN 'timeflake_derive_uuidv7' ELSE 'timeflake_derive' END,
    @extschema@._timeflake_dated_ids(job),
    @extschema@._timeflake_fallback(job));
  IF cardinality(maps) = 0 THEN
    RETURN pairs;
  END IF;
  -- An id changes once, even if its row's time has been edited since.
  RETURN concat_ws(' AND NOT ', pairs,
                   @extschema@._timeflake_in_maps(maps, 'old_id'::name, 'k'::name, 'id'::name),
                   @extschema@._timeflake_in_maps(maps, 'new_id'::name, 'k'::name, 'id'::name));
END $$;

-- A query for every id in the holders.
CREATE FUNCTION _timeflake_held_ids(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT string_agg(format(
             CASE @extschema@._timeflake_column_type(h.relation, h.column_name) WHEN 'uuid'::regtype
               THEN 'SELECT t.%I::pg_catalog.uuid AS id FROM %s t'
               ELSE 'SELECT held.id FROM %2$s t, %3$I._timeflake_ids_in(t.%1$I::pg_catalog.text) held'
             END, h.column_name, h.relation, @extschema@._timeflake_schema()), ' UNION ALL ')
    FROM unnest(job.holders) AS h);
END $$;

-- A query for the pairs of all other maps.
CREATE FUNCTION _timeflake_other_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT string_agg('SELECT old_id, new_id FROM ' || map::text, ' UNION ALL ')
          FROM unnest(job.other_maps) AS map);
END $$;

-- A query for the pairs to take over from other maps, so that an old id has one new id: where a
-- key still has the old id, and where a key has the new one but a holder was left behind.
CREATE FUNCTION _timeflake_borrowed_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  own_map CONSTANT regclass[] := array_remove(ARRAY[job.existing_map], NULL);
  keys CONSTANT text := @extschema@._timeflake_all_key_rows(job);
  other_pairs CONSTANT text := @extschema@._timeflake_other_pairs(job);
  wanted text;
BEGIN
  -- Citus refuses EXISTS here.
  wanted := format('SELECT * FROM (%s) o '
                   'WHERE o.old_id OPERATOR(pg_catalog.=) ANY (SELECT id FROM (%s) k)',
                   other_pairs, keys);
  IF cardinality(job.holders) > 0 THEN
    wanted := wanted || format(
      ' UNION ALL SELECT * FROM (%s) o '
      'WHERE o.new_id OPERATOR(pg_catalog.=) ANY (SELECT id FROM (%s) k) '
      'AND o.old_id OPERATOR(pg_catalog.=) ANY (SELECT id FROM (%s) h)',
      other_pairs, keys, @extschema@._timeflake_held_ids(job));
  END IF;
  RETURN format('SELECT DISTINCT ON (old_id) old_id, new_id FROM (%s) p WHERE NOT %s AND NOT %s',
                wanted,
                @extschema@._timeflake_in_maps(own_map, 'old_id'::name, 'p'::name, 'old_id'::name),
                @extschema@._timeflake_in_maps(own_map, 'new_id'::name, 'p'::name, 'new_id'::name));
END $$;

-- A query for all that a run adds to its map.
CREATE FUNCTION _timeflake_added_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN concat_ws(' UNION ALL ',
                   @extschema@._timeflake_new_pairs(job),
                   CASE WHEN cardinality(job.other_maps) > 0
                        THEN @extschema@._timeflake_borrowed_pairs(job) END);
END $$;
