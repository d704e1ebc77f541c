-- What a column's type means for a rekey.

-- A type with its domains seen through, also those of an array's elements.
CREATE FUNCTION _timeflake_base_type(type_id oid) RETURNS regtype
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT CASE WHEN t.typtype = 'd' THEN @extschema@._timeflake_base_type(t.typbasetype)::oid
                WHEN t.typcategory = 'A'
                  THEN (SELECT coalesce(nullif(element.typarray, 0), t.oid) FROM pg_type element
                        WHERE element.oid = @extschema@._timeflake_base_type(t.typelem))
                ELSE t.oid
           END
    FROM pg_type t
    WHERE t.oid = type_id)::regtype;
END $$;

CREATE FUNCTION _timeflake_column_type(relation regclass, column_name name) RETURNS regtype
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT @extschema@._timeflake_base_type(a.atttypid)
          FROM pg_attribute a
          WHERE a.attrelid = relation AND a.attname = column_name);
END $$;

-- The types whose ids a rekey can replace.
CREATE FUNCTION _timeflake_holder_types() RETURNS regtype[]
  IMMUTABLE PARALLEL SAFE
  RETURN '{uuid,uuid[],text,varchar,json,jsonb}'::regtype[];
