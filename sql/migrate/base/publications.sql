-- What logical replication carries.

-- The publications that carry whatever table is in a schema. Those of one schema are found through
-- pg_depend, since PostgreSQL 14 lacks their catalog.
CREATE FUNCTION _timeflake.sweeping_publications()
  RETURNS TABLE (publication_id oid, schema_id oid)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT p.oid, n.oid FROM pg_publication p, pg_namespace n WHERE p.puballtables
  UNION ALL
  SELECT on_publication.refobjid, on_schema.refobjid
  FROM pg_depend on_publication
  JOIN pg_depend on_schema USING (classid, objid)
  WHERE on_publication.refclassid = 'pg_publication'::regclass
    AND on_schema.refclassid = 'pg_namespace'::regclass;
END $$;

-- The publications that carry the tables' rows. A partition may be published as its parent.
-- The view pg_publication_tables would lock every published table.
CREATE FUNCTION _timeflake.published(tables oid[])
  RETURNS TABLE (table_id oid, published_as oid, publication_id oid, publication name)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH lineage AS MATERIALIZED (
    SELECT own.oid AS member, above.oid AS ancestor, above.relnamespace, ancestors.ordinality AS height
    FROM pg_class own
    LEFT JOIN pg_partition_ancestors(own.oid) WITH ORDINALITY AS ancestors ON true
    JOIN pg_class above ON above.oid = coalesce(ancestors.relid::oid, own.oid)
    WHERE own.oid = ANY (tables) AND own.relpersistence = 'p' AND EXISTS (SELECT FROM pg_publication)
  ), carried AS (
    SELECT l.*, r.prpubid FROM lineage l JOIN pg_publication_rel r ON r.prrelid = l.ancestor
    UNION ALL
    SELECT l.*, s.publication_id
    FROM lineage l
    JOIN _timeflake.sweeping_publications() AS s ON s.schema_id = l.relnamespace
  )
  SELECT DISTINCT ON (c.member, p.oid)
         c.member, CASE WHEN p.pubviaroot THEN c.ancestor ELSE c.member END, p.oid, p.pubname
  FROM carried c
  JOIN pg_publication p ON p.oid = c.prpubid
  ORDER BY c.member, p.oid, c.height DESC;
END $$;

-- The row filters of those publications. PostgreSQL 14 has none.
CREATE FUNCTION _timeflake.row_filters(tables oid[])
  RETURNS TABLE (table_id oid, published_as oid, publication name, columns name[], condition text)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF current_setting('server_version_num')::integer >= 150000 THEN
    RETURN QUERY
    SELECT p.table_id, p.published_as, p.publication,
           _timeflake.columns_in(r.prrelid, r.prqual::text), pg_get_expr(r.prqual, r.prrelid)
    FROM _timeflake.published(tables) AS p
    JOIN pg_publication_rel r ON (r.prpubid, r.prrelid) = (p.publication_id, p.published_as)
    WHERE r.prqual IS NOT NULL;
  END IF;
END $$;

-- The columns by which a subscriber finds a row. NULL where no index gives them.
CREATE FUNCTION _timeflake.identity(table_id oid) RETURNS name[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT array_agg(a.attname)
    FROM pg_class c
    JOIN pg_index i ON i.indrelid = c.oid AND i.indimmediate
    JOIN pg_attribute a ON a.attrelid = c.oid
                       AND a.attnum = ANY ((i.indkey::smallint[])[0 : i.indnkeyatts - 1])
    WHERE c.oid = table_id
      AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END);
END $$;

-- PostgreSQL refuses to update a published table that has no replica identity.
CREATE FUNCTION _timeflake.lacking_identity(tables oid[]) RETURNS SETOF oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.oid
  FROM pg_class c
  WHERE c.oid IN (SELECT p.table_id FROM _timeflake.published(tables) AS p)
    AND c.relreplident <> 'f'
    AND _timeflake.identity(c.oid) IS NULL;
END $$;
