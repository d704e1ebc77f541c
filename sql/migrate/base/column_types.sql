-- What a column's type means for a rekey.

-- A type with its domains seen through, also those of an array's elements.
CREATE FUNCTION _timeflake.base_type(type_id oid) RETURNS regtype
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  -- The usual types need no look at the catalog.
  IF type_id = ANY ('{uuid,text,varchar,jsonb,timestamptz,timestamp}'::regtype[]::oid[]) THEN
    RETURN type_id::regtype;
  END IF;
  RETURN (
    SELECT CASE WHEN t.typtype = 'd' THEN _timeflake.base_type(t.typbasetype)::oid
                WHEN t.typcategory = 'A'
                  THEN (SELECT coalesce(nullif(element.typarray, 0), t.oid) FROM pg_type element
                        WHERE element.oid = _timeflake.base_type(t.typelem))
                ELSE t.oid
           END
    FROM pg_type t
    WHERE t.oid = type_id)::regtype;
END $$;

CREATE FUNCTION _timeflake.column_type(relation regclass, column_name name) RETURNS regtype
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT _timeflake.base_type(a.atttypid)
          FROM pg_attribute a
          WHERE a.attrelid = relation AND a.attname = column_name);
END $$;

-- The types that a type is made of, through domains, arrays, ranges and composites.
CREATE FUNCTION _timeflake.type_parts(type_id oid) RETURNS SETOF oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH RECURSIVE parts (part) AS (
    SELECT type_id
    UNION
    SELECT inner_part
    FROM parts
    JOIN pg_type t ON t.oid = parts.part
    CROSS JOIN LATERAL (
      SELECT t.typbasetype WHERE t.typtype = 'd'
      UNION ALL
      SELECT t.typelem WHERE t.typcategory = 'A'
      UNION ALL
      SELECT r.rngsubtype FROM pg_range r WHERE t.oid IN (r.rngtypid, r.rngmultitypid)
      UNION ALL
      SELECT a.atttypid FROM pg_attribute a WHERE a.attrelid = t.typrelid AND a.attnum > 0
    ) AS inside (inner_part)
  )
  SELECT part FROM parts;
END $$;

-- How the ids in a base type are read and replaced. NULL if it can hold none.
--   uuid                    The value is the id.
--   string, printed         In its text. A string needs no conversion.
--   jsonb, jsonb[]          In its text, where two keys must not become one.
--   bytea, nested bytea     Read, but never replaced. So is:
--   sealed                  Any other type, whose text may sort or merge its parts.
CREATE FUNCTION _timeflake.type_class(base_type regtype) RETURNS text
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Large, and all numbers.
  never_ids CONSTANT name[] := '{vector,halfvec,sparsevec,geometry,geography,raster}'::name[];
  own pg_type;
BEGIN
  SELECT * INTO own FROM pg_type t WHERE t.oid = base_type;
  IF base_type = ANY ('{uuid,jsonb,bytea}'::regtype[]) THEN
    RETURN own.typname::text;
  ELSIF base_type = 'jsonb[]'::regtype THEN
    RETURN 'jsonb[]';
  ELSIF own.typcategory = 'S' THEN
    RETURN 'string';
  ELSIF own.typlen > 0 THEN
    RETURN NULL;
  ELSIF base_type = ANY ('{uuid[],json,json[]}'::regtype[])
     OR EXISTS (SELECT FROM pg_type t WHERE t.typarray = base_type AND t.typcategory = 'S') THEN
    RETURN 'printed';
  END IF;
  RETURN (
    SELECT CASE WHEN bool_or(t.oid = 'bytea'::regtype) THEN 'nested bytea'
                WHEN count(*) > 0 THEN 'sealed' END
    FROM _timeflake.type_parts(base_type::oid) AS part
    JOIN pg_type t ON t.oid = part
    WHERE t.typtype = 'b'
      AND t.typcategory <> ALL ('{A,B,D,G,I,N,T,V}'::"char"[])
      AND t.typname <> ALL (never_ids)
      AND (t.typlen < 0 OR t.typlen >= 16));
END $$;

CREATE FUNCTION _timeflake.column_class(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN _timeflake.type_class(
    _timeflake.column_type(relation, column_name));
END $$;

CREATE FUNCTION _timeflake.is_changeable(type_class text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN (type_class = ANY ('{uuid,string,printed,jsonb,jsonb[]}'::text[])) IS TRUE;

CREATE FUNCTION _timeflake.is_text(base_type regtype) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN base_type::oid = ANY ('{text,varchar,bpchar}'::regtype[]::oid[]);

CREATE FUNCTION _timeflake.can_be_key(base_type regtype) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN base_type::oid = 'uuid'::regtype::oid OR _timeflake.is_text(base_type);

CREATE FUNCTION _timeflake.is_text_column(relation regclass, column_name name) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN _timeflake.is_text(_timeflake.column_type(relation, column_name));
END $$;

-- The types that can give a row's time, the most exact first.
CREATE FUNCTION _timeflake.time_types() RETURNS regtype[]
  IMMUTABLE PARALLEL SAFE
  RETURN '{timestamptz,timestamp,date,bigint,integer}'::regtype[];

CREATE FUNCTION _timeflake.is_integer(base_type regtype) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN base_type::oid = ANY ('{bigint,integer}'::regtype[]::oid[]);

CREATE FUNCTION _timeflake.needs_zone(base_type regtype) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN base_type::oid = ANY ('{timestamp,date}'::regtype[]::oid[]);

-- A type's name for a cast under any search_path.
CREATE FUNCTION _timeflake.type_name(base_type regtype) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT format('%s.%I', t.typnamespace::regnamespace, t.typname)
          FROM pg_type t WHERE t.oid = base_type);
END $$;
