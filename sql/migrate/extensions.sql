-- What Citus and TimescaleDB need, or refuse. Their catalogs may be absent, so these queries are
-- dynamic.

CREATE FUNCTION _timeflake_has_extension(wanted name) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM pg_extension e WHERE e.extname = wanted);
END $$;

-- Citus cannot alter a table in a transaction that has read it in parallel, or read a shard on the
-- coordinator without a connection. It disables a trigger only under the setting that let the user
-- create it. These settings last until the transaction ends.
CREATE FUNCTION _timeflake_prepare_citus() RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF @extschema@._timeflake_has_extension('citus'::name) THEN
    PERFORM set_config('citus.enable_local_execution', 'off', true),
            set_config('citus.enable_unsafe_triggers', 'on', true),
            set_config('citus.multi_shard_modify_mode', 'sequential', true);
  END IF;
END $$;

-- A reference table has no distribution column, and nor has a local table that Citus manages.
CREATE FUNCTION _timeflake_citus_tables() RETURNS SETOF _timeflake_column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF @extschema@._timeflake_has_extension('citus'::name) THEN
    RETURN QUERY EXECUTE format(
      'SELECT logicalrelid, column_to_column_name(logicalrelid, partkey)::name FROM %s',
      'pg_dist_partition');
  END IF;
END $$;

CREATE FUNCTION _timeflake_citus_blockers(job _timeflake_job) RETURNS SETOF _timeflake_blocker
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH judged AS (
    SELECT t.relation,
           CASE WHEN t.column_name IS NULL
                  THEN 'a reference table, or a local table that references one'
                WHEN bool_or(c.column_name = t.column_name)
                  THEN format('its distribution column %I', t.column_name)
                WHEN count(*) > 1 OR bool_or(c.base_type <> 'uuid'::regtype)
                  THEN 'more than one uuid column of a table at once, or ids inside other types'
           END AS obstacle
    FROM @extschema@._timeflake_citus_tables() AS t
    JOIN @extschema@._timeflake_changes(job) AS c ON c.relation = t.relation
    GROUP BY t.relation, t.column_name
  )
  SELECT 'feature_not_supported',
         format('%s is managed by Citus, which cannot rekey %s', relation, obstacle),
         'Stop at timeflake_adopt(), or run undistribute_table() first and distribute it again.'
  FROM judged
  WHERE obstacle IS NOT NULL;
END $$;

CREATE FUNCTION _timeflake_hypertables()
  RETURNS TABLE (relation regclass, dimensions name[], has_compressed_chunks boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF @extschema@._timeflake_has_extension('timescaledb'::name) THEN
    RETURN QUERY EXECUTE format(
      'SELECT c.oid::regclass, array_agg(d.column_name), '
      '       EXISTS (SELECT FROM %1$s.chunks k WHERE k.is_compressed '
      '               AND (k.hypertable_schema, k.hypertable_name) = (n.nspname, c.relname)) '
      'FROM %1$s.dimensions d '
      'JOIN pg_namespace n ON n.nspname = d.hypertable_schema '
      'JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, d.hypertable_name) '
      'GROUP BY c.oid, n.nspname, c.relname',
      'timescaledb_information');
  END IF;
END $$;

CREATE FUNCTION _timeflake_timescale_blockers(job _timeflake_job) RETURNS SETOF _timeflake_blocker
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'feature_not_supported',
         format('hypertable %s %s', h.relation, obstacle.what),
         obstacle.way_out
  FROM @extschema@._timeflake_hypertables() AS h
  CROSS JOIN LATERAL (
    SELECT 'has compressed chunks',
           format('Run SELECT decompress_chunk(c) FROM show_chunks(%L) c first.', h.relation)
    WHERE h.has_compressed_chunks
    UNION ALL
    SELECT format('is partitioned on %I, and rows cannot move between chunks', c.column_name),
           'Stop at timeflake_adopt(), or copy the rows to a plain table first.'
    FROM unnest(job.changing) AS c
    WHERE c.relation = h.relation AND c.column_name = ANY (h.dimensions)
    UNION ALL
    SELECT format('is part of foreign key %I, whose copies TimescaleDB manages', c.conname),
           'Drop that key, name its column as a holder, and add the key again afterwards.'
    FROM pg_constraint c
    WHERE c.oid = ANY (@extschema@._timeflake_foreign_keys(job.changing))
      AND h.relation IN (c.conrelid, c.confrelid)
    UNION ALL
    SELECT 'has triggers, forced row security or no replica identity, '
           'which its chunks cannot set aside',
           'Drop the triggers, lift the forcing or set REPLICA IDENTITY FULL first.'
    WHERE (@extschema@._timeflake_suspend_triggers(ARRAY[h.relation::oid])).suspend
          || (@extschema@._timeflake_suspend_row_security(ARRAY[h.relation::oid])).suspend
          || (@extschema@._timeflake_suspend_identities(
                @extschema@._timeflake_family(h.relation::oid))).suspend
          IS NOT NULL
  ) AS obstacle (what, way_out)
  WHERE h.relation = ANY (job.tables);
END $$;
