-- Which primary keys of type text are keys of UUIDs.

-- All NULL if the table cannot be read.
CREATE FUNCTION _timeflake.count_text_ids(job _timeflake.job, key _timeflake.key,
                                          OUT all_values bigint, OUT ids bigint, OUT uuidv4s bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query CONSTANT text := format(
    'SELECT (SELECT pg_catalog.count(*) FROM %s), pg_catalog.count(*), '
    '       pg_catalog.count(*) FILTER (WHERE may_change) FROM (%s) k',
    key.relation, _timeflake.key_query(key, job.time_zone));
BEGIN
  IF _timeflake.family_obstacle(key.relation::oid, job.owners) IS NULL THEN
    PERFORM set_config('search_path', job.search_path, true);
    EXECUTE query INTO all_values, ids, uuidv4s;
    RAISE SQLSTATE 'TFEND';
  END IF;
EXCEPTION WHEN SQLSTATE 'TFEND' OR lock_not_available OR transaction_rollback
            OR syntax_error_or_access_rule_violation THEN
  RETURN;
END $$;

-- The columns in which at least half of the values are UUIDv4s, or ids that a map gave out. An empty
-- one goes by its default.
CREATE FUNCTION _timeflake.text_keys(job _timeflake.job, tables oid[]) RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  certain _timeflake.column[];
  lacking bigint[];
BEGIN
  WITH counted AS MATERIALIZED (
    SELECT c.relation, c.column_name, n.*
    FROM (SELECT * FROM _timeflake.primary_key_columns(tables)
          WHERE _timeflake.is_text(base_type)
            AND (relation, column_name) NOT IN (SELECT * FROM _timeflake.referencing())
          OFFSET 0) AS c,
         _timeflake.count_text_ids(job,
           (c.relation, c.column_name, NULL)::_timeflake.key) AS n
  ), doubtful AS (
    SELECT * FROM counted WHERE uuidv4s * 2 < all_values AND ids * 2 >= all_values
  )
  SELECT ARRAY(SELECT (relation, column_name)::_timeflake.column
               FROM counted
               WHERE CASE all_values
                       WHEN 0 THEN _timeflake.default_kind(relation, column_name) = 'unordered'
                       ELSE uuidv4s * 2 >= all_values
                     END),
         array_agg((relation, column_name, NULL)::_timeflake.key),
         array_agg((all_values + 1) / 2 - uuidv4s)
  INTO certain, job.keys, lacking
  FROM doubtful;

  RETURN QUERY SELECT * FROM unnest(certain);
  IF job.keys IS NOT NULL THEN
    job.other_maps := ARRAY(SELECT map FROM _timeflake.trusted_maps(job) AS map
                            WHERE _timeflake.can_read_now(map));
    RETURN QUERY
    SELECT (job.keys[r.key_number]).relation, (job.keys[r.key_number]).column_name
    FROM _timeflake.key_rows(job, 'all'::text, NULL::uuid[]) AS r
    WHERE NOT _timeflake.is_uuidv4(r.id)
      AND r.id IN (SELECT p.new_id FROM _timeflake.stored_pairs(job) AS p)
    GROUP BY r.key_number
    HAVING count(*) >= lacking[r.key_number];
  END IF;
END $$;
