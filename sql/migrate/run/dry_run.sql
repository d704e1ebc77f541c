-- Shows a job: the same checks and steps as in run.sql, with nothing locked and nothing changed.

CREATE FUNCTION _timeflake_report(job _timeflake_job) RETURNS TABLE (kind text, detail text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  blockers @extschema@._timeflake_finding[] := ARRAY(SELECT @extschema@._timeflake_blockers(job));
BEGIN
  IF cardinality(job.faults) > 0 THEN
    RETURN QUERY SELECT 'blocker', @extschema@._timeflake_in_words(blockers);
    RETURN;
  END IF;

  -- What merely has the map's name must not be read.
  IF EXISTS (SELECT FROM @extschema@._timeflake_map_blockers(job)) THEN
    job.existing_map := NULL;
  END IF;
  job := @extschema@._timeflake_look(job);
  blockers := blockers || ARRAY(SELECT @extschema@._timeflake_row_blockers(job));
  -- The new rows can only be worked out for a job that is sound so far.
  IF cardinality(blockers) = 0 THEN
    blockers := ARRAY(SELECT @extschema@._timeflake_orphan_blockers(job))
                || ARRAY(SELECT @extschema@._timeflake_trial_blockers(job, false));
  END IF;
  RETURN QUERY SELECT 'blocker', @extschema@._timeflake_in_words(blockers);
  -- All that follows would wait for the same lock.
  IF @extschema@._timeflake_is_blind(job) THEN
    RETURN;
  END IF;

  RETURN QUERY
  SELECT 'warning', 'Stop all writers first: an UPDATE ... WHERE id = <old id> '
                    'that waits for the locks matches no row afterwards.';
  RETURN QUERY
  SELECT 'warning', @extschema@._timeflake_in_words(
    ARRAY(SELECT @extschema@._timeflake_warnings(job))
    || ARRAY(SELECT @extschema@._timeflake_application_warnings(job)));
  RETURN QUERY SELECT 'summary', @extschema@._timeflake_summary(job);
  RETURN QUERY SELECT 'disk', @extschema@._timeflake_disk_needed(job);

  RETURN QUERY
  SELECT 'sql', 'SET LOCAL lock_timeout = ' || @extschema@._timeflake_timeout_ms(job.lock_wait);
  RETURN QUERY
  SELECT 'sql', statement
  FROM unnest(@extschema@._timeflake_tables_to_lock(job)) AS table_id,
       @extschema@._timeflake_lock_statement(table_id, true) AS statement
  WHERE statement IS NOT NULL;
  RETURN QUERY SELECT 'sql', unnest(@extschema@._timeflake_force_row_security(job, false));
  RETURN QUERY SELECT 'sql', s.statement FROM @extschema@._timeflake_steps(job) AS s;
END $$;

CREATE FUNCTION _timeflake_dry_run(job _timeflake_job)
  RETURNS TABLE (step integer, kind text, detail text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET lock_timeout = 0 SET jit = off AS $$
BEGIN
  PERFORM set_config('lock_timeout', @extschema@._timeflake_timeout_ms(job.lock_wait), true);
  RETURN QUERY
  SELECT r.ordinality::integer, r.kind, r.detail
  FROM @extschema@._timeflake_report(@extschema@._timeflake_scope(job)) WITH ORDINALITY AS r;
END $$;
