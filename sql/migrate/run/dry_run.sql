-- Shows a job: the same checks and steps as in run.sql, with nothing locked and nothing changed.

CREATE FUNCTION _timeflake.report(request _timeflake.request) RETURNS TABLE (kind text, detail text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  scope _timeflake.scope := _timeflake.find_scope(request);
  scanned _timeflake.scanned;
  blockers _timeflake.finding[] := ARRAY(SELECT _timeflake.blockers(request, scope));
BEGIN
  IF EXISTS (SELECT FROM _timeflake.faults(request, scope)) THEN
    RETURN QUERY SELECT 'blocker', _timeflake.in_words(blockers);
    RETURN;
  END IF;

  -- What merely has the map's name must not be read.
  IF EXISTS (SELECT FROM _timeflake.map_blockers(request, scope)) THEN
    scope.existing_map := NULL;
  END IF;
  scanned := _timeflake.look(request, scope, false);
  blockers := blockers || ARRAY(SELECT _timeflake.row_blockers(request, scope, scanned));
  -- The new rows can only be worked out for a job that is sound so far.
  IF cardinality(blockers) = 0 THEN
    blockers := ARRAY(SELECT _timeflake.orphan_blockers(request, scope))
                || ARRAY(SELECT _timeflake.trial_blockers(request, scope, scanned, false));
  END IF;
  RETURN QUERY SELECT 'blocker', _timeflake.in_words(blockers);
  -- All that follows would wait for the same lock.
  IF scanned.is_blind THEN
    RETURN;
  END IF;

  RETURN QUERY
  SELECT 'warning', 'Stop all writers first: an UPDATE ... WHERE id = <old id> '
                    'that waits for the locks matches no row afterwards.';
  RETURN QUERY
  SELECT 'warning', _timeflake.in_words(
    ARRAY(SELECT _timeflake.warnings(request, scope, scanned))
    || ARRAY(SELECT _timeflake.application_warnings(request)));
  RETURN QUERY SELECT 'summary', _timeflake.summary(request, scope, scanned);
  RETURN QUERY SELECT 'disk', _timeflake.disk_needed(request, scope, scanned);

  RETURN QUERY
  SELECT 'sql', 'SET LOCAL lock_timeout = ' || _timeflake.timeout_ms(request.lock_wait);
  RETURN QUERY
  SELECT 'sql', statement
  FROM unnest(_timeflake.tables_to_lock(scope)) AS table_id,
       _timeflake.lock_statement(table_id, true) AS statement
  WHERE statement IS NOT NULL;
  RETURN QUERY SELECT 'sql', unnest(_timeflake.force_row_security(scope, false));
  RETURN QUERY SELECT 'sql', s.statement FROM _timeflake.steps(request, scope, scanned) AS s;
END $$;

CREATE FUNCTION _timeflake.dry_run(request _timeflake.request)
  RETURNS TABLE (step integer, kind text, detail text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET lock_timeout = 0 SET jit = off AS $$
BEGIN
  PERFORM set_config('lock_timeout', _timeflake.timeout_ms(request.lock_wait), true);
  RETURN QUERY
  SELECT r.ordinality::integer, r.kind, r.detail
  FROM _timeflake.report(request) WITH ORDINALITY AS r;
END $$;
