-- The pairs of old and new ids that a run adds to its map.

-- Each old id that no map has yet, with the time that counts: the earliest of its rows', or else
-- the one that it holds, or else the fallback. The planner inlines this and the next function.
CREATE FUNCTION _timeflake.dated_ids(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (key_number integer, id uuid, created_at timestamptz)
  STABLE
BEGIN ATOMIC
  SELECT DISTINCT ON (r.id)
         r.key_number, r.id,
         coalesce(r.own_time,
                  CASE _timeflake.uuid_version(r.id) WHEN 1 THEN _timeflake.version_1_time(r.id) END,
                  (request).fallback_time)
  FROM _timeflake.old_rows(request, scope) AS r
  WHERE NOT EXISTS (SELECT FROM _timeflake.stored_pairs(request, scope) AS p WHERE p.old_id = r.id)
  ORDER BY r.id, r.own_time;
END;

CREATE FUNCTION _timeflake.new_pairs(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (old_id uuid, new_id uuid)
  STABLE
BEGIN ATOMIC
  SELECT d.id, _timeflake.derive(d.id, d.created_at, (request).uuidv7) FROM _timeflake.dated_ids(request, scope) AS d;
END;

-- About how many those are, from the scan.
CREATE FUNCTION _timeflake.count_new_pairs(request _timeflake.request, scanned _timeflake.scanned) RETURNS numeric
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT coalesce(sum(s.old_values), 0)
          FROM unnest(scanned.sightings) AS s
          JOIN unnest(request.keys) AS k USING (relation, column_name)
          WHERE NOT request.undo);
END $$;

CREATE FUNCTION _timeflake.written_places(scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS _timeflake.place[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT p FROM _timeflake.places(scope.tables) AS p
    WHERE (p.stored_in, p.column_name) IN (SELECT * FROM unnest(scanned.written))
      AND _timeflake.obstacle(p.stored_in::oid, scope.access) IS NULL);
END $$;

-- The pairs to take over from other maps, so that an old id has one new id: those whose old id is
-- still in a changing column.
CREATE FUNCTION _timeflake.borrowed_pairs(request _timeflake.request, scope _timeflake.scope,
                                          scanned _timeflake.scanned)
  RETURNS TABLE (old_id uuid, new_id uuid, borrowed_for text[])
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  places _timeflake.place[];
BEGIN
  IF request.undo OR cardinality(scope.other_maps) = 0 THEN
    RETURN;
  END IF;
  places := _timeflake.written_places(scope, scanned);
  RETURN QUERY
  WITH stored AS MATERIALIZED (
    SELECT * FROM _timeflake.stored_pairs(request, scope)
  ), offered AS (
    SELECT DISTINCT ON (o.old_id) o.old_id, o.new_id
    FROM stored o
    WHERE NOT o.is_own
      AND NOT EXISTS (SELECT FROM stored own WHERE own.is_own AND own.new_id = o.old_id)
      AND NOT EXISTS (SELECT FROM stored own
                      WHERE own.is_own AND own.old_id = o.old_id AND NOT own.is_borrowed)
  ), taken AS MATERIALIZED (
    SELECT DISTINCT o.old_id, o.new_id, h.place_number
    FROM _timeflake.held_ids(places, scanned.versions, request.search_path) AS h
    JOIN offered o ON o.old_id = h.id
  ), borrowers AS MATERIALIZED (
    SELECT DISTINCT p.ordinality AS place_number,
           _timeflake.borrower(f.relation, f.column_name) AS label
    FROM unnest(places) WITH ORDINALITY AS p,
         unnest(_timeflake.followers(
           ARRAY[(p.stored_in, p.column_name)::_timeflake.column])) AS f
    WHERE p.ordinality IN (SELECT t.place_number FROM taken t)
  )
  SELECT t.old_id, t.new_id, array_agg(DISTINCT b.label)
  FROM taken t
  JOIN borrowers b USING (place_number)
  GROUP BY t.old_id, t.new_id;
END $$;

-- All that a job would replace, without making its map.
CREATE FUNCTION _timeflake.all_pairs(request _timeflake.request, scope _timeflake.scope,
                                     scanned _timeflake.scanned)
  RETURNS TABLE (old_id uuid, new_id uuid)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT n.old_id, n.new_id FROM _timeflake.new_pairs(request, scope) AS n
  UNION ALL
  (SELECT b.old_id, b.new_id FROM _timeflake.borrowed_pairs(request, scope, scanned) AS b
   UNION
   SELECT s.old_id, s.new_id FROM _timeflake.stored_pairs(request, scope) AS s
   WHERE s.is_own AND NOT (request.undo AND s.is_borrowed));
END $$;
