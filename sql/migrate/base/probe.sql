-- The one way to read a user's table.

-- Gives the rows of a query on a table, which may use an array of ids as $1. The query runs under the
-- caller's search_path, and its locks are given back, since a database may have more tables than a
-- transaction can lock. A table that has been dropped meanwhile has no rows.
--
-- The arguments have no names, and the result no fixed type, so no API layer can offer this function.
CREATE FUNCTION _timeflake.probe(regclass, text, text, uuid[] DEFAULT NULL) RETURNS SETOF record
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET bytea_output = hex SET enable_memoize = off AS $$
DECLARE
  relation ALIAS FOR $1;
  query ALIAS FOR $2;
  search_path ALIAS FOR $3;
  ids ALIAS FOR $4;
BEGIN
  PERFORM set_config('search_path', search_path, true);
  RETURN QUERY EXECUTE query USING ids;
  RAISE SQLSTATE 'TFEND';
EXCEPTION
  WHEN SQLSTATE 'TFEND' THEN
    RETURN;
  WHEN syntax_error_or_access_rule_violation OR null_value_not_allowed THEN
    IF pg_table_is_visible(relation::oid) IS NOT NULL THEN
      RAISE;
    END IF;
END $$;
