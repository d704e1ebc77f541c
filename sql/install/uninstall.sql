-- One statement, which changes nothing while an object of yours depends on a function.
DO $timeflake$
DECLARE
  callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
  home CONSTANT pg_catalog.text := pg_catalog.quote_ident(pg_catalog.current_schema());
  own_names CONSTANT pg_catalog.name[] := ARRAY[
    -- @names
  ];
  public_functions CONSTANT pg_catalog.text[] := ARRAY[
    -- @signatures portable|migrate
  ];
  anchor pg_catalog.pg_proc;
  statements pg_catalog.text;
BEGIN
  SET LOCAL search_path = pg_catalog, pg_temp;
  SELECT * INTO anchor FROM pg_proc p WHERE p.oid = to_regprocedure(home || '._timeflake_schema()');
  IF NOT FOUND THEN
    RAISE undefined_object USING
      MESSAGE = 'timeflake is not installed in the first schema of search_path',
      HINT = 'Put its schema first.';
  END IF;

  FOR statements IN
    SELECT 'DROP FUNCTION ' || string_agg(p.oid::regprocedure::text, ', ')
    FROM pg_proc p
    WHERE (p.pronamespace, p.proowner) = (anchor.pronamespace, anchor.proowner)
      AND (p.proname = ANY (own_names) AND p.proname ~ '^_'
           OR p.oid IN (SELECT to_regprocedure(home || '.' || signature)
                        FROM unnest(public_functions) AS signature))
    UNION ALL
    SELECT 'DROP TYPE ' || string_agg(t.oid::regtype::text, ', ')
    FROM pg_type t
    WHERE (t.typnamespace, t.typowner) = (anchor.pronamespace, anchor.proowner)
      AND t.typname = ANY (own_names)
      AND t.typtype = 'c'
    HAVING count(*) > 0
  LOOP
    EXECUTE statements;
  END LOOP;
  PERFORM set_config('search_path', callers_path, true);
END $timeflake$;
