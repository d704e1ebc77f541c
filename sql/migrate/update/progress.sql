-- Reports from within an UPDATE.

CREATE FUNCTION _timeflake.report_page(table_id oid, address tid, pages bigint) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RAISE NOTICE 'rewriting %: page % of %', table_id::regclass, (address::text::point)[0], pages;
  RETURN NULL;
END $$;

-- A condition that passes every row, and reports at a row of every 16 MB, or of every thousandth of
-- a larger table. NULL for a small table. It reads the ctid of one alias, and the tableoid of another.
CREATE FUNCTION _timeflake.reporting(relation regclass, ctid_from name, tableoid_from name) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  pages bigint;
  reports integer;
BEGIN
  SELECT max(pg_relation_size(member::regclass)) / current_setting('block_size')::integer,
         least(max(pg_table_size(member::regclass)) / pg_size_bytes('16 MB'), 1000)
  INTO pages, reports
  FROM unnest(CASE WHEN _timeflake.has_partitions(relation) THEN _timeflake.family(relation::oid)
                   ELSE ARRAY[relation::oid] END) AS member;
  IF pages * current_setting('block_size')::integer < pg_size_bytes('1 MB') AND reports = 0 THEN
    RETURN NULL;
  END IF;
  reports := greatest(reports, 1);
  RETURN format(
    ' AND CASE WHEN %1$I.ctid OPERATOR(pg_catalog.=) ANY (%3$L::pg_catalog.tid[]) '
    'THEN _timeflake.report_page(%2$I.tableoid, %1$I.ctid, %4$s::bigint) END IS NULL',
    ctid_from, tableoid_from,
    ARRAY(SELECT format('(%s,1)', pages * report / (reports + 1))
          FROM generate_series(1, reports) AS report),
    pages);
END $$;
