-- Takes a job's locks.

-- The keys' tables come first.
CREATE FUNCTION _timeflake_locks(job _timeflake_job) RETURNS SETOF _timeflake_step
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'lock',
         format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', table_id::regclass),
         table_id::regclass
  FROM unnest(job.tables || job.existing_map::oid) AS table_id
  WHERE table_id IS NOT NULL
  ORDER BY table_id IN (SELECT k.relation::oid FROM unnest(job.keys) AS k) DESC, table_id;
END $$;

-- The schema can change while we wait, so only a scope found with all its locks held counts.
CREATE FUNCTION _timeflake_lock(job _timeflake_job) RETURNS _timeflake_job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
  deadline CONSTANT timestamptz := clock_timestamp() + job.lock_wait;
  locked @extschema@._timeflake_job;
  step @extschema@._timeflake_step;
  time_left interval;
BEGIN
  LOOP
    FOR step IN SELECT * FROM @extschema@._timeflake_locks(job) LOOP
      time_left := greatest(deadline - clock_timestamp(), interval '0');
      PERFORM set_config('lock_timeout', @extschema@._timeflake_timeout_ms(time_left), true);
      EXECUTE step.statement;
    END LOOP;
    locked := job;
    job := @extschema@._timeflake_scope(job);
    EXIT WHEN job.tables = locked.tables
          AND job.existing_map IS NOT DISTINCT FROM locked.existing_map;
  END LOOP;
  RETURN job;
EXCEPTION WHEN lock_not_available THEN
  RAISE lock_not_available USING
    MESSAGE = format('could not lock %s within lock_wait', step.subject),
    HINT = 'End the transactions that use it, or pass a longer lock_wait.';
END $$;
