-- Finds the defaults that make unordered UUIDs.

CREATE FUNCTION _timeflake.candidates()
  RETURNS TABLE (relation regclass, id_column name, current_default text, estimated_rows bigint)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  tables CONSTANT oid[] := ARRAY(
    SELECT c.oid
    FROM pg_class c
    WHERE c.relkind IN ('r', 'p')
      AND NOT pg_is_other_temp_schema(c.relnamespace)
      AND _timeflake.has_right(c.oid));
BEGIN
  RETURN QUERY
  WITH random AS (
    SELECT c.relation, c.column_name, expression
    FROM _timeflake.columns(tables) AS c
    CROSS JOIN _timeflake.default(c.relation, c.column_name) AS expression
    WHERE _timeflake.can_be_key(c.base_type)
      AND _timeflake.default_kind(c.relation, c.column_name) = 'unordered'
      AND NOT _timeflake.is_secret(c.relation, c.column_name)
  )
  SELECT own.relation, own.column_name, own.expression,
         _timeflake.estimated_rows(own.relation::oid)
  FROM random own
  WHERE NOT EXISTS (
    SELECT FROM random root
    WHERE root.relation = pg_partition_root(own.relation)
      AND root.relation <> own.relation
      AND root.column_name = own.column_name)
  ORDER BY own.relation::text, own.column_name;
END $$;
