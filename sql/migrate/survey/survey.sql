-- Makes a sheet: finds the keys, scans for their ids, and has verdicts.sql judge each column.

CREATE FUNCTION _timeflake.surveyed_tables(schemas name[]) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  schema_ids CONSTANT oid[] := ARRAY(
    SELECT _timeflake.find_schema(wanted) FROM unnest(schemas) AS wanted);
BEGIN
  RETURN ARRAY(SELECT c.oid
               FROM _timeflake.user_tables(_timeflake.own_roles()) AS table_id
               JOIN pg_class c ON c.oid = table_id
               WHERE schemas IS NULL OR c.relnamespace = ANY (schema_ids));
END $$;

-- The keylike columns of a type that a key can have.
CREATE FUNCTION _timeflake.possible_keys(keylike _timeflake.keylike[]) RETURNS _timeflake.key[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT (c.relation, c.column_name, c.time_column)::_timeflake.key
    FROM unnest(keylike) AS c
    JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.relation, c.column_name)
    WHERE a.attgenerated = '' AND _timeflake.can_be_key(_timeflake.base_type(a.atttypid)));
END $$;

-- Those that are of type uuid, or have or get whole ids.
CREATE FUNCTION _timeflake.with_whole_ids(keys _timeflake.key[], key_counts _timeflake.key_count[])
  RETURNS _timeflake.key[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT k
    FROM unnest(keys) AS k
    LEFT JOIN unnest(key_counts) AS n ON (n.relation, n.column_name) = (k.relation, k.column_name)
    WHERE n.is_usable IS NOT FALSE
      AND (n.ids > 0
           OR NOT _timeflake.is_text_column(k.relation, k.column_name)
           OR _timeflake.makes_ids(_timeflake.default_kind(k.relation, k.column_name))));
END $$;

CREATE FUNCTION _timeflake.sheet_rows(tables oid[], search_path text) RETURNS SETOF _timeflake.sheet_row
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  request _timeflake.request := _timeflake.looking_request(search_path);
  scope _timeflake.scope;
  scanned _timeflake.scanned;
  keylike _timeflake.keylike[];
  rivals _timeflake.question[];
  unread_maps regclass[];
BEGIN
  scope.access.owners := _timeflake.own_roles();
  scope.access.busy := _timeflake.busy_tables(ARRAY(
    SELECT unnest(_timeflake.family(table_id)) FROM unnest(tables) AS table_id));
  keylike := ARRAY(SELECT _timeflake.keylike_columns(tables, scope.access, search_path));
  request.keys := _timeflake.possible_keys(keylike);

  -- A map outlasts its key, which may be text that has since filled with other values.
  SELECT coalesce(array_agg(map) FILTER (WHERE is_open), '{}'), array_agg(map) FILTER (WHERE NOT is_open)
  INTO scope.other_maps, unread_maps
  FROM _timeflake.trusted_maps(request) AS map,
       LATERAL (SELECT _timeflake.is_readable(map::oid) AND _timeflake.is_free(map)) AS state (is_open);

  scanned.key_counts := _timeflake.count_keys(request, scope);
  request.keys := _timeflake.with_whole_ids(request.keys, scanned.key_counts);
  SELECT coalesce(array_agg(s.key), '{}'),
         array_agg(((s.key).relation, (s.key).column_name,
                    format('It shares ids with %s, and neither is plainly their source.', s.rival)
                   )::_timeflake.question) FILTER (WHERE s.rival IS NOT NULL)
  INTO request.keys, rivals
  FROM _timeflake.sources(request, scope, scanned, keylike) AS s;
  scanned.sightings := _timeflake.scan(
    request, scope, scanned,
    ARRAY(SELECT _timeflake.places(tables) UNION ALL SELECT _timeflake.large_object_place()), false);

  RETURN QUERY
  WITH unread AS MATERIALIZED (
    SELECT * FROM _timeflake.unread(scanned.sightings)
  )
  SELECT * FROM _timeflake.column_rows(request, scope, scanned, keylike, rivals) AS r
  WHERE r.relation NOT IN (SELECT u.relation FROM unread u)
  UNION ALL
  SELECT 'undecided', u.relation, NULL, _timeflake.guess_time_column(u.relation, scope.access, search_path),
         _timeflake.estimated_rows(u.relation::oid), 1, _timeflake.unread_note(u.relation, u.obstacle)
  FROM unread u
  UNION ALL
  SELECT 'undecided', map, NULL, NULL, _timeflake.estimated_rows(map::oid), 1,
         'It could not be read: it is a map that is closed to you, or locked. Make it skip to do without it, '
         'although an id that it gave out could then change again.'
  FROM unnest(unread_maps) AS map;
END $$;

-- A table may be locked or altered after we have found it free. The next attempt then sees that.
CREATE FUNCTION _timeflake.survey(schemas name[], search_path text) RETURNS SETOF _timeflake.sheet_row
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET lock_timeout = '100ms' SET jit = off AS $$
DECLARE
  attempts CONSTANT integer := 3;
BEGIN
  FOR attempt IN 1 .. attempts LOOP
    BEGIN
      RETURN QUERY
      SELECT * FROM _timeflake.sheet_rows(_timeflake.surveyed_tables(schemas), search_path) AS r
      ORDER BY r.relation::text COLLATE "C", r.kind <> 'key', r.column_name;
      RETURN;
    EXCEPTION WHEN lock_not_available OR deadlock_detected OR undefined_table OR undefined_column THEN
      IF attempt = attempts THEN
        RAISE;
      END IF;
    END;
  END LOOP;
END $$;
