-- Which column has a row's time.

CREATE FUNCTION _timeflake_time_columns(relation regclass)
  RETURNS TABLE (column_name name, base_type regtype)
  LANGUAGE plpgsql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT a.attname, base
  FROM pg_attribute a, @extschema@._timeflake_base_type(a.atttypid) AS base
  WHERE a.attrelid = relation AND a.attnum > 0 AND a.attgenerated = ''
    AND base = ANY (@extschema@._timeflake_time_types())
  ORDER BY a.attnum;
END $$;

-- A guess by name. A column that says "created" beats one that only suggests it.
CREATE FUNCTION _timeflake_guess_time_column(relation regclass) RETURNS name
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  words CONSTANT text[] := ARRAY[
    'created|creation|create|inserted|insertion|insert',
    'joined|registered|occurred|received|recorded|logged|added|uploaded|timestamp',
    'time|ts'];
BEGIN
  RETURN (
    SELECT c.column_name
    FROM @extschema@._timeflake_time_columns(relation) AS c
    JOIN unnest(words) WITH ORDINALITY AS word (pattern, place)
      ON lower(translate(c.column_name::text, '_ ', ''))
         ~ format('^(date|time|ts|row)*(%s)(at|on|date|time|timestamp|ts|utc)*$', word.pattern)
    ORDER BY word.place, array_position(@extschema@._timeflake_time_types(), c.base_type), c.column_name
    LIMIT 1);
END $$;

-- The columns that could give a key its times, in words. NULL if there is none.
CREATE FUNCTION _timeflake_unused_times(relation regclass) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT string_agg(quote_ident(c.column_name), ', ')
          FROM @extschema@._timeflake_time_columns(relation) AS c);
END $$;
