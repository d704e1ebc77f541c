-- Which column has a row's time.

-- An integer counts only if its name sounds like a time.
CREATE FUNCTION _timeflake.time_columns(relation regclass)
  RETURNS TABLE (column_name name, base_type regtype)
  LANGUAGE plpgsql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT a.attname, base
  FROM pg_attribute a, _timeflake.base_type(a.atttypid) AS base
  WHERE a.attrelid = relation AND a.attnum > 0 AND a.attgenerated = ''
    AND base = ANY (_timeflake.time_types())
    AND (NOT _timeflake.is_integer(base)
         OR a.attname::text COLLATE "C" ~* '(^|_)(at|on|ts)(_|$)|time|date|creat|insert|epoch'
         OR a.attname::text COLLATE "C" ~ '[a-z](At|On|Ts)')
  ORDER BY a.attnum;
END $$;

-- Whether an integer column holds times, and no counts or durations, judged by the first rows.
CREATE FUNCTION _timeflake.holds_unix_times(job _timeflake.job, key _timeflake.key) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT count(*) = 0
           OR count(*) FILTER (WHERE own_time BETWEEN '2000-01-01Z' AND now() + interval '1 day') * 10
                > count(own_time) * 9
    FROM _timeflake.first_ids(job, key, 1000));
END $$;

-- A guess by name. A column that says "created" beats one that only suggests it.
CREATE FUNCTION _timeflake.guess_time_column(job _timeflake.job, relation regclass, key_name name)
  RETURNS name
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  words CONSTANT text[] := ARRAY[
    'created|creation|create|inserted|insertion|insert',
    'joined|registered|occurred|received|recorded|logged|added|uploaded|timestamp',
    'time|ts'];
  endings CONSTANT text :=
    'at|on|date|time|timestamp|ts|utc|unix|epoch|s|sec|seconds|ms|millis|us|micros|ns|nanos';
BEGIN
  RETURN (
    SELECT c.column_name
    FROM _timeflake.time_columns(relation) AS c
    JOIN unnest(words) WITH ORDINALITY AS word (pattern, place)
      ON lower(translate(c.column_name::text, '_ ', ''))
         ~ format('^(date|time|ts|row)*(%s)(%s)*$', word.pattern, endings)
    WHERE NOT _timeflake.is_integer(c.base_type)
       OR _timeflake.holds_unix_times(job,
            (relation, key_name, c.column_name)::_timeflake.key)
    ORDER BY word.place, array_position(_timeflake.time_types(), c.base_type), c.column_name
    LIMIT 1);
END $$;

-- The columns that could give a key its times, in words. NULL if there is none.
CREATE FUNCTION _timeflake.unused_times(relation regclass) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT string_agg(quote_ident(c.column_name), ', ')
          FROM _timeflake.time_columns(relation) AS c);
END $$;
