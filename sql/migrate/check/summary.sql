-- The dry run's summary, which is the last check of a migration. It rests on the rows, and on no guess.

CREATE FUNCTION _timeflake.verdict(request _timeflake.request, scanned _timeflake.scanned) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ids CONSTANT text := CASE WHEN request.undo THEN 'new id' ELSE 'old id' END;
  with_ids CONSTANT text[] := ARRAY(
    SELECT _timeflake.label(s.relation, s.column_name)
    FROM unnest(scanned.sightings) AS s
    WHERE s.old_values > 0 AND (request.sheet IS NOT NULL OR s.has_own_ids)
    UNION
    SELECT _timeflake.label(c.relation, c.column_name) FROM unnest(request.undecided) AS c
    ORDER BY 1);
  unread CONSTANT bigint := (SELECT count(*) FROM _timeflake.unread(scanned.sightings));
BEGIN
  IF cardinality(with_ids) > 0 THEN
    RETURN format('Columns outside the skip rows that still have %ss: %s (%s%s).',
                  ids, cardinality(with_ids), array_to_string(with_ids[1 : 10], ', '),
                  CASE WHEN cardinality(with_ids) > 10 THEN ', ...' END);
  ELSIF unread > 0 THEN
    RETURN format('Tables outside the skip rows that could not be read: %s. The others are done.', unread);
  END IF;
  RETURN format('No %s is left outside the skip rows.', ids);
END $$;

CREATE FUNCTION _timeflake.summary(request _timeflake.request, scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS SETOF text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN NEXT _timeflake.verdict(request, scanned);

  RETURN QUERY
  SELECT format('Ids of the key %s that would change: %s.', _timeflake.label(k.relation, k.column_name), changing.ids)
  FROM unnest(request.keys) WITH ORDINALITY AS k
  JOIN _timeflake.totals(scanned.sightings) AS t USING (relation, column_name)
  LEFT JOIN (SELECT r.key_number, count(DISTINCT r.id) AS ids
             FROM _timeflake.old_rows(request, scope) AS r
             GROUP BY r.key_number) AS old ON old.key_number = k.ordinality
  CROSS JOIN coalesce(old.ids, t.old_values) AS changing (ids)
  WHERE changing.ids > 0
  ORDER BY k.ordinality;

  -- A rekey of one table speaks only of that.
  RETURN QUERY
  SELECT format('UUIDs in %s that have no time and come from no key, and so stay: %s.',
                _timeflake.label(t.relation, t.column_name), t.strangers)
  FROM _timeflake.totals(scanned.sightings) AS t
  WHERE t.strangers > 0 AND (request.sheet IS NOT NULL OR t.relation = (request.keys[1]).relation)
  ORDER BY t.relation::text COLLATE "C", t.column_name;
END $$;
