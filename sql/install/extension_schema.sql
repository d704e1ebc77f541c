DO $timeflake$
BEGIN
  IF pg_catalog.current_schema() OPERATOR(pg_catalog.=) 'pg_catalog' THEN
    RAISE feature_not_supported USING
      MESSAGE = 'timeflake does not run in the schema pg_catalog, which pg_upgrade cannot carry',
      DETAIL = 'Nothing was changed. To restore a dump that has it there, '
               'see "Moving out of pg_catalog" in CHANGELOG.md.',
      HINT = 'Choose another schema. To move an installed one, run as a superuser: '
             'BEGIN; '
             'UPDATE pg_extension SET extrelocatable = true WHERE extname = ''timeflake''; '
             'ALTER EXTENSION timeflake SET SCHEMA public; '
             'ALTER EXTENSION timeflake UPDATE; '
             'COMMIT;';
  ELSIF pg_catalog.to_regnamespace('_timeflake') IS NOT NULL THEN
    RAISE duplicate_schema USING
      MESSAGE = 'timeflake keeps its internals in a schema named _timeflake, and one exists already',
      HINT = 'Rename that schema, or drop it.';
  END IF;
END $timeflake$;

CREATE SCHEMA _timeflake;
COMMENT ON SCHEMA _timeflake IS 'internal to the timeflake extension';

-- @sources as statements
-- The internals run with the caller's rights. pg_dump leaves out what an extension's script grants.
GRANT USAGE ON SCHEMA _timeflake TO PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA _timeflake TO PUBLIC;
