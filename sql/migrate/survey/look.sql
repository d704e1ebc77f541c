-- The scan of a job: all that its sheet does not skip.

-- The columns that the sheet leaves alone, with those that take their values from them.
CREATE FUNCTION _timeflake_excused(job _timeflake_job) RETURNS SETOF _timeflake_column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT * FROM @extschema@._timeflake_derived(ARRAY(
    SELECT (s.relation, a.attname)::@extschema@._timeflake_column
    FROM unnest(job.skipped || job.undecided) AS s
    JOIN pg_attribute a ON a.attrelid = s.relation AND a.attnum > 0
    WHERE a.attname = coalesce(s.column_name, a.attname)))
  UNION
  -- A child may have more columns than its parent.
  SELECT member::regclass, a.attname
  FROM unnest(job.skipped) AS s
  CROSS JOIN unnest(@extschema@._timeflake_family(s.relation::oid)) AS member
  JOIN pg_attribute a ON a.attrelid = member AND a.attnum > 0
  WHERE s.column_name IS NULL;
END $$;

-- Whether another session kept the scan from a table.
CREATE FUNCTION _timeflake_is_blind(job _timeflake_job) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM unnest(job.sightings) AS s WHERE s.obstacle = @extschema@._timeflake_busy());
END $$;

CREATE FUNCTION _timeflake_look(job _timeflake_job) RETURNS _timeflake_job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- The job may also name a temporary table, or an extension's.
  tables CONSTANT oid[] := ARRAY(
    SELECT @extschema@._timeflake_user_tables()
    UNION
    SELECT coalesce(pg_partition_root(listed.relation), listed.relation)::oid
    FROM unnest(job.changing || job.holders) AS listed
    WHERE listed.relation <> 'pg_largeobject'::regclass);
BEGIN
  job.sightings := @extschema@._timeflake_sightings(job, ARRAY(
    WITH passed_over AS MATERIALIZED (
      (SELECT * FROM @extschema@._timeflake_excused(job)
       UNION
       SELECT * FROM @extschema@._timeflake_generated_from(job.changing))
      EXCEPT
      SELECT * FROM unnest(job.changing)
    )
    SELECT p::@extschema@._timeflake_place
    FROM (SELECT * FROM @extschema@._timeflake_places(tables)
          UNION ALL
          SELECT * FROM @extschema@._timeflake_large_object_place()) AS p
    WHERE NOT EXISTS (SELECT FROM passed_over o
                      WHERE (o.relation, o.column_name) = (p.stored_in, p.column_name))));

  job.written := @extschema@._timeflake_followers(ARRAY(
    SELECT (s.stored_in, s.column_name)::@extschema@._timeflake_column
    FROM unnest(job.sightings) AS s
    WHERE s.old_values > 0 OR s.obstacle IS NOT NULL
    INTERSECT
    SELECT c FROM unnest(job.changing) AS c));
  job.versions := (
    SELECT coalesce(bit_or(CASE WHEN s.obstacle IS NOT NULL AND s.stored_in = ANY (job.tables)
                                THEN @extschema@._timeflake_all_versions() ELSE s.versions END), 0)
    FROM unnest(job.sightings) AS s);
  job.is_borrowing := false;
  IF NOT @extschema@._timeflake_is_blind(job) THEN
    job.is_borrowing := EXISTS (SELECT FROM @extschema@._timeflake_borrowed_pairs(job));
  END IF;
  RETURN job;
END $$;
