-- About how much disk a run needs.

CREATE FUNCTION _timeflake.disk_needed(request _timeflake.request, scope _timeflake.scope,
                                       scanned _timeflake.scanned)
  RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- A row of the map with its two indexes, and the temporary files that sort and join it.
  bytes_per_pair CONSTANT integer := 130 + 150;
  rewritten CONSTANT oid[] := _timeflake.rewritten_tables(scanned);
  pairs CONSTANT numeric := _timeflake.count_new_pairs(request, scanned);
  copies numeric;
BEGIN
  -- A changed row is stored twice until VACUUM. A rebuilt index stands beside the old one until
  -- COMMIT, and has entries for both versions.
  -- Where few rows change, those may still be the ones with the large values.
  SELECT coalesce(sum(CASE WHEN c.oid = ANY (rewritten)
                           THEN pg_table_size(c.oid::regclass) + 2 * pg_indexes_size(c.oid::regclass)
                           ELSE pg_total_relation_size(c.oid::regclass) / 10
                                + coalesce(pg_total_relation_size(nullif(c.reltoastrelid, 0)::regclass), 0)
                      END), 0)
         + (SELECT coalesce(sum(pg_total_relation_size(each_view::regclass)), 0)
            FROM unnest(scope.views) AS each_view)
  INTO copies
  FROM unnest(_timeflake.written_tables(scanned)) AS table_id
  JOIN pg_class c ON c.oid = table_id;
  RETURN format('The run needs about %s of free disk, and may write as much again to the WAL.',
                pg_size_pretty(greatest(copies + pairs * bytes_per_pair, pg_size_bytes('10 MB'))));
END $$;
