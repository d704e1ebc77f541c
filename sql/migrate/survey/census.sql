-- One pass over a table, which counts its rows and spares most columns a closer look.

CREATE FUNCTION _timeflake.census_query(places _timeflake.place[], seeks_only_uuidv4s boolean) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  source CONSTANT text := _timeflake.alone((places[1]).stored_in);
BEGIN
  IF (places[1]).stored_in = 'pg_largeobject'::regclass THEN
    RETURN 'SELECT pg_catalog.count(*), ARRAY[pg_catalog.count(*)], ARRAY[true], ARRAY[false] '
           'FROM _timeflake.large_objects()';
  END IF;
  RETURN (
    SELECT format(
             'SELECT pg_catalog.count(*), ARRAY[%s], ARRAY[%s], ARRAY[%s] FROM %s t',
             string_agg(format('pg_catalog.count(t.%I)', p.column_name), ', '),
             string_agg(format(
               CASE
                 -- Printing is slow, so this stops at the first such value. Citus refuses the subquery.
                 WHEN p.type_class = 'jsonb' AND NOT _timeflake.has_extension('citus'::name)
                   THEN 'EXISTS (SELECT 1 FROM %2$s t WHERE _timeflake.may_hold_ids(t.%1$I::pg_catalog.text))'
                 WHEN p.type_class <> 'string' THEN 'pg_catalog.count(t.%1$I) OPERATOR(pg_catalog.>) 0'
                 WHEN seeks_only_uuidv4s
                   THEN 'pg_catalog.bool_or(_timeflake.may_hold_uuidv4s(t.%1$I::pg_catalog.text))'
                 ELSE 'pg_catalog.bool_or(_timeflake.may_hold_ids(t.%1$I::pg_catalog.text))'
               END, p.column_name, source), ', '),
             string_agg(format(
               CASE p.type_class
                 WHEN 'string' THEN 'pg_catalog.bool_or(_timeflake.looks_encoded(t.%I::pg_catalog.text))'
                 ELSE 'false'
               END, p.column_name), ', '),
             source)
    FROM unnest(places) AS p);
END $$;

-- For the places of one table.
CREATE FUNCTION _timeflake.census(places _timeflake.place[], seeks_only_uuidv4s boolean, is_running boolean,
                                  access _timeflake.access, search_path text)
  RETURNS TABLE (place _timeflake.place, all_rows bigint, all_values bigint, may_hold_ids boolean,
                 may_be_encoded boolean, obstacle text)
  LANGUAGE plpgsql VOLATILE ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  stored_in CONSTANT regclass := (places[1]).stored_in;
  reason CONSTANT text := CASE
    WHEN stored_in = 'pg_largeobject'::regclass
      THEN (SELECT min('you lack the right to some large objects')
            FROM _timeflake.large_objects() AS o WHERE NOT o.is_readable)
    ELSE coalesce(_timeflake.obstacle(pg_partition_root(stored_in)::oid, access),
                  _timeflake.obstacle(stored_in::oid, access)) END;
BEGIN
  IF reason IS NOT NULL THEN
    RETURN QUERY SELECT p, NULL::bigint, NULL::bigint, false, false, reason FROM unnest(places) AS p;
    RETURN;
  END IF;
  IF is_running AND pg_table_size(stored_in) > pg_size_bytes('16 MB') THEN
    RAISE NOTICE 'scan: reading %', stored_in;
  END IF;
  RETURN QUERY
  SELECT places[n], c.all_rows, c.all_values[n], c.may_hold_ids[n], c.may_be_encoded[n], NULL::text
  FROM _timeflake.probe(stored_in, _timeflake.census_query(places, seeks_only_uuidv4s), search_path)
         AS c (all_rows bigint, all_values bigint[], may_hold_ids boolean[], may_be_encoded boolean[]),
       generate_subscripts(places, 1) AS n;
END $$;
