-- Turns a sheet into a job. What is wrong with a sheet becomes the job's faults.

-- A sheet's rows as text. Its values are only ever looked up as names.
CREATE FUNCTION _timeflake_sheet_rows(sheet regclass, search_path text)
  RETURNS TABLE (kind text, relation text, column_name text, time_column text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query CONSTANT text := format(
    'SELECT kind::pg_catalog.text, relation::pg_catalog.text, '
    'column_name::pg_catalog.text, time_column::pg_catalog.text FROM %s', sheet);
BEGIN
  PERFORM set_config('search_path', search_path, true);
  RETURN QUERY EXECUTE query;
END $$;

-- The column of a row of kind key or holder. Only a key has a time column.
CREATE FUNCTION _timeflake_sheet_column(kind text, relation regclass,
                                        column_name text, time_column text)
  RETURNS _timeflake_key
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM @extschema@._timeflake_check_table(relation);
  PERFORM @extschema@._timeflake_refuse(b)
  FROM @extschema@._timeflake_ownership_blockers(ARRAY[relation::oid]) AS b;
  IF column_name IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'column_name must not be null';
  ELSIF kind = 'holder' THEN
    RETURN (relation,
            @extschema@._timeflake_find_column(relation, column_name, @extschema@._timeflake_holder_types()),
            NULL::name);
  END IF;
  RETURN (relation,
          @extschema@._timeflake_find_column(relation, column_name, '{uuid}'::regtype[]),
          @extschema@._timeflake_time_column(relation, nullif(btrim(time_column), '')::name));
END $$;

-- Each row with its column, or else its fault. A row to skip needs neither.
CREATE FUNCTION _timeflake_read_sheet(sheet regclass, search_path text)
  RETURNS TABLE (kind text, named _timeflake_key, fault _timeflake_blocker)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  typed record;
  hint text;
BEGIN
  FOR typed IN SELECT * FROM @extschema@._timeflake_sheet_rows(sheet, search_path) LOOP
    kind := lower(btrim(typed.kind, E' \t\r\n') COLLATE "C");
    named := NULL;
    fault := NULL;
    BEGIN
      IF kind = 'skip' THEN
        named := (@extschema@._timeflake_find_table(typed.relation, search_path),
                  typed.column_name::name, NULL::name);
      ELSIF kind IN ('key', 'holder') THEN
        named := @extschema@._timeflake_sheet_column(
          kind, @extschema@._timeflake_find_table(typed.relation, search_path),
          typed.column_name, typed.time_column);
      ELSE
        RAISE invalid_parameter_value USING
          MESSAGE = 'the kind is unknown', HINT = 'Use key, holder or skip.';
      END IF;
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR invalid_schema_name
                OR feature_not_supported THEN
      CONTINUE WHEN kind = 'skip';
      GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
      fault := (SQLSTATE,
                format('sheet row (%s, %s, %s): %s', left(typed.kind, 63), left(typed.relation, 140),
                       left(typed.column_name, 63), SQLERRM),
                coalesce(nullif(hint, ''), 'Correct the row, or delete it.'));
    END;
    RETURN NEXT;
  END LOOP;
END $$;

CREATE FUNCTION _timeflake_sheet_shape_faults(sheet regclass) RETURNS SETOF _timeflake_blocker
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF sheet IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'sheet must not be null';
  END IF;
  RETURN QUERY
  SELECT 'undefined_column',
         format('the sheet %s has no column %s', sheet, wanted),
         'Make it with CREATE TABLE sheet AS SELECT * FROM timeflake_survey().'
  FROM unnest('{kind,relation,column_name,time_column}'::name[]) AS wanted
  WHERE NOT EXISTS (SELECT FROM pg_attribute a WHERE (a.attrelid, a.attname) = (sheet, wanted));
END $$;

-- Fills in a job's keys, holders, skipped columns and faults.
CREATE FUNCTION _timeflake_apply_sheet(job _timeflake_job, sheet regclass) RETURNS _timeflake_job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH entries AS MATERIALIZED (
    SELECT e.kind, e.named, e.fault,
           ((e.named).relation, (e.named).column_name)::@extschema@._timeflake_column AS target
    FROM @extschema@._timeflake_read_sheet(sheet, job.search_path) AS e
  ), sound AS (
    SELECT * FROM entries WHERE fault IS NULL
  ), faults AS (
    SELECT fault FROM entries WHERE fault IS NOT NULL
    UNION ALL
    SELECT ('duplicate_column',
            format('sheet rows (%s, %s, %s): the column is listed more than once',
                   string_agg(kind, ' and '), (target).relation, (target).column_name),
            'Keep one of those rows.')::@extschema@._timeflake_blocker
    FROM sound
    GROUP BY target
    HAVING count(*) > 1 AND bool_or(kind <> 'skip')
    UNION ALL
    SELECT ('invalid_parameter_value',
            format('the sheet %s has no row of kind key', sheet),
            'List the columns whose rows get new ids.')::@extschema@._timeflake_blocker
    WHERE NOT EXISTS (SELECT FROM entries WHERE kind = 'key')
  )
  SELECT ARRAY(SELECT named FROM sound WHERE kind = 'key'),
         ARRAY(SELECT target FROM sound WHERE kind = 'holder'),
         ARRAY(SELECT target FROM sound WHERE kind = 'skip'),
         ARRAY(SELECT fault FROM faults)
  INTO job.keys, job.holders, job.skipped, job.faults;
  RETURN job;
END $$;

-- The job of timeflake_rekey_all.
CREATE FUNCTION _timeflake_sheet_job(
    sheet regclass, fallback_time timestamptz, time_zone text, uuidv7 boolean, undo boolean,
    map_table text, lock_wait interval, search_path text, first_schema name)
  RETURNS _timeflake_job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET quote_all_identifiers = off AS $$
DECLARE
  job @extschema@._timeflake_job :=
    @extschema@._timeflake_new_job(fallback_time, time_zone, map_table, lock_wait, search_path);
  key_schemas name[];
BEGIN
  IF uuidv7 IS NULL OR undo IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'uuidv7 and undo must not be null';
  END IF;
  job.uuidv7 := uuidv7;
  job.undo := undo;
  job.map_name := coalesce(job.map_name, 'timeflake_map');
  job.map_marker := @extschema@._timeflake_shared_marker();

  job.faults := ARRAY(SELECT @extschema@._timeflake_sheet_shape_faults(sheet));
  IF cardinality(job.faults) = 0 THEN
    job := @extschema@._timeflake_apply_sheet(job, sheet);
  END IF;

  key_schemas := ARRAY(SELECT DISTINCT n.nspname
                       FROM unnest(job.keys) AS k
                       JOIN pg_class c ON c.oid = k.relation
                       JOIN pg_namespace n ON n.oid = c.relnamespace);
  job.map_schema := coalesce(job.map_schema,
                             CASE WHEN cardinality(key_schemas) = 1 THEN key_schemas[1]
                                  WHEN map_table IS NOT NULL THEN first_schema END);
  IF job.map_schema IS NULL AND cardinality(key_schemas) > 1 THEN
    job.faults := job.faults || (
      'invalid_parameter_value',
      format('the keys are in several schemas: %s', array_to_string(key_schemas, ', ')),
      'Say where the map belongs with map_table, as schema.table.')::@extschema@._timeflake_blocker;
  END IF;
  RETURN job;
END $$;
