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

-- Of a large column that it will change, a run needs to know only whether it has old ids, and about
-- how many. A key's ids are counted exactly. Only a run has the locks to ask for the tables' sizes.
CREATE FUNCTION _timeflake_samples(job _timeflake_job) RETURNS _timeflake_sample[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  sample_size CONSTANT numeric := pg_size_bytes('1 MB');
BEGIN
  IF job.is_running IS NOT TRUE OR NOT @extschema@._timeflake_has_only_plain_storage() THEN
    RETURN NULL;
  END IF;
  RETURN ARRAY(
    SELECT (held.relation, held.column_name, 100 * sample_size / size)::@extschema@._timeflake_sample
    FROM (SELECT * FROM unnest(job.changing)
          EXCEPT
          SELECT member::regclass, k.column_name
          FROM unnest(job.keys) AS k, unnest(@extschema@._timeflake_family(k.relation::oid)) AS member
          WHERE NOT job.undo) AS held
    JOIN pg_class c ON c.oid = held.relation
    JOIN pg_am method ON method.oid = c.relam AND method.amname = 'heap'
    CROSS JOIN pg_relation_size(held.relation) AS size
    WHERE size >= 4 * sample_size);
END $$;

-- A column is read whole if its sample shows no old id.
CREATE FUNCTION _timeflake_sightings(job _timeflake_job, places _timeflake_place[])
  RETURNS _timeflake_sighting[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  far_counts CONSTANT @extschema@._timeflake_far_count[] := @extschema@._timeflake_far_counts(job);
  sightings @extschema@._timeflake_sighting[];
  unsure @extschema@._timeflake_place[];
BEGIN
  job.samples := @extschema@._timeflake_samples(job);
  sightings := @extschema@._timeflake_scan(job, places, far_counts);
  unsure := ARRAY(
    SELECT p
    FROM unnest(places) AS p
    JOIN unnest(sightings) AS s USING (stored_in, column_name)
    JOIN unnest(job.samples) AS sampled USING (stored_in, column_name)
    WHERE s.old_values = 0 AND s.all_values > 0);
  IF cardinality(unsure) = 0 THEN
    RETURN sightings;
  END IF;

  job.samples := NULL;
  RETURN ARRAY(
    WITH again AS MATERIALIZED (SELECT p.stored_in, p.column_name FROM unnest(unsure) AS p)
    SELECT s FROM unnest(sightings) AS s WHERE (s.stored_in, s.column_name) NOT IN (TABLE again)
    UNION ALL
    SELECT s FROM unnest(@extschema@._timeflake_scan(job, unsure, far_counts)) AS s
    WHERE (s.stored_in, s.column_name) IN (TABLE again));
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
