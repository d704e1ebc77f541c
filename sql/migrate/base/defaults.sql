-- What a column's default makes.

-- A column's default, or else its domain's.
CREATE FUNCTION _timeflake_default(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET quote_all_identifiers = off AS $$
BEGIN
  RETURN (SELECT coalesce(pg_get_expr(d.adbin, 0), pg_get_expr(t.typdefaultbin, 0))
          FROM pg_attribute a
          JOIN pg_type t ON t.oid = a.atttypid
          LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
          WHERE a.attrelid = relation AND a.attname = column_name AND a.attgenerated = '');
END $$;

-- The name, without its schema, of the function that a default calls with no arguments.
CREATE FUNCTION _timeflake_generator_name(expression text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (regexp_match(expression, '^((("[^"]*")+|[^".(]+)[.]){0,1}([a-z0-9_]+)[(][)]$'))[4];
END $$;

CREATE FUNCTION _timeflake_makes_uuidv4(expression text) RETURNS boolean
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN @extschema@._timeflake_generator_name(expression)
           IN ('gen_random_uuid', 'uuidv4', 'uuid_generate_v4') IS TRUE;
END $$;
