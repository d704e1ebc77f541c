-- Which columns are keys, and which have their times.

-- The columns that take their values from another through a foreign key. Where keys reference each
-- other in a ring, none of them counts.
CREATE FUNCTION _timeflake_referencing() RETURNS SETOF _timeflake_column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  sources CONSTANT @extschema@._timeflake_column[] := ARRAY(
    WITH links AS MATERIALIZED (
      SELECT * FROM @extschema@._timeflake_references() r
      WHERE r.is_root AND (r.from_table, r.from_column) <> (r.to_table, r.to_column)
    )
    SELECT (to_table, to_column)::@extschema@._timeflake_column FROM links
    EXCEPT
    SELECT (from_table, from_column)::@extschema@._timeflake_column FROM links);
BEGIN
  RETURN QUERY
  SELECT * FROM unnest(@extschema@._timeflake_followers(sources))
  EXCEPT
  SELECT * FROM unnest(sources);
END $$;

-- A guess by name. A column that says "created" beats one that only suggests it.
CREATE FUNCTION _timeflake_guess_time_column(relation regclass) RETURNS name
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  types CONSTANT regtype[] := '{timestamptz,timestamp,date}'::regtype[];
  words CONSTANT text[] := ARRAY[
    'created|creation|create|inserted|insertion|insert',
    'joined|registered|occurred|received|recorded|logged|added|timestamp'];
BEGIN
  RETURN (
    SELECT a.attname
    FROM pg_attribute a
    JOIN unnest(words) WITH ORDINALITY AS word (pattern, place)
      ON lower(translate(a.attname::text, '_ ', ''))
         ~ format('^(date|time|ts|row)*(%s)(at|on|date|time|timestamp|ts|utc)*$', word.pattern)
    CROSS JOIN @extschema@._timeflake_column_type(a.attrelid::regclass, a.attname) AS base_type
    WHERE a.attrelid = relation AND a.attgenerated = '' AND base_type = ANY (types)
    ORDER BY word.place, array_position(types, base_type), a.attname
    LIMIT 1);
END $$;

-- Each primary key's one uuid column that takes its values from no other key.
CREATE FUNCTION _timeflake_survey_keys(tables oid[], referencing _timeflake_column[])
  RETURNS SETOF _timeflake_key
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT k.relation, min(k.column_name::text)::name, @extschema@._timeflake_guess_time_column(k.relation)
  FROM @extschema@._timeflake_uuid_keys(tables) AS k
  JOIN pg_attribute a ON (a.attrelid, a.attname) = (k.relation, k.column_name)
  WHERE (k.relation, k.column_name) NOT IN (SELECT * FROM unnest(referencing))
    AND a.attgenerated = ''
  GROUP BY k.relation
  HAVING count(*) = 1;
END $$;

CREATE FUNCTION _timeflake_key_note(key _timeflake_key, is_sampled boolean) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN nullif(concat_ws(
    ' ',
    CASE WHEN key.time_column IS NULL
           THEN 'No time column was found: name one, or pass fallback_time.'
         WHEN @extschema@._timeflake_column_type(key.relation, key.time_column) <> 'timestamptz'::regtype
           THEN 'Its time has no zone: pass time_zone.' END,
    CASE WHEN NOT @extschema@._timeflake_is_unique(key)
           THEN 'It is not unique alone. If its ids come from another table, make it a holder.' END,
    CASE WHEN NOT is_sampled
           THEN 'It could not be read, so text and JSON that hold its ids were not found.' END), '');
END $$;
