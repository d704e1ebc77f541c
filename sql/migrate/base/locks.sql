-- Waiting for locks.

-- A value for lock_timeout, to which zero would mean no limit.
CREATE FUNCTION _timeflake_timeout_ms(wait interval) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF wait IS NULL OR wait NOT BETWEEN interval '0' AND interval '24 days' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'lock_wait must lie between zero and 24 days';
  END IF;
  RETURN greatest(1, extract(epoch FROM wait) * 1000)::integer::text;
END $$;

-- NULL for a table that is gone. LOCK refuses a materialized view, so that gets an empty change.
CREATE FUNCTION _timeflake_lock_statement(table_id oid, may_wait boolean) RETURNS text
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
CREATE FUNCTION _timeflake_try_to_lock(tables oid[], wait interval, search_path text) RETURNS oid
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
  safe_until CONSTANT timestamptz :=
    clock_timestamp() + least(wait, current_setting('deadlock_timeout')::interval / 2);
  table_id oid;
  statement text;
BEGIN
  FOREACH table_id IN ARRAY tables LOOP
    statement := @extschema@._timeflake_lock_statement(table_id, wait > interval '0');
    CONTINUE WHEN statement IS NULL;
    PERFORM set_config('lock_timeout', @extschema@._timeflake_timeout_ms(wait), true),
            set_config('search_path', search_path, true);
    EXECUTE statement;
    SET LOCAL search_path = pg_catalog, pg_temp;
    wait := greatest(safe_until - clock_timestamp(), interval '0');
  END LOOP;
  RETURN NULL;
EXCEPTION WHEN lock_not_available OR undefined_table THEN
  RETURN table_id;
END $$;

-- Whether a table is readable, and no lock is in the way.
CREATE FUNCTION _timeflake_can_read_now(relation regclass) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_relation_size(relation);
  RETURN @extschema@._timeflake_is_readable(relation::oid) IS TRUE;
EXCEPTION WHEN lock_not_available THEN
  RETURN false;
END $$;
