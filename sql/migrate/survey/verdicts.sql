-- Gives each column its kind. It proposes what can be proven, asks about the rest, and never writes skip.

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
