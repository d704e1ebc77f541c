-- What stops a rekey for reasons outside its tables: the transaction, the lock table, publications.

CREATE FUNCTION _timeflake_transaction_blockers(job _timeflake_job) RETURNS SETOF _timeflake_blocker
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  written regclass;
  harmless_change text;
BEGIN
  RETURN QUERY
  SELECT 'invalid_transaction_state',
         format('isolation level %s would miss rows committed before the locks are held',
                upper(level)),
         'Run this in a READ COMMITTED transaction.'
  FROM current_setting('transaction_isolation') AS level
  WHERE level IN ('repeatable read', 'serializable');

  -- No catalog shows pending triggers, but any ALTER TABLE reports them.
  FOR written IN
    SELECT l.relation::regclass
    FROM pg_locks l
    WHERE l.pid = pg_backend_pid() AND l.mode = 'RowExclusiveLock' AND l.relation = ANY (job.tables)
  LOOP
    harmless_change := format('ALTER TABLE ONLY %s RESET (fillfactor)', written);
    BEGIN
      PERFORM set_config('search_path', job.search_path, true);
      EXECUTE harmless_change;
      RAISE transaction_rollback;
    EXCEPTION
      WHEN object_in_use THEN
        RETURN QUERY
        SELECT 'object_in_use',
               format('%s has pending deferred triggers or an open cursor', written),
               'Commit first, or run SET CONSTRAINTS ALL IMMEDIATE and close the cursors.';
      WHEN transaction_rollback OR lock_not_available OR insufficient_privilege THEN
        NULL;
    END;
  END LOOP;
END $$;

-- Each table, index and TOAST table that is written takes a lock, and so does each constraint and
-- trigger that is dropped.
CREATE FUNCTION _timeflake_lock_blockers(job _timeflake_job) RETURNS SETOF _timeflake_blocker
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  foreign_keys CONSTANT oid[] := @extschema@._timeflake_foreign_keys(job.changing);
  needed CONSTANT bigint :=
    cardinality(job.tables)
    + (SELECT count(*) FROM pg_index i WHERE i.indrelid = ANY (job.tables))
    + (SELECT count(*) * 2 FROM pg_class c WHERE c.oid = ANY (job.tables) AND c.reltoastrelid <> 0)
    + cardinality(foreign_keys)
    + (SELECT count(*) FROM pg_trigger t WHERE t.tgconstraint = ANY (foreign_keys));
  processes CONSTANT bigint := (
    SELECT sum(current_setting(setting)::integer)
    FROM unnest('{max_connections, autovacuum_max_workers, max_worker_processes, max_wal_senders,
                  max_prepared_transactions}'::text[]) AS setting);
  room CONSTANT bigint := processes * current_setting('max_locks_per_transaction')::integer;
BEGIN
  RETURN QUERY
  SELECT 'out_of_memory',
         format('the rekey needs about %s locks, and the server has room for %s', needed, room),
         format('Set max_locks_per_transaction to at least %s, and restart the server.',
                needed * 5 / 4 / processes + 1)
  WHERE needed > room;
END $$;

-- PostgreSQL refuses an UPDATE that a subscriber could not match with its row. The catalogs are
-- read as JSON, since older versions lack these columns.
CREATE FUNCTION _timeflake_publication_blockers(job _timeflake_job) RETURNS SETOF _timeflake_blocker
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
         format('publication %I lets no UPDATE of %s through: %s',
                publication, table_id::regclass, reason),
         'Give the table a primary key that the publication carries, or take it out first.'
  FROM judged
  WHERE reason IS NOT NULL;
END $$;
