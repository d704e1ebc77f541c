-- The questions that compare an id with the other columns of its row, in the first rows that have one.

-- The neighbours that are looked at: those of type uuid, and text that is unique or has ids. Only text has a value.
CREATE FUNCTION _timeflake.neighbours(asked _timeflake.column[], access _timeflake.access, search_path text)
  RETURNS TABLE (relation regclass, column_name name, id uuid, neighbour name, is_unique boolean,
                 other_id uuid, value text)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH columns AS MATERIALIZED (
    SELECT c.relation, c.column_name, c.base_type,
           format(CASE c.base_type WHEN 'uuid'::regtype THEN 't.%I::pg_catalog.uuid'
                                   ELSE '_timeflake.whole_id(t.%I::pg_catalog.text)' END,
                  c.column_name) AS as_id,
           format(CASE c.base_type WHEN 'uuid'::regtype THEN 'NULL::pg_catalog.text'
                                   ELSE 'pg_catalog.left(t.%I::pg_catalog.text COLLATE pg_catalog."C", 200)' END,
                  c.column_name) AS as_text,
           _timeflake.is_unique(c.relation, c.column_name) AS is_unique,
           (c.relation, c.column_name) IN (SELECT * FROM unnest(asked)) AS is_asked
    FROM _timeflake.columns(ARRAY(SELECT DISTINCT a.relation::oid FROM unnest(asked) AS a)) AS c
    WHERE _timeflake.can_be_key(c.base_type) AND c.generated = ''
  ), queries AS MATERIALIZED (
    SELECT own.relation, own.column_name,
           array_agg(other.column_name) AS names,
           array_agg(other.is_unique) AS are_unique,
           format('SELECT %s, ARRAY[%s], ARRAY[%s] FROM %s t WHERE t.%I IS NOT NULL LIMIT 500',
                  own.as_id, string_agg(other.as_id, ', '), string_agg(other.as_text, ', '),
                  own.relation, own.column_name) AS query
    FROM columns own
    JOIN columns other ON other.relation = own.relation AND other.column_name <> own.column_name
    WHERE own.is_asked
      AND (other.is_asked OR other.is_unique OR other.base_type = 'uuid'::regtype)
      -- A parent's rows include its children's.
      AND (own.relation, own.column_name) NOT IN (SELECT i.inhrelid::regclass, a.column_name
                                                  FROM unnest(asked) AS a
                                                  JOIN pg_inherits i ON i.inhparent = a.relation)
    GROUP BY own.relation, own.column_name, own.as_id
    HAVING _timeflake.family_obstacle(own.relation::oid, access) IS NULL
  )
  SELECT q.relation, q.column_name, r.own, unnest(q.names), unnest(q.are_unique), unnest(r.ids), unnest(r.texts)
  FROM queries q, _timeflake.probe(q.relation, q.query, search_path) AS r (own uuid, ids uuid[], texts text[]);
END $$;

-- Chance puts 12 different pairs in order once in 2,000 times, unless they are made of only a few ids.
CREATE FUNCTION _timeflake.neighbour_questions(request _timeflake.request, scope _timeflake.scope,
                                               asked _timeflake.column[])
  RETURNS SETOF _timeflake.question
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  keys CONSTANT _timeflake.column[] := _timeflake.key_columns(request);
  key_values CONSTANT _timeflake.column[] := _timeflake.followers(keys);
BEGIN
  RETURN QUERY
  WITH samples AS MATERIALIZED (
    SELECT *
    FROM _timeflake.neighbours(asked, scope.access, request.search_path) AS n
    WHERE n.id IS NOT NULL AND (n.other_id IS NOT NULL OR n.value IS NOT NULL)
  ), ordered AS (
    SELECT relation, column_name, neighbour
    FROM (SELECT DISTINCT relation, column_name, neighbour, id, other_id FROM samples
          WHERE _timeflake.is_far(id) AND _timeflake.is_far(other_id) AND id <> other_id
            AND NOT _timeflake.is_sentinel(other_id)) AS pairs
    GROUP BY relation, column_name, neighbour
    HAVING count(*) >= 12 AND count(DISTINCT id) >= 5 AND count(DISTINCT other_id) >= 5 AND bool_and(id < other_id)
  ), shares AS (
    SELECT relation, column_name, neighbour, is_unique,
           avg(((id = other_id) IS TRUE)::integer) AS equal,
           avg((is_unique AND value IS NOT NULL AND strpos(lower(value), left(id::text, 5)) > 0
                AND strpos(translate(lower(value), '-_', ''), right(id::text, 12)) = 0)::integer) AS abridged,
           (relation, column_name) IN (SELECT * FROM unnest(key_values)) AS is_keys,
           (relation, neighbour) IN (SELECT * FROM unnest(key_values)) AS neighbour_is_keys,
           (relation, neighbour) IN (SELECT * FROM unnest(keys)) AS neighbour_is_key
    FROM samples
    GROUP BY relation, column_name, neighbour, is_unique
  ), mapped AS (
    SELECT DISTINCT s.relation, s.column_name, s.neighbour
    FROM _timeflake.stored_pairs(request, scope) AS p
    JOIN samples s ON (s.id, s.other_id) = (p.old_id, p.new_id)
  )
  SELECT relation, column_name,
         format('In %s, %I always sorts before %I, and with new ids it would not.', relation, column_name, neighbour)
  FROM ordered
  UNION ALL
  SELECT relation, column_name,
         format('The unique column %s has the id''s first digits, which ids made close together share.',
                _timeflake.label(relation, neighbour))
  FROM shares
  WHERE abridged >= 0.9
  UNION ALL
  SELECT relation, column_name, format('It is a copy of the row''s own key, %I, and may be meant to stay.', neighbour)
  FROM shares
  WHERE equal >= 0.9 AND NOT is_keys AND (neighbour_is_key OR neighbour_is_keys AND is_unique)
  UNION ALL
  SELECT relation, own,
         format('It stands beside %I as an old id does beside its new one, and may be meant to stay.', other)
  FROM mapped, LATERAL (VALUES (column_name, neighbour), (neighbour, column_name)) AS sides (own, other)
  WHERE (relation, own) NOT IN (SELECT * FROM unnest(key_values));
END $$;
