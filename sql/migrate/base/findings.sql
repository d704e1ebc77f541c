-- Raises a blocker.

CREATE FUNCTION _timeflake_refuse(blocker _timeflake_blocker) RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RAISE USING ERRCODE = blocker.code, MESSAGE = blocker.message, HINT = blocker.hint;
END $$;
