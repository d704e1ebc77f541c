-- Takes a job's locks.

CREATE FUNCTION _timeflake.tables_to_lock(scope _timeflake.scope) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN array_remove(scope.tables || scope.views || scope.existing_map::oid, NULL);
END $$;

-- Two rekeys at once could give one old id two new ones, even with no table in common.
CREATE FUNCTION _timeflake.take_turn() RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  -- The key spells "timeflak".
  PERFORM pg_advisory_xact_lock(x'74696d65666c616b'::bigint);
EXCEPTION WHEN lock_not_available THEN
  RAISE lock_not_available USING
    MESSAGE = 'another rekey of this database did not end within lock_wait',
    HINT = 'Wait until it has committed, or pass a longer lock_wait.';
END $$;

-- The tables that autovacuum is working on. Its workers are the sessions without a role.
CREATE FUNCTION _timeflake.being_vacuumed() RETURNS oid[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_stat_clear_snapshot();
  RETURN ARRAY(SELECT l.relation
               FROM pg_locks l
               JOIN pg_stat_activity a ON (a.pid, a.datid) = (l.pid, l.database)
               WHERE a.usesysid IS NULL AND a.datname = current_database()
                 AND l.granted AND l.mode = 'ShareUpdateExclusiveLock');
END $$;

-- PostgreSQL cancels an autovacuum only for whoever has waited deadlock_timeout, and its worker then
-- takes the next table. So this shuts it out of all, with a lock that holds up no query.
CREATE FUNCTION _timeflake.oust_autovacuum(tables oid[], search_path text) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
  vacuumed CONSTANT oid[] := _timeflake.being_vacuumed();
  patience CONSTANT interval := current_setting('deadlock_timeout')::interval + interval '1 s';
  statement text;
BEGIN
  IF NOT tables && vacuumed THEN
    RETURN false;
  END IF;
  SELECT format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE',
                string_agg('ONLY ' || c.oid::regclass::text, ', ' ORDER BY c.oid = ANY (vacuumed)))
  INTO statement
  FROM pg_class c
  WHERE c.oid = ANY (tables) AND c.relkind IN ('r', 'p');
  PERFORM set_config('lock_timeout', _timeflake.timeout_ms(patience), true),
          set_config('search_path', search_path, true);
  EXECUTE statement;
  RETURN true;
EXCEPTION WHEN lock_not_available OR undefined_table THEN
  RETURN false;
END $$;

-- The schema can change while we wait, so only a scope found with all its locks held counts.
CREATE FUNCTION _timeflake.lock(request _timeflake.request, scope _timeflake.scope) RETURNS _timeflake.scope
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  deadline timestamptz := clock_timestamp() + request.lock_wait;
  wait interval;
  wanted oid[];
  busy oid;
BEGIN
  PERFORM _timeflake.take_turn();
  LOOP
    BEGIN
      wanted := ARRAY(SELECT table_id
                      FROM unnest(_timeflake.tables_to_lock(scope)) AS table_id
                      ORDER BY table_id = busy DESC, table_id);
      wait := greatest(deadline - clock_timestamp(), interval '0');
      IF _timeflake.oust_autovacuum(wanted, request.search_path) THEN
        -- That held nobody up, so it does not count. With locks in hand, a long wait could deadlock.
        deadline := clock_timestamp() + wait;
        wait := least(wait, current_setting('deadlock_timeout')::interval / 2);
      END IF;
      busy := _timeflake.try_to_lock(wanted, wait, request.search_path);
      scope := _timeflake.find_scope(request);
      IF busy IS NULL AND NOT EXISTS (SELECT unnest(_timeflake.tables_to_lock(scope))
                                      EXCEPT SELECT unnest(wanted)) THEN
        RETURN scope;
      END IF;
      RAISE SQLSTATE 'TFEND';
    EXCEPTION WHEN SQLSTATE 'TFEND' THEN
      EXIT WHEN busy IS NOT NULL AND clock_timestamp() >= deadline;
    END;
  END LOOP;
  RAISE lock_not_available USING
    MESSAGE = format('could not lock %s within lock_wait', busy::regclass),
    HINT = 'End the transactions that use it, or pass a longer lock_wait.';
END $$;
