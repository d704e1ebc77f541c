-- Building an index anew is several times quicker than keeping it up to date, if many rows change.

-- The tables that are not small, and in which about a tenth of the rows change, or more.
CREATE FUNCTION _timeflake.rewritten_tables(scanned _timeflake.scanned) RETURNS oid[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  busy CONSTANT _timeflake.column[] := _timeflake.followers(ARRAY(
    SELECT (s.relation, s.column_name)::_timeflake.column
    FROM unnest(scanned.sightings) AS s
    GROUP BY s.relation, s.column_name
    HAVING sum(s.old_values) * 10 > sum(s.all_values)));
BEGIN
  RETURN ARRAY(
    SELECT DISTINCT c.oid
    FROM unnest(busy) AS b
    JOIN unnest(scanned.written) AS w USING (relation, column_name)
    JOIN pg_class c ON c.oid = b.relation AND c.relkind = 'r'
    LEFT JOIN unnest(scanned.sightings) AS s ON (s.stored_in, s.column_name) = (b.relation, b.column_name)
    WHERE pg_relation_size(b.relation) >= pg_size_bytes('512 kB')
      -- The scan passes over a column under a foreign key.
      AND coalesce(s.all_values::real / nullif(s.all_rows, 0),
                   (SELECT 1 - max(stats.null_frac) FROM pg_stats stats, pg_namespace n
                    WHERE n.oid = c.relnamespace
                      AND (stats.schemaname, stats.tablename, stats.attname)
                        = (n.nspname, c.relname, b.column_name)),
                   1) >= 0.1);
END $$;

-- Whether something may decode the table's changes, and so needs its replica identity throughout.
CREATE FUNCTION _timeflake.is_decoded(table_id oid) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM pg_replication_slots s WHERE s.database = current_database())
      OR EXISTS (SELECT FROM _timeflake.published(ARRAY[table_id]));
END $$;

-- The indexes that can be dropped and made again exactly. The others stay in place. An expression
-- might not read back the same, and would run the user's code.
CREATE FUNCTION _timeflake.rebuilt_indexes(scanned _timeflake.scanned, foreign_keys oid[]) RETURNS oid[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  tables CONSTANT oid[] := ARRAY(
    SELECT unnest(_timeflake.rewritten_tables(scanned))
    EXCEPT
    SELECT t.relation::oid FROM _timeflake.citus_tables() AS t
    EXCEPT
    SELECT unnest(_timeflake.family(h.relation::oid))
    FROM _timeflake.hypertables() AS h);
BEGIN
  RETURN ARRAY(
    SELECT i.indexrelid
    FROM pg_index i
    JOIN pg_class own ON own.oid = i.indexrelid
    JOIN pg_class indexed ON indexed.oid = i.indrelid
    LEFT JOIN pg_constraint c ON c.conindid = i.indexrelid AND c.contype IN ('p', 'u')
    WHERE i.indrelid = ANY (tables)
      AND i.indisvalid AND i.indimmediate AND NOT i.indisexclusion AND NOT own.relispartition
      AND i.indexprs IS NULL AND i.indpred IS NULL
      AND has_schema_privilege(own.relnamespace, 'CREATE')
      AND (own.reltablespace = 0 OR has_tablespace_privilege(own.reltablespace, 'CREATE'))
      AND NOT ((i.indisreplident OR i.indisprimary AND indexed.relreplident = 'd')
               AND _timeflake.is_decoded(i.indrelid))
      -- Of two unique indexes on the same columns, a foreign key takes the older.
      AND NOT (i.indisunique AND EXISTS (
                 SELECT FROM pg_index twin
                 WHERE twin.indrelid = i.indrelid AND twin.indexrelid <> i.indexrelid AND twin.indisunique
                   AND (twin.indkey::smallint[])[0 : twin.indnkeyatts - 1]
                         @> (i.indkey::smallint[])[0 : i.indnkeyatts - 1]
                   AND twin.indnkeyatts = i.indnkeyatts))
      -- Such as a view that groups by the key, or a foreign key that stays.
      AND NOT EXISTS (
                SELECT FROM pg_depend d
                WHERE (d.refclassid, d.refobjid) IN (('pg_class'::regclass::oid, i.indexrelid),
                                                     ('pg_constraint'::regclass::oid, c.oid))
                  AND d.deptype <> 'i'
                  AND NOT (d.classid = 'pg_constraint'::regclass AND d.objid = ANY (foreign_keys)))
      AND NOT EXISTS (SELECT FROM pg_depend d
                      WHERE (d.classid, d.objid) = ('pg_class'::regclass, i.indexrelid)
                        AND d.deptype IN ('e', 'x'))
    ORDER BY i.indrelid, i.indexrelid);
END $$;

-- An index with all that its printed definition leaves out.
CREATE FUNCTION _timeflake.suspend_index(index_id oid, OUT suspend text, OUT restore text[])
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  SELECT CASE WHEN c.oid IS NULL THEN format('DROP INDEX %s', index_id::regclass)
              ELSE format('%s DROP CONSTRAINT %I', alter_table, c.conname) END,
         array_remove(ARRAY[
           format('%s TABLESPACE %I', pg_get_indexdef(index_id), place.spcname),
           CASE WHEN c.oid IS NOT NULL
                THEN format('%s ADD CONSTRAINT %I %s USING INDEX %2$I', alter_table, c.conname,
                            CASE c.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END) END,
           CASE WHEN i.indisclustered THEN format('%s CLUSTER ON %I', alter_table, own.relname) END,
           CASE WHEN i.indisreplident
                THEN format('%s REPLICA IDENTITY USING INDEX %I', alter_table, own.relname) END,
           format('COMMENT ON INDEX %s IS ', index_id::regclass)
             || quote_literal(obj_description(index_id, 'pg_class')),
           format('COMMENT ON CONSTRAINT %I ON %s IS ', own.relname, i.indrelid::regclass)
             || quote_literal(obj_description(c.oid, 'pg_constraint'))], NULL)
  INTO suspend, restore
  FROM pg_index i
  JOIN pg_class own ON own.oid = i.indexrelid
  JOIN pg_database db ON db.datname = current_database()
  JOIN pg_tablespace place ON place.oid = coalesce(nullif(own.reltablespace, 0), db.dattablespace)
  LEFT JOIN pg_constraint c ON c.conindid = i.indexrelid AND c.contype IN ('p', 'u')
  CROSS JOIN format('ALTER TABLE ONLY %s', i.indrelid::regclass) AS alter_table
  WHERE i.indexrelid = index_id;
END $$;

-- Without any index on a changing column, PostgreSQL would update some rows in place. An index built
-- over those is not used until every older transaction has ended. So an empty one stands in.
CREATE FUNCTION _timeflake.suspend_indexes(scope _timeflake.scope, scanned _timeflake.scanned, foreign_keys oid[],
                                           OUT suspend text[], OUT restore text[])
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH indexes AS MATERIALIZED (
    SELECT i.indrelid, listed.place, s.*
    FROM unnest(_timeflake.rebuilt_indexes(scanned, foreign_keys))
      WITH ORDINALITY AS listed (index_id, place)
    JOIN pg_index i ON i.indexrelid = listed.index_id
    CROSS JOIN _timeflake.suspend_index(listed.index_id) AS s
  ), stand_ins AS (
    SELECT format('CREATE INDEX timeflake_%s ON %s (pg_catalog.num_nulls(%s)) WHERE false',
                  c.oid, c.oid::regclass, string_agg(quote_ident(changing.column_name), ', ')) AS making,
           format('DROP INDEX %s.timeflake_%s', c.relnamespace::regnamespace, c.oid) AS dropping
    FROM unnest(scope.changing) AS changing
    JOIN pg_class c ON c.oid = changing.relation
    WHERE c.oid IN (SELECT indrelid FROM indexes)
    GROUP BY c.oid, c.relnamespace
  )
  SELECT ARRAY(SELECT i.suspend FROM indexes i ORDER BY place) || ARRAY(SELECT making FROM stand_ins),
         ARRAY(SELECT dropping FROM stand_ins)
           || ARRAY(SELECT unnest(i.restore) FROM (SELECT * FROM indexes ORDER BY place) AS i)
  INTO suspend, restore;
END $$;
