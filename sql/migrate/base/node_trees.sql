-- Reads PostgreSQL's stored expressions, whose text no release promises to keep. Printing one as SQL
-- would lock its tables.

-- The columns that a stored expression reads. Number 0 is the whole row.
CREATE FUNCTION _timeflake.columns_in(table_id oid, node_tree text) RETURNS name[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT DISTINCT a.attname
    FROM regexp_matches(node_tree, 'varattno ([0-9]+)', 'g') AS used (number)
    JOIN pg_attribute a ON a.attrelid = table_id AND used.number[1]::integer IN (0, a.attnum)
    WHERE a.attnum > 0 AND NOT a.attisdropped);
END $$;

CREATE FUNCTION _timeflake.functions_in(node_tree text)
  RETURNS TABLE (function_name name, volatility "char", is_built_in boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT p.proname, p.provolatile, p.pronamespace = 'pg_catalog'::regnamespace
  FROM regexp_matches(node_tree, 'funcid ([0-9]+)', 'g') AS called (function_id)
  JOIN pg_proc p ON p.oid = called.function_id[1]::oid;
END $$;

-- Whether an expression could give another answer today than when the row was written.
CREATE FUNCTION _timeflake.may_drift(node_tree text) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN node_tree ~ 'SQLVALUEFUNCTION' OR EXISTS (
    SELECT FROM _timeflake.functions_in(node_tree) AS f
    WHERE f.volatility <> 'i' OR NOT f.is_built_in);
END $$;

-- The constants of a stored expression, as text. Printing the expression would lock its tables.
CREATE FUNCTION _timeflake.constants(node_tree text) RETURNS SETOF text
  LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT CASE WHEN constant[1]::oid IN ('uuid'::regtype::oid, 'uuid[]'::regtype::oid)
              -- An array's header is what is left over in front of the ids.
              THEN regexp_replace(right(hex, length(hex) / 32 * 32), '(.{32})', E'\\1 ', 'g')
              ELSE encode(decode(hex, 'hex'), 'escape')
         END
  FROM regexp_matches(node_tree COLLATE "C",
                      'consttype ([0-9]+)[^][}]+[[] ([-0-9 ]{32,}) []]', 'g') AS constant,
       LATERAL (SELECT string_agg(lpad(to_hex(byte::integer & 255), 2, '0'), '') AS hex
                FROM string_to_table(constant[2], ' ') AS byte) AS bytes;
END $$;
