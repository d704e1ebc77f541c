-- All checks, in the order in which they are reported.

-- With one of these, nothing else can be checked.
CREATE FUNCTION _timeflake.faults(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM unnest(request.faults);
  RETURN QUERY SELECT * FROM _timeflake.ownership_blockers(scope.tables);
END $$;

-- What the catalogs show.
CREATE FUNCTION _timeflake.blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.faults(request, scope);
  IF FOUND THEN
    RETURN;
  END IF;
  RETURN QUERY SELECT * FROM _timeflake.privilege_blockers(scope);
  RETURN QUERY SELECT * FROM _timeflake.transaction_blockers(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.sheet_blockers(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.key_blockers(request);
  RETURN QUERY SELECT * FROM _timeflake.table_blockers(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.upward_blockers(scope);
  RETURN QUERY SELECT * FROM _timeflake.reference_blockers(scope);
  RETURN QUERY SELECT * FROM _timeflake.map_blockers(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.closed_map_blockers(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.trust_blockers(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.lock_blockers(scope);
  RETURN QUERY SELECT * FROM _timeflake.publication_blockers(scope);
  RETURN QUERY SELECT * FROM _timeflake.citus_blockers(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.timescale_blockers(scope);
END $$;

-- What shows once the scan has run.
CREATE FUNCTION _timeflake.row_blockers(request _timeflake.request, scope _timeflake.scope,
                                        scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.scan_blockers(request, scope, scanned);
  IF scanned.is_blind THEN
    RETURN;
  END IF;
  RETURN QUERY SELECT * FROM _timeflake.time_blockers(request, scope, scanned);
  -- Without its time, a row has no new id.
  IF NOT FOUND THEN
    RETURN QUERY SELECT * FROM _timeflake.definition_blockers(request, scope, scanned);
  END IF;
  RETURN QUERY SELECT * FROM _timeflake.unusable_key_blockers(scanned.key_counts);
  RETURN QUERY SELECT * FROM _timeflake.question_blockers(request, scope, scanned);
  RETURN QUERY SELECT * FROM _timeflake.exclusion_blockers(scanned);
  RETURN QUERY SELECT * FROM _timeflake.trigger_blockers(scope, scanned);
  RETURN QUERY SELECT * FROM _timeflake.rule_blockers(scope, scanned);
  RETURN QUERY SELECT * FROM _timeflake.generated_time_blockers(request, scanned);
  RETURN QUERY SELECT * FROM _timeflake.even_range_blockers(request, scanned);
  RETURN QUERY SELECT * FROM _timeflake.subscriber_blockers(scope, scanned);
  RETURN QUERY SELECT * FROM _timeflake.borrowing_blockers(scope, scanned);
  RETURN QUERY SELECT * FROM _timeflake.default_blockers(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.future_blockers(request, scope, scanned, ARRAY(
    SELECT (d.relation, d.column_name)::_timeflake.column
    FROM _timeflake.replaced_defaults(request, scope) AS d));
END $$;

-- What a rekey cannot see.
CREATE FUNCTION _timeflake.warnings(request _timeflake.request, scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.scan_warnings(scope, scanned);
  RETURN QUERY SELECT * FROM _timeflake.map_warnings(request, scope);
  RETURN QUERY SELECT * FROM _timeflake.key_warnings(request, scope, scanned);
  RETURN QUERY SELECT * FROM _timeflake.generated_warnings(scanned);
  RETURN QUERY SELECT * FROM _timeflake.publication_warnings(request, scope);
END $$;
