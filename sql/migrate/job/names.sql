-- Finds what a name means, as someone typed it. A wrong one raises an error.

-- Whether a name, as someone typed it, differs from a real one only in case, quotes or spaces.
CREATE FUNCTION _timeflake.resembles(typed text, actual name) RETURNS boolean
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN lower(btrim(typed, E' \t\r\n')) IN (lower(actual), lower('"' || actual || '"'));
END $$;

-- The way out for a column that can be no key, if there is one.
CREATE FUNCTION _timeflake.key_advice(base_type regtype) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN CASE WHEN base_type = ANY ('{smallint,integer,bigint}'::regtype[])
              THEN 'Convert it to uuid first. See "An integer key" in docs/recipes.md.' END;
END $$;

-- The column of exactly this name, or else the only one that resembles it.
CREATE FUNCTION _timeflake.find_column(relation regclass, wanted text) RETURNS name
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  names CONSTANT name[] := ARRAY(
    SELECT a.attname FROM pg_attribute a
    WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped);
  matches name[] := ARRAY[wanted::name];
BEGIN
  IF wanted <> ALL (names) THEN
    matches := ARRAY(SELECT each_name FROM unnest(names) AS each_name
                     WHERE _timeflake.resembles(wanted, each_name));
  END IF;
  IF cardinality(matches) = 0 THEN
    RAISE undefined_column USING
      MESSAGE = format('column "%s" of table %s does not exist', left(wanted, 63), relation);
  ELSIF cardinality(matches) > 1 THEN
    RAISE ambiguous_column USING
      MESSAGE = format('column "%s" of table %s is ambiguous', wanted, relation),
      DETAIL = format('It could mean any of %s.', matches),
      HINT = 'Write the name in its exact letter case.';
  END IF;
  RETURN matches[1];
END $$;

-- The same, for a column that is to serve as a 'key', a 'holder' or a 'time'.
CREATE FUNCTION _timeflake.column_for(purpose text, relation regclass, wanted text) RETURNS name
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  column_name CONSTANT name := _timeflake.find_column(relation, wanted);
  base_type CONSTANT regtype := _timeflake.column_type(relation, column_name);
  advice CONSTANT text := CASE
    WHEN purpose = 'key' AND NOT _timeflake.can_be_key(base_type)
      THEN coalesce(_timeflake.key_advice(base_type), 'Name a column of type uuid or text.')
    WHEN purpose = 'holder' AND _timeflake.type_class(base_type) IS NULL
      THEN 'Name a column whose type can hold an id.'
    WHEN purpose = 'time' AND base_type <> ALL (_timeflake.time_types())
      THEN format('Name a column of type %s.',
                  array_to_string(_timeflake.time_types(), ' or '))
  END;
BEGIN
  IF advice IS NOT NULL THEN
    RAISE datatype_mismatch USING
      MESSAGE = format('column %s.%I has type %s', relation, column_name, base_type),
      HINT = advice;
  END IF;
  RETURN column_name;
END $$;

CREATE FUNCTION _timeflake.check_table(relation regclass) RETURNS void
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF relation IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'relation must not be null';
  ELSIF NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = relation AND c.relkind IN ('r', 'p')) THEN
    RAISE wrong_object_type USING MESSAGE = format('%s is not a table', relation);
  END IF;
END $$;

-- The column that holds a table's ids: the primary key's one of type uuid, or else of type text.
CREATE FUNCTION _timeflake.key_column(relation regclass, id_column name) RETURNS name
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_primary_key name[];
  advice text;
BEGIN
  IF id_column IS NOT NULL THEN
    RETURN _timeflake.column_for('key'::text, relation, id_column::text);
  END IF;
  SELECT coalesce(array_agg(a.attname) FILTER (WHERE base_type = 'uuid'::regtype),
                  array_agg(a.attname) FILTER (WHERE _timeflake.is_text(base_type)),
                  '{}'),
         CASE count(*) WHEN 1 THEN min(_timeflake.key_advice(base_type)) END
  INTO in_primary_key, advice
  FROM pg_constraint c
  JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
  CROSS JOIN _timeflake.base_type(a.atttypid) AS base_type
  WHERE c.conrelid = relation AND c.contype = 'p';
  IF cardinality(in_primary_key) <> 1 THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('cannot tell which column of %s holds its ids', relation),
      DETAIL = format('Its primary key has %s columns that could.', cardinality(in_primary_key)),
      HINT = concat_ws(' ', 'Name the column with id_column.',
                       'Or, for its primary key: ' || advice);
  END IF;
  RETURN in_primary_key[1];
END $$;

CREATE FUNCTION _timeflake.time_zone(time_zone text) RETURNS text
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  known text;
BEGIN
  SELECT z.name INTO known
  FROM pg_timezone_names z
  WHERE lower(z.name COLLATE "C") = lower(btrim(time_zone, E' \t\r\n') COLLATE "C");
  IF NOT FOUND THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('time zone "%s" not recognized', left(time_zone, 63)),
      DETAIL = 'Offsets and abbreviations are refused: '
               'PostgreSQL reads "UTC+2" as two hours behind UTC.',
      HINT = 'Use a name from pg_timezone_names, such as UTC or Europe/Berlin.';
  END IF;
  RETURN known;
END $$;

-- The table that a name means to the caller.
CREATE FUNCTION _timeflake.find_table(typed text, search_path text) RETURNS regclass
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  typed := btrim(typed, E' \t\r\n');
  PERFORM set_config('search_path', search_path, true);
  -- Unlike the cast, this reads an oid too.
  RETURN pg_catalog.regclassin(pg_catalog.textout(typed));
END $$;

CREATE FUNCTION _timeflake.find_schema(wanted name) RETURNS oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  matches oid[] := ARRAY(SELECT n.oid FROM pg_namespace n WHERE n.nspname = wanted);
BEGIN
  IF cardinality(matches) = 0 THEN
    matches := ARRAY(SELECT n.oid FROM pg_namespace n
                     WHERE _timeflake.resembles(wanted::text, n.nspname));
  END IF;
  IF cardinality(matches) <> 1 THEN
    RAISE invalid_schema_name USING
      MESSAGE = format('schema %s does not exist', quote_nullable(wanted)),
      HINT = 'Write each name in its exact letter case.';
  END IF;
  RETURN matches[1];
END $$;
