-- What logical replication carries.

-- The publications that carry a table's rows. A partition may be published as its parent.
CREATE FUNCTION _timeflake_published()
  RETURNS TABLE (table_id oid, published_as oid, publication_id oid, publication name,
                 has_updates boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT member, c.oid, p.oid, p.pubname, p.pubupdate
  FROM pg_publication p
  JOIN pg_publication_tables listed ON listed.pubname = p.pubname
  JOIN pg_namespace n ON n.nspname = listed.schemaname
  JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, listed.tablename)
  CROSS JOIN unnest(CASE c.relkind WHEN 'p' THEN @extschema@._timeflake_family(c.oid)
                                   ELSE ARRAY[c.oid] END) AS member;
END $$;

-- The columns by which a subscriber finds a row. NULL where no index gives them.
CREATE FUNCTION _timeflake_identity(table_id oid) RETURNS name[]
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
CREATE FUNCTION _timeflake_lacking_identity(tables oid[]) RETURNS SETOF oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.oid
  FROM pg_class c
  WHERE c.oid IN (SELECT p.table_id FROM @extschema@._timeflake_published() p
                  INTERSECT
                  SELECT unnest(tables))
    AND c.relreplident <> 'f'
    AND @extschema@._timeflake_identity(c.oid) IS NULL;
END $$;
