-- The UPDATE of one table, by joins with the map. It writes a row once, and only if it changes.

-- The changes are found first, and then made in the order of the table's pages.
--
-- The planner expects few rows to pass the report's IS NULL. So it fetches each by its address,
-- which keeps their order, where a hash join would shuffle them. With partitions it would have to
-- try each, so there the report names the joined table, and counts for no estimate of the changes.
CREATE FUNCTION _timeflake.update_by_join(request _timeflake.request, scope _timeflake.scope,
                                          scanned _timeflake.scanned, relation regclass, columns name[])
  RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  has_partitions CONSTANT boolean := _timeflake.has_partitions(relation);
  source CONSTANT text := _timeflake.alone(relation);
  assignments text;
  results text;
  lookups text;
  is_changed text;
BEGIN
  -- A shard's rows have no address here. The checks let only one uuid column through.
  IF relation IN (SELECT t.relation FROM _timeflake.citus_tables() AS t) THEN
    RETURN format(
      'UPDATE %1$s t SET %2$I = m.new_id FROM %3$s m WHERE m.old_id OPERATOR(pg_catalog.=) t.%2$I',
      source, columns[1], _timeflake.pairs(request, scope, relation, columns[1]));
  END IF;

  SELECT string_agg(format('%I = %s', column_name,
                           _timeflake.looked_up_value(column_name, base_type,
                                                      's.old' || number, 's.new' || number)),
                    ', '),
         string_agg(format(CASE type_class WHEN 'uuid' THEN 'm%1$s.new_id AS new%1$s'
                                           ELSE 'm%1$s.old_id AS old%1$s, m%1$s.new_id AS new%1$s' END,
                           number), ', '),
         string_agg(_timeflake.lookup(source, column_name, type_class,
                                      _timeflake.pairs(request, scope, relation, column_name),
                                      scanned.versions, 'm' || number), ' '),
         string_agg(format('m%s.new_id IS NOT NULL', number), ' OR ')
  INTO assignments, results, lookups, is_changed
  FROM unnest(columns) WITH ORDINALITY AS c (column_name, number),
       _timeflake.column_type(relation, column_name) AS base_type,
       _timeflake.type_class(base_type) AS type_class;

  RETURN format(
    'UPDATE %1$s t SET %2$s '
    'FROM (SELECT t.tableoid, t.ctid, %3$s FROM %1$s t %4$s WHERE %5$s ORDER BY %6$s OFFSET 0) s '
    'WHERE t.tableoid OPERATOR(pg_catalog.=) s.tableoid AND t.ctid OPERATOR(pg_catalog.=) s.ctid%7$s',
    source, assignments, results, lookups, is_changed,
    CASE WHEN has_partitions THEN 't.tableoid, t.ctid' ELSE 't.ctid' END,
    _timeflake.reporting(relation, 's'::name, CASE WHEN has_partitions THEN 't' ELSE 's' END::name));
END $$;
