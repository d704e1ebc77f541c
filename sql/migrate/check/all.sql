-- All checks, in the order in which they are reported.

-- What the catalogs show.
CREATE FUNCTION _timeflake_blockers(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM unnest(job.faults);
  IF FOUND THEN
    RETURN;
  END IF;
  RETURN QUERY SELECT * FROM @extschema@._timeflake_privilege_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_transaction_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_sheet_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_key_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_table_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_upward_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_reference_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_map_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_trust_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_lock_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_publication_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_citus_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_timescale_blockers(job);
END $$;

-- What shows once the scan has run.
CREATE FUNCTION _timeflake_row_blockers(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM @extschema@._timeflake_scan_blockers(job);
  IF @extschema@._timeflake_is_blind(job) THEN
    RETURN;
  END IF;
  RETURN QUERY SELECT * FROM @extschema@._timeflake_time_blockers(job);
  -- Without its time, a row has no new id.
  IF NOT FOUND THEN
    RETURN QUERY SELECT * FROM @extschema@._timeflake_definition_blockers(job);
  END IF;
  RETURN QUERY SELECT * FROM @extschema@._timeflake_repeat_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_exclusion_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_trigger_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_generated_time_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_even_range_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_subscriber_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_borrowing_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_future_blockers(job, ARRAY(
    SELECT (d.relation, d.column_name)::@extschema@._timeflake_column
    FROM @extschema@._timeflake_replaced_defaults(job) AS d));
END $$;

-- What a rekey cannot see.
CREATE FUNCTION _timeflake_warnings(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM @extschema@._timeflake_scan_warnings(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_map_warnings(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_key_warnings(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_generated_warnings(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_publication_warnings(job);
END $$;
