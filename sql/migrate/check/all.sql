-- All checks, in the order in which they are reported.

-- What the catalogs show.
CREATE FUNCTION _timeflake.blockers(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM unnest(job.faults);
  IF FOUND THEN
    RETURN;
  END IF;
  RETURN QUERY SELECT * FROM _timeflake.privilege_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.transaction_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.sheet_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.key_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.table_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.upward_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.reference_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.map_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.closed_map_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.trust_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.lock_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.publication_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.citus_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.timescale_blockers(job);
END $$;

-- What shows once the scan has run.
CREATE FUNCTION _timeflake.row_blockers(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.scan_blockers(job);
  IF _timeflake.is_blind(job) THEN
    RETURN;
  END IF;
  RETURN QUERY SELECT * FROM _timeflake.time_blockers(job);
  -- Without its time, a row has no new id.
  IF NOT FOUND THEN
    RETURN QUERY SELECT * FROM _timeflake.definition_blockers(job);
  END IF;
  RETURN QUERY SELECT * FROM _timeflake.unusable_key_blockers(job.key_counts);
  RETURN QUERY SELECT * FROM _timeflake.question_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.exclusion_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.trigger_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.rule_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.generated_time_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.even_range_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.subscriber_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.borrowing_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.default_blockers(job);
  RETURN QUERY SELECT * FROM _timeflake.future_blockers(job, ARRAY(
    SELECT (d.relation, d.column_name)::_timeflake.column
    FROM _timeflake.replaced_defaults(job) AS d));
END $$;

-- What a rekey cannot see.
CREATE FUNCTION _timeflake.warnings(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.scan_warnings(job);
  RETURN QUERY SELECT * FROM _timeflake.map_warnings(job);
  RETURN QUERY SELECT * FROM _timeflake.key_warnings(job);
  RETURN QUERY SELECT * FROM _timeflake.generated_warnings(job);
  RETURN QUERY SELECT * FROM _timeflake.publication_warnings(job);
END $$;
