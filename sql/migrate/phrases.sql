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
                "@home@"._timeflake_map(job));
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
  IF "@home@"._timeflake_column_type(key.relation, key.time_column) = 'timestamptz'::regtype THEN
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
  RETURN (SELECT string_agg("@home@"._timeflake_key_rows(k, job.time_zone), ' UNION ALL ')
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

-- A query for each id of the keys, once, with its own_time and the created_at that counts.
-- It keeps the order of the rows, so that the updates read the map page by page.
CREATE FUNCTION _timeflake_dated_ids(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key_rows CONSTANT text := format(
    'SELECT id, own_time, coalesce(own_time, %s) AS created_at FROM (%s) r',
    "@home@"._timeflake_fallback(job), "@home@"._timeflake_all_key_rows(job));
BEGIN
  IF cardinality(job.keys) = 1 THEN
    RETURN key_rows;
  END IF;
  -- Of several keys that hold an id, the earliest time counts. That is rare, and counting the ids
  -- takes a fifth of the time of grouping them.
  RETURN format(
    'WITH key_rows AS NOT MATERIALIZED (%s), '
    'counted AS (SELECT pg_catalog.count(id) OPERATOR(pg_catalog.>) pg_catalog.count(DISTINCT id) '
    'AS has_repeats FROM key_rows) '
    'SELECT * FROM key_rows WHERE NOT (SELECT has_repeats FROM counted) '
    'UNION ALL '
    '(SELECT id, pg_catalog.min(own_time), pg_catalog.min(created_at) '
    'FROM (SELECT *, pg_catalog.row_number() OVER () AS place '
    'FROM key_rows WHERE (SELECT has_repeats FROM counted)) numbered '
    'GROUP BY id ORDER BY pg_catalog.min(place))',
    key_rows);
END $$;

-- A query for the old and new ids that no map has yet.
CREATE FUNCTION _timeflake_new_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  maps CONSTANT regclass[] := "@home@"._timeflake_maps(job);
  pairs text;
BEGIN
  pairs := format(
    'SELECT k.id AS old_id, %1$I.%2$I(k.id, k.created_at) AS new_id FROM (%3$s) k '
    'WHERE %1$I._timeflake_is_old(k.id, k.own_time, %4$s)',
    "@home@"._timeflake_schema(),
    CASE WHEN job.uuidv7 THEN 'timeflake_derive_uuidv7' ELSE 'timeflake_derive' END,
    "@home@"._timeflake_dated_ids(job),
    "@home@"._timeflake_fallback(job));
  IF cardinality(maps) = 0 THEN
    RETURN pairs;
  END IF;
  -- An id changes once, even if its row's time has been edited since.
  RETURN concat_ws(' AND NOT ', pairs,
                   "@home@"._timeflake_in_maps(maps, 'old_id'::name, 'k'::name, 'id'::name),
                   "@home@"._timeflake_in_maps(maps, 'new_id'::name, 'k'::name, 'id'::name));
END $$;

-- A query for every id in the holders.
CREATE FUNCTION _timeflake_held_ids(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT string_agg(format(
             CASE "@home@"._timeflake_column_type(h.relation, h.column_name) WHEN 'uuid'::regtype
               THEN 'SELECT t.%I::pg_catalog.uuid AS id FROM %s t'
               ELSE 'SELECT held.id FROM %2$s t, %3$I._timeflake_ids_in(t.%1$I::pg_catalog.text) held'
             END, h.column_name, h.relation, "@home@"._timeflake_schema()), ' UNION ALL ')
    FROM unnest(job.holders) AS h);
END $$;

-- A query for the pairs of all other maps.
CREATE FUNCTION _timeflake_other_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT string_agg('SELECT old_id, new_id FROM ' || map::text, ' UNION ALL ')
          FROM unnest(job.other_maps) AS map);
END $$;

-- A query for the pairs to take over from other maps, so that an old id has one new id: where a
-- key still has the old id, and where a key has the new one but a holder was left behind.
CREATE FUNCTION _timeflake_borrowed_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  own_map CONSTANT regclass[] := array_remove(ARRAY[job.existing_map], NULL);
  keys CONSTANT text := "@home@"._timeflake_all_key_rows(job);
  other_pairs CONSTANT text := "@home@"._timeflake_other_pairs(job);
  wanted text;
BEGIN
  -- Citus refuses EXISTS here.
  wanted := format('SELECT * FROM (%s) o '
                   'WHERE o.old_id OPERATOR(pg_catalog.=) ANY (SELECT id FROM (%s) k)',
                   other_pairs, keys);
  IF cardinality(job.holders) > 0 THEN
    wanted := wanted || format(
      ' UNION ALL SELECT * FROM (%s) o '
      'WHERE o.new_id OPERATOR(pg_catalog.=) ANY (SELECT id FROM (%s) k) '
      'AND o.old_id OPERATOR(pg_catalog.=) ANY (SELECT id FROM (%s) h)',
      other_pairs, keys, "@home@"._timeflake_held_ids(job));
  END IF;
  RETURN format('SELECT DISTINCT ON (old_id) old_id, new_id FROM (%s) p WHERE NOT %s AND NOT %s',
                wanted,
                "@home@"._timeflake_in_maps(own_map, 'old_id'::name, 'p'::name, 'old_id'::name),
                "@home@"._timeflake_in_maps(own_map, 'new_id'::name, 'p'::name, 'new_id'::name));
END $$;

-- A query for all that a run adds to its map.
CREATE FUNCTION _timeflake_added_pairs(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN concat_ws(' UNION ALL ',
                   "@home@"._timeflake_new_pairs(job),
                   CASE WHEN cardinality(job.other_maps) > 0
                        THEN "@home@"._timeflake_borrowed_pairs(job) END);
END $$;

-- A condition on the key row k: its id is old, and no map gave it out.
CREATE FUNCTION _timeflake_will_change(job _timeflake_job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format('%I._timeflake_is_old(k.id, k.own_time, %s) AND NOT %s',
                "@home@"._timeflake_schema(), "@home@"._timeflake_fallback(job),
                "@home@"._timeflake_in_maps("@home@"._timeflake_readable_maps(job),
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
    SELECT map FROM unnest("@home@"._timeflake_readable_maps(job)) AS map
    WHERE is_survey OR map = job.existing_map);
  -- Going back, the ids to change are those that the map gave out.
  side CONSTANT name := CASE WHEN job.undo THEN 'new_id' ELSE 'old_id' END;
  keys CONSTANT text := (
    SELECT string_agg("@home@"._timeflake_key_rows(k, job.time_zone), ' UNION ALL ')
    FROM unnest(job.keys) AS k
    WHERE "@home@"._timeflake_is_readable(k.relation::oid));
  known text := format('SELECT s.id, true FROM %s WHERE %s', given,
                       "@home@"._timeflake_in_maps(whole_maps, side, 's'::name, 'id'::name));
BEGIN
  IF job.undo OR keys IS NULL THEN
    RETURN known;
  END IF;
  known := known || format(
    ' UNION ALL SELECT k.id, %s FROM %s JOIN (%s) k ON k.id OPERATOR(pg_catalog.=) s.id',
    "@home@"._timeflake_will_change(job), given, keys);
  IF is_survey OR cardinality(job.other_maps) = 0 THEN
    RETURN known;
  END IF;
  -- Of other maps, a run takes over only what they gave to its own keys.
  RETURN known || format(
    ' UNION ALL SELECT s.id, true FROM %s JOIN (%s) o ON o.old_id OPERATOR(pg_catalog.=) s.id '
    'JOIN (%s) k ON k.id OPERATOR(pg_catalog.=) o.new_id',
    given, "@home@"._timeflake_other_pairs(job), keys);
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
      ELSE 'coalesce(%1$I._timeflake_replace_ids(t.%2$I::pg_catalog.text, %3$s)::pg_catalog.%4$I, t.%2$I)'
    END,
    "@home@"._timeflake_schema(), column_name, lookup,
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
