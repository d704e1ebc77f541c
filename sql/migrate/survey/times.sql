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
CREATE FUNCTION _timeflake.holds_unix_times(relation regclass, column_name name, search_path text) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query CONSTANT text :=
    format('SELECT %s FROM %s t LIMIT 1000', _timeflake.own_time(relation, column_name, NULL::text), relation);
BEGIN
  RETURN (
    SELECT count(*) = 0
           OR count(*) FILTER (WHERE own_time BETWEEN '2000-01-01Z' AND now() + interval '1 day') * 10
                > count(own_time) * 9
    FROM _timeflake.probe(relation, query, search_path) AS first_rows (own_time timestamptz));
END $$;

-- 1 for a name that says "created", 2 or 3 for one that only suggests it, and NULL for any other.
CREATE FUNCTION _timeflake.time_name_rank(column_name name) RETURNS bigint
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  words CONSTANT text[] := ARRAY[
    'created|creation|create|inserted|insertion|insert',
    'joined|registered|occurred|received|recorded|logged|added|uploaded|timestamp',
    'time|ts'];
  endings CONSTANT text :=
    'at|on|date|time|timestamp|ts|utc|unix|epoch|s|sec|seconds|ms|millis|us|micros|ns|nanos';
BEGIN
  RETURN (SELECT min(word.place)
          FROM unnest(words) WITH ORDINALITY AS word (pattern, place)
          WHERE lower(translate(column_name::text, '_ ', ''))
                ~ format('^(date|time|ts|row)*(%s)(%s)*$', word.pattern, endings));
END $$;

CREATE FUNCTION _timeflake.guess_time_column(relation regclass, access _timeflake.access, search_path text)
  RETURNS name
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT c.column_name
    FROM _timeflake.time_columns(relation) AS c, _timeflake.time_name_rank(c.column_name) AS rank
    WHERE CASE WHEN rank IS NULL THEN false
               WHEN NOT _timeflake.is_integer(c.base_type) THEN true
               WHEN _timeflake.family_obstacle(relation::oid, access) IS NOT NULL THEN true
               ELSE _timeflake.holds_unix_times(relation, c.column_name, search_path) END
    ORDER BY rank, array_position(_timeflake.time_types(), c.base_type), c.column_name
    LIMIT 1);
END $$;

-- The columns that say "created", in text or in a kind of number that a rekey cannot read.
CREATE FUNCTION _timeflake.unreadable_times(relation regclass) RETURNS TABLE (column_name name, base_type regtype)
  LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT a.attname, t.oid::regtype
  FROM pg_attribute a
  JOIN pg_type t ON t.oid = _timeflake.base_type(a.atttypid)
  WHERE a.attrelid = relation AND a.attnum > 0
    AND t.typcategory IN ('S', 'N') AND t.oid::regtype <> ALL (_timeflake.time_types())
    AND _timeflake.time_name_rank(a.attname) = 1;
END $$;

-- The columns that could give a key its times, in words. NULL if there is none.
CREATE FUNCTION _timeflake.unused_times(relation regclass) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT string_agg(quote_ident(c.column_name), ', ')
          FROM (SELECT * FROM _timeflake.time_columns(relation)
                UNION ALL
                SELECT * FROM _timeflake.unreadable_times(relation)) AS c);
END $$;
