  -- An update makes the internals anew, so they may change shape freely. The old ones only step
  -- aside here: public functions depend on them until the sources have replaced those in place.
  DECLARE
    -- A name that leaves the sources stays in this list, so that updates still drop it.
    former_names CONSTANT name[] := '{
      _timeflake_alphabet, _timeflake_at, _timeflake_base_type, _timeflake_bits, _timeflake_bytes,
      _timeflake_changing, _timeflake_column, _timeflake_default_steps, _timeflake_digits,
      _timeflake_edge, _timeflake_estimated_rows, _timeflake_extra_column, _timeflake_family,
      _timeflake_floor_ms, _timeflake_flush_deferred, _timeflake_followers, _timeflake_foreign_keys,
      _timeflake_from_natural, _timeflake_future_rows, _timeflake_generated_from, _timeflake_join,
      _timeflake_key, _timeflake_label, _timeflake_lock, _timeflake_loose_warnings,
      _timeflake_map_blockers, _timeflake_map_marker, _timeflake_map_name, _timeflake_map_steps,
      _timeflake_ownership_blockers, _timeflake_parse, _timeflake_partitioned_by, _timeflake_plan,
      _timeflake_published, _timeflake_quote, _timeflake_raise, _timeflake_random, _timeflake_read,
      _timeflake_reference_blockers, _timeflake_references, _timeflake_refuse,
      _timeflake_row_blockers, _timeflake_row_time, _timeflake_sample_holds_keys, _timeflake_steps,
      _timeflake_suspend_constraints, _timeflake_suspend_identities,
      _timeflake_suspend_row_security, _timeflake_suspend_triggers, _timeflake_table_blockers,
      _timeflake_timeout_ms, _timeflake_transaction_blockers, _timeflake_trim,
      _timeflake_update_steps, _timeflake_warnings}'::name[];
  BEGIN
    FOR statements IN
      WITH installed AS (
        SELECT p.pronamespace AS schema_id, p.proowner AS owner_id
        FROM pg_proc p
        WHERE p.oid = to_regprocedure(format('%I._timeflake_schema()', home))
      )
      SELECT format('ALTER FUNCTION %s RENAME TO %I', p.oid::regprocedure, p.proname || ' (old)')
      FROM installed
      JOIN pg_proc p ON (p.pronamespace, p.proowner) = (schema_id, owner_id)
      WHERE p.proname = ANY (own_names || former_names)
        AND p.proname ~ '^_'
        AND p.probin IS NULL
      UNION ALL
      SELECT format('ALTER TYPE %s RENAME TO %I', t.oid::regtype, t.typname || ' (old)')
      FROM installed
      JOIN pg_type t ON (t.typnamespace, t.typowner) = (schema_id, owner_id)
      WHERE t.typname = ANY (own_names || former_names)
        AND t.typtype = 'c'
    LOOP
      EXECUTE statements;
    END LOOP;
  END;
