-- What a rekey would do to logical replication.

-- PostgreSQL refuses an UPDATE that a subscriber could not match with its row. The catalogs are
-- read as JSON, since older versions lack these columns.
CREATE FUNCTION _timeflake_publication_blockers(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH published AS (
    SELECT p.publication, p.table_id, p.published_as,
           -- NULL stands for REPLICA IDENTITY FULL, which the rekey sets where there is none.
           @extschema@._timeflake_identity(p.table_id) AS identity,
           (SELECT array_agg(a.attname)
            FROM pg_attribute a
            WHERE a.attrelid = p.published_as
              AND to_jsonb(r) -> 'prattrs' @> to_jsonb(a.attnum)) AS listed,
           @extschema@._timeflake_columns_in(p.published_as, to_jsonb(r) ->> 'prqual') AS filtered,
           to_jsonb(pub) ->> 'pubgencols' AS generated_mode
    FROM @extschema@._timeflake_published() AS p
    JOIN pg_publication pub ON pub.oid = p.publication_id
    JOIN pg_class c ON c.oid = p.table_id AND c.relkind = 'r'
    LEFT JOIN pg_publication_rel r ON (r.prpubid, r.prrelid) = (pub.oid, p.published_as)
    WHERE p.has_updates AND p.table_id = ANY (job.tables)
  ), judged AS (
    SELECT publication, table_id,
           CASE WHEN listed IS NOT NULL AND (identity <@ listed) IS NOT TRUE
                  THEN 'its column list does not cover the replica identity'
                WHEN NOT filtered <@ identity
                  THEN 'its row filter uses a column outside the replica identity'
                WHEN listed IS NULL AND generated_mode IS NOT NULL AND EXISTS (
                       SELECT FROM pg_attribute a
                       WHERE a.attrelid = table_id
                         AND a.attgenerated::text NOT IN ('', generated_mode)
                         AND (a.attname = ANY (identity)) IS NOT FALSE)
                  THEN 'it leaves out a generated column of the replica identity'
           END AS reason
    FROM published
  )
  SELECT 'invalid_column_reference',
         format('%s in %I', table_id::regclass, publication),
         format('publication %I lets no UPDATE of %s through: %s',
                publication, table_id::regclass, reason),
         'Give the table a primary key that the publication carries, or take it out first.'
  FROM judged
  WHERE reason IS NOT NULL;
END $$;

CREATE FUNCTION _timeflake_publication_warnings(job _timeflake_job) RETURNS SETOF text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT format('Publication %I carries no updates, so its subscribers will keep the old ids of %s.',
                p.publication, p.table_id::regclass)
  FROM @extschema@._timeflake_published() AS p
  WHERE p.table_id = ANY (job.tables) AND NOT p.has_updates;

  -- A whole schema's publication is found through pg_depend, since PostgreSQL 14 lacks its catalog.
  RETURN QUERY
  SELECT format('The map joins publication %I, which is FOR %s. '
                'Create %s (old_id uuid PRIMARY KEY, new_id uuid UNIQUE) '
                'on each subscriber first, or replication stops.',
                p.pubname,
                CASE WHEN p.puballtables THEN 'ALL TABLES' ELSE 'TABLES IN SCHEMA' END,
                @extschema@._timeflake_map(job))
  FROM pg_publication p
  WHERE p.puballtables OR EXISTS (
    SELECT FROM pg_depend on_schema
    JOIN pg_depend on_publication USING (classid, objid)
    WHERE on_schema.refclassid = 'pg_namespace'::regclass
      AND on_schema.refobjid = quote_ident(job.map_schema)::regnamespace
      AND on_publication.refclassid = 'pg_publication'::regclass
      AND on_publication.refobjid = p.oid);
END $$;
