-- One statement, so that it takes effect whole or not at all.
DO $timeflake$
DECLARE
  callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
  home CONSTANT pg_catalog.name := pg_catalog.current_schema();
  own_names CONSTANT pg_catalog.name[] := ARRAY[
    -- @names
  ];
  sources CONSTANT pg_catalog.text[] := ARRAY[
    -- @sources
  ];
  backslash CONSTANT pg_catalog.text := pg_catalog.chr(92);
  quoted_home pg_catalog.text;
  statements pg_catalog.text;
  mark pg_catalog.text;
BEGIN
  SET LOCAL search_path = pg_catalog, pg_temp;
  IF home IS NULL THEN
    RAISE invalid_schema_name USING
      MESSAGE = 'no schema has been selected to install timeflake in',
      HINT = 'Put a schema that exists first in search_path.';
  END IF;

  IF home = 'pg_catalog' THEN
    -- Composite types count as tables.
    SET LOCAL allow_system_table_mods = on;
  END IF;

  -- @before

  -- PL/pgSQL bodies name the schema. Escapes keep an odd name from ending the quotes around them.
  quoted_home := quote_ident(home);
  IF strpos(home, '$') > 0 THEN
    FOREACH mark IN ARRAY ARRAY[backslash, '$'] LOOP
      quoted_home := replace(quoted_home, mark, backslash || lpad(to_hex(ascii(mark)), 4, '0'));
    END LOOP;
    quoted_home := 'U&' || quoted_home;
  END IF;

  EXECUTE format('CREATE FUNCTION %I._timeflake_schema() RETURNS name '
                 'IMMUTABLE PARALLEL SAFE RETURN %L::name', home, home);
  PERFORM set_config('search_path', format('%I, pg_temp', home), true);
  FOREACH statements IN ARRAY sources LOOP
    EXECUTE pg_catalog.replace(statements, '"@home@"'::pg_catalog.text, quoted_home);
  END LOOP;
  SET LOCAL search_path = pg_catalog, pg_temp;

  FOR statements IN
    SELECT format('COMMENT ON FUNCTION %s IS %L', p.oid::regprocedure, 'internal to timeflake')
    FROM pg_proc p
    JOIN pg_proc anchor ON (anchor.pronamespace, anchor.proowner) = (p.pronamespace, p.proowner)
    WHERE anchor.oid = format('%I._timeflake_schema()', home)::regprocedure
      AND p.proname = ANY (own_names)
      AND p.proname ~ '^_'
  LOOP
    EXECUTE statements;
  END LOOP;

  -- @after

  PERFORM set_config('search_path', callers_path, true);
END $timeflake$;
