-- The statements of a rekey, after its locks.

-- The UPDATE of one table, which writes a row once, and only if it changes. It finds the changes by
-- joins, and makes them in the order of the table's pages.
CREATE FUNCTION _timeflake_update(job _timeflake_job, relation regclass, columns name[])
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  source CONSTANT text := (
    SELECT concat(CASE c.relkind WHEN 'r' THEN 'ONLY ' END, relation)
    FROM pg_class c WHERE c.oid = relation);
BEGIN
  -- A shard's rows have no address here. The checks let only one uuid column through.
  IF relation IN (SELECT t.relation FROM @extschema@._timeflake_citus_tables() AS t) THEN
    RETURN format(
      'UPDATE %1$s t SET %2$I = m.new_id FROM %3$s m WHERE m.old_id OPERATOR(pg_catalog.=) t.%2$I',
      source, columns[1], @extschema@._timeflake_pairs(job, relation, columns[1]));
  END IF;
  RETURN (
    SELECT format(
             'UPDATE %1$s t SET %2$s '
             'FROM (SELECT t.tableoid, t.ctid, %3$s FROM %1$s t %4$s WHERE %5$s ORDER BY 1, 2) s '
             'WHERE t.tableoid OPERATOR(pg_catalog.=) s.tableoid '
             'AND t.ctid OPERATOR(pg_catalog.=) s.ctid',
             source,
             string_agg(format('%I = %s', column_name,
                               @extschema@._timeflake_new_value(column_name, base_type,
                                                                's.old' || number, 's.new' || number)),
                        ', '),
             string_agg(format('m%1$s.old_id AS old%1$s, m%1$s.new_id AS new%1$s', number), ', '),
             string_agg(@extschema@._timeflake_lookup(source, column_name,
                                                      @extschema@._timeflake_type_class(base_type),
                                                      @extschema@._timeflake_pairs(job, relation, column_name),
                                                      job.versions, 'm' || number), ' '),
             string_agg(format('m%s.new_id IS NOT NULL', number), ' OR '))
    FROM unnest(columns) WITH ORDINALITY AS c (column_name, number),
         @extschema@._timeflake_column_type(relation, column_name) AS base_type);
END $$;

-- The keys' tables come first.
CREATE FUNCTION _timeflake_update_steps(job _timeflake_job) RETURNS SETOF _timeflake_step
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'update',
         @extschema@._timeflake_update(job, c.relation, array_agg(c.column_name ORDER BY c.column_name)),
         subject
  FROM unnest(job.changing) AS c
  CROSS JOIN coalesce(pg_partition_root(c.relation), c.relation) AS subject
  WHERE c.relation IN (SELECT @extschema@._timeflake_targets(job))
  GROUP BY subject, c.relation
  ORDER BY subject IN (SELECT k.relation FROM unnest(job.keys) AS k) DESC, subject, c.relation;
END $$;

CREATE FUNCTION _timeflake_default_steps(job _timeflake_job) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  hypertables CONSTANT oid[] :=
    ARRAY(SELECT h.relation::oid FROM @extschema@._timeflake_hypertables() AS h);
BEGIN
  -- TimescaleDB refuses ONLY, and passes a hypertable's default on to its chunks itself.
  RETURN ARRAY(
    SELECT format('ALTER TABLE %s%s ALTER %I SET DEFAULT %s',
                  CASE WHEN d.relation <> ALL (hypertables) THEN 'ONLY ' END,
                  d.relation, d.column_name, d.new_default)
    FROM @extschema@._timeflake_replaced_defaults(job) AS d
    WHERE d.relation
      NOT IN (SELECT i.inhrelid FROM pg_inherits i WHERE i.inhparent = ANY (hypertables)));
END $$;

CREATE FUNCTION _timeflake_phase(phase text, statements text[]) RETURNS SETOF _timeflake_step
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT phase, unnest(statements), NULL::regclass;
END $$;

-- All that follows the checks, in order.
CREATE FUNCTION _timeflake_steps(job _timeflake_job) RETURNS SETOF _timeflake_step
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
  -- Constants are printed in forms that read back exactly.
  SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
  foreign_keys CONSTANT oid[] := @extschema@._timeflake_foreign_keys(job.changing);
  keys record := @extschema@._timeflake_suspend_constraints(foreign_keys);
  checks record := @extschema@._timeflake_suspend_constraints(
    @extschema@._timeflake_unvalidated_checks(job));
  triggers record := @extschema@._timeflake_suspend_triggers(job.tables);
  identities record := @extschema@._timeflake_suspend_identities(job.tables);
BEGIN
  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'map'::text, @extschema@._timeflake_map_steps(job));

  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'set aside'::text, keys.suspend || checks.suspend || triggers.suspend || identities.suspend);

  RETURN QUERY SELECT * FROM @extschema@._timeflake_update_steps(job);

  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'triggers'::text,
    @extschema@._timeflake_flush_deferred(job.tables, foreign_keys)
      || identities.restore
      || triggers.restore);

  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase('checks'::text, checks.restore);

  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'foreign keys'::text, keys.restore || @extschema@._timeflake_restore_key_triggers(foreign_keys));

  -- Row security comes back after the foreign keys, whose validation it would blind.
  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'finish'::text,
    CASE WHEN job.undo
         THEN @extschema@._timeflake_unpublished(job, ARRAY['DELETE FROM ' || @extschema@._timeflake_map(job)]) END
      || @extschema@._timeflake_force_row_security(job, true)
      || @extschema@._timeflake_default_steps(job));

  -- Under row security again, so that a view gains no rows that it did not have.
  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'views'::text,
    ARRAY(SELECT 'REFRESH MATERIALIZED VIEW ' || each_view::regclass::text
          FROM unnest(job.views) AS each_view));
END $$;
