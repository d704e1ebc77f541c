-- Lists the columns that a migration of the whole database would touch.

-- The tables to survey. It tells the caller whose tables it leaves out.
CREATE FUNCTION _timeflake_surveyed_tables(schemas name[], owners oid[]) RETURNS oid[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  schema_ids CONSTANT oid[] := ARRAY(
    SELECT @extschema@._timeflake_find_schema(wanted) FROM unnest(schemas) AS wanted);
  tables oid[];
  left_out text;
BEGIN
  SELECT array_agg(c.oid) FILTER (WHERE c.relowner = ANY (owners)),
         string_agg(DISTINCT c.relowner::regrole::text, ', ')
           FILTER (WHERE c.relowner <> ALL (owners))
  INTO tables, left_out
  FROM @extschema@._timeflake_user_tables() AS table_id
  JOIN pg_class c ON c.oid = table_id
  WHERE schemas IS NULL OR c.relnamespace = ANY (schema_ids);
  IF left_out IS NOT NULL THEN
    RAISE NOTICE 'the tables of these owners were left out: %', left_out
      USING HINT = 'Use SET ROLE to survey as one of them, or as a role that they are granted to.';
  END IF;
  RETURN tables;
END $$;

-- What the survey says of the columns that are neither keys nor follow one.
CREATE FUNCTION _timeflake_survey_others(job _timeflake_job, others _timeflake_column[], owners oid[])
  RETURNS TABLE (kind text, relation regclass, column_name name, old_share numeric, note text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH facts AS (
    SELECT o.relation, o.column_name, base_type, s.holds_ids, s.is_unread,
           CASE WHEN s.is_unread AND s.old_share = 0 THEN NULL ELSE coalesce(s.old_share, 0) END
             AS share,
           c.relkind = 'f' AS is_foreign,
           base_type = ANY ('{uuid,uuid[]}'::regtype[]) AS is_uuid,
           s.relation IS NOT NULL AND EXISTS (
             SELECT FROM pg_constraint p
             JOIN pg_attribute a ON a.attrelid = p.conrelid AND p.conkey = ARRAY[a.attnum]
             WHERE (p.conrelid, p.contype, a.attname) = (o.relation, 'p', o.column_name))
               AS is_own_key
    FROM unnest(others) AS o
    JOIN pg_class c ON c.oid = o.relation
    CROSS JOIN @extschema@._timeflake_column_type(o.relation, o.column_name) AS base_type
    LEFT JOIN @extschema@._timeflake_sightings(job, others, owners) AS s
      ON (s.relation, s.column_name) = (o.relation, o.column_name)
  ), judged AS (
    SELECT f.*,
           CASE WHEN is_foreign
                  THEN 'A foreign table. Update it from the map, on its own server.'
                WHEN is_own_key AND NOT is_uuid AND NOT holds_ids
                  THEN concat_ws(' ', 'A primary key that is no uuid.',
                                 @extschema@._timeflake_key_advice(base_type))
                WHEN base_type <> ALL (@extschema@._timeflake_holder_types())
                  THEN format('Ids in %s cannot follow. Convert the column to text, or update it '
                              'from the map.', base_type)
           END AS way_out
    FROM facts f
    WHERE is_uuid OR NOT is_foreign AND (holds_ids OR is_unread OR is_own_key)
  )
  SELECT CASE WHEN way_out IS NULL THEN 'holder' ELSE 'skip' END,
         j.relation, j.column_name, j.share,
         coalesce(way_out,
                  CASE WHEN is_unread
                       THEN 'Row security, a lock or a large value kept it from being sampled.' END)
  FROM judged j;
END $$;

CREATE FUNCTION _timeflake_survey(schemas name[], search_path text)
  RETURNS TABLE (kind text, relation regclass, column_name name, time_column name,
                 estimated_rows bigint, old_share real, note text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET jit = off AS $$
DECLARE
  owners CONSTANT oid[] := @extschema@._timeflake_own_roles();
  tables CONSTANT oid[] := @extschema@._timeflake_surveyed_tables(schemas, owners);
  referencing CONSTANT @extschema@._timeflake_column[] :=
    ARRAY(SELECT @extschema@._timeflake_referencing());
  keys CONSTANT @extschema@._timeflake_key[] := ARRAY(
    SELECT @extschema@._timeflake_survey_keys(tables, referencing));
  others CONSTANT @extschema@._timeflake_column[] := ARRAY(
    SELECT @extschema@._timeflake_suspects(tables)
    EXCEPT
    SELECT (k.relation, k.column_name)::@extschema@._timeflake_column FROM unnest(keys) AS k
    EXCEPT
    SELECT r FROM unnest(referencing) AS r);
  job @extschema@._timeflake_job :=
    @extschema@._timeflake_new_job(NULL::timestamptz, NULL::text, NULL::text, interval '0', search_path);
BEGIN
  job.keys := ARRAY(SELECT k FROM unnest(keys) AS k
                    WHERE @extschema@._timeflake_may_sample(k.relation::oid, owners));
  job.other_maps := @extschema@._timeflake_other_maps(job);

  RETURN QUERY
  WITH key_shares AS MATERIALIZED (
    SELECT k.relation, k.column_name,
           (SELECT CASE WHEN count(*) = count(s.ids)
                        THEN coalesce(sum(s.ids) FILTER (WHERE s.is_old) / sum(s.ids), 0) END
            FROM @extschema@._timeflake_key_sample(job, k) AS s) AS share
    FROM unnest(job.keys) AS k
  ), listed AS (
    SELECT 'key' AS kind, k.relation, k.column_name, k.time_column, s.share,
           @extschema@._timeflake_key_note(k, s.share IS NOT NULL) AS note
    FROM unnest(keys) AS k
    LEFT JOIN key_shares s USING (relation, column_name)
    UNION ALL
    SELECT o.kind, o.relation, o.column_name, NULL, o.old_share, o.note
    FROM @extschema@._timeflake_survey_others(job, others, owners) AS o
  )
  SELECT l.kind, l.relation, l.column_name, l.time_column,
         @extschema@._timeflake_estimated_rows(l.relation::oid), l.share::real, l.note
  FROM listed l
  ORDER BY l.relation::text COLLATE "C", l.kind <> 'key', l.column_name;
END $$;
