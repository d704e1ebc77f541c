-- What a rekey would do to logical replication.

-- PostgreSQL refuses an UPDATE that a subscriber could not match with its row. The catalogs are
-- read as JSON, since older versions lack these columns.
CREATE FUNCTION _timeflake.publication_blockers(scope _timeflake.scope) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH published AS (
    SELECT p.publication, p.table_id, p.published_as,
           -- NULL stands for REPLICA IDENTITY FULL, which the rekey sets where there is none.
           _timeflake.identity(p.table_id) AS identity,
           (SELECT array_agg(a.attname)
            FROM pg_attribute a
            WHERE a.attrelid = p.published_as
              AND to_jsonb(r) -> 'prattrs' @> to_jsonb(a.attnum)) AS listed,
           _timeflake.columns_in(p.published_as, to_jsonb(r) ->> 'prqual') AS filtered,
           to_jsonb(pub) ->> 'pubgencols' AS generated_mode
    FROM _timeflake.published(scope.tables) AS p
    JOIN pg_publication pub ON pub.oid = p.publication_id
    JOIN pg_class c ON c.oid = p.table_id AND c.relkind = 'r'
    LEFT JOIN pg_publication_rel r ON (r.prpubid, r.prrelid) = (pub.oid, p.published_as)
    WHERE pub.pubupdate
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

CREATE FUNCTION _timeflake.has_equality(type_id regtype) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  EXECUTE format('SELECT DISTINCT NULL::%s WHERE false', type_id);
  RETURN true;
EXCEPTION WHEN undefined_function THEN
  RETURN false;
END $$;

-- What would stop a subscriber, or leave it with other rows.
CREATE FUNCTION _timeflake.subscriber_blockers(scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  written CONSTANT oid[] := _timeflake.written_tables(scanned);
BEGIN
  RETURN QUERY
  WITH published AS MATERIALIZED (
    SELECT p.table_id::regclass AS relation, p.publication, pub.pubupdate,
           r.moves_within IS NOT NULL AND NOT (pub.pubinsert AND pub.pubdelete) AS drops_moves
    FROM _timeflake.published(written) AS p
    JOIN pg_publication pub ON pub.oid = p.publication_id
    JOIN pg_class c ON c.oid = p.table_id AND c.relkind = 'r'
    JOIN _timeflake.ranges(scope) AS r ON r.relation = p.table_id
  )
  SELECT 'object_not_in_prerequisite_state',
         format('%s in %I', relation, publication),
         format(CASE WHEN pubupdate
                     THEN 'publication %I lacks inserts or deletes, as which rows of %s change partition'
                     ELSE 'publication %I carries no updates, so its subscribers would keep the old ids of %s'
                END, publication, relation),
         'Run ALTER PUBLICATION ... SET (publish = ''insert, update, delete'') first, '
         'in the same transaction, and set it back after the rekey.'
  FROM published
  WHERE NOT pubupdate OR drops_moves
  ORDER BY relation;

  RETURN QUERY
  SELECT DISTINCT ON (c.relation)
         'undefined_function',
         c.relation::text,
         format('a subscriber cannot find the rows of %s: it has no key, and the type %s of its '
                'column %I has no equality', c.relation, c.base_type, c.column_name),
         'Give the table a primary key, here and on the subscribers.'
  FROM _timeflake.columns(ARRAY(
         SELECT p.table_id
         FROM _timeflake.published(written) AS p
         JOIN pg_class t ON t.oid = p.table_id AND t.relkind = 'r'
         WHERE _timeflake.identity(p.table_id) IS NULL
           -- Under REPLICA IDENTITY FULL, a subscriber uses its own primary key.
           AND NOT EXISTS (SELECT FROM pg_index i WHERE i.indrelid = t.oid AND i.indisprimary))) AS c
  WHERE c.generated = '' AND NOT _timeflake.has_equality(c.base_type);

  RETURN QUERY
  SELECT DISTINCT 'object_not_in_prerequisite_state',
         s.srrelid::regclass::text,
         format('this database subscribes to %s, and the publisher''s changes would miss its rows',
                s.srrelid::regclass),
         'Rekey on the publisher. Here, list the key as skip.'
  FROM pg_subscription_rel s
  WHERE s.srrelid = ANY (written)
     OR s.srrelid IN (SELECT pg_partition_ancestors(unnest(written))::oid);
END $$;

CREATE FUNCTION _timeflake.publication_warnings(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT NULL::text,
         _timeflake.map(request),
         format('The map %s joins a publication, but the rekey sends none of its rows',
                _timeflake.map(request)),
         'Before a subscriber refreshes that publication, create the map''s table there.'
  WHERE _timeflake.is_swept(request, scope);
END $$;
