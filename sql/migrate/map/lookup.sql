-- The SQL that looks up a column's new values. The UPDATEs and the trials share it.

-- The map as a table of old_id and new_id, as it applies to a column.
CREATE FUNCTION _timeflake.pairs(request _timeflake.request, scope _timeflake.scope, relation regclass,
                                 column_name name)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(
    CASE WHEN request.undo AND _timeflake.has_borrowed(scope.existing_map)
           THEN '(SELECT new_id AS old_id, old_id AS new_id FROM %1$s '
                'WHERE borrowed_for IS NULL OR %2$L OPERATOR(pg_catalog.=) ANY (borrowed_for))'
         WHEN request.undo THEN '(SELECT new_id AS old_id, old_id AS new_id FROM %1$s)'
         WHEN scope.existing_map IS NOT NULL
           THEN '(SELECT old_id, new_id FROM %1$s WHERE NOT _timeflake.is_sentinel(old_id))'
         ELSE '%1$s'
    END,
    _timeflake.map(request),
    _timeflake.borrower(relation, column_name));
END $$;

-- A join that gives the row t of the source the columns old_id and new_id, or NULLs where nothing
-- changes. For a value that can hold several ids, they are arrays.
CREATE FUNCTION _timeflake.lookup(source text, column_name name, type_class text, pairs text,
                                  versions integer, alias text)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(
    CASE type_class
      WHEN 'uuid' THEN 'LEFT JOIN %3$s %4$I ON %4$I.old_id OPERATOR(pg_catalog.=) t.%2$I'
      ELSE 'LEFT JOIN (SELECT h.tableoid, h.ctid, '
           'pg_catalog.array_agg(m.old_id) AS old_id, pg_catalog.array_agg(m.new_id) AS new_id '
           'FROM (SELECT t.tableoid, t.ctid, held.id FROM %1$s t, '
           'LATERAL (SELECT t.%2$I::pg_catalog.text OFFSET 0) v (printed), '
           '_timeflake.ids_in(v.printed, %5$s) held (id) '
           'OFFSET 0) h JOIN %3$s m ON m.old_id OPERATOR(pg_catalog.=) h.id GROUP BY 1, 2) %4$I '
           'ON %4$I.tableoid OPERATOR(pg_catalog.=) t.tableoid '
           'AND %4$I.ctid OPERATOR(pg_catalog.=) t.ctid'
    END,
    source, column_name, pairs, alias, versions);
END $$;

-- The new value of a column of the row t. A uuid becomes new_id. Any other value is printed, and
-- passed to our function named replacer, before more_arguments. Both give NULL if nothing changes.
CREATE FUNCTION _timeflake.new_value(column_name name, base_type regtype, new_id text,
                                     replacer text, more_arguments text)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  replaced CONSTANT text := format('%s(t.%I::pg_catalog.text%s)', replacer, column_name, more_arguments);
BEGIN
  RETURN format(
    CASE _timeflake.type_class(base_type)
      WHEN 'uuid' THEN 'coalesce(%2$s, t.%1$I)'
      WHEN 'jsonb' THEN 'coalesce(_timeflake.replaced_jsonb(t.%1$I::%4$s, %3$s), t.%1$I)'
      WHEN 'jsonb[]'
        THEN 'CASE WHEN _timeflake.replaced_jsonb(pg_catalog.to_jsonb(t.%1$I), '
             '%5$s(pg_catalog.to_jsonb(t.%1$I)::pg_catalog.text%6$s)) IS NULL THEN t.%1$I '
             'ELSE coalesce(%3$s::%4$s, t.%1$I) END'
      ELSE 'coalesce(%3$s::%4$s, t.%1$I)'
    END,
    column_name, new_id, replaced,
    _timeflake.type_name(base_type), replacer, more_arguments);
END $$;

-- That, from what the lookup gave.
CREATE FUNCTION _timeflake.looked_up_value(column_name name, base_type regtype, old_id text, new_id text)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN _timeflake.new_value(column_name, base_type, new_id, '_timeflake.replace_ids'::text,
                              format(', %s, %s', old_id, new_id));
END $$;
