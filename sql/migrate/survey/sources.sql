-- Finds the source among columns that share ids with no foreign key between them. All rows count.

-- For each key, a query for its different ids.
CREATE FUNCTION _timeflake.distinct_id_queries(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (key_number integer, relation regclass, query text)
  LANGUAGE plpgsql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT k.key_number, k.relation,
         format('SELECT %s id FROM (%s) k',
                CASE WHEN NOT _timeflake.is_unique(k.relation, k.column_name) THEN 'DISTINCT' END, k.query)
  FROM _timeflake.key_queries(request, scope) AS k;
END $$;

-- A quick look, in one statement that can merge the keys' indexes. With too many tables for that, they may.
CREATE FUNCTION _timeflake.may_share_ids(request _timeflake.request, scope _timeflake.scope) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  tables_in_a_statement CONSTANT integer := 200;
  query text;
BEGIN
  IF cardinality(request.keys) < 2 THEN
    RETURN false;
  END IF;
  SELECT format('SELECT pg_catalog.count(DISTINCT id) OPERATOR(pg_catalog.=) pg_catalog.count(id) FROM (%s) ids',
                string_agg(k.query, ' UNION ALL '))
  INTO query
  FROM _timeflake.distinct_id_queries(request, scope) AS k
  HAVING sum(cardinality(_timeflake.family(k.relation::oid))) <= tables_in_a_statement;
  IF query IS NULL OR NOT _timeflake.has_only_plain_storage() THEN
    RETURN true;
  END IF;
  RETURN (SELECT NOT all_differ
          FROM _timeflake.probe((request.keys[1]).relation, query, request.search_path) AS r (all_differ boolean))
         IS NOT FALSE;
EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
  -- One of the tables has been dropped.
  RETURN true;
END $$;

-- How many ids each two keys share, and each with itself. Nothing if no id occurs in two.
CREATE FUNCTION _timeflake.shared_ids(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (one integer, other integer, ids bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT _timeflake.may_share_ids(request, scope) THEN
    RETURN;
  END IF;
  RETURN QUERY
  WITH holdings AS (
    SELECT array_agg(k.key_number ORDER BY k.key_number) AS keys
    FROM _timeflake.distinct_id_queries(request, scope) AS k,
         _timeflake.probe(k.relation, k.query, request.search_path) AS r (id uuid)
    WHERE NOT _timeflake.is_sentinel(r.id)
    GROUP BY r.id
  )
  SELECT first_key, second_key, sum(amount)::bigint
  FROM (SELECT keys, count(*) AS amount FROM holdings GROUP BY keys) AS groups,
       unnest(keys) AS first_key,
       unnest(keys) AS second_key
  GROUP BY first_key, second_key;
END $$;

-- Whether one column plainly takes its ids from another. The first line on which they differ decides.
CREATE FUNCTION _timeflake.takes_from(taker _timeflake.claim, source _timeflake.claim, shared bigint) RETURNS boolean
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN CASE
    WHEN taker.has_each_once <> source.has_each_once THEN source.has_each_once
    WHEN (taker.is_primary AND taker.makes_ids) <> (source.is_primary AND source.makes_ids)
      THEN source.is_primary AND source.makes_ids
    WHEN taker.ids <> source.ids AND shared = least(taker.ids, source.ids) THEN source.ids > taker.ids
    ELSE (source.is_primary OR source.makes_ids) AND NOT (taker.is_primary OR taker.makes_ids)
  END;
END $$;

-- Those of the job's keys that take their ids from no other. A rival shares some, and does not plainly take them.
CREATE FUNCTION _timeflake.sources(request _timeflake.request, scope _timeflake.scope, scanned _timeflake.scanned,
                                   keylike _timeflake.keylike[])
  RETURNS TABLE (key _timeflake.key, rival text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH shared AS MATERIALIZED (
    SELECT * FROM _timeflake.shared_ids(request, scope)
  ), claims AS MATERIALIZED (
    SELECT k.ordinality AS number, relation, column_name,
           (c.is_unique OR (c.is_primary OR c.makes_ids) AND own.ids = n.ids,
            c.is_primary, c.makes_ids, own.ids)::_timeflake.claim AS claim
    FROM unnest(request.keys) WITH ORDINALITY AS k
    JOIN unnest(keylike) AS c USING (relation, column_name)
    JOIN unnest(scanned.key_counts) AS n USING (relation, column_name)
    JOIN shared own ON own.one = k.ordinality AND own.other = own.one
  ), verdicts AS (
    SELECT one.number,
           bool_or(_timeflake.takes_from(one.claim, other.claim, s.ids)) AS is_taker,
           min(_timeflake.label(other.relation, other.column_name))
             FILTER (WHERE NOT _timeflake.takes_from(other.claim, one.claim, s.ids)) AS rival
    FROM shared s
    JOIN claims one ON one.number = s.one
    JOIN claims other ON other.number = s.other AND other.number <> one.number
    -- Keys that reference each other in a ring change together.
    WHERE (one.relation, one.column_name, other.relation, other.column_name) NOT IN (
            SELECT l.to_table, l.to_column, l.from_table, l.from_column FROM _timeflake.links() AS l
            UNION ALL
            SELECT l.from_table, l.from_column, l.to_table, l.to_column FROM _timeflake.links() AS l)
    GROUP BY one.number
  )
  SELECT (k.relation, k.column_name, k.time_column)::_timeflake.key, v.rival
  FROM unnest(request.keys) WITH ORDINALITY AS k
  LEFT JOIN verdicts v ON v.number = k.ordinality
  WHERE v.is_taker IS NOT TRUE
  ORDER BY k.ordinality;
END $$;
