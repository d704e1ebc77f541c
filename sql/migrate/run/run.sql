-- The driver. It carries a job out, all or nothing.

CREATE FUNCTION _timeflake.run(request _timeflake.request)
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET lock_timeout = 0 SET jit = off AS $$
DECLARE
  scope _timeflake.scope;
  scanned _timeflake.scanned;
  before text[];
BEGIN
  PERFORM set_config('lock_timeout', _timeflake.timeout_ms(request.lock_wait), true);
  PERFORM _timeflake.prepare_citus();

  -- 1. Refuse what the catalogs show, before anyone is held up.
  scope := _timeflake.find_scope(request);
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.blockers(request, scope)));

  -- 2. Lock. The schema may have changed during the wait.
  scope := _timeflake.lock(request, scope);
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.blockers(request, scope)));
  before := _timeflake.state(scope.tables);

  -- 3. Read every row, and refuse what that shows.
  RAISE NOTICE 'scan: looking for old ids in every table';
  PERFORM _timeflake.lift_row_security(request, scope);
  scanned := _timeflake.look(request, scope, true);
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.row_blockers(request, scope, scanned)));
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.trial_blockers(request, scope, scanned, true)));
  PERFORM _timeflake.warn(ARRAY(SELECT _timeflake.warnings(request, scope, scanned)));

  -- 4. Make the map, set aside what is in the way, update, and put it back.
  RETURN QUERY SELECT * FROM _timeflake.execute(request, scope, scanned);

  -- 5. Verify that all is back.
  PERFORM _timeflake.check_restored(scope.tables, before);
  RAISE NOTICE 'done. After COMMIT, run VACUUM on each changed table';
END $$;
