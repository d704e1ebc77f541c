-- The driver. It carries a job out, all or nothing.

CREATE FUNCTION _timeflake_run(job _timeflake_job)
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET lock_timeout = 0 SET jit = off AS $$
DECLARE
  before text[];
BEGIN
  PERFORM set_config('lock_timeout', @extschema@._timeflake_timeout_ms(job.lock_wait), true);
  PERFORM @extschema@._timeflake_prepare_citus();

  -- 1. Refuse what the catalogs show, before anyone is held up.
  job := @extschema@._timeflake_scope(job);
  PERFORM @extschema@._timeflake_refuse(ARRAY(SELECT @extschema@._timeflake_blockers(job)));

  -- 2. Lock. The schema may have changed during the wait.
  job := @extschema@._timeflake_lock(job);
  PERFORM @extschema@._timeflake_refuse(ARRAY(SELECT @extschema@._timeflake_blockers(job)));
  before := @extschema@._timeflake_state(job.tables);

  -- 3. Read every row, and refuse what that shows.
  RAISE NOTICE 'scan: looking for old ids in every table';
  job.is_running := true;
  PERFORM @extschema@._timeflake_lift_row_security(job);
  job := @extschema@._timeflake_look(job);
  PERFORM @extschema@._timeflake_refuse(ARRAY(SELECT @extschema@._timeflake_row_blockers(job)));
  PERFORM @extschema@._timeflake_refuse(ARRAY(SELECT @extschema@._timeflake_trial_blockers(job, true)));
  PERFORM @extschema@._timeflake_warn(ARRAY(SELECT @extschema@._timeflake_warnings(job)));

  -- 4. Make the map, set aside what is in the way, update, and put it back.
  RETURN QUERY SELECT * FROM @extschema@._timeflake_execute(job);

  -- 5. Verify that all is back.
  PERFORM @extschema@._timeflake_check_restored(job.tables, before);
  RAISE NOTICE 'done. After COMMIT, run VACUUM on each changed table';
END $$;
