-- The statements of a rekey, after its locks.

-- The keys' tables come first.
CREATE FUNCTION _timeflake_update_steps(job _timeflake_job) RETURNS SETOF _timeflake_step
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  fits_memo CONSTANT boolean := @extschema@._timeflake_fits_memo(job);
  updates @extschema@._timeflake_step[];
BEGIN
  updates := ARRAY(
    SELECT ('update',
            CASE WHEN fits_memo THEN @extschema@._timeflake_update_by_memo(t.relation, t.columns)
                 ELSE @extschema@._timeflake_update_by_join(job, t.relation, t.columns) END,
            subject)::@extschema@._timeflake_step
    FROM (SELECT c.relation, array_agg(c.column_name ORDER BY c.column_name) AS columns
          FROM unnest(job.changing) AS c
          WHERE c.relation IN (SELECT @extschema@._timeflake_targets(job))
          GROUP BY c.relation) AS t
    CROSS JOIN coalesce(pg_partition_root(t.relation), t.relation) AS subject
    ORDER BY subject IN (SELECT k.relation FROM unnest(job.keys) AS k) DESC, subject, t.relation);
  IF fits_memo THEN
    RETURN QUERY SELECT * FROM @extschema@._timeflake_with_memo(job, updates);
  ELSE
    RETURN QUERY SELECT 'update', 'ANALYZE ' || @extschema@._timeflake_map(job), NULL::regclass;
    RETURN QUERY SELECT * FROM unnest(updates);
  END IF;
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

-- Only the changed columns need new statistics. But with a list of columns, ANALYZE passes over
-- expressions and extended statistics. A parent's ANALYZE covers its partitions.
CREATE FUNCTION _timeflake_statistics_steps(job _timeflake_job) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  written CONSTANT oid[] := @extschema@._timeflake_written_tables(job);
BEGIN
  RETURN ARRAY(
    SELECT concat('ANALYZE ', c.oid::regclass,
                  CASE WHEN c.relkind = 'r'
                            AND NOT EXISTS (SELECT FROM pg_statistic_ext s WHERE s.stxrelid = c.oid)
                            AND NOT EXISTS (SELECT FROM pg_index i
                                            WHERE i.indrelid = c.oid AND i.indexprs IS NOT NULL)
                       THEN format(' (%s)', string_agg(quote_ident(d.column_name), ', ')) END)
    FROM @extschema@._timeflake_derived(job.written) AS d
    JOIN pg_class c ON c.oid = d.relation
    WHERE c.oid NOT IN (SELECT i.inhrelid FROM pg_inherits i
                        JOIN pg_class child ON child.oid = i.inhrelid AND child.relispartition
                        WHERE i.inhparent = ANY (written))
    GROUP BY c.oid, c.relkind
    ORDER BY c.oid);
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
  indexes record := @extschema@._timeflake_suspend_indexes(job, foreign_keys);
  identities record := @extschema@._timeflake_suspend_identities(job.tables);
BEGIN
  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'map'::text, @extschema@._timeflake_map_steps(job));

  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'set aside'::text,
    keys.suspend || checks.suspend || triggers.suspend || identities.suspend || indexes.suspend);

  RETURN QUERY SELECT * FROM @extschema@._timeflake_update_steps(job);

  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'triggers'::text,
    @extschema@._timeflake_flush_deferred(job.tables, foreign_keys)
      || identities.restore
      || triggers.restore);

  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase('indexes'::text, indexes.restore);

  RETURN QUERY SELECT * FROM @extschema@._timeflake_phase(
    'statistics'::text, @extschema@._timeflake_statistics_steps(job));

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
