-- Keys that cannot be rekeyed, and the questions of a rekey that has no sheet to answer them on.

CREATE FUNCTION _timeflake.unusable_key_blockers(key_counts _timeflake.key_count[]) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'datatype_mismatch',
         _timeflake.label(n.relation, n.column_name),
         format('%s is text whose values are not whole UUIDs of version 4, 1 or 7, so it cannot be a key',
                _timeflake.label(n.relation, n.column_name)),
         'Leave it as it is, or move its ids to a column of their own.'
  FROM unnest(key_counts) AS n
  WHERE NOT n.is_usable;
END $$;

-- Its arguments say which column is the key, which has the time, and which hold its ids.
CREATE FUNCTION _timeflake.question_blockers(request _timeflake.request, scope _timeflake.scope,
                                             scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key CONSTANT _timeflake.column := (_timeflake.key_columns(request))[1];
BEGIN
  IF request.sheet IS NOT NULL OR key <> ALL (_timeflake.with_old_ids(scanned.sightings)) THEN
    RETURN;
  END IF;
  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         _timeflake.label(key.relation, key.column_name),
         format('%s needs your decision. %s', _timeflake.label(key.relation, key.column_name),
                rtrim(string_agg(q.evidence, ' '), '.')),
         'Make a sheet with timeflake_survey(), answer its question, and run timeflake_rekey_all().'
  FROM (SELECT * FROM _timeflake.meaning_questions(request, scanned)
        UNION ALL
        SELECT * FROM _timeflake.computed_questions(request, scope, ARRAY[key])) AS q
  WHERE (q.relation, q.column_name) = (key.relation, key.column_name)
  HAVING count(*) > 0;
END $$;
