-- One statement, so that it takes effect whole or not at all.
DO $timeflake$
DECLARE
  callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
  home_name CONSTANT pg_catalog.name := pg_catalog.current_schema();
  home CONSTANT pg_catalog.regnamespace :=
    pg_catalog.quote_ident(home_name::pg_catalog.text)::pg_catalog.regnamespace;
  sources CONSTANT pg_catalog.text[] := ARRAY[
    -- @sources as strings
  ];
  backslash CONSTANT pg_catalog.text := pg_catalog.chr(92);
  own_functions pg_catalog.oid[];
  own_types pg_catalog.oid[];
  quoted_home pg_catalog.text;
  statements pg_catalog.text;
  mark pg_catalog.text;
BEGIN
  SET LOCAL search_path = pg_catalog, pg_temp;
  IF home IS NULL THEN
    RAISE invalid_schema_name USING
      MESSAGE = 'no schema has been selected to install timeflake in',
      HINT = 'Put a schema that exists first in search_path.';
  ELSIF home_name = 'pg_catalog' THEN
    RAISE feature_not_supported USING
      MESSAGE = 'timeflake does not run in the schema pg_catalog, which pg_dump leaves out',
      HINT = 'Put another schema first in search_path. To move an installed one, '
             'see "Switching editions" in docs/portable.md.';
  END IF;

  -- @include refuse_extension.sql

  -- @include portable_members.sql

  -- @include_in_core drop_migration.sql
  -- @include retire.sql

  -- PL/pgSQL bodies name the schema. Escapes keep an odd name from ending the quotes around them.
  quoted_home := home::text;
  IF strpos(quoted_home, '$') > 0 THEN
    FOREACH mark IN ARRAY ARRAY[backslash, '$'] LOOP
      quoted_home := replace(quoted_home, mark, backslash || lpad(to_hex(ascii(mark)), 4, '0'));
    END LOOP;
    quoted_home := 'U&' || quoted_home;
  END IF;

  EXECUTE format('CREATE FUNCTION %s._timeflake_schema() RETURNS name '
                 'IMMUTABLE PARALLEL SAFE RETURN %L::name', home, home_name);
  PERFORM set_config('search_path', format('%s, pg_temp', home), true);
  FOREACH statements IN ARRAY sources LOOP
    EXECUTE pg_catalog.replace(statements, '@extschema@'::pg_catalog.text, quoted_home);
  END LOOP;
  SET LOCAL search_path = pg_catalog, pg_temp;

  -- @include portable_members.sql

  FOR statements IN
    SELECT format('COMMENT ON FUNCTION %s IS %L', p.oid::regprocedure, 'internal to timeflake')
    FROM pg_proc p
    WHERE p.oid = ANY (own_functions) AND p.proname ~ '^_'
  LOOP
    EXECUTE statements;
  END LOOP;

  -- @include succeed.sql

  EXECUTE format('SELECT %s._timeflake_close_maps(current_user)', home);

  PERFORM set_config('search_path', callers_path, true);
END $timeflake$;
