-- Waiting for locks.

-- A value for lock_timeout, to which zero would mean no limit.
CREATE FUNCTION _timeflake.timeout_ms(wait interval) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF wait IS NULL OR wait NOT BETWEEN interval '0' AND interval '24 days' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'lock_wait must lie between zero and 24 days';
  END IF;
  RETURN greatest(1, extract(epoch FROM wait) * 1000)::integer::text;
END $$;

-- NULL for a table that is gone. LOCK refuses a materialized view, so that gets an empty change.
CREATE FUNCTION _timeflake.lock_statement(table_id oid, may_wait boolean) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT CASE c.relkind
                   WHEN 'm' THEN format('ALTER MATERIALIZED VIEW %s OWNER TO %s',
                                        c.oid::regclass, c.relowner::regrole)
                   ELSE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE%s', c.oid::regclass,
                               CASE WHEN NOT may_wait THEN ' NOWAIT' END)
                 END
          FROM pg_class c
          WHERE c.oid = table_id AND c.relkind <> 'f');
END $$;

-- Locks all the tables and returns NULL, or locks none and returns the one that was busy.
-- Only the first is waited for in full. Whoever we hold up checks for a deadlock after
-- deadlock_timeout, so by then we must have all the locks, or have let go.
CREATE FUNCTION _timeflake.try_to_lock(tables oid[], wait interval, search_path text) RETURNS oid
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
  safe_until CONSTANT timestamptz :=
    clock_timestamp() + least(wait, current_setting('deadlock_timeout')::interval / 2);
  table_id oid;
  statement text;
BEGIN
  FOREACH table_id IN ARRAY tables LOOP
    statement := _timeflake.lock_statement(table_id, wait > interval '0');
    CONTINUE WHEN statement IS NULL;
    PERFORM set_config('lock_timeout', _timeflake.timeout_ms(wait), true),
            set_config('search_path', search_path, true);
    EXECUTE statement;
    SET LOCAL search_path = pg_catalog, pg_temp;
    wait := greatest(safe_until - clock_timestamp(), interval '0');
  END LOOP;
  RETURN NULL;
EXCEPTION WHEN lock_not_available OR undefined_table THEN
  RETURN table_id;
END $$;

-- Whether a table or an index is free for reading within lock_timeout.
CREATE FUNCTION _timeflake.is_free(relation regclass) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_relation_size(relation);
  RETURN true;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
  RETURN false;
END $$;

-- Those of the tables that another session keeps from being read.
CREATE FUNCTION _timeflake.busy_tables(tables oid[]) RETURNS oid[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    WITH contested AS MATERIALIZED (
      SELECT DISTINCT l.relation, coalesce(i.indrelid, l.relation) AS table_id
      FROM pg_locks l
      JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
      LEFT JOIN pg_index i ON i.indexrelid = l.relation
      WHERE l.mode = 'AccessExclusiveLock' AND l.pid IS DISTINCT FROM pg_backend_pid()
        AND coalesce(i.indrelid, l.relation) IN (SELECT unnest(tables))
    )
    SELECT table_id FROM contested WHERE NOT _timeflake.is_free(relation::regclass));
END $$;

-- Whether another session waits for a lock of this transaction.
CREATE FUNCTION _timeflake.holds_anyone_up() RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM pg_locks l
                 WHERE NOT l.granted AND l.locktype = 'relation'
                   AND pg_backend_pid() = ANY (pg_blocking_pids(l.pid)));
END $$;

-- One short try for a table with its partitions or children. The weaker lock holds up no query, and
-- PostgreSQL cancels an autovacuum for whoever has waited for it for deadlock_timeout. We let go of
-- it again, since a reader that goes on to change the table would deadlock with us.
CREATE FUNCTION _timeflake.try_politely(relation regclass, time_left interval, search_path text)
  RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
  moment CONSTANT interval := interval '200 ms';
  statement CONSTANT text := format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', relation);
  patience interval := moment;
  tables oid[];
BEGIN
  IF NOT EXISTS (SELECT FROM pg_locks l WHERE l.pid = pg_backend_pid() AND l.mode = 'AccessExclusiveLock') THEN
    patience := moment + current_setting('deadlock_timeout')::interval;
  END IF;
  PERFORM set_config('lock_timeout', _timeflake.timeout_ms(least(patience, time_left)), true),
          set_config('search_path', search_path, true);
  EXECUTE statement;
  RAISE SQLSTATE 'TFEND';
EXCEPTION
  WHEN lock_not_available THEN
    RETURN false;
  WHEN SQLSTATE 'TFEND' THEN
    tables := ARRAY(SELECT member FROM unnest(_timeflake.family(relation::oid)) AS member
                    ORDER BY member <> relation);
    RETURN _timeflake.try_to_lock(tables, least(moment, time_left), search_path) IS NULL;
END $$;

-- Every query queues behind one that waits for an exclusive lock. So this waits only for moments,
-- until the caller's lock_timeout has passed.
CREATE FUNCTION _timeflake.lock_politely(relation regclass, search_path text) RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  deadline CONSTANT timestamptz :=
    clock_timestamp() + nullif(current_setting('lock_timeout'), '0')::interval;
  time_left interval := deadline - least(clock_timestamp(), deadline);
BEGIN
  WHILE NOT _timeflake.try_politely(relation, time_left, search_path) LOOP
    FOR pause IN 1 .. 4 LOOP
      IF _timeflake.holds_anyone_up() THEN
        RAISE lock_not_available USING
          MESSAGE = format('%s is busy, and other sessions wait for this transaction', relation),
          HINT = 'Change each table in a transaction of its own.';
      ELSIF clock_timestamp() >= deadline THEN
        RAISE lock_not_available USING
          MESSAGE = format('could not lock %s within lock_timeout', relation),
          HINT = 'End the transactions that use it, or try again later.';
      END IF;
      PERFORM pg_sleep(0.1);
    END LOOP;
    time_left := deadline - least(clock_timestamp(), deadline);
  END LOOP;
END $$;
