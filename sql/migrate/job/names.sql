-- Finds what a name means, as someone typed it. A wrong one raises an error.

-- Whether a name, as someone typed it, differs from a real one only in case, quotes or spaces.
CREATE FUNCTION _timeflake_resembles(typed text, actual name) RETURNS boolean
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN lower(btrim(typed, E' \t\r\n')) IN (lower(actual), lower('"' || actual || '"'));
END $$;

-- The way out for a key that is no uuid, if there is one.
CREATE FUNCTION _timeflake_key_advice(base_type regtype) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN CASE
    WHEN base_type = ANY ('{text,varchar,bpchar}'::regtype[])
      THEN 'Convert it to uuid first. See "A text key that holds UUIDs" in docs/recipes.md.'
    WHEN base_type = ANY ('{smallint,integer,bigint}'::regtype[])
      THEN 'Convert it to uuid first. See "An integer key" in docs/recipes.md.'
  END;
END $$;

-- The column of exactly this name, or else the only one that resembles it.
CREATE FUNCTION _timeflake_find_column(relation regclass, wanted text, types regtype[])
  RETURNS name
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  names CONSTANT name[] := ARRAY(
    SELECT a.attname FROM pg_attribute a
    WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped);
  matches name[] := ARRAY[wanted::name];
  base_type regtype;
BEGIN
  IF wanted <> ALL (names) THEN
    matches := ARRAY(SELECT each_name FROM unnest(names) AS each_name
                     WHERE @extschema@._timeflake_resembles(wanted, each_name));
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

  base_type := @extschema@._timeflake_column_type(relation, matches[1]);
  IF base_type <> ALL (types) THEN
    RAISE datatype_mismatch USING
      MESSAGE = format('column %s.%I has type %s', relation, matches[1], base_type),
      HINT = coalesce(
        CASE WHEN types = '{uuid}'::regtype[] THEN @extschema@._timeflake_key_advice(base_type) END,
        format('Name a column of type %s.', array_to_string(types, ' or ')));
  END IF;
  RETURN matches[1];
END $$;

CREATE FUNCTION _timeflake_check_table(relation regclass) RETURNS void
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF relation IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'relation must not be null';
  ELSIF NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = relation AND c.relkind IN ('r', 'p')) THEN
    RAISE wrong_object_type USING MESSAGE = format('%s is not a table', relation);
  END IF;
END $$;

-- The column that holds a table's ids.
CREATE FUNCTION _timeflake_key_column(relation regclass, id_column name) RETURNS name
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_primary_key name[];
  advice text;
BEGIN
  IF id_column IS NOT NULL THEN
    RETURN @extschema@._timeflake_find_column(relation, id_column::text, '{uuid}'::regtype[]);
  END IF;
  SELECT coalesce(array_agg(a.attname) FILTER (WHERE base_type = 'uuid'::regtype), '{}'),
         CASE count(*) WHEN 1 THEN min(@extschema@._timeflake_key_advice(base_type)) END
  INTO in_primary_key, advice
  FROM pg_constraint c
  JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
  CROSS JOIN @extschema@._timeflake_base_type(a.atttypid) AS base_type
  WHERE c.conrelid = relation AND c.contype = 'p';
  IF cardinality(in_primary_key) <> 1 THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('cannot tell which column of %s holds its ids', relation),
      DETAIL = format('It has %s uuid columns in a primary key.', cardinality(in_primary_key)),
      HINT = concat_ws(' ', 'Name the column with id_column.',
                       'Or, for its primary key: ' || advice);
  END IF;
  RETURN in_primary_key[1];
END $$;

CREATE FUNCTION _timeflake_time_column(relation regclass, time_column name) RETURNS name
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN @extschema@._timeflake_find_column(relation, time_column::text,
                                         '{timestamptz,timestamp,date}'::regtype[]);
END $$;

CREATE FUNCTION _timeflake_time_zone(time_zone text) RETURNS text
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
CREATE FUNCTION _timeflake_find_table(typed text, search_path text) RETURNS regclass
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  typed := btrim(typed, E' \t\r\n');
  PERFORM set_config('search_path', search_path, true);
  -- Unlike the cast, this reads an oid too.
  RETURN pg_catalog.regclassin(pg_catalog.textout(typed));
END $$;

CREATE FUNCTION _timeflake_find_schema(wanted name) RETURNS oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  matches oid[] := ARRAY(SELECT n.oid FROM pg_namespace n WHERE n.nspname = wanted);
BEGIN
  IF cardinality(matches) = 0 THEN
    matches := ARRAY(SELECT n.oid FROM pg_namespace n
                     WHERE @extschema@._timeflake_resembles(wanted::text, n.nspname));
  END IF;
  IF cardinality(matches) <> 1 THEN
    RAISE invalid_schema_name USING
      MESSAGE = format('schema %s does not exist', quote_nullable(wanted)),
      HINT = 'Write each name in its exact letter case.';
  END IF;
  RETURN matches[1];
END $$;
