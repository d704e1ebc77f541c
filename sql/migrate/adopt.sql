-- Finding UUIDv4 defaults, and switching one.

CREATE FUNCTION _timeflake_candidates()
  RETURNS TABLE (relation regclass, id_column name, current_default text, estimated_rows bigint)
  LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH random AS (
    SELECT c.oid, relispartition, attname, expression
    FROM pg_class c
    JOIN pg_attribute ON attrelid = c.oid AND NOT attisdropped
    JOIN pg_type t ON t.oid = atttypid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    CROSS JOIN coalesce(pg_get_expr(adbin, adrelid), pg_get_expr(typdefaultbin, 0)) AS expression
    WHERE relkind IN ('r', 'p') AND NOT pg_is_other_temp_schema(relnamespace)
      AND expression ~ '^((("[^"]*")+|[^".(]+)[.])?(gen_random_uuid|uuidv4|uuid_generate_v4)[(][)]$'
  )
  SELECT oid::regclass, attname, expression, "@home@"._timeflake_estimated_rows(oid)
  FROM random AS own JOIN pg_attribute a USING (attname)
  WHERE attrelid = oid AND "@home@"._timeflake_base_type(atttypid) = 'uuid'::regtype
    AND NOT (relispartition AND (pg_partition_root(oid), attname) IN (SELECT oid, attname FROM random))
  ORDER BY oid::regclass::text, attname;
END $$;

-- In words, how many of a table's ids decode to the future. NULL for none.
CREATE FUNCTION _timeflake_future_rows(relation regclass, key_name name) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  exact_up_to CONSTANT bigint := 100000;
  -- The minute allows for ids from a machine whose clock is a little ahead.
  future text := format('SELECT FROM %s WHERE %I > %L', relation, key_name,
                        "@home@".timeflake_max(clock_timestamp() + interval '1 minute'));
  counted bigint;
  plan json;
BEGIN
  IF row_security_active(relation) THEN
    RETURN format('up to %s (row security hides them)', coalesce("@home@"._timeflake_estimated_rows(relation::oid)::text, 'all'));
  END IF;
  EXECUTE format('SELECT count(*) FROM (%s LIMIT %s) AS future', future, exact_up_to + 1) INTO counted;
  IF counted <= exact_up_to THEN
    RETURN nullif(counted, 0);
  END IF;
  EXECUTE 'EXPLAIN (FORMAT JSON) ' || future INTO plan;
  RETURN 'about ' || greatest(counted, (plan #>> '{0,Plan,Plan Rows}')::numeric::bigint);
END $$;

CREATE FUNCTION _timeflake_adopt(relation regclass, id_column name, generator regproc)
  RETURNS void
  LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key_name name := (SELECT column_name FROM "@home@"._timeflake_key(relation, id_column));
  new_default text := coalesce(generator::regprocedure::text, format('%I.timeflake()', "@home@"._timeflake_schema()));
  future_rows text;
BEGIN
  IF generator IS NOT NULL AND NOT EXISTS (
    SELECT FROM pg_proc WHERE oid = generator AND pronargs = 0 AND prorettype = 'uuid'::regtype AND NOT proretset AND provolatile = 'v'
  ) THEN
    RAISE invalid_parameter_value USING MESSAGE = format('%s is not a generator', new_default),
      DETAIL = 'A generator is volatile, takes no arguments and returns one uuid.',
      HINT = 'Leave it out for timeflake(), or pass timeflake_monotonic or timeflake_uuidv7.';
  END IF;
  PERFORM "@home@"._timeflake_refuse(code, message, hint)
  FROM "@home@"._timeflake_ownership_blockers("@home@"._timeflake_family(relation::oid));

  -- Counted first, since the exclusive lock lasts until the transaction ends.
  future_rows := "@home@"._timeflake_future_rows(relation, key_name);
  EXECUTE format('ALTER TABLE %s ALTER %I SET DEFAULT %s', relation, key_name, new_default);
  IF future_rows IS NOT NULL THEN
    RAISE WARNING 'rows of % with an id that decodes to a future time: %', relation, future_rows USING
      DETAIL = 'Queries by time take them for the newest rows, and deleting by age misses them.',
      HINT = 'Give them ids of their real time with timeflake_rekey().';
  END IF;
END $$;
