-- The ids and times of a job's keys.

-- A query for the id and own_time of each of a key's rows.
CREATE FUNCTION _timeflake_key_rows(key _timeflake_key, time_zone text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  own_time text := 'NULL::pg_catalog.timestamptz';
BEGIN
  IF @extschema@._timeflake_column_type(key.relation, key.time_column) = 'timestamptz'::regtype THEN
    own_time := format('t.%I::pg_catalog.timestamptz', key.time_column);
  ELSIF key.time_column IS NOT NULL THEN
    -- Without the colon, CET would mean the abbreviation, which has no summer time.
    own_time := format('pg_catalog.timezone(%L::pg_catalog.text, t.%I::timestamp)',
                       ':' || coalesce(time_zone, 'UTC'), key.time_column);
  END IF;
  RETURN format('SELECT t.%I::pg_catalog.uuid AS id, %s AS own_time FROM %s t',
                key.column_name, own_time, key.relation);
END $$;

-- The same for all of a job's keys.
CREATE FUNCTION _timeflake_all_key_rows(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT string_agg(@extschema@._timeflake_key_rows(k, job.time_zone), ' UNION ALL ')
          FROM unnest(job.keys) AS k);
END $$;

CREATE FUNCTION _timeflake_fallback(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET DateStyle = ISO AS $$
BEGIN
  RETURN format('%L::pg_catalog.timestamptz', job.fallback_time);
END $$;

-- A condition on the key row k: its id is old, and no map gave it out.
CREATE FUNCTION _timeflake_will_change(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format('%I._timeflake_is_old(k.id, k.own_time, %s) AND NOT %s',
                @extschema@._timeflake_schema(), @extschema@._timeflake_fallback(job),
                @extschema@._timeflake_in_maps(@extschema@._timeflake_readable_maps(job),
                                            'new_id'::name, 'k'::name, 'id'::name));
END $$;
