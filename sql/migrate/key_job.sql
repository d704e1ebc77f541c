-- What an adopt and a guard start from.

CREATE FUNCTION _timeflake.key_request(relation regclass, id_column name, search_path text)
  RETURNS _timeflake.request
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  request _timeflake.request := _timeflake.looking_request(search_path);
BEGIN
  PERFORM _timeflake.check_table(relation);
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.ownership_blockers(_timeflake.family(relation::oid))));
  request.keys := ARRAY[(relation, _timeflake.key_column(relation, id_column), NULL)::_timeflake.key];
  RETURN request;
END $$;

-- Only the key changes, in its table and that one's partitions or children.
CREATE FUNCTION _timeflake.key_scope(key _timeflake.key) RETURNS _timeflake.scope
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  scope _timeflake.scope;
BEGIN
  scope.tables := _timeflake.family(key.relation::oid);
  scope.changing := ARRAY(SELECT (member::regclass, key.column_name)::_timeflake.column
                          FROM unnest(scope.tables) AS member);
  scope.access.owners := _timeflake.own_roles() || _timeflake.owners(scope.tables);
  RETURN scope;
END $$;
