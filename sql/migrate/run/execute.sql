-- Executes a job's statements, and says how far they are.

CREATE FUNCTION _timeflake.execute(request _timeflake.request, scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS TABLE (changed_relation regclass, changed_rows bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET array_nulls = on
  -- The map has just been written. A small table should look its ids up, and not read all of it.
  SET random_page_cost = 1.1 SET enable_memoize = off
  -- An UPDATE starts at the first page, so that the rows keep their order.
  SET synchronize_seqscans = off AS $$
DECLARE
  reading_path CONSTANT text := _timeflake.reading_path(request, scope);
  step record;
  statement text;
  takes_arguments boolean;
  written bigint;
  remark text;
  last_report timestamptz;
BEGIN
  changed_rows := 0;
  FOR step IN
    WITH steps AS (
      SELECT s.*,
             s.subject IS NOT NULL
               AND s.subject IS DISTINCT FROM lead(s.subject) OVER (ORDER BY s.ordinality)
                 AS ends_table
      FROM _timeflake.steps(request, scope, scanned) WITH ORDINALITY AS s
    )
    SELECT *,
           row_number() OVER (PARTITION BY phase ORDER BY ordinality) AS number_in_phase,
           count(*) OVER (PARTITION BY phase) AS steps_in_phase,
           count(*) FILTER (WHERE ends_table) OVER (ORDER BY ordinality) AS tables_done,
           count(*) FILTER (WHERE ends_table) OVER () AS tables
    FROM steps
    ORDER BY ordinality
  LOOP
    IF step.number_in_phase = 1 OR clock_timestamp() > last_report + interval '2 s' THEN
      RAISE NOTICE '%: statement % of %', step.phase, step.number_in_phase, step.steps_in_phase;
      last_report := clock_timestamp();
    END IF;
    statement := step.statement;
    takes_arguments := step.phase = 'map';
    PERFORM set_config('search_path',
                       CASE step.phase WHEN 'checks' THEN reading_path ELSE request.search_path END, true);
    -- Passing these copies them, and they grow with the number of tables.
    IF takes_arguments THEN
      EXECUTE statement USING request, scope, scanned;
    ELSE
      EXECUTE statement;
    END IF;
    GET DIAGNOSTICS written = ROW_COUNT;
    SET LOCAL search_path = pg_catalog, pg_temp;

    CONTINUE WHEN step.subject IS NULL;
    changed_relation := step.subject;
    changed_rows := changed_rows + written;
    CONTINUE WHEN NOT step.ends_table;
    RAISE NOTICE 'table % of %: rekeyed % rows of %',
      step.tables_done, step.tables, changed_rows, changed_relation;
    IF changed_rows > 0 THEN
      RETURN NEXT;
    END IF;
    changed_rows := 0;
  END LOOP;
EXCEPTION WHEN check_violation THEN
  GET STACKED DIAGNOSTICS remark = PG_EXCEPTION_DETAIL;
  RAISE check_violation USING
    MESSAGE = format('the new keys break a constraint, so nothing was changed: %s', SQLERRM),
    DETAIL = remark,
    HINT = _timeflake.breach_hint();
END $$;
