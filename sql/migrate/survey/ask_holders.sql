-- The questions about a column's values: ids inside longer text, and ids that may be meant to stay or cannot change.

-- A piece of longer text around an id.
CREATE FUNCTION _timeflake.example(seen _timeflake.sighting, search_path text) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  place CONSTANT _timeflake.place := (seen.relation, seen.column_name, seen.stored_in,
                                      _timeflake.column_class(seen.relation, seen.column_name), NULL::numeric);
  query CONSTANT text := format(
    'SELECT value::pg_catalog.text COLLATE pg_catalog."C" FROM (%s) t '
    'WHERE address OPERATOR(pg_catalog.=) %L::pg_catalog.tid LIMIT 1',
    _timeflake.values_query(place), seen.longer_text_at);
BEGIN
  RETURN (
    SELECT substr(part, greatest(start - 30, 1), 100)
    FROM _timeflake.probe(seen.stored_in, query, search_path) AS found (value text),
         string_to_table(value COLLATE "C", '"') WITH ORDINALITY AS parts (part, number),
         LATERAL (SELECT min(strpos(lower(part), left(id::text, 8)))
                  FROM _timeflake.ids_in(part, seen.versions) AS id) AS first_id (start)
    WHERE start IS NOT NULL
    ORDER BY _timeflake.whole_id(part) IS NOT NULL, number
    LIMIT 1);
END $$;

CREATE FUNCTION _timeflake.is_named_like_a_file(column_name name) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN lower(replace(column_name::text, '_', '')) ~ '(file|storage|object|blob|s3)(name|path|key)'
         OR lower(column_name::text) ~ '(^|_)(file|path|dir|directory)$';

CREATE FUNCTION _timeflake.holder_questions(request _timeflake.request, scanned _timeflake.scanned,
                                            listed _timeflake.column[])
  RETURNS SETOF _timeflake.question
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH longer AS (
    SELECT DISTINCT ON (s.relation, s.column_name) s.relation, s.column_name, s AS seen
    FROM unnest(scanned.sightings) AS s
    WHERE s.longer_text_at IS NOT NULL
  ), judged AS MATERIALIZED (
    SELECT relation, column_name,
           CASE
             WHEN c.relkind = 'm'
               THEN 'It is a materialized view, and a refresh gives it the rows that its query finds today.'
             WHEN t.old_values = 0 THEN NULL
             WHEN NOT _timeflake.is_changeable(_timeflake.column_class(relation, column_name))
               THEN format('It has old ids, which a rekey cannot change in %s.',
                           CASE relation WHEN 'pg_largeobject'::regclass THEN 'large objects'
                                         ELSE _timeflake.column_type(relation, column_name)::text END)
             WHEN t.has_encoded_ids
               THEN 'It has old ids in base62, as ULIDs or with a prefix, which a rekey cannot change.'
             WHEN longer.relation IS NOT NULL
               THEN format('It has old ids inside longer text%s. If they name files or anything else outside '
                           'the database, you must rename those.',
                           ', such as "' || _timeflake.example(longer.seen, request.search_path) || '"')
             WHEN _timeflake.is_named_like_a_file(column_name)
               THEN 'It has old ids, and is named like a file. If they name files, you must rename those.'
           END AS evidence
    FROM unnest(listed)
    JOIN _timeflake.totals(scanned.sightings) AS t USING (relation, column_name)
    LEFT JOIN longer USING (relation, column_name)
    JOIN pg_class c ON c.oid = relation
  )
  SELECT * FROM judged WHERE evidence IS NOT NULL;
END $$;
