-- The old ids that a job would leave behind, as its scan saw them.

-- The columns with old ids that the job does not change.
CREATE FUNCTION _timeflake.left_behind(job _timeflake.job)
  RETURNS TABLE (relation regclass, column_name name, has_own_ids boolean, is_listed boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT s.relation, s.column_name, bool_or(s.has_own_ids),
         bool_or((s.stored_in, s.column_name)
                   IN (SELECT * FROM unnest(_timeflake.followers(job.holders))))
  FROM unnest(job.sightings) AS s
  WHERE s.old_values > 0
    AND NOT EXISTS (SELECT FROM unnest(job.changing) AS c
                    WHERE (c.relation, c.column_name) = (s.stored_in, s.column_name))
    AND s.stored_in <> ALL (job.views)
  GROUP BY s.relation, s.column_name
  ORDER BY s.relation::text COLLATE "C", s.column_name;
END $$;

CREATE FUNCTION _timeflake.scan_blockers(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ids CONSTANT text := CASE WHEN job.undo THEN 'new ids' ELSE 'old ids' END;
BEGIN
  RETURN QUERY
  SELECT 'lock_not_available',
         u.relation::text,
         format('%s could not be searched for ids: %s', u.relation, u.obstacle),
         'End that transaction, pass a longer lock_wait, or list the table as skip with no column.'
  FROM _timeflake.unread(job.sightings) AS u
  WHERE u.obstacle = _timeflake.busy();

  RETURN QUERY
  SELECT CASE WHEN b.is_listed THEN 'datatype_mismatch' ELSE 'object_not_in_prerequisite_state' END,
         _timeflake.label(b.relation, b.column_name),
         format(CASE WHEN b.is_listed THEN '%s.%I has %s, in a type that a rekey cannot change'
                     ELSE '%s.%I has %s, and is not on the sheet' END,
                b.relation, b.column_name, ids),
         CASE WHEN b.is_listed THEN 'List it in a sheet as skip, and update it from the map yourself.'
              WHEN job.sheet IS NULL
                THEN 'Name it in extra_columns. To leave it alone, list it in a sheet as skip.'
              ELSE 'List it as holder or skip.' END
  FROM _timeflake.left_behind(job) AS b
  WHERE b.has_own_ids OR b.is_listed;
END $$;

-- A table's name, for a caller who has some right to it.
CREATE FUNCTION _timeflake.discreet_name(relation regclass) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN CASE WHEN _timeflake.has_right(relation::oid) OR relation = 'pg_largeobject'::regclass
              THEN relation::text ELSE 'a table that is closed to you' END;
END $$;

CREATE FUNCTION _timeflake.scan_warnings(job _timeflake.job) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT NULL::text,
         _timeflake.discreet_name(u.relation),
         format('The rows of %s were not looked at: %s',
                _timeflake.discreet_name(u.relation), u.obstacle),
         CASE WHEN u.relation = ANY (job.tables)
              THEN 'The run checks them once it holds its locks, and may refuse then.'
              ELSE 'Check them for old ids yourself, then list the table as skip with no column.' END
  FROM _timeflake.unread(job.sightings) AS u
  WHERE u.obstacle <> _timeflake.busy();
END $$;

-- The keys with old ids that the sheet does not mention.
CREATE FUNCTION _timeflake.forgotten_keys(job _timeflake.job) RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  mentioned CONSTANT _timeflake.column[] :=
    job.changing || ARRAY(SELECT _timeflake.excused(job));
  tables CONSTANT oid[] := ARRAY(
    SELECT c.relation::oid
    FROM _timeflake.primary_key_columns(ARRAY(SELECT _timeflake.user_tables())) AS c
    EXCEPT
    SELECT m.relation::oid
    FROM unnest(mentioned) AS m
    JOIN _timeflake.primary_key_columns(ARRAY(SELECT DISTINCT each_one.relation::oid
                                          FROM unnest(mentioned) AS each_one))
      USING (relation, column_name));
BEGIN
  job.is_looking := true;
  job.fallback_time := NULL;
  job.keys := ARRAY(SELECT p.key FROM _timeflake.find_keys(job, tables) AS p
                    WHERE p.reason_to_stay IS NULL);
  RETURN QUERY
  SELECT k.relation, k.column_name
  FROM unnest(job.keys) WITH ORDINALITY AS k
  WHERE k.ordinality IN (SELECT r.key_number FROM _timeflake.old_rows(job) AS r);
END $$;

-- The dry run's verdict, which is the last check of a migration with skip rows.
CREATE FUNCTION _timeflake.summary(job _timeflake.job) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ids CONSTANT text := CASE WHEN job.undo THEN 'new id' ELSE 'old id' END;
  with_ids CONSTANT text[] := ARRAY(
    SELECT _timeflake.label(s.relation, s.column_name)
    FROM unnest(job.sightings) AS s WHERE s.old_values > 0
    UNION
    SELECT _timeflake.label(c.relation, c.column_name) FROM unnest(job.undecided) AS c
    UNION
    SELECT _timeflake.label(k.relation, k.column_name)
    FROM _timeflake.forgotten_keys(job) AS k
    ORDER BY 1);
  unread CONSTANT bigint := (SELECT count(*) FROM _timeflake.unread(job.sightings));
BEGIN
  IF cardinality(with_ids) > 0 THEN
    RETURN format('Columns outside the skip rows that still have %ss: %s (%s%s).',
                  ids, cardinality(with_ids), array_to_string(with_ids[1 : 10], ', '),
                  CASE WHEN cardinality(with_ids) > 10 THEN ', ...' END);
  ELSIF unread > 0 THEN
    RETURN format('Tables outside the skip rows that could not be read: %s. The others are done.', unread);
  END IF;
  RETURN format('No %s is left outside the skip rows.', ids);
END $$;
