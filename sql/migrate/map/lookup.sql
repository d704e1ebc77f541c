-- The SQL that looks up a column's new values. The UPDATEs and the trials share it.

-- The map as a table of old_id and new_id, as it applies to a column.
CREATE FUNCTION _timeflake_pairs(job _timeflake_job, relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(
    CASE WHEN job.undo AND @extschema@._timeflake_has_borrowed(job.existing_map)
           THEN '(SELECT new_id AS old_id, old_id AS new_id FROM %1$s '
                'WHERE borrowed_for IS NULL OR %3$L OPERATOR(pg_catalog.=) ANY (borrowed_for))'
         WHEN job.undo THEN '(SELECT new_id AS old_id, old_id AS new_id FROM %1$s)'
         WHEN job.existing_map IS NOT NULL
           THEN '(SELECT old_id, new_id FROM %1$s WHERE NOT %2$I._timeflake_is_sentinel(old_id))'
         ELSE '%1$s'
    END,
    @extschema@._timeflake_map(job), @extschema@._timeflake_schema(),
    @extschema@._timeflake_borrower(relation, column_name));
END $$;

-- A join that gives the row t of the source the columns old_id and new_id, or NULLs where nothing
-- changes. For a value that can hold several ids, they are arrays.
CREATE FUNCTION _timeflake_lookup(source text, column_name name, type_class text, pairs text,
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
           '%5$I._timeflake_ids_in(v.printed, %6$s) held (id) '
           'OFFSET 0) h JOIN %3$s m ON m.old_id OPERATOR(pg_catalog.=) h.id GROUP BY 1, 2) %4$I '
           'ON %4$I.tableoid OPERATOR(pg_catalog.=) t.tableoid '
           'AND %4$I.ctid OPERATOR(pg_catalog.=) t.ctid'
    END,
    source, column_name, pairs, alias, @extschema@._timeflake_schema(), versions);
END $$;

-- The new value of a column of the row t. A uuid becomes new_id. Any other value is printed, and
-- passed to our function named replacer, before more_arguments. Both give NULL if nothing changes.
CREATE FUNCTION _timeflake_new_value(column_name name, base_type regtype, new_id text,
                                     replacer name, more_arguments text)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  replaced CONSTANT text := format('%I.%I(t.%I::pg_catalog.text%s)',
                                   @extschema@._timeflake_schema(), replacer, column_name, more_arguments);
BEGIN
  RETURN format(
    CASE @extschema@._timeflake_type_class(base_type)
      WHEN 'uuid' THEN 'coalesce(%3$s, t.%2$I)'
      WHEN 'jsonb' THEN 'coalesce(%1$I._timeflake_replaced_jsonb(t.%2$I::%5$s, %4$s), t.%2$I)'
      WHEN 'jsonb[]'
        THEN 'CASE WHEN %1$I._timeflake_replaced_jsonb(pg_catalog.to_jsonb(t.%2$I), '
             '%1$I.%6$I(pg_catalog.to_jsonb(t.%2$I)::pg_catalog.text%7$s)) IS NULL THEN t.%2$I '
             'ELSE coalesce(%4$s::%5$s, t.%2$I) END'
      ELSE 'coalesce(%4$s::%5$s, t.%2$I)'
    END,
    @extschema@._timeflake_schema(), column_name, new_id, replaced,
    @extschema@._timeflake_type_name(base_type), replacer, more_arguments);
END $$;

-- That, from what the lookup gave.
CREATE FUNCTION _timeflake_looked_up_value(column_name name, base_type regtype, old_id text, new_id text)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN @extschema@._timeflake_new_value(column_name, base_type, new_id, '_timeflake_replace_ids'::name,
                                          format(', %s, %s', old_id, new_id));
END $$;
