-- The driver. It carries a job out, all or nothing.

CREATE FUNCTION _timeflake.run(job _timeflake.job)
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET lock_timeout = 0 SET jit = off AS $$
DECLARE
  before text[];
BEGIN
  PERFORM set_config('lock_timeout', _timeflake.timeout_ms(job.lock_wait), true);
  PERFORM _timeflake.prepare_citus();

  -- 1. Refuse what the catalogs show, before anyone is held up.
  job := _timeflake.scope(job);
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.blockers(job)));

  -- 2. Lock. The schema may have changed during the wait.
  job := _timeflake.lock(job);
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.blockers(job)));
  before := _timeflake.state(job.tables);

  -- 3. Read every row, and refuse what that shows.
  RAISE NOTICE 'scan: looking for old ids in every table';
  PERFORM _timeflake.lift_row_security(job);
  job := _timeflake.look(job, true);
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.row_blockers(job)));
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.trial_blockers(job, true)));
  PERFORM _timeflake.warn(ARRAY(SELECT _timeflake.warnings(job)));

  -- 4. Make the map, set aside what is in the way, update, and put it back.
  RETURN QUERY SELECT * FROM _timeflake.execute(job);

  -- 5. Verify that all is back.
  PERFORM _timeflake.check_restored(job.tables, before);
  RAISE NOTICE 'done. After COMMIT, run VACUUM on each changed table';
END $$;
