-- The scan of a job: all that its sheet does not skip.

-- The columns that the sheet leaves alone, with those that take their values from them.
CREATE FUNCTION _timeflake.excused(job _timeflake.job) RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT * FROM _timeflake.derived(ARRAY(
    SELECT (s.relation, a.attname)::_timeflake.column
    FROM unnest(job.skipped || job.undecided) AS s
    JOIN pg_attribute a ON a.attrelid = s.relation AND a.attnum > 0
    WHERE a.attname = coalesce(s.column_name, a.attname)))
  UNION
  -- A child may have more columns than its parent.
  SELECT member::regclass, a.attname
  FROM unnest(job.skipped) AS s
  CROSS JOIN unnest(_timeflake.family(s.relation::oid)) AS member
  JOIN pg_attribute a ON a.attrelid = member AND a.attnum > 0
  WHERE s.column_name IS NULL;
END $$;

-- Whether another session kept the scan from a table.
CREATE FUNCTION _timeflake.is_blind(job _timeflake.job) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN cardinality((job.access).busy) > 0;
END $$;

CREATE FUNCTION _timeflake.look(job _timeflake.job, is_running boolean) RETURNS _timeflake.job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- The job may also name a temporary table, or an extension's.
  tables CONSTANT oid[] := ARRAY(
    SELECT _timeflake.user_tables((job.access).owners)
    UNION
    SELECT coalesce(pg_partition_root(listed.relation), listed.relation)::oid
    FROM unnest(job.changing || job.holders) AS listed
    WHERE listed.relation <> 'pg_largeobject'::regclass);
  places _timeflake.place[];
BEGIN
  places := ARRAY(
    WITH passed_over AS MATERIALIZED (
      (SELECT * FROM _timeflake.excused(job)
       UNION
       SELECT * FROM _timeflake.generated_from(job.changing))
      EXCEPT
      SELECT * FROM unnest(job.changing)
    )
    SELECT p::_timeflake.place
    FROM (SELECT * FROM _timeflake.places(tables)
          UNION ALL
          SELECT * FROM _timeflake.large_object_place()) AS p
    WHERE p.relation IS DISTINCT FROM job.sheet
      AND NOT EXISTS (SELECT FROM passed_over o
                      WHERE (o.relation, o.column_name) = (p.stored_in, p.column_name)));
  job.access.busy := _timeflake.busy_tables(job.tables || ARRAY(SELECT p.stored_in::oid FROM unnest(places) AS p));
  job.key_counts := _timeflake.count_keys(job);
  job.sightings := CASE WHEN is_running THEN _timeflake.scan_by_samples(job, places)
                        ELSE _timeflake.scan(job, places, false) END;

  job.written := _timeflake.followers(ARRAY(
    SELECT (s.stored_in, s.column_name)::_timeflake.column
    FROM unnest(job.sightings) AS s
    WHERE s.old_values > 0 OR s.obstacle IS NOT NULL
       -- The scan does not look for borrowed ids, which only some columns give back.
       OR job.undo AND _timeflake.has_borrowed(job.existing_map)
    INTERSECT
    SELECT c FROM unnest(job.changing) AS c));
  job.versions := (
    SELECT coalesce(bit_or(CASE WHEN s.obstacle IS NOT NULL AND s.stored_in = ANY (job.tables)
                                THEN _timeflake.all_versions() ELSE s.versions END), 0)
    FROM unnest(job.sightings) AS s);
  job.is_borrowing := false;
  IF NOT _timeflake.is_blind(job) THEN
    job.is_borrowing := EXISTS (SELECT FROM _timeflake.borrowed_pairs(job));
  END IF;
  RETURN job;
END $$;
