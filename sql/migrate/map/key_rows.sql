-- The ids and times of a job's keys, and which of the ids are old.

-- Converting a time far out of range could overflow.
CREATE FUNCTION _timeflake_in_zone(local_time timestamp, zone text) RETURNS timestamptz
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN local_time > '20000-01-01' THEN 'infinity'
              WHEN local_time < '1000-01-01' THEN '-infinity'
              ELSE timezone(zone, local_time) END;

CREATE FUNCTION _timeflake_midnight(day date) RETURNS timestamp
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN day > '20000-01-01' THEN 'infinity' ELSE day::timestamp END;

-- A query for the id and own_time of each of a key's rows.
CREATE FUNCTION _timeflake_key_query(key _timeflake_key, time_zone text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  own_time CONSTANT text := format(
    CASE @extschema@._timeflake_column_type(key.relation, key.time_column)
      WHEN 'timestamptz'::regtype THEN 't.%2$I::pg_catalog.timestamptz'
      WHEN 'timestamp'::regtype THEN '%1$I._timeflake_in_zone(t.%2$I::timestamp, %3$L::pg_catalog.text)'
      WHEN 'date'::regtype
        THEN '%1$I._timeflake_in_zone(%1$I._timeflake_midnight(t.%2$I::pg_catalog.date), '
             '%3$L::pg_catalog.text)'
      ELSE 'NULL::pg_catalog.timestamptz'
    END,
    @extschema@._timeflake_schema(), key.time_column,
    -- Without the colon, CET would mean the abbreviation, which has no summer time.
    ':' || coalesce(time_zone, 'UTC'));
BEGIN
  RETURN format('SELECT t.%I::pg_catalog.uuid AS id, %s AS own_time FROM %s t',
                key.column_name, own_time, key.relation);
END $$;

CREATE FUNCTION _timeflake_is_unordered(id uuid) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN (_timeflake_uuid_version(id) = ANY ('{1,3,4,5}'::integer[])) IS TRUE;

-- Whether only a plain timeflake explains the id.
CREATE FUNCTION _timeflake_is_plain(id uuid) RETURNS boolean
  STABLE PARALLEL SAFE
  RETURN NOT _timeflake_is_misfit(id, NULL::timestamptz, NULL::timestamptz)
         AND NOT _timeflake_is_sentinel(id)
         AND (_timeflake_uuid_version(id) = ANY ('{1,3,4,5,7}'::integer[])) IS NOT TRUE;

-- The rows of all keys, or only those with one of the wanted ids. They are read table by table, so
-- that no statement grows with their number. A row without an id says that a key could not be read.
--
-- In a row without a time, one UUIDv4 in 156 decodes to the past, and one plain timeflake in 64
-- looks like a UUIDv4. The key's other ids tell which it is.
CREATE FUNCTION _timeflake_key_rows(job _timeflake_job, wanted uuid[])
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz, is_misfit boolean)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  template CONSTANT text :=
    'SELECT $1, k.id, k.own_time, '
    '       %1$I._timeflake_is_misfit(k.id, k.own_time, $2) '
    '       OR k.own_time IS NULL AND %1$I._timeflake_is_unordered(k.id) '
    '          AND (SELECT pg_catalog.bool_or(%1$I._timeflake_is_far(id)) '
    '                      AND NOT pg_catalog.bool_or(%1$I._timeflake_is_plain(id)) FROM (%2$s) other) '
    'FROM (SELECT * FROM (%2$s) r WHERE $3 IS NULL OR id OPERATOR(pg_catalog.=) ANY ($3) OFFSET 0) k '
    'WHERE NOT %1$I._timeflake_is_sentinel(k.id)';
  key @extschema@._timeflake_key;
  query text;
BEGIN
  key_number := 0;
  FOREACH key IN ARRAY job.keys LOOP
    key_number := key_number + 1;
    CONTINUE WHEN @extschema@._timeflake_family_obstacle(key.relation::oid, job.owners) IS NOT NULL;
    query := format(template, @extschema@._timeflake_schema(),
                    @extschema@._timeflake_key_query(key, job.time_zone));
    BEGIN
      PERFORM set_config('search_path', job.search_path, true);
      RETURN QUERY EXECUTE query USING key_number, job.fallback_time, wanted;
      RAISE SQLSTATE 'TFEND';
    EXCEPTION
      WHEN SQLSTATE 'TFEND' THEN
        NULL;
      WHEN lock_not_available OR transaction_rollback OR syntax_error_or_access_rule_violation THEN
        IF job.is_looking IS NOT TRUE THEN
          RAISE;
        END IF;
        RETURN NEXT;
    END;
  END LOOP;
END $$;

-- A misfit is old, unless it fits the time of another key's row, or a map gave it out: an id
-- changes once, even if its row's time has been edited since. Such misfits are left out.
CREATE FUNCTION _timeflake_judged_rows(job _timeflake_job)
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz, is_old boolean)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH key_rows AS MATERIALIZED (
    SELECT * FROM @extschema@._timeflake_key_rows(job, NULL::uuid[]) WHERE NOT job.undo
  ), kept AS (
    SELECT r.id FROM key_rows r WHERE NOT r.is_misfit AND r.own_time IS NOT NULL
    UNION ALL
    SELECT p.new_id FROM @extschema@._timeflake_stored_pairs(job) AS p
  )
  SELECT * FROM key_rows r WHERE r.is_misfit AND NOT EXISTS (SELECT FROM kept WHERE kept.id = r.id)
  UNION ALL
  SELECT * FROM key_rows r WHERE r.is_misfit IS NOT TRUE;
END $$;
