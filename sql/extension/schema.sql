-- The schema of the public functions. The plain-SQL edition's frame makes its twin.
CREATE FUNCTION _timeflake.schema() RETURNS name
  LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT n.nspname
          FROM pg_extension e
          JOIN pg_namespace n ON n.oid = e.extnamespace
          WHERE e.extname = 'timeflake');
END $$;
