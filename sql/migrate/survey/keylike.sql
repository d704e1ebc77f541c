-- The columns that could be keys, as far as the catalogs tell.

-- The columns of the tables' primary keys, and whether each is one alone or with the partition columns.
-- A partition's key counts as its root's, and the period of a temporal key does not count.
CREATE FUNCTION _timeflake.primary_key_columns(tables oid[])
  RETURNS TABLE (relation regclass, column_name name, is_primary boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH partitioning AS MATERIALIZED (
    SELECT pg_partition_root(k.relation), k.column_name FROM _timeflake.partition_keys() AS k
    UNION
    SELECT h.relation, unnest(h.dimensions) FROM _timeflake.hypertables() AS h
    UNION
    SELECT * FROM _timeflake.citus_tables() AS t WHERE t.column_name IS NOT NULL
  ), members AS (
    SELECT c.oid AS key_id, root, a.attname,
           (root, a.attname) NOT IN (TABLE partitioning)
             AND NOT (i.indisexclusion AND a.attnum = c.conkey[cardinality(c.conkey)]) AS counts
    FROM pg_constraint c
    JOIN pg_index i ON i.indexrelid = c.conindid
    JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
    CROSS JOIN coalesce(pg_partition_root(c.conrelid), c.conrelid::regclass) AS root
    WHERE c.contype = 'p' AND root::oid IN (SELECT unnest(tables))
  ), judged AS (
    SELECT root, attname, sum(counts::integer) OVER (PARTITION BY key_id) - counts::integer AS others
    FROM members
  )
  SELECT root, attname, max(others) = 0 FROM judged GROUP BY root, attname;
END $$;

-- A column that follows another, through a foreign key or by inheritance, is left to that one.
CREATE FUNCTION _timeflake.keylike_columns(tables oid[], access _timeflake.access, search_path text)
  RETURNS SETOF _timeflake.keylike
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH facts AS MATERIALIZED (
    SELECT c.relation, c.column_name, p.is_primary,
           _timeflake.is_unique(c.relation, c.column_name) AS is_unique,
           CASE WHEN _timeflake.default_tree(c.relation, c.column_name) IS NOT NULL
                THEN _timeflake.default_kind(c.relation, c.column_name) END AS default_kind
    FROM _timeflake.columns(tables) AS c
    JOIN pg_class own ON own.oid = c.relation AND own.relkind IN ('r', 'p')
    LEFT JOIN _timeflake.primary_key_columns(tables) AS p USING (relation, column_name)
    WHERE c.type_class IS NOT NULL
      AND (c.relation, c.column_name) NOT IN (SELECT * FROM _timeflake.referencing())
  ), keylike AS MATERIALIZED (
    SELECT * FROM facts WHERE is_primary IS NOT NULL OR is_unique OR default_kind <> 'fixed'
  ), times AS MATERIALIZED (
    SELECT relation, _timeflake.guess_time_column(relation, access, search_path) AS time_column
    FROM (SELECT DISTINCT relation FROM keylike) AS each_table
  )
  SELECT k.relation, k.column_name, times.time_column, k.is_primary IS TRUE, k.is_unique,
         _timeflake.makes_ids(k.default_kind)
  FROM keylike k
  JOIN times USING (relation)
  WHERE (k.relation, k.column_name) NOT IN (SELECT i.inhrelid::regclass, parent.column_name
                                            FROM keylike parent
                                            JOIN pg_inherits i ON i.inhparent = parent.relation)
  ORDER BY k.relation, k.column_name;
END $$;
