-- Where a run's scan can stop at a sample.

-- Of a large column that it will change, a run needs to know only whether it has old ids, and about
-- how many. A key's ids are counted exactly. Only a run has the locks to ask for the tables' sizes.
CREATE FUNCTION _timeflake.with_samples(request _timeflake.request, scope _timeflake.scope,
                                        places _timeflake.place[])
  RETURNS _timeflake.place[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  sample_size CONSTANT numeric := pg_size_bytes('1 MB');
BEGIN
  RETURN ARRAY(
    WITH large AS (
      SELECT held.relation AS stored_in, held.column_name, 100 * sample_size / size AS percentage
      FROM (SELECT * FROM unnest(scope.changing)
            EXCEPT
            SELECT member::regclass, k.column_name
            FROM unnest(request.keys) AS k, unnest(_timeflake.family(k.relation::oid)) AS member
            WHERE NOT request.undo) AS held
      JOIN pg_class c ON c.oid = held.relation
      JOIN pg_am method ON method.oid = c.relam AND method.amname = 'heap'
      CROSS JOIN pg_relation_size(held.relation) AS size
      WHERE size >= 4 * sample_size AND _timeflake.has_only_plain_storage()
    )
    SELECT (p.relation, column_name, stored_in, p.type_class, large.percentage)::_timeflake.place
    FROM unnest(places) AS p
    LEFT JOIN large USING (stored_in, column_name));
END $$;

-- A column is read whole if its sample shows no old id.
CREATE FUNCTION _timeflake.scan_by_samples(request _timeflake.request, scope _timeflake.scope,
                                           scanned _timeflake.scanned, places _timeflake.place[])
  RETURNS _timeflake.sighting[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  sampled CONSTANT _timeflake.place[] := _timeflake.with_samples(request, scope, places);
  sightings CONSTANT _timeflake.sighting[] := _timeflake.scan(request, scope, scanned, sampled, true);
  unsure CONSTANT _timeflake.place[] := ARRAY(
    SELECT (p.relation, column_name, stored_in, p.type_class, NULL)::_timeflake.place
    FROM unnest(sampled) AS p
    JOIN unnest(sightings) AS s USING (stored_in, column_name)
    WHERE p.sample IS NOT NULL AND s.old_values = 0 AND s.all_values > 0);
BEGIN
  IF cardinality(unsure) = 0 THEN
    RETURN sightings;
  END IF;
  RETURN ARRAY(
    WITH again AS MATERIALIZED (SELECT p.stored_in, p.column_name FROM unnest(unsure) AS p)
    SELECT s FROM unnest(sightings) AS s WHERE (s.stored_in, s.column_name) NOT IN (TABLE again)
    UNION ALL
    SELECT s FROM unnest(_timeflake.scan(request, scope, scanned, unsure, true)) AS s
    WHERE (s.stored_in, s.column_name) IN (TABLE again));
END $$;
