-- What stops a rekey for reasons outside its tables: the transaction and the lock table.

CREATE FUNCTION _timeflake.transaction_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  written regclass;
  harmless_change text;
BEGIN
  RETURN QUERY
  SELECT 'invalid_transaction_state',
         level,
         format('isolation level %s would miss rows committed before the locks are held',
                upper(level)),
         'Run this in a READ COMMITTED transaction.'
  FROM current_setting('transaction_isolation') AS level
  WHERE level IN ('repeatable read', 'serializable');

  -- No catalog shows pending triggers, but any ALTER TABLE reports them.
  FOR written IN
    SELECT l.relation::regclass
    FROM pg_locks l
    WHERE l.pid = pg_backend_pid() AND l.mode = 'RowExclusiveLock' AND l.relation = ANY (scope.tables)
  LOOP
    harmless_change := format('ALTER TABLE ONLY %s RESET (fillfactor)', written);
    BEGIN
      PERFORM set_config('search_path', request.search_path, true);
      EXECUTE harmless_change;
      RAISE SQLSTATE 'TFEND';
    EXCEPTION
      WHEN object_in_use THEN
        RETURN QUERY
        SELECT 'object_in_use',
               written::text,
               format('%s has pending deferred triggers or an open cursor', written),
               'Commit first, or run SET CONSTRAINTS ALL IMMEDIATE and close the cursors.';
      WHEN SQLSTATE 'TFEND' OR lock_not_available OR insufficient_privilege THEN
        NULL;
    END;
  END LOOP;
END $$;

-- Each table, index and TOAST table that is written takes a lock, and so does each constraint and
-- trigger that is dropped, and each index that may be built anew.
CREATE FUNCTION _timeflake.lock_blockers(scope _timeflake.scope) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  foreign_keys CONSTANT oid[] := _timeflake.foreign_keys(scope.changing);
  needed CONSTANT bigint :=
    cardinality(scope.tables)
    + (SELECT count(*) FROM pg_index i WHERE i.indrelid = ANY (scope.tables))
    + (SELECT count(*) * 3 FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid
       WHERE c.oid = ANY (scope.tables) AND c.relpages >= 64)
    + (SELECT count(*) * 2 FROM pg_class c WHERE c.oid = ANY (scope.tables) AND c.reltoastrelid <> 0)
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
         'max_locks_per_transaction',
         format('the rekey needs about %s locks, and the server has room for %s', needed, room),
         format('Set max_locks_per_transaction to at least %s, and restart the server.',
                needed * 5 / 4 / processes + 1)
  WHERE needed > room;
END $$;
