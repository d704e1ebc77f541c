-- The UPDATE of one table.

CREATE FUNCTION _timeflake_report_page(table_id oid, address tid, pages bigint) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RAISE NOTICE 'rewriting %: page % of %', table_id::regclass, (address::text::point)[0], pages;
  RETURN NULL;
END $$;

-- A condition that passes every row, and reports at a row of every 16 MB, or of every thousandth of
-- a larger table. NULL for a small table.
--
-- The planner expects few rows to pass IS NULL. So it fetches each by its address, which keeps their
-- order, where a hash join would shuffle them. With partitions it would have to try each, so there
-- the condition names the joined table, and counts for no estimate of the changes.
CREATE FUNCTION _timeflake_reporting(relation regclass, has_partitions boolean) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  pages bigint;
  reports integer;
BEGIN
  SELECT max(pg_relation_size(member::regclass)) / current_setting('block_size')::integer,
         least(max(pg_table_size(member::regclass)) / pg_size_bytes('16 MB'), 1000)
  INTO pages, reports
  FROM unnest(CASE WHEN has_partitions THEN @extschema@._timeflake_family(relation::oid)
                   ELSE ARRAY[relation::oid] END) AS member;
  IF pages * current_setting('block_size')::integer < pg_size_bytes('1 MB') AND reports = 0 THEN
    RETURN NULL;
  END IF;
  reports := greatest(reports, 1);
  RETURN format(
    ' AND CASE WHEN s.ctid OPERATOR(pg_catalog.=) ANY (%L::pg_catalog.tid[]) '
    'THEN %I._timeflake_report_page(%s.tableoid, s.ctid, %s::bigint) END IS NULL',
    ARRAY(SELECT format('(%s,1)', pages * report / (reports + 1))
          FROM generate_series(1, reports) AS report),
    @extschema@._timeflake_schema(), CASE WHEN has_partitions THEN 't' ELSE 's' END, pages);
END $$;

-- It writes a row once, and only if it changes. It finds the changes by joins, and makes them in
-- the order of the table's pages.
CREATE FUNCTION _timeflake_update(job _timeflake_job, relation regclass, columns name[])
  RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  has_partitions CONSTANT boolean := (SELECT c.relkind = 'p' FROM pg_class c WHERE c.oid = relation);
  source CONSTANT text := concat(CASE WHEN NOT has_partitions THEN 'ONLY ' END, relation);
  assignments text;
  results text;
  lookups text;
  is_changed text;
BEGIN
  -- A shard's rows have no address here. The checks let only one uuid column through.
  IF relation IN (SELECT t.relation FROM @extschema@._timeflake_citus_tables() AS t) THEN
    RETURN format(
      'UPDATE %1$s t SET %2$I = m.new_id FROM %3$s m WHERE m.old_id OPERATOR(pg_catalog.=) t.%2$I',
      source, columns[1], @extschema@._timeflake_pairs(job, relation, columns[1]));
  END IF;

  SELECT string_agg(format('%I = %s', column_name,
                           @extschema@._timeflake_looked_up_value(column_name, base_type,
                                                                  's.old' || number, 's.new' || number)),
                    ', '),
         string_agg(format(CASE type_class WHEN 'uuid' THEN 'm%1$s.new_id AS new%1$s'
                                           ELSE 'm%1$s.old_id AS old%1$s, m%1$s.new_id AS new%1$s' END,
                           number), ', '),
         string_agg(@extschema@._timeflake_lookup(source, column_name, type_class,
                                                  @extschema@._timeflake_pairs(job, relation, column_name),
                                                  job.versions, 'm' || number), ' '),
         string_agg(format('m%s.new_id IS NOT NULL', number), ' OR ')
  INTO assignments, results, lookups, is_changed
  FROM unnest(columns) WITH ORDINALITY AS c (column_name, number),
       @extschema@._timeflake_column_type(relation, column_name) AS base_type,
       @extschema@._timeflake_type_class(base_type) AS type_class;

  RETURN format(
    'UPDATE %1$s t SET %2$s '
    'FROM (SELECT t.tableoid, t.ctid, %3$s FROM %1$s t %4$s WHERE %5$s ORDER BY %6$s OFFSET 0) s '
    'WHERE t.tableoid OPERATOR(pg_catalog.=) s.tableoid AND t.ctid OPERATOR(pg_catalog.=) s.ctid%7$s',
    source, assignments, results, lookups, is_changed,
    CASE WHEN has_partitions THEN 't.tableoid, t.ctid' ELSE 't.ctid' END,
    @extschema@._timeflake_reporting(relation, has_partitions));
END $$;
