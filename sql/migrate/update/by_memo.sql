-- The UPDATE of one table in a single pass, with the map's pairs in memory.

CREATE FUNCTION _timeflake_fits_memo(job _timeflake_job) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  least_bytes_in_a_row CONSTANT integer := 60;
  stored CONSTANT numeric := (
    SELECT coalesce(sum(pg_relation_size(map)), 0) / least_bytes_in_a_row
    FROM unnest(job.existing_map || CASE WHEN job.is_borrowing THEN job.other_maps END) AS map);
BEGIN
  -- An undo reverts a borrowed pair only in some columns, and a shard does not have the memo.
  RETURN stored + @extschema@._timeflake_count_new_pairs(job) < @extschema@._timeflake_memo_room()
     AND NOT (job.undo AND @extschema@._timeflake_has_borrowed(job.existing_map))
     AND NOT @extschema@._timeflake_has_extension('citus'::name);
END $$;

-- Puts the statements that fill and free the memo around the UPDATEs.
CREATE FUNCTION _timeflake_with_memo(job _timeflake_job, updates _timeflake_step[])
  RETURNS SETOF _timeflake_step
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  home CONSTANT name := @extschema@._timeflake_schema();
BEGIN
  RETURN QUERY
  SELECT 'memo', statement, NULL::regclass
  FROM unnest(ARRAY[
    format('SELECT %I._timeflake_open_memo()', home),
    -- PostgreSQL's sort can be cancelled, and the memo's own cannot.
    format('SELECT pg_catalog.count(%I._timeflake_memorize(old_id, new_id)) '
           'FROM (SELECT old_id, new_id FROM %s m ORDER BY old_id) pairs',
           home, @extschema@._timeflake_pairs(job, NULL::regclass, NULL::name))]) AS statement;
  RETURN QUERY SELECT * FROM unnest(updates);
  RETURN QUERY SELECT 'update', format('SELECT %I._timeflake_close_memo()', home), NULL::regclass;
END $$;

CREATE FUNCTION _timeflake_update_by_memo(relation regclass, columns name[]) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  assignments text;
  is_changed text;
BEGIN
  SELECT string_agg(format('%I = %s', column_name,
                           @extschema@._timeflake_new_value(column_name, base_type, recalled,
                                                            '_timeflake_recall_in'::name, ''::text)),
                    ', '),
         string_agg(recalled || ' IS NOT NULL', ' OR ')
  INTO assignments, is_changed
  FROM unnest(columns) AS column_name,
       @extschema@._timeflake_column_type(relation, column_name) AS base_type,
       format(CASE @extschema@._timeflake_type_class(base_type)
                WHEN 'uuid' THEN '%I._timeflake_recall(t.%I::pg_catalog.uuid)'
                ELSE '%I._timeflake_recall_in(t.%I::pg_catalog.text)'
              END, @extschema@._timeflake_schema(), column_name) AS recalled;

  RETURN format('UPDATE %s%s t SET %s WHERE (%s)%s',
                CASE WHEN NOT @extschema@._timeflake_has_partitions(relation) THEN 'ONLY ' END, relation,
                assignments, is_changed, @extschema@._timeflake_reporting(relation, 't'::name, 't'::name));
END $$;
