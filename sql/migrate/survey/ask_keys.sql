-- The questions about a key: where its ids come from, what they may mean, and its time.

CREATE FUNCTION _timeflake.is_secret(relation regclass, column_name name) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM pg_class c, unnest(ARRAY[c.relname, column_name]) AS each_name
    WHERE c.oid = relation
      AND lower(replace(each_name::text, '_', ''))
            ~ '(token|secret|password|passwordreset|nonce|apikey|accesskey|sessionkey)s{0,1}$');
END $$;

-- Whether the UUIDv4s of the first rows sort as their times do. Chance does that to 10 rows once in 2,000 times.
CREATE FUNCTION _timeflake.sorts_by_time(key _timeflake.key, search_path text) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query CONSTANT text := format('SELECT id, own_time FROM (%s) k LIMIT 500', _timeflake.key_query(key, NULL::text));
BEGIN
  RETURN (
    SELECT count(*) >= 10 AND corr(by_id, by_time) > 0.9
    FROM (SELECT rank() OVER (ORDER BY id) AS by_id, rank() OVER (ORDER BY own_time) AS by_time
          FROM _timeflake.probe(key.relation, query, search_path) AS first_rows (id uuid, own_time timestamptz)
          WHERE own_time IS NOT NULL AND _timeflake.is_uuidv4(id) AND _timeflake.is_misfit(id, own_time)) AS ranks);
END $$;

-- The job's keys that could be read, with what the questions ask about.
CREATE FUNCTION _timeflake.counted_keys(request _timeflake.request, scanned _timeflake.scanned)
  RETURNS TABLE (key _timeflake.key, counted _timeflake.key_count, has_old_ids boolean, default_kind text)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT k, n, t.old_values > 0, _timeflake.default_kind(k.relation, k.column_name)
  FROM unnest(request.keys) AS k
  JOIN unnest(scanned.key_counts) AS n ON (n.relation, n.column_name) = (k.relation, k.column_name)
  JOIN _timeflake.totals(scanned.sightings) AS t ON (t.relation, t.column_name) = (k.relation, k.column_name);
END $$;

-- The versions other than 4 and 1, in words. NULL if there is none.
CREATE FUNCTION _timeflake.odd_versions(versions integer) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF versions >> 16 <> 0 THEN
    RETURN 'Some old ids have no version, like MD5 digests.';
  END IF;
  RETURN (SELECT 'Some old ids are of version ' || string_agg(version::text, ' or ') || '.'
          FROM generate_series(0, 15) AS version
          WHERE (versions >> version) & 1 = 1 AND version NOT IN (1, 4));
END $$;

CREATE FUNCTION _timeflake.meaning_questions(request _timeflake.request, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.question
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT (key).relation, (key).column_name, evidence
  FROM _timeflake.counted_keys(request, scanned), unnest(ARRAY[
    CASE WHEN has_old_ids
         THEN _timeflake.odd_versions((counted).misfit_versions)
              || ' Code that computes them, as from a name, would no longer find their rows.' END,
    CASE WHEN has_old_ids AND default_kind IN ('fixed', 'unknown')
         THEN format('Its default, %s, may give the ids a meaning. A key %s.',
                     _timeflake.default((key).relation, (key).column_name),
                     CASE WHEN default_kind = 'unknown'
                               AND NOT _timeflake.is_text_column((key).relation, (key).column_name)
                          THEN 'gets our generator instead' ELSE 'keeps it' END) END,
    CASE WHEN (has_old_ids OR default_kind = 'unordered' AND (counted).ids = 0)
              AND _timeflake.is_secret((key).relation, (key).column_name)
         THEN 'It is named like a secret. New ids are easier to guess, and the old ones would stop working.' END,
    CASE WHEN has_old_ids AND (key).time_column IS NOT NULL AND _timeflake.sorts_by_time(key, request.search_path)
         THEN 'Its old ids already sort by time. Rows that share a time would lose their order.' END
  ]) AS evidence
  WHERE evidence IS NOT NULL;
END $$;

CREATE FUNCTION _timeflake.time_questions(request _timeflake.request, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.question
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT (key).relation, (key).column_name, evidence
  FROM _timeflake.counted_keys(request, scanned), unnest(ARRAY[
    CASE WHEN (counted).has_future_times
         THEN format('Its time column, %I, has future times, so it may not say when a row was made. '
                     'You can name another, or none.', (key).time_column) END,
    (SELECT min(format('A rekey cannot read times from %I, of type %s. Copy them to a timestamptz column, '
                       'and name that as time_column.', u.column_name, u.base_type))
     FROM _timeflake.unreadable_times((key).relation) AS u
     WHERE _timeflake.time_name_rank((key).time_column) IS DISTINCT FROM 1)
  ]) AS evidence
  WHERE has_old_ids AND evidence IS NOT NULL;
END $$;

-- UUIDs that come from no proven key, in a column that looks like one.
CREATE FUNCTION _timeflake.origin_questions(request _timeflake.request, scanned _timeflake.scanned,
                                            keylike _timeflake.keylike[])
  RETURNS SETOF _timeflake.question
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT relation, column_name,
         CASE WHEN k.relation IS NOT NULL AND t.old_values > 0
                THEN 'Its old ids come from no other column, but it is not its table''s primary key alone.'
              WHEN t.old_values > 0
                THEN format('Beside old ids of a key, it has UUIDs of no key, as of deleted rows: %s.', t.strangers)
              ELSE format('UUIDs in it that have no time, and come from no key: %s.', t.strangers) END
  FROM unnest(keylike) AS c
  JOIN _timeflake.totals(scanned.sightings) AS t USING (relation, column_name)
  LEFT JOIN unnest(request.keys) AS k USING (relation, column_name)
  WHERE CASE WHEN k.relation IS NULL THEN t.strangers > 0
             ELSE NOT c.is_primary AND t.old_values + t.strangers > 0 END;
END $$;
