-- Where ids can be stored.

-- The tables with users' data: no partitions, no maps, and none of the system's.
CREATE FUNCTION _timeflake.data_tables() RETURNS TABLE (table_id oid, owner oid, is_of_an_extension boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH members AS MATERIALIZED (
    SELECT d.classid, d.objid FROM pg_depend d WHERE d.deptype = 'e'
  )
  SELECT c.oid, c.relowner, ('pg_class'::regclass::oid, c.oid) IN (TABLE members)
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE (c.relkind IN ('r', 'p', 'f') OR c.relkind = 'm' AND c.relispopulated)
    AND NOT c.relispartition
    AND n.nspname !~ '^(pg_|information_schema$)'
    AND NOT (n.nspname ~ 'timescaledb|^citus|^columnar'
             AND ('pg_namespace'::regclass::oid, n.oid) IN (TABLE members))
    AND c.oid NOT IN (SELECT _timeflake.all_maps()::oid)
  UNION ALL
  SELECT _timeflake.continuous_aggregates()::oid, NULL, false;
END $$;

-- Those that a migration answers for. An extension's table counts if one of these owners has it.
CREATE FUNCTION _timeflake.user_tables(owners oid[]) RETURNS SETOF oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT t.table_id FROM _timeflake.data_tables() AS t WHERE NOT t.is_of_an_extension OR t.owner = ANY (owners);
END $$;

-- The tables' columns whose type can hold an id, in each table that stores them. A column under a
-- validated foreign key is left out: it holds only what the column that it references does.
CREATE FUNCTION _timeflake.places(tables oid[]) RETURNS SETOF _timeflake.place
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH stores AS MATERIALIZED (
    SELECT table_id::regclass AS relation, member::regclass AS stored_in
    FROM unnest(tables) AS table_id
    CROSS JOIN unnest(_timeflake.family(table_id)) AS member
    WHERE (SELECT c.relkind FROM pg_class c WHERE c.oid = member) <> 'p'
  ), bound AS MATERIALIZED (
    SELECT * FROM _timeflake.bound_columns()
  )
  SELECT DISTINCT ON (s.stored_in, c.column_name) c.relation, c.column_name, s.stored_in, c.type_class,
         NULL::numeric
  FROM _timeflake.columns(tables) AS c
  JOIN stores s USING (relation)
  WHERE c.type_class IS NOT NULL
    AND c.generated <> 'v'
    -- The shortest form of an id has 22 characters.
    AND NOT EXISTS (SELECT FROM pg_attribute a
                    WHERE (a.attrelid, a.attname) = (c.relation, c.column_name)
                      AND _timeflake.is_text(a.atttypid::regtype) AND a.atttypmod - 4 BETWEEN 1 AND 21)
    AND NOT EXISTS (SELECT FROM bound b WHERE (b.relation, b.column_name) = (s.stored_in, c.column_name))
  ORDER BY s.stored_in, c.column_name, c.is_inherited, c.relation;
END $$;

-- All large objects count as one column.
CREATE FUNCTION _timeflake.large_object_place() RETURNS SETOF _timeflake.place
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'pg_largeobject'::regclass, name 'data', 'pg_largeobject'::regclass, 'bytea', NULL::numeric
  WHERE EXISTS (SELECT FROM pg_largeobject_metadata);
END $$;
