-- Carries a job out.

CREATE FUNCTION _timeflake_run_steps(job _timeflake_job)
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
  step record;
  statement text;
  written bigint;
BEGIN
  changed_rows := 0;
  FOR step IN
    WITH steps AS (
      SELECT s.*,
             s.subject IS NOT NULL
               AND s.subject IS DISTINCT FROM lead(s.subject) OVER (ORDER BY s.ordinality)
                 AS ends_table
      FROM @extschema@._timeflake_steps(job) WITH ORDINALITY AS s
    )
    SELECT *,
           count(*) FILTER (WHERE ends_table) OVER (ORDER BY ordinality) AS tables_done,
           count(*) FILTER (WHERE ends_table) OVER () AS tables
    FROM steps
    ORDER BY ordinality
  LOOP
    IF step.statement IS NULL THEN
      PERFORM @extschema@._timeflake_refuse(b) FROM @extschema@._timeflake_row_blockers(job) AS b;
      PERFORM @extschema@._timeflake_refuse(b) FROM @extschema@._timeflake_trial_blockers(job, true) AS b;
      CONTINUE;
    END IF;

    statement := step.statement;
    PERFORM set_config('search_path', step.search_path, true);
    EXECUTE statement;
    GET DIAGNOSTICS written = ROW_COUNT;
    SET LOCAL search_path = pg_catalog, pg_temp;

    CONTINUE WHEN step.subject IS NULL;
    changed_relation := step.subject;
    changed_rows := changed_rows + written;
    CONTINUE WHEN NOT step.ends_table;
    RAISE NOTICE 'table % of %: rekeyed % rows of %',
      step.tables_done, step.tables, changed_rows, changed_relation;
    IF changed_rows > 0 THEN
      RETURN NEXT;
    END IF;
    changed_rows := 0;
  END LOOP;
END $$;

CREATE FUNCTION _timeflake_run(job _timeflake_job)
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET lock_timeout = 0 SET jit = off AS $$
DECLARE
  remark text;
  before text[];
BEGIN
  PERFORM set_config('lock_timeout', @extschema@._timeflake_timeout_ms(job.lock_wait), true);
  PERFORM @extschema@._timeflake_prepare_citus();
  job := @extschema@._timeflake_scope(job);
  PERFORM @extschema@._timeflake_refuse(b) FROM @extschema@._timeflake_blockers(job) AS b;
  FOR remark IN SELECT @extschema@._timeflake_warnings(job) LOOP
    RAISE WARNING '%', remark;
  END LOOP;

  job := @extschema@._timeflake_lock(job);
  PERFORM @extschema@._timeflake_refuse(b) FROM @extschema@._timeflake_blockers(job) AS b;
  before := @extschema@._timeflake_state(job.tables);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_run_steps(job);
  PERFORM @extschema@._timeflake_check_restored(job.tables, before);
  RAISE NOTICE 'done. After COMMIT, run VACUUM ANALYZE and REINDEX TABLE CONCURRENTLY '
               'on each changed table';
EXCEPTION WHEN check_violation THEN
  GET STACKED DIAGNOSTICS remark = PG_EXCEPTION_DETAIL;
  RAISE check_violation USING
    MESSAGE = format('the new keys break a constraint, so nothing was changed: %s', SQLERRM),
    DETAIL = remark,
    HINT = @extschema@._timeflake_breach_hint();
END $$;
