-- Where ids can be stored.

-- The users' own tables: no partitions, no maps, and none of the system's or an extension's.
CREATE FUNCTION _timeflake.user_tables() RETURNS SETOF oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH members AS MATERIALIZED (
    SELECT d.classid, d.objid FROM pg_depend d WHERE d.deptype = 'e'
  )
  SELECT c.oid
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE (c.relkind IN ('r', 'p', 'f') OR c.relkind = 'm' AND c.relispopulated)
    AND NOT c.relispartition
    AND n.nspname !~ '^(pg_|information_schema$)'
    AND ('pg_class'::regclass::oid, c.oid) NOT IN (TABLE members)
    AND NOT (n.nspname ~ 'timescaledb|^citus|^columnar'
             AND ('pg_namespace'::regclass::oid, n.oid) IN (TABLE members))
    AND c.oid NOT IN (SELECT _timeflake.all_maps()::oid)
  UNION ALL
  SELECT _timeflake.continuous_aggregates()::oid;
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
  SELECT DISTINCT ON (s.stored_in, c.column_name) c.relation, c.column_name, s.stored_in, c.type_class
  FROM _timeflake.columns(tables) AS c
  JOIN stores s USING (relation)
  WHERE c.type_class IS NOT NULL
    AND c.generated <> 'v'
    AND NOT EXISTS (SELECT FROM bound b WHERE (b.relation, b.column_name) = (s.stored_in, c.column_name))
  ORDER BY s.stored_in, c.column_name, c.is_inherited, c.relation;
END $$;

-- All large objects count as one column.
CREATE FUNCTION _timeflake.large_object_place() RETURNS SETOF _timeflake.place
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'pg_largeobject'::regclass, name 'data', 'pg_largeobject'::regclass, 'bytea'
  WHERE EXISTS (SELECT FROM pg_largeobject_metadata);
END $$;

-- An address made up from a number.
CREATE FUNCTION _timeflake.address(number bigint) RETURNS tid
  STABLE PARALLEL SAFE
  RETURN ('('::text || (number >> 15)::text || ','::text || (number & 32767::bigint)::text || ')'::text)::tid;

-- A shard or a compressed chunk has no pages or addresses of its own.
CREATE FUNCTION _timeflake.has_only_plain_storage() RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN NOT (_timeflake.has_extension('citus'::name)
              OR _timeflake.has_extension('timescaledb'::name));
END $$;

-- A query for the ids in a place, of the versions $2. It gives $1, the value's address, an id, and
-- whether that names a file.
CREATE FUNCTION _timeflake.reading(place _timeflake.place, percentage numeric, seeks_files boolean) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  source text := format('(SELECT t.ctid AS address, t.%I AS value FROM %s t%s)',
                        place.column_name, _timeflake.alone(place.stored_in),
                        ' TABLESAMPLE pg_catalog.system (' || percentage::text || ') REPEATABLE (0)');
  printed CONSTANT text := 'LATERAL (SELECT t.value::pg_catalog.text OFFSET 0) v (printed), ';
BEGIN
  IF NOT _timeflake.has_only_plain_storage() THEN
    source := format('(SELECT _timeflake.address(pg_catalog.row_number() OVER ()) AS address, '
                     't.%I AS value FROM %s t)',
                     place.column_name, _timeflake.alone(place.stored_in));
  END IF;
  RETURN format(
    CASE
      WHEN place.relation = 'pg_largeobject'::regclass
        THEN 'SELECT $1, _timeflake.address(t.object::bigint), '
             '_timeflake.ids_in_large_object(t.object, $2), false '
             'FROM _timeflake.large_objects() t WHERE t.is_readable'
      WHEN place.type_class = 'uuid'
        THEN 'SELECT $1, address, value::pg_catalog.uuid, false FROM %1$s t WHERE value IS NOT NULL'
      WHEN place.type_class = 'text key'
        THEN 'SELECT $1, address, id, false FROM %1$s t, _timeflake.ids_in(t.value::pg_catalog.text, $2) id '
             'WHERE NOT _timeflake.is_uuidv4(_timeflake.whole_id(t.value::pg_catalog.text))'
      WHEN place.type_class = 'bytea'
        THEN 'SELECT $1, address, _timeflake.ids_in_bytea(value::pg_catalog.bytea, $2), false '
             'FROM %1$s t'
      WHEN place.type_class = 'nested bytea'
        THEN 'SELECT $1, address, _timeflake.ids_in_nested_bytea(value::pg_catalog.text, $2), '
             'false FROM %1$s t'
      -- Citus cannot print the query once a function in FROM has been inlined.
      WHEN _timeflake.has_extension('citus'::name)
        THEN 'SELECT $1, address, _timeflake.ids_in(value::pg_catalog.text, $2), false FROM %1$s t'
      WHEN seeks_files AND place.type_class <> 'sealed'
        THEN 'SELECT $1, address, held.* FROM %1$s t, ' || printed || 'LATERAL ('
             'SELECT id, false FROM _timeflake.ids_in(v.printed, $2) id UNION ALL '
             'SELECT id, true FROM _timeflake.file_names_in(v.printed) names, '
             '_timeflake.ids_in(names, $2) id '
             'WHERE _timeflake.may_name_files(v.printed)) held'
      ELSE 'SELECT $1, address, id, false FROM %1$s t, ' || printed
           || '_timeflake.ids_in(v.printed, $2) id'
    END,
    source);
END $$;

-- Every id in the places. A row without an address says that a place could not be read to its end.
CREATE FUNCTION _timeflake.held_ids(job _timeflake.job, places _timeflake.place[], versions integer)
  RETURNS TABLE (place_number integer, address tid, id uuid, names_file boolean)
  LANGUAGE plpgsql VOLATILE ROWS 1000000 SET search_path = pg_catalog, pg_temp
  SET bytea_output = hex SET enable_memoize = off AS $$
DECLARE
  -- Only a survey proposes what to do with a column.
  seeks_files CONSTANT boolean := job.map_name IS NULL;
  place _timeflake.place;
  query text;
BEGIN
  place_number := 0;
  FOREACH place IN ARRAY places LOOP
    place_number := place_number + 1;
    query := _timeflake.reading(
      place,
      (SELECT s.percentage FROM unnest(job.samples) AS s
       WHERE (s.stored_in, s.column_name) = (place.stored_in, place.column_name)),
      seeks_files);
    BEGIN
      PERFORM set_config('search_path', job.search_path, true);
      RETURN QUERY EXECUTE query USING place_number, versions;
      RAISE SQLSTATE 'TFEND';
    EXCEPTION
      WHEN SQLSTATE 'TFEND' THEN
        NULL;
      WHEN lock_not_available OR transaction_rollback OR syntax_error_or_access_rule_violation THEN
        IF job.is_looking IS NOT TRUE THEN
          RAISE;
        END IF;
        RETURN NEXT;
    END;
  END LOOP;
END $$;
