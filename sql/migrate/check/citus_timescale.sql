-- What Citus and TimescaleDB refuse.

CREATE FUNCTION _timeflake.citus_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH judged AS (
    SELECT t.relation,
           CASE WHEN t.column_name IS NULL
                  THEN 'a reference table, or a local table that references one'
                WHEN bool_or(c.column_name = t.column_name)
                  THEN format('its distribution column %I', t.column_name)
                WHEN count(*) > 1 OR bool_or(c.type_class <> 'uuid')
                  THEN 'more than one uuid column of a table at once, or ids inside other types'
           END AS obstacle
    FROM _timeflake.citus_tables() AS t
    JOIN _timeflake.changes(request, scope) AS c ON c.relation = t.relation
    GROUP BY t.relation, t.column_name
  )
  SELECT 'feature_not_supported',
         relation::text,
         format('%s is managed by Citus, which cannot rekey %s', relation, obstacle),
         'Stop at timeflake_adopt(), or run undistribute_table() first and distribute it again.'
  FROM judged
  WHERE obstacle IS NOT NULL;
END $$;

CREATE FUNCTION _timeflake.timescale_blockers(scope _timeflake.scope) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'feature_not_supported',
         h.relation::text,
         format('hypertable %s %s', h.relation, obstacle.what),
         obstacle.way_out
  FROM _timeflake.hypertables() AS h
  CROSS JOIN LATERAL (
    SELECT 'has compressed chunks',
           format('Run SELECT decompress_chunk(c) FROM show_chunks(%L) c first.', h.relation)
    WHERE h.has_compressed_chunks
    UNION ALL
    SELECT format('is partitioned on %I, and rows cannot move between chunks', c.column_name),
           'Stop at timeflake_adopt(), or copy the rows to a plain table first.'
    FROM unnest(scope.changing) AS c
    WHERE c.relation = h.relation AND c.column_name = ANY (h.dimensions)
    UNION ALL
    SELECT format('is part of foreign key %I, whose copies TimescaleDB manages', c.conname),
           'Drop that key, name its column as a holder, and add the key again afterwards.'
    FROM pg_constraint c
    WHERE c.oid = ANY (_timeflake.foreign_keys(scope.changing))
      AND h.relation IN (c.conrelid, c.confrelid)
    UNION ALL
    SELECT 'has triggers, forced row security or no replica identity, '
           'which its chunks cannot set aside',
           'Drop the triggers, lift the forcing or set REPLICA IDENTITY FULL first.'
    WHERE EXISTS (SELECT FROM _timeflake.silenced_triggers(ARRAY[h.relation::oid]))
       OR EXISTS (SELECT FROM pg_class c WHERE c.oid = h.relation AND c.relforcerowsecurity)
       OR EXISTS (SELECT FROM _timeflake.lacking_identity(
                                _timeflake.family(h.relation::oid)))
  ) AS obstacle (what, way_out)
  WHERE h.relation = ANY (scope.tables);
END $$;
