-- Casts between built-in types are database-wide. Made by CREATE EXTENSION, they would collide
-- with a user's own during a restore, so they are opt-in.
CREATE FUNCTION timeflake_create_casts() RETURNS void
  LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  wanted record;
BEGIN
  IF NOT current_setting('is_superuser')::boolean THEN
    RAISE insufficient_privilege USING MESSAGE = 'must be superuser to create the timeflake casts',
      DETAIL = 'Casts between built-in types apply to the whole database.',
      HINT =
        'Call timeflake_timestamp(), timeflake_to_numeric() and timeflake_from_numeric() instead.';
  END IF;

  FOR wanted IN
    SELECT source, target, converter, c.castfunc AS existing
    FROM (VALUES ('uuid'::regtype, 'timestamptz'::regtype, 'timeflake_timestamp'),
                 ('uuid', 'numeric', 'timeflake_to_numeric'),
                 ('numeric', 'uuid', 'timeflake_from_numeric')
         ) AS casts (source, target, function_name)
    JOIN pg_extension e ON e.extname = 'timeflake'
    CROSS JOIN to_regprocedure(format('%s.%s(%s)', e.extnamespace::regnamespace,
                                      function_name, source)) AS converter
    LEFT JOIN pg_cast c ON c.castsource = source AND c.casttarget = target
  LOOP
    IF wanted.existing IS NULL THEN
      EXECUTE format('CREATE CAST (%s AS %s) WITH FUNCTION %s',
                     wanted.source, wanted.target, wanted.converter);
    ELSIF wanted.existing <> wanted.converter THEN
      RAISE duplicate_object USING
        MESSAGE = format('a cast from %s to %s already exists', wanted.source, wanted.target),
        DETAIL = format('It does not use %s.', wanted.converter),
        HINT = 'Drop that cast first, or call the functions instead.';
    END IF;
  END LOOP;
END $$;
COMMENT ON FUNCTION timeflake_create_casts()
  IS 'creates explicit casts from uuid to timestamptz, and between uuid and numeric';
