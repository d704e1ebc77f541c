-- What Citus and TimescaleDB manage. Their catalogs may be absent, so these queries are dynamic.

CREATE FUNCTION _timeflake.has_extension(wanted name) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM pg_extension e WHERE e.extname = wanted);
END $$;

-- Citus cannot alter a table in a transaction that has read it in parallel, or read a shard on the
-- coordinator without a connection. It disables a trigger only under the setting that let the user
-- create it. These settings last until the transaction ends.
CREATE FUNCTION _timeflake.prepare_citus() RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF _timeflake.has_extension('citus'::name) THEN
    PERFORM set_config('citus.enable_local_execution', 'off', true),
            set_config('citus.enable_unsafe_triggers', 'on', true),
            set_config('citus.multi_shard_modify_mode', 'sequential', true);
  END IF;
END $$;

-- A reference table has no distribution column, and nor has a local table that Citus manages.
CREATE FUNCTION _timeflake.citus_tables() RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF _timeflake.has_extension('citus'::name) THEN
    RETURN QUERY EXECUTE format(
      'SELECT logicalrelid, column_to_column_name(logicalrelid, partkey)::name FROM %s',
      'pg_dist_partition');
  END IF;
END $$;

CREATE FUNCTION _timeflake.hypertables()
  RETURNS TABLE (relation regclass, dimensions name[], has_compressed_chunks boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF _timeflake.has_extension('timescaledb'::name) THEN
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

-- The hypertables in which TimescaleDB stores them.
CREATE FUNCTION _timeflake.continuous_aggregates() RETURNS SETOF regclass
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF _timeflake.has_extension('timescaledb'::name) THEN
    RETURN QUERY EXECUTE format(
      'SELECT format(%L, materialization_hypertable_schema, materialization_hypertable_name)::regclass '
      'FROM timescaledb_information.continuous_aggregates', '%I.%I');
  END IF;
END $$;

-- A table for FROM. A hypertable that is partitioned by its id raises an error if it is compared with an
-- id that is not of version 7, so it gets to see no condition.
CREATE FUNCTION _timeflake.shielded(relation regclass) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF relation IN (SELECT h.relation FROM _timeflake.hypertables() AS h) THEN
    RETURN format('(SELECT * FROM %s OFFSET 0)', relation);
  END IF;
  RETURN relation::text;
END $$;
