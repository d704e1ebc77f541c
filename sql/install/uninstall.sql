-- One statement, which changes nothing while an object of yours depends on a function.
DO $timeflake$
DECLARE
  callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
  home CONSTANT pg_catalog.regnamespace :=
    pg_catalog.quote_ident(pg_catalog.current_schema()::pg_catalog.text)::pg_catalog.regnamespace;
  own_functions pg_catalog.oid[];
  own_types pg_catalog.oid[];
  statements pg_catalog.text;
BEGIN
  SET LOCAL search_path = pg_catalog, pg_temp;
  IF to_regprocedure(home::text || '._timeflake_schema()') IS NULL THEN
    RAISE undefined_object USING
      MESSAGE = 'the plain-SQL edition of timeflake is not installed in the first schema of search_path',
      HINT = 'Put its schema first. To remove the extension, use DROP EXTENSION.';
  END IF;

  -- @include portable_members.sql

  FOR statements IN
    SELECT 'DROP FUNCTION ' || array_to_string(own_functions::regprocedure[], ', ')
    UNION ALL
    SELECT 'DROP TYPE ' || array_to_string(own_types::regtype[], ', ')
    WHERE cardinality(own_types) > 0
  LOOP
    EXECUTE statements;
  END LOOP;
  PERFORM set_config('search_path', callers_path, true);
END $timeflake$;
