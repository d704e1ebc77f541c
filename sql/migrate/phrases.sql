-- Pieces of SQL about the user's rows. They qualify every name, to hold under any search_path,
-- and have no empty select list, which Citus refuses.

CREATE FUNCTION _timeflake_map(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format('%I.%I', job.map_schema, job.map_name);
END $$;

-- The map as a table of old_id and new_id, in the direction of the job.
CREATE FUNCTION _timeflake_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(CASE WHEN job.undo THEN '(SELECT new_id AS old_id, old_id AS new_id FROM %s)'
                     ELSE '%s' END,
                @extschema@._timeflake_map(job));
END $$;

-- Whether an id is far from its row's time. A row without one may date from fallback_time to now.
CREATE FUNCTION _timeflake_is_old(id uuid, own_time timestamptz, fallback_time timestamptz)
  RETURNS boolean
  VOLATILE PARALLEL SAFE
  RETURN CASE
    WHEN own_time IS NOT NULL
      THEN own_time NOT BETWEEN timeflake_timestamp(id) - interval '24 hours'
                            AND timeflake_timestamp(id) + interval '24 hours'
    ELSE timeflake_timestamp(id)
           NOT BETWEEN coalesce(date_trunc('milliseconds', fallback_time), '-infinity')
                   AND clock_timestamp()
  END;

-- Whether an id has version 4, and decodes to after the year 2500.
CREATE FUNCTION _timeflake_is_far_uuidv4(id uuid) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN id > uuid '0f400000-0000-0000-0000-000000000000' AND get_byte(uuid_send(id), 6) >> 4 = 4;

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

-- A condition: one of the maps has the id in its column old_id or new_id.
CREATE FUNCTION _timeflake_in_maps(maps regclass[], side name, alias name, id_column name)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF cardinality(maps) = 0 THEN
    RETURN 'false';
  END IF;
  RETURN (
    SELECT format('EXISTS (SELECT 1 FROM (%s) m WHERE m.id OPERATOR(pg_catalog.=) %I.%I)',
                  string_agg(format('SELECT %I AS id FROM %s', side, map), ' UNION ALL '),
                  alias, id_column)
    FROM unnest(maps) AS map);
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

-- A query for those ids in the array $1 that a readable key has or had, and whether each is old.
CREATE FUNCTION _timeflake_known_ids(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  given CONSTANT text := 'pg_catalog.unnest($1) s (id)';
  -- A survey has no map of its own, and reports the old ids of all.
  is_survey CONSTANT boolean := job.map_name IS NULL;
  whole_maps CONSTANT regclass[] := ARRAY(
    SELECT map FROM unnest(@extschema@._timeflake_readable_maps(job)) AS map
    WHERE is_survey OR map = job.existing_map);
  -- Going back, the ids to change are those that the map gave out.
  side CONSTANT name := CASE WHEN job.undo THEN 'new_id' ELSE 'old_id' END;
  keys CONSTANT text := (
    SELECT string_agg(@extschema@._timeflake_key_rows(k, job.time_zone), ' UNION ALL ')
    FROM unnest(job.keys) AS k
    WHERE @extschema@._timeflake_is_readable(k.relation::oid));
  known text := format('SELECT s.id, true FROM %s WHERE %s', given,
                       @extschema@._timeflake_in_maps(whole_maps, side, 's'::name, 'id'::name));
BEGIN
  IF job.undo OR keys IS NULL THEN
    RETURN known;
  END IF;
  known := known || format(
    ' UNION ALL SELECT k.id, %s FROM %s JOIN (%s) k ON k.id OPERATOR(pg_catalog.=) s.id',
    @extschema@._timeflake_will_change(job), given, keys);
  IF is_survey OR cardinality(job.other_maps) = 0 THEN
    RETURN known;
  END IF;
  -- Of other maps, a run takes over only what they gave to its own keys.
  RETURN known || format(
    ' UNION ALL SELECT s.id, true FROM %s JOIN (%s) o ON o.old_id OPERATOR(pg_catalog.=) s.id '
    'JOIN (%s) k ON k.id OPERATOR(pg_catalog.=) o.new_id',
    given, @extschema@._timeflake_other_pairs(job), keys);
END $$;

-- The new value of a column of the row t. For a uuid, the lookup gives its new id. For other types
-- it gives a JSON object of the new ids by their old spellings. Where it gives NULL, the value stays.
CREATE FUNCTION _timeflake_new_value(column_name name, base_type regtype, lookup text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(
    CASE base_type
      WHEN 'uuid'::regtype THEN 'coalesce(%3$s, t.%2$I)'
      WHEN 'jsonb'::regtype
        THEN 'coalesce(%1$I._timeflake_replace_jsonb_ids(t.%2$I::pg_catalog.jsonb, %3$s), t.%2$I)'
      ELSE 'coalesce(%1$I._timeflake_replace_ids(t.%2$I::pg_catalog.text, %3$s)'
           '::pg_catalog.%4$I, t.%2$I)'
    END,
    @extschema@._timeflake_schema(), column_name, lookup,
    (SELECT t.typname FROM pg_type t WHERE t.oid = base_type));
END $$;

-- The search_path under which a printed expression means what it did. It names built-in objects
-- without their schema, and so it does the operator in NULLIF, IS DISTINCT FROM and CASE x WHEN.
CREATE FUNCTION _timeflake_reading_path(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  operator_schemas text;
BEGIN
  SELECT string_agg(DISTINCT o.oprnamespace::regnamespace::text, ', ') INTO operator_schemas
  FROM pg_constraint c
  JOIN pg_depend d ON (d.classid, d.objid) = ('pg_constraint'::regclass, c.oid)
  JOIN pg_operator o ON (d.refclassid, d.refobjid) = ('pg_operator'::regclass, o.oid)
  WHERE c.conrelid = ANY (job.tables) AND c.contype = 'c';
  RETURN concat_ws(', ', 'pg_catalog', operator_schemas, nullif(btrim(job.search_path), ''),
                   'pg_temp');
END $$;
