-- All checks, in the order in which they are reported.

CREATE FUNCTION _timeflake_blockers(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM unnest(job.faults);
  IF FOUND THEN
    RETURN;
  END IF;
  RETURN QUERY SELECT * FROM @extschema@._timeflake_privilege_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_transaction_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_key_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_table_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_upward_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_reference_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_map_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_lock_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_publication_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_citus_blockers(job);
  RETURN QUERY SELECT * FROM @extschema@._timeflake_timescale_blockers(job);
END $$;
