-- Finding UUIDv4 defaults, and switching one.

CREATE FUNCTION _timeflake_candidates(search_path text)
  RETURNS TABLE (relation regclass, id_column name, current_default text, estimated_rows bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  job CONSTANT @extschema@._timeflake_job := @extschema@._timeflake_survey_job(search_path);
  tables CONSTANT oid[] := ARRAY(
    SELECT c.oid
    FROM pg_class c
    WHERE c.relkind IN ('r', 'p')
      AND NOT pg_is_other_temp_schema(c.relnamespace)
      AND @extschema@._timeflake_has_right(c.oid));
BEGIN
  RETURN QUERY
  WITH random AS (
    SELECT c.relation, c.column_name, expression
    FROM @extschema@._timeflake_columns(tables) AS c
    CROSS JOIN @extschema@._timeflake_default(c.relation, c.column_name) AS expression
    WHERE c.base_type = 'uuid'::regtype
      AND @extschema@._timeflake_default_kind(c.relation, c.column_name) = 'unordered'
      AND NOT @extschema@._timeflake_is_secret(c.column_name)
  )
  SELECT own.relation, own.column_name, own.expression,
         @extschema@._timeflake_estimated_rows(own.relation::oid)
  FROM random own
  WHERE NOT EXISTS (
    SELECT FROM random root
    WHERE root.relation = pg_partition_root(own.relation)
      AND root.relation <> own.relation
      AND root.column_name = own.column_name)
    AND (@extschema@._timeflake_profile(job, (own.relation, own.column_name, NULL)::@extschema@._timeflake_key,
                                        10000)).is_name_based IS NOT TRUE
  ORDER BY own.relation::text, own.column_name;
END $$;

-- In words, how many of a table's ids decode to the future. NULL for none.
CREATE FUNCTION _timeflake_future_rows(relation regclass, key_name name, search_path text)
  RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  exact_up_to CONSTANT bigint := 100000;
  -- The minute allows for ids from a machine whose clock is a little ahead.
  future CONSTANT text := format(
    'SELECT 1 FROM %s WHERE %I OPERATOR(pg_catalog.>) %L::pg_catalog.uuid',
    relation, key_name, @extschema@.timeflake_max(clock_timestamp() + interval '1 minute'));
  count_them CONSTANT text := format(
    'SELECT pg_catalog.count(*) FROM (%s LIMIT %s) future', future, exact_up_to + 1);
  estimate_them CONSTANT text := 'EXPLAIN (FORMAT JSON) ' || future;
  counted bigint;
  plan json;
BEGIN
  IF row_security_active(relation) THEN
    RETURN format('up to %s (row security hides them)',
                  coalesce(@extschema@._timeflake_estimated_rows(relation::oid)::text, 'all'));
  END IF;
  PERFORM set_config('search_path', search_path, true);
  EXECUTE count_them INTO counted;
  EXECUTE estimate_them INTO plan;
  SET LOCAL search_path = pg_catalog, pg_temp;

  IF counted <= exact_up_to THEN
    RETURN nullif(counted, 0)::text;
  END IF;
  RETURN 'about ' || greatest(counted, (plan #>> '{0,Plan,Plan Rows}')::numeric::bigint);
END $$;

CREATE FUNCTION _timeflake_adopt(relation regclass, id_column name, generator regproc,
                                 search_path text)
  RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  new_default text := format('%I.timeflake_uuidv7()', @extschema@._timeflake_schema());
  key_name name;
  future_rows text;
  statement text;
BEGIN
  PERFORM @extschema@._timeflake_check_table(relation);
  PERFORM @extschema@._timeflake_refuse(ARRAY(
    SELECT @extschema@._timeflake_ownership_blockers(@extschema@._timeflake_family(relation::oid))));
  key_name := @extschema@._timeflake_key_column(relation, id_column);

  IF generator IS NOT NULL THEN
    SELECT format('%s.%I()', p.pronamespace::regnamespace, p.proname) INTO new_default
    FROM pg_proc p
    WHERE p.oid = generator
      AND p.pronargs = 0
      AND p.prorettype = 'uuid'::regtype
      AND NOT p.proretset
      AND p.provolatile = 'v';
    IF NOT FOUND THEN
      RAISE invalid_parameter_value USING
        MESSAGE = format('%s is not a generator', generator::regprocedure),
        DETAIL = 'A generator is volatile, takes no arguments and returns one uuid.',
        HINT = 'Leave it out for timeflake_uuidv7(), or pass timeflake_monotonic_uuidv7.';
    END IF;
  END IF;

  PERFORM @extschema@._timeflake_prepare_citus();
  -- Counted first, since the exclusive lock lasts until the transaction ends.
  future_rows := @extschema@._timeflake_future_rows(relation, key_name, search_path);
  statement := format('ALTER TABLE %s ALTER %I SET DEFAULT %s', relation, key_name, new_default);
  IF generator IS NOT NULL OR EXISTS (
       SELECT FROM unnest(@extschema@._timeflake_family(relation::oid)) AS member
       WHERE (@extschema@._timeflake_default_kind(member::regclass, key_name)
                IN ('uuidv7', 'timeflake')) IS NOT TRUE)
  THEN
    PERFORM set_config('search_path', search_path, true);
    EXECUTE statement;
    SET LOCAL search_path = pg_catalog, pg_temp;
  END IF;

  IF future_rows IS NOT NULL THEN
    RAISE WARNING USING
      MESSAGE = format('rows of %s with an id that decodes to a future time: %s',
                       relation, future_rows),
      DETAIL = 'Queries by time take them for the newest rows, and deleting by age misses them.',
      HINT = 'Give them ids of their real time with timeflake_rekey().';
  END IF;
END $$;
