-- Makes a sheet. It proposes what it can prove, asks about the rest, and never writes skip.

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

-- The columns that belong on a sheet: those with ids of a key or a map, and those of type uuid,
-- which may get some before the run. A column that follows another is left to that one.
CREATE FUNCTION _timeflake.listed(sightings _timeflake.sighting[]) RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  with_old_ids CONSTANT _timeflake.column[] := _timeflake.with_old_ids(sightings);
BEGIN
  RETURN QUERY
  WITH following AS MATERIALIZED (
    SELECT * FROM _timeflake.referencing()
    UNION
    SELECT a.attrelid::regclass, a.attname FROM pg_attribute a WHERE a.attgenerated <> ''
  ), covered AS (
    SELECT * FROM _timeflake.generated_from(_timeflake.followers(with_old_ids))
    UNION
    SELECT * FROM _timeflake.derived(ARRAY(
      SELECT c FROM unnest(with_old_ids) AS c
      WHERE (c.relation, c.column_name) NOT IN (TABLE following)))
  )
  (SELECT * FROM unnest(with_old_ids) EXCEPT (TABLE following INTERSECT TABLE covered))
  UNION
  (SELECT s.relation, s.column_name
   FROM unnest(sightings) AS s
   JOIN pg_class c ON c.oid = s.relation
   WHERE s.has_new_ids
      OR c.relkind <> 'm'
         AND _timeflake.column_type(s.relation, s.column_name) = ANY ('{uuid,uuid[]}'::regtype[])
   EXCEPT
   TABLE following);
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

-- Every question about a column. The job's keys are the sources of their ids.
CREATE FUNCTION _timeflake.questions(request _timeflake.request, scope _timeflake.scope,
                                     scanned _timeflake.scanned, keylike _timeflake.keylike[],
                                     listed _timeflake.column[])
  RETURNS SETOF _timeflake.question
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.origin_questions(request, scanned, keylike);
  RETURN QUERY SELECT * FROM _timeflake.meaning_questions(request, scanned);
  RETURN QUERY SELECT * FROM _timeflake.time_questions(request, scanned);
  RETURN QUERY SELECT * FROM _timeflake.holder_questions(request, scanned, listed);
  RETURN QUERY
  SELECT * FROM _timeflake.computed_questions(request, scope, ARRAY(
    SELECT c FROM unnest(listed) AS c
    JOIN pg_class own ON own.oid = c.relation AND own.relkind <> 'm'
    WHERE (c.relation, c.column_name) IN (SELECT * FROM unnest(_timeflake.with_old_ids(scanned.sightings)))))
  ORDER BY evidence;
  RETURN QUERY
  SELECT t.relation, t.column_name, format('Not all of its rows could be read: %s.', t.obstacle)
  FROM _timeflake.totals(scanned.sightings) AS t
  JOIN unnest(request.keys) AS k USING (relation, column_name)
  WHERE t.obstacle IS NOT NULL;
END $$;

-- The rows for the columns. One that has no question is a key or a holder.
CREATE FUNCTION _timeflake.column_rows(request _timeflake.request, scope _timeflake.scope,
                                       scanned _timeflake.scanned, keylike _timeflake.keylike[],
                                       rivals _timeflake.question[])
  RETURNS SETOF _timeflake.sheet_row
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  listed CONSTANT _timeflake.column[] := ARRAY(SELECT _timeflake.listed(scanned.sightings));
  questions CONSTANT _timeflake.question[] :=
    ARRAY(SELECT r FROM unnest(rivals) AS r
          WHERE (r.relation, r.column_name) IN (SELECT * FROM unnest(_timeflake.with_old_ids(scanned.sightings))))
    || ARRAY(SELECT _timeflake.questions(request, scope, scanned, keylike, listed));
BEGIN
  RETURN QUERY
  WITH asked AS (
    SELECT q.relation, q.column_name, string_agg(q.evidence, ' ' ORDER BY q.ordinality) AS evidence
    FROM unnest(questions) WITH ORDINALITY AS q
    GROUP BY q.relation, q.column_name
  ), judged AS MATERIALIZED (
    SELECT t.*, asked.evidence, c.time_column, n.differing_ids,
           k.relation IS NOT NULL AS is_source,
           CASE WHEN asked.evidence IS NOT NULL THEN 'undecided'
                WHEN k.relation IS NOT NULL AND c.is_primary
                     AND (c.makes_ids OR _timeflake.default_tree(relation, column_name) IS NULL) THEN 'key'
                WHEN (relation, column_name) IN (SELECT * FROM unnest(listed)) THEN 'holder' END AS kind,
           CASE WHEN asked.evidence IS NOT NULL AND c.relation IS NOT NULL THEN t.strangers ELSE 0 END AS in_question
    FROM _timeflake.totals(scanned.sightings) AS t
    LEFT JOIN asked USING (relation, column_name)
    LEFT JOIN unnest(keylike) AS c USING (relation, column_name)
    LEFT JOIN unnest(request.keys) AS k USING (relation, column_name)
    LEFT JOIN unnest(scanned.key_counts) AS n USING (relation, column_name)
  )
  SELECT j.kind, j.relation, j.column_name,
         CASE WHEN j.kind <> 'holder' THEN j.time_column END,
         j.all_rows,
         -- Rows may come between the two passes.
         coalesce((j.old_values + j.in_question)::float8
                  / nullif(greatest(j.all_values, j.old_values + j.in_question), 0), 0)::real,
         CASE j.kind
           WHEN 'key' THEN _timeflake.key_note((j.relation, j.column_name, j.time_column)::_timeflake.key,
                                               j.differing_ids)
           WHEN 'undecided' THEN _timeflake.with_ids_cut(j.evidence) || ' ' || _timeflake.answers(
             j.relation, j.column_name, j.is_source, j.old_values > 0, j.in_question > 0, j.has_encoded_ids)
         END COLLATE "default"
  FROM judged j
  WHERE j.kind IS NOT NULL;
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
