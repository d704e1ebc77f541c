-- Waiting for locks.

-- A value for lock_timeout, to which zero would mean no limit.
CREATE FUNCTION _timeflake_timeout_ms(wait interval) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF wait IS NULL OR wait NOT BETWEEN interval '0' AND interval '24 days' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'lock_wait must lie between zero and 24 days';
  END IF;
  RETURN greatest(1, extract(epoch FROM wait) * 1000)::integer::text;
END $$;
