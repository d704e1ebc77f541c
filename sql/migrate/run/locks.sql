-- Takes a job's locks.

CREATE FUNCTION _timeflake.tables_to_lock(job _timeflake.job) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN array_remove(job.tables || job.views || job.existing_map::oid, NULL);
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

-- The schema can change while we wait, so only a scope found with all its locks held counts.
CREATE FUNCTION _timeflake.lock(job _timeflake.job) RETURNS _timeflake.job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  deadline CONSTANT timestamptz := clock_timestamp() + job.lock_wait;
  wanted oid[];
  busy oid;
BEGIN
  PERFORM _timeflake.take_turn();
  LOOP
    BEGIN
      wanted := ARRAY(SELECT table_id
                      FROM unnest(_timeflake.tables_to_lock(job)) AS table_id
                      ORDER BY table_id = busy DESC, table_id);
      busy := _timeflake.try_to_lock(
        wanted, greatest(deadline - clock_timestamp(), interval '0'), job.search_path);
      job := _timeflake.scope(job);
      IF busy IS NULL AND NOT EXISTS (SELECT unnest(_timeflake.tables_to_lock(job))
                                      EXCEPT SELECT unnest(wanted)) THEN
        RETURN job;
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
