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
  closing_maps CONSTANT pg_catalog.text := $source$
    -- @include close_maps.sql
  $source$;
  backslash CONSTANT pg_catalog.text := pg_catalog.chr(92);
  own_functions pg_catalog.oid[];
  own_types pg_catalog.oid[];
  is_update pg_catalog.bool;
  quoted_home pg_catalog.text;
  prefix pg_catalog.text;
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

  is_update := cardinality(own_functions) > 0;

  -- @include_in_core drop_migration.sql
  -- @include retire.sql

  -- The sources name a schema _timeflake, which this edition's role may have no right to make. So each
  -- internal gets that as a prefix. Escapes keep an odd name from ending a string or a template.
  quoted_home := home::text;
  IF quoted_home ~ '[$%'']' THEN
    FOREACH mark IN ARRAY ARRAY[backslash, '$', '%', ''''] LOOP
      quoted_home := replace(quoted_home, mark, backslash || lpad(to_hex(ascii(mark)), 4, '0'));
    END LOOP;
    quoted_home := 'U&' || quoted_home;
  END IF;
  prefix := quoted_home || '._timeflake_';

  EXECUTE format('CREATE FUNCTION %s._timeflake_schema() RETURNS name '
                 'IMMUTABLE PARALLEL SAFE RETURN %L::name', home, home_name);
  PERFORM set_config('search_path', format('%s, pg_temp', home), true);
  FOREACH statements IN ARRAY sources LOOP
    EXECUTE pg_catalog.replace(statements, '_timeflake.'::pg_catalog.text, prefix);
  END LOOP;
  SET LOCAL search_path = pg_catalog, pg_temp;

  -- @include portable_members.sql

  FOR statements IN
    SELECT format('COMMENT ON FUNCTION %s IS %L', p.oid::regprocedure, 'internal to timeflake')
    FROM pg_proc p
    WHERE p.oid = ANY (own_functions) AND p.proname ~ '^_'
    UNION ALL
    -- These run with the caller's rights. An update keeps the grants that it finds.
    SELECT format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', p.oid::regprocedure)
    FROM pg_proc p
    WHERE p.oid = ANY (own_functions) AND p.proname ~ '^_|guard_trigger' AND NOT is_update
      AND NOT has_function_privilege('public', p.oid, 'EXECUTE')
  LOOP
    EXECUTE statements;
  END LOOP;

  -- @include succeed.sql

  EXECUTE replace(closing_maps, '_timeflake.', prefix);

  PERFORM set_config('search_path', callers_path, true);
END $timeflake$;
