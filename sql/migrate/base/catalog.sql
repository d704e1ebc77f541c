-- Tables and columns, as the catalogs have them.

CREATE FUNCTION _timeflake.columns(tables oid[])
  RETURNS TABLE (relation regclass, column_name name, base_type regtype, type_class text,
                 generated "char", is_inherited boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH attributes AS MATERIALIZED (
    SELECT a.attrelid, a.attname, a.atttypid, a.attgenerated, a.attinhcount
    FROM pg_attribute a
    WHERE a.attrelid = ANY (tables) AND a.attnum > 0 AND NOT a.attisdropped
  ), types AS MATERIALIZED (
    SELECT used.atttypid, base, _timeflake.type_class(base) AS class
    FROM (SELECT DISTINCT atttypid FROM attributes) AS used,
         _timeflake.base_type(used.atttypid) AS base
  )
  SELECT a.attrelid::regclass, a.attname, t.base, t.class, a.attgenerated, a.attinhcount > 0
  FROM attributes a
  JOIN types t USING (atttypid);
END $$;

-- A table with all its partitions or inheritance children.
CREATE FUNCTION _timeflake.family(table_id oid) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT (SELECT c.relhassubclass FROM pg_class c WHERE c.oid = table_id) THEN
    RETURN ARRAY[table_id];
  END IF;
  RETURN ARRAY(
    WITH RECURSIVE family (member) AS (
      SELECT table_id
      UNION
      SELECT i.inhrelid FROM pg_inherits i JOIN family ON i.inhparent = family.member
    )
    SELECT member FROM family ORDER BY member);
END $$;

-- NULL until the table has been vacuumed or analyzed.
CREATE FUNCTION _timeflake.estimated_rows(table_id oid) RETURNS bigint
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  family CONSTANT oid[] := _timeflake.family(table_id);
BEGIN
  RETURN (SELECT sum(c.reltuples::bigint)
          FROM pg_class c
          WHERE c.oid = ANY (family) AND c.relkind = 'r' AND c.reltuples >= 0)::bigint;
END $$;

-- The generated columns computed from one of the columns.
CREATE FUNCTION _timeflake.generated_from(sources _timeflake.column[])
  RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT DISTINCT source.relation, generated.attname
  FROM pg_attribute generated
  JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (generated.attrelid, generated.attnum)
  CROSS JOIN unnest(_timeflake.columns_in(d.adrelid, d.adbin::text)) AS used (column_name)
  JOIN unnest(sources) AS source
    ON (source.relation, source.column_name) = (d.adrelid, used.column_name)
  WHERE generated.attgenerated <> '';
END $$;

-- The columns themselves, and those that they are generated from.
CREATE FUNCTION _timeflake.inputs(relation regclass, columns name[]) RETURNS name[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN columns || ARRAY(
    SELECT unnest(_timeflake.columns_in(d.adrelid, d.adbin::text))
    FROM pg_attribute a
    JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    WHERE a.attrelid = relation AND a.attname = ANY (columns));
END $$;

-- Each column that a partition key uses, plainly or in an expression.
CREATE FUNCTION _timeflake.partition_keys() RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT p.partrelid::regclass, a.attname
  FROM pg_partitioned_table p
  JOIN pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = ANY (p.partattrs)
  UNION
  SELECT p.partrelid::regclass,
         unnest(_timeflake.columns_in(p.partrelid, p.partexprs::text))
  FROM pg_partitioned_table p;
END $$;

-- The tables and views that a view reads.
CREATE FUNCTION _timeflake.read_by(view_id oid) RETURNS SETOF oid
  LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT d.refobjid
  FROM pg_rewrite r
  JOIN pg_depend d ON (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)
  WHERE r.ev_class = view_id AND r.ev_type = '1' AND d.refclassid = 'pg_class'::regclass;
END $$;

-- Materialized views, each after those that it reads. One that calls a function may read any other, so those
-- come last, and as often as there are such views.
CREATE FUNCTION _timeflake.in_refresh_order(views oid[]) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    WITH RECURSIVE sources (reader, source) AS (
      SELECT each_view, each_view FROM unnest(views) AS each_view
      UNION
      SELECT sources.reader, read
      FROM sources, _timeflake.read_by(sources.source) AS read
    ), readers AS (
      SELECT reader, count(*) AS depth,
             bool_or(EXISTS (SELECT FROM pg_rewrite r, _timeflake.functions_in(r.ev_action::text) AS f
                             WHERE r.ev_class = source AND f.volatility <> 'i' AND NOT f.is_built_in)) AS is_opaque
      FROM sources
      GROUP BY reader
    )
    SELECT reader
    FROM readers
    JOIN generate_series(0, (SELECT count(*) FROM readers WHERE is_opaque)) AS round ON is_opaque = (round > 0)
    ORDER BY round, depth, reader);
END $$;

-- A column for a select list: its name, or else the expression that it is generated by.
CREATE FUNCTION _timeflake.computed(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT CASE WHEN a.attgenerated = '' THEN quote_ident(a.attname)
                ELSE format('(%s)::%s AS %I', pg_get_expr(d.adbin, d.adrelid),
                            format_type(a.atttypid, a.atttypmod), a.attname)
           END
    FROM pg_attribute a
    LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    WHERE (a.attrelid, a.attname) = (relation, column_name));
END $$;

-- A table for FROM or UPDATE, without its inheritance children. ONLY is written just where it is needed,
-- since it would hide the rows of a compressed chunk of TimescaleDB.
CREATE FUNCTION _timeflake.alone(relation regclass) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN concat((SELECT 'ONLY ' FROM pg_class c WHERE c.oid = relation AND c.relkind <> 'p' AND c.relhassubclass),
                relation);
END $$;

CREATE FUNCTION _timeflake.has_partitions(relation regclass) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT c.relkind = 'p' FROM pg_class c WHERE c.oid = relation);
END $$;
