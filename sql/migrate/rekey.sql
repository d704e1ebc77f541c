-- Planning a rekey, and running that plan.

-- The plan that both public functions use. A dry run also reads the tables.
CREATE FUNCTION _timeflake_plan(relation regclass, time_column name, id_column name, fallback_time timestamptz,
                                time_zone text, extra_columns text[], map_table text, is_dry_run boolean)
  RETURNS TABLE (kind text, detail text, code text, hint text, subject regclass)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  key_name name := (SELECT column_name FROM "@home@"._timeflake_key(relation, id_column));
  row_time record := "@home@"._timeflake_row_time(relation, time_column, time_zone);
  changing record := "@home@"._timeflake_changing(relation, key_name, extra_columns);
  map record := "@home@"._timeflake_map_name(relation, map_table);
  existing_map oid := (SELECT oid FROM pg_class WHERE (relnamespace, relname) = (quote_ident(map.map_schema)::regnamespace, map.map_name));
BEGIN
  RETURN QUERY
  SELECT 'blocker', blocker.message, blocker.code, blocker.hint, NULL::regclass FROM (
    SELECT * FROM "@home@"._timeflake_transaction_blockers(changing.tables)
    UNION ALL SELECT * FROM "@home@"._timeflake_ownership_blockers(changing.tables)
    UNION ALL SELECT * FROM "@home@"._timeflake_table_blockers(relation, changing.tables, changing.numbers)
    UNION ALL SELECT * FROM "@home@"._timeflake_reference_blockers(changing.tables, changing.numbers)
    UNION ALL SELECT * FROM "@home@"._timeflake_map_blockers(map.map_schema, map.map_name, "@home@"._timeflake_map_marker(relation, key_name))
    UNION ALL SELECT 'invalid_parameter_value', format('column %s.%I has no time zone', relation, time_column),
                     'Say with time_zone in which zone its values were written.' WHERE row_time.lacks_zone
  ) AS blocker;

  IF is_dry_run THEN
    BEGIN
      RETURN QUERY SELECT 'blocker', blocker.message, blocker.code, blocker.hint, NULL::regclass
      FROM "@home@"._timeflake_row_blockers(relation, key_name, row_time.expression, fallback_time) AS blocker;
    EXCEPTION WHEN insufficient_privilege THEN
      RETURN QUERY SELECT 'warning', format('Row security or privileges hide the rows of %s. The rekey will check their times and ids.', relation),
                          NULL, NULL, NULL::regclass;
    END;
    RETURN QUERY SELECT 'warning', warning, NULL, NULL, NULL::regclass FROM (
      SELECT 'Stop all writers first: an UPDATE ... WHERE id = <old id> that waits for the locks matches no row afterwards.'
      UNION ALL SELECT * FROM "@home@"._timeflake_loose_warnings(relation, key_name, changing.tables, changing.numbers)
    ) AS warnings (warning);
  END IF;
  RETURN QUERY SELECT 'warning', warning, NULL, NULL, NULL::regclass
  FROM "@home@"._timeflake_warnings(changing.tables, changing.numbers, map.map_schema, map.map_name) AS warning;

  RETURN QUERY SELECT 'lock', format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', oid::regclass), NULL, NULL, oid::regclass
  FROM pg_class WHERE oid = ANY (changing.tables || existing_map) ORDER BY oid <> relation, oid;
  RETURN QUERY SELECT 'sql', statement, NULL, NULL, updated
  FROM "@home@"._timeflake_steps(relation, key_name, row_time.expression, fallback_time, format('%I.%I', map.map_schema, map.map_name),
                                 existing_map IS NOT NULL, changing.tables, changing.numbers);
END $$;

-- A value for lock_timeout, to which zero would mean no limit.
CREATE FUNCTION _timeflake_timeout_ms(wait interval) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF wait IS NULL OR wait NOT BETWEEN interval '0' AND interval '24 days' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'lock_wait must lie between zero and 24 days';
  END IF;
  RETURN greatest(1, extract(epoch FROM wait) * 1000)::integer;
END $$;

CREATE FUNCTION _timeflake_lock(statement text, locked regclass, deadline timestamptz) RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
BEGIN
  PERFORM set_config('lock_timeout', "@home@"._timeflake_timeout_ms(greatest(deadline - clock_timestamp(), interval '0')), true);
  EXECUTE statement;
EXCEPTION WHEN lock_not_available THEN
  RAISE lock_not_available USING MESSAGE = format('could not lock %s within lock_wait', locked),
    HINT = 'End the transactions that use it, or pass a longer lock_wait.';
END $$;

CREATE FUNCTION _timeflake_rekey_plan(relation regclass, time_column name, id_column name, fallback_time timestamptz,
                                 time_zone text, extra_columns text[], map_table text, lock_wait interval)
  RETURNS TABLE (step integer, kind text, detail text)
  LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  set_timeout text := 'SET LOCAL lock_timeout = ' || "@home@"._timeflake_timeout_ms(lock_wait);
BEGIN
  RETURN QUERY
  SELECT (row_number() OVER (ORDER BY entry.kind = 'sql', entry.place))::integer, entry.kind, entry.detail FROM (
    SELECT 0 AS place, 'sql' AS kind, set_timeout AS detail
    UNION ALL
    SELECT ordinality, CASE plan.kind WHEN 'lock' THEN 'sql' ELSE plan.kind END, concat_ws('. ', plan.detail, hint)
    FROM "@home@"._timeflake_plan(relation, time_column, id_column, fallback_time, time_zone, extra_columns, map_table, true)
      WITH ORDINALITY AS plan
  ) AS entry ORDER BY 1;
END $$;

CREATE FUNCTION _timeflake_rekey(relation regclass, time_column name, id_column name, fallback_time timestamptz,
                                 time_zone text, extra_columns text[], map_table text, lock_wait interval)
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
  -- With row_security off, a policy that still applied would be an error, not a filter.
  SET search_path = pg_catalog, pg_temp SET row_security = off SET lock_timeout = 0 AS $$
DECLARE
  deadline timestamptz;
  entry record;
  locked regclass[] := '{}'::regclass[];
  is_settled boolean := false;
  warnings text[];
  statements text[];
  subjects regclass[];
  counts bigint[];
  count bigint;
  cause text;
BEGIN
  PERFORM set_config('lock_timeout', "@home@"._timeflake_timeout_ms(lock_wait), true);
  -- The schema can change while we wait, so only a plan made with all its locks held counts.
  WHILE NOT is_settled LOOP
    SELECT true, '{}'::text[], '{}'::text[], '{}'::regclass[] INTO is_settled, warnings, statements, subjects;
    FOR entry IN
      SELECT * FROM "@home@"._timeflake_plan(relation, time_column, id_column, fallback_time, time_zone, extra_columns, map_table, false)
    LOOP
      IF entry.kind = 'blocker' THEN
        PERFORM "@home@"._timeflake_refuse(entry.code, entry.detail, entry.hint);
      ELSIF entry.kind = 'warning' THEN
        warnings := warnings || entry.detail;
      ELSIF entry.kind = 'sql' THEN
        statements := statements || entry.detail;
        subjects := subjects || entry.subject;
      ELSIF entry.subject <> ALL (locked) THEN
        deadline := coalesce(deadline, clock_timestamp() + lock_wait);
        PERFORM "@home@"._timeflake_lock(entry.detail, entry.subject, deadline);
        locked := locked || entry.subject;
        is_settled := false;
      END IF;
    END LOOP;
  END LOOP;

  FOR step IN 1 .. cardinality(statements) LOOP
    EXECUTE statements[step];
    GET DIAGNOSTICS count = ROW_COUNT;
    counts := counts || count;
    IF subjects[step] IS NOT NULL THEN
      RAISE NOTICE 'rekeyed % rows of %', count, subjects[step];
    END IF;
  END LOOP;

  FOREACH cause IN ARRAY warnings LOOP
    RAISE WARNING '%', cause;
  END LOOP;
  RETURN QUERY SELECT subject, sum(rows)::bigint FROM unnest(subjects, counts) AS done (subject, rows)
  WHERE subject IS NOT NULL AND rows > 0 GROUP BY subject ORDER BY subject <> relation, subject;
  IF FOUND THEN
    RAISE NOTICE 'after COMMIT, run VACUUM ANALYZE and REINDEX TABLE CONCURRENTLY on each changed table';
  END IF;
EXCEPTION WHEN check_violation THEN
  GET STACKED DIAGNOSTICS cause = PG_EXCEPTION_DETAIL;
  RAISE check_violation USING MESSAGE = format('the new keys break a constraint, so nothing was changed: %s', SQLERRM), DETAIL = cause,
    HINT = 'New ids have other values and another order. Drop the constraint or add the partition, rekey, then mend those rows.';
END $$;
