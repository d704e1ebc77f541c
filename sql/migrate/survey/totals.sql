-- The sightings by column and by table.

CREATE FUNCTION _timeflake.totals(sightings _timeflake.sighting[])
  RETURNS TABLE (relation regclass, column_name name, all_rows bigint, all_values bigint, old_values bigint,
                 strangers bigint, has_new_ids boolean, has_encoded_ids boolean, obstacle text)
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT s.relation, s.column_name, sum(s.all_rows)::bigint, sum(s.all_values)::bigint, sum(s.old_values)::bigint,
         sum(s.strangers)::bigint, bool_or(s.has_new_ids), bool_or(s.has_encoded_ids), min(s.obstacle)
  FROM unnest(sightings) AS s
  GROUP BY s.relation, s.column_name;
END $$;

CREATE FUNCTION _timeflake.with_old_ids(sightings _timeflake.sighting[]) RETURNS _timeflake.column[]
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(SELECT DISTINCT (s.relation, s.column_name)::_timeflake.column
               FROM unnest(sightings) AS s
               WHERE s.old_values > 0);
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
