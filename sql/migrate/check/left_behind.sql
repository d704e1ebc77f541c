-- The old ids that a job would leave behind, as its scan saw them.

-- The columns with old ids that the job does not change.
CREATE FUNCTION _timeflake.left_behind(request _timeflake.request, scope _timeflake.scope,
                                       scanned _timeflake.scanned)
  RETURNS TABLE (relation regclass, column_name name, has_own_ids boolean, is_listed boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT s.relation, s.column_name, bool_or(s.has_own_ids),
         bool_or((s.stored_in, s.column_name)
                   IN (SELECT * FROM unnest(_timeflake.followers(request.holders))))
  FROM unnest(scanned.sightings) AS s
  WHERE s.old_values > 0
    AND (s.has_encoded_ids OR (s.stored_in, s.column_name) NOT IN (SELECT * FROM unnest(scope.changing)))
    AND s.stored_in <> ALL (scope.views)
  GROUP BY s.relation, s.column_name
  ORDER BY s.relation::text COLLATE "C", s.column_name;
END $$;

-- A table's name, for a caller who has some right to it.
CREATE FUNCTION _timeflake.discreet_name(relation regclass) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN CASE WHEN _timeflake.has_right(relation::oid) OR relation = 'pg_largeobject'::regclass
              THEN relation::text ELSE 'a table that is closed to you' END;
END $$;

-- Whether only forced row security hides a table, which the run will lift.
CREATE FUNCTION _timeflake.will_be_readable(relation regclass, forced oid[]) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT bool_or(row_security_active(member))
                 AND bool_and(member = ANY (forced) OR _timeflake.is_readable(member))
          FROM unnest(_timeflake.family(relation::oid) || pg_partition_root(relation)::oid) AS member
          WHERE member IS NOT NULL);
END $$;

CREATE FUNCTION _timeflake.scan_blockers(request _timeflake.request, scope _timeflake.scope,
                                         scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ids CONSTANT text := CASE WHEN request.undo THEN 'new ids' ELSE 'old ids' END;
BEGIN
  RETURN QUERY
  SELECT CASE u.obstacle WHEN _timeflake.busy() THEN 'lock_not_available' ELSE 'insufficient_privilege' END,
         _timeflake.discreet_name(u.relation),
         format('%s could not be searched for ids: %s', _timeflake.discreet_name(u.relation), u.obstacle),
         CASE u.obstacle WHEN _timeflake.busy()
           THEN 'End that transaction, pass a longer lock_wait, or list the table as skip with no column.'
           ELSE 'Remove the cause. Or check it yourself, and list it in a sheet as skip with no column.' END
  FROM _timeflake.unread(scanned.sightings) AS u
  WHERE u.obstacle = _timeflake.busy()
     -- A foreign table that would change has a blocker of its own.
     OR NOT _timeflake.will_be_readable(u.relation, scope.forced)
        AND u.relation NOT IN (SELECT f.ftrelid FROM pg_foreign_table f WHERE f.ftrelid = ANY (scope.tables));

  RETURN QUERY
  SELECT CASE WHEN b.is_listed THEN 'datatype_mismatch' ELSE 'object_not_in_prerequisite_state' END,
         _timeflake.label(b.relation, b.column_name),
         format(CASE WHEN b.is_listed THEN '%s.%I has %s, in a type or form that a rekey cannot change'
                     ELSE '%s.%I has %s, and is not on the sheet' END,
                b.relation, b.column_name, ids),
         CASE WHEN b.is_listed THEN 'List it in a sheet as skip, and update it from the map yourself.'
              WHEN request.sheet IS NULL
                THEN 'Name it in extra_columns. To leave it alone, list it in a sheet as skip.'
              ELSE 'List it as holder or skip.' END
  FROM _timeflake.left_behind(request, scope, scanned) AS b
  WHERE b.has_own_ids OR b.is_listed;
END $$;

CREATE FUNCTION _timeflake.scan_warnings(scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT NULL::text,
         u.relation::text,
         format('The rows of %s were not looked at: %s', u.relation, u.obstacle),
         'The run checks them once it holds its locks, and may refuse then.'
  FROM _timeflake.unread(scanned.sightings) AS u
  WHERE _timeflake.will_be_readable(u.relation, scope.forced);

  RETURN QUERY
  SELECT NULL::text,
         'extensions',
         format('These tables of extensions belong to other roles, and were not looked at: %s',
                string_agg(DISTINCT _timeflake.discreet_name(p.relation), ', ')),
         'If they hold ids of your keys, update them from the map.'
  FROM _timeflake.places(ARRAY(SELECT t.table_id FROM _timeflake.data_tables() AS t
                               WHERE t.is_of_an_extension AND t.owner <> ALL ((scope.access).owners))) AS p
  HAVING count(*) > 0;
END $$;
