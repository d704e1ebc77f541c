DO $timeflake$
BEGIN
  IF pg_catalog.current_schema() OPERATOR(pg_catalog.=) 'pg_catalog' THEN
    RAISE feature_not_supported USING
      MESSAGE = 'timeflake does not run in the schema pg_catalog, which pg_upgrade cannot carry',
      DETAIL = 'Nothing was changed. To restore a dump that has it there, '
               'see "Moving out of pg_catalog" in docs/operations.md.',
      HINT = 'Choose another schema. To move an installed one, run as a superuser: '
             'BEGIN; '
             'UPDATE pg_extension SET extrelocatable = true WHERE extname = ''timeflake''; '
             'ALTER EXTENSION timeflake SET SCHEMA public; '
             'ALTER EXTENSION timeflake UPDATE; '
             'COMMIT;';
  END IF;
END $timeflake$;
