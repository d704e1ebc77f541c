-- Where a run's scan can stop at a sample.

-- Of a large column that it will change, a run needs to know only whether it has old ids, and about
-- how many. A key's ids are counted exactly. Only a run has the locks to ask for the tables' sizes.
CREATE FUNCTION _timeflake.samples(job _timeflake.job) RETURNS _timeflake.sample[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  sample_size CONSTANT numeric := pg_size_bytes('1 MB');
BEGIN
  IF job.is_running IS NOT TRUE OR NOT _timeflake.has_only_plain_storage() THEN
    RETURN NULL;
  END IF;
  RETURN ARRAY(
    SELECT (held.relation, held.column_name, 100 * sample_size / size)::_timeflake.sample
    FROM (SELECT * FROM unnest(job.changing)
          EXCEPT
          SELECT member::regclass, k.column_name
          FROM unnest(job.keys) AS k, unnest(_timeflake.family(k.relation::oid)) AS member
          WHERE NOT job.undo) AS held
    JOIN pg_class c ON c.oid = held.relation
    JOIN pg_am method ON method.oid = c.relam AND method.amname = 'heap'
    CROSS JOIN pg_relation_size(held.relation) AS size
    WHERE size >= 4 * sample_size);
END $$;

-- A column is read whole if its sample shows no old id.
CREATE FUNCTION _timeflake.sightings(job _timeflake.job, places _timeflake.place[])
  RETURNS _timeflake.sighting[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  far_counts CONSTANT _timeflake.far_count[] := _timeflake.far_counts(job);
  sightings _timeflake.sighting[];
  unsure _timeflake.place[];
BEGIN
  job.samples := _timeflake.samples(job);
  sightings := _timeflake.scan(job, places, far_counts);
  unsure := ARRAY(
    SELECT p
    FROM unnest(places) AS p
    JOIN unnest(sightings) AS s USING (stored_in, column_name)
    JOIN unnest(job.samples) AS sampled USING (stored_in, column_name)
    WHERE s.old_values = 0 AND s.all_values > 0);
  IF cardinality(unsure) = 0 THEN
    RETURN sightings;
  END IF;

  job.samples := NULL;
  RETURN ARRAY(
    WITH again AS MATERIALIZED (SELECT p.stored_in, p.column_name FROM unnest(unsure) AS p)
    SELECT s FROM unnest(sightings) AS s WHERE (s.stored_in, s.column_name) NOT IN (TABLE again)
    UNION ALL
    SELECT s FROM unnest(_timeflake.scan(job, unsure, far_counts)) AS s
    WHERE (s.stored_in, s.column_name) IN (TABLE again));
END $$;
