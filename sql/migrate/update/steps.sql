-- The statements of a rekey, after its locks.

-- One UPDATE for each target, which writes a row once, and only if it changes.
CREATE FUNCTION _timeflake_update_steps(job _timeflake_job) RETURNS SETOF _timeflake_step
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := @extschema@._timeflake_pairs(job);
  find_id CONSTANT text :=
    '(SELECT m.new_id FROM %1$s m WHERE m.old_id OPERATOR(pg_catalog.=) t.%2$I)';
  find_ids CONSTANT text :=
    'CASE WHEN %3$I._timeflake_may_hold_ids(t.%2$I::pg_catalog.text) THEN '
    '(SELECT pg_catalog.jsonb_object_agg(held.spelling, m.new_id) '
    'FROM %3$I._timeflake_ids_in(t.%2$I::pg_catalog.text) held '
    'JOIN %1$s m ON m.old_id OPERATOR(pg_catalog.=) held.id) END';
BEGIN
  RETURN QUERY
  WITH changes AS (
    SELECT c.*,
           format(CASE c.base_type WHEN 'uuid'::regtype THEN find_id ELSE find_ids END,
                  map, c.column_name, @extschema@._timeflake_schema()) AS lookup
    FROM @extschema@._timeflake_changes(job) AS c
    WHERE c.relation IN (SELECT @extschema@._timeflake_targets(job))
  ), updates AS (
    SELECT relation,
           bool_or(is_key) AS has_key,
           CASE WHEN count(*) = 1 AND bool_and(base_type = 'uuid'::regtype)
             -- A join is quicker than a lookup for each row.
             THEN format('%1$I = m.new_id FROM %2$s m WHERE m.old_id OPERATOR(pg_catalog.=) t.%1$I',
                         min(column_name::text), map)
             ELSE string_agg(format('%I = %s', column_name,
                                    @extschema@._timeflake_new_value(column_name, base_type, lookup)),
                             ', ')
                  || ' WHERE '
                  || string_agg(lookup || ' IS NOT NULL', ' OR '
                                ORDER BY is_key DESC, base_type <> 'uuid'::regtype)
           END AS assignments
    FROM changes
    GROUP BY relation
  )
  SELECT 'update',
         format('UPDATE %s%s t SET %s',
                CASE c.relkind WHEN 'r' THEN 'ONLY ' END, u.relation, u.assignments),
         subject
  FROM updates u
  JOIN pg_class c ON c.oid = u.relation
  CROSS JOIN coalesce(pg_partition_root(u.relation), u.relation) AS subject
  ORDER BY bool_or(u.has_key) OVER (PARTITION BY subject) DESC, subject, u.relation;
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
    CASE WHEN job.undo THEN ARRAY['DELETE FROM ' || @extschema@._timeflake_map(job)] END
      || @extschema@._timeflake_force_row_security(job, true)
      || @extschema@._timeflake_default_steps(job));
END $$;
