-- The scan of a job: all that its sheet does not skip.

-- The columns that the sheet leaves alone, with those that take their values from them.
CREATE FUNCTION _timeflake.excused(request _timeflake.request) RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT * FROM _timeflake.derived(ARRAY(
    SELECT (s.relation, a.attname)::_timeflake.column
    FROM unnest(request.skipped || request.undecided) AS s
    JOIN pg_attribute a ON a.attrelid = s.relation AND a.attnum > 0
    WHERE a.attname = coalesce(s.column_name, a.attname)))
  UNION
  -- A child may have more columns than its parent.
  SELECT member::regclass, a.attname
  FROM unnest(request.skipped) AS s
  CROSS JOIN unnest(_timeflake.family(s.relation::oid)) AS member
  JOIN pg_attribute a ON a.attrelid = member AND a.attnum > 0
  WHERE s.column_name IS NULL;
END $$;

CREATE FUNCTION _timeflake.look(request _timeflake.request, scope _timeflake.scope, is_running boolean)
  RETURNS _timeflake.scanned
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- The job may also name a temporary table, or an extension's.
  tables CONSTANT oid[] := ARRAY(
    SELECT _timeflake.user_tables((scope.access).owners)
    UNION
    SELECT coalesce(pg_partition_root(listed.relation), listed.relation)::oid
    FROM unnest(scope.changing || request.holders) AS listed
    WHERE listed.relation <> 'pg_largeobject'::regclass);
  places _timeflake.place[];
  scanned _timeflake.scanned;
BEGIN
  places := ARRAY(
    WITH passed_over AS MATERIALIZED (
      (SELECT * FROM _timeflake.excused(request)
       UNION
       SELECT * FROM _timeflake.generated_from(scope.changing))
      EXCEPT
      SELECT * FROM unnest(scope.changing)
    )
    SELECT p::_timeflake.place
    FROM (SELECT * FROM _timeflake.places(tables)
          UNION ALL
          SELECT * FROM _timeflake.large_object_place()) AS p
    WHERE p.relation IS DISTINCT FROM request.sheet
      AND NOT EXISTS (SELECT FROM passed_over o
                      WHERE (o.relation, o.column_name) = (p.stored_in, p.column_name)));
  scope.access.busy := _timeflake.busy_tables(scope.tables || ARRAY(SELECT p.stored_in::oid FROM unnest(places) AS p));
  scanned.key_counts := _timeflake.count_keys(request, scope);
  scanned.sightings := CASE WHEN is_running THEN _timeflake.scan_by_samples(request, scope, scanned, places)
                        ELSE _timeflake.scan(request, scope, scanned, places, false) END;

  scanned.written := _timeflake.followers(ARRAY(
    SELECT (s.stored_in, s.column_name)::_timeflake.column
    FROM unnest(scanned.sightings) AS s
    WHERE s.old_values > 0 OR s.obstacle IS NOT NULL
       -- The scan does not look for borrowed ids, which only some columns give back.
       OR request.undo AND _timeflake.has_borrowed(scope.existing_map)
    INTERSECT
    SELECT c FROM unnest(scope.changing) AS c));
  scanned.versions := (
    SELECT coalesce(bit_or(CASE WHEN s.obstacle IS NOT NULL AND s.stored_in = ANY (scope.tables)
                                THEN _timeflake.all_versions() ELSE s.versions END), 0)
    FROM unnest(scanned.sightings) AS s);
  scanned.is_blind := cardinality((scope.access).busy) > 0;
  scanned.is_borrowing := false;
  IF NOT scanned.is_blind THEN
    scanned.is_borrowing := EXISTS (SELECT FROM _timeflake.borrowed_pairs(request, scope, scanned));
  END IF;
  RETURN scanned;
END $$;
