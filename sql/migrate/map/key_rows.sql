-- The ids and times of a job's keys, and which of the ids are old.

-- Converting a time far out of range could overflow.
CREATE FUNCTION _timeflake.in_zone(local_time timestamp, zone text) RETURNS timestamptz
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN local_time > '20000-01-01' THEN 'infinity'
              WHEN local_time < '1000-01-01' THEN '-infinity'
              ELSE timezone(zone, local_time) END;

CREATE FUNCTION _timeflake.midnight(day date) RETURNS timestamp
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN day > '20000-01-01' THEN 'infinity' ELSE day::timestamp END;

-- A query for the id and own_time of each of a key's rows, and whether that id may_change. Of a text
-- key, only whole ids count, and only UUIDv4s may change.
CREATE FUNCTION _timeflake.key_query(key _timeflake.key, time_zone text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  own_time CONSTANT text := format(
    CASE _timeflake.column_type(key.relation, key.time_column)
      WHEN 'timestamptz'::regtype THEN 't.%1$I::pg_catalog.timestamptz'
      WHEN 'timestamp'::regtype THEN '_timeflake.in_zone(t.%1$I::timestamp, %2$L::pg_catalog.text)'
      WHEN 'date'::regtype
        THEN '_timeflake.in_zone(_timeflake.midnight(t.%1$I::pg_catalog.date), '
             '%2$L::pg_catalog.text)'
      WHEN 'bigint'::regtype THEN '_timeflake.from_unix_number(t.%1$I::bigint)'
      WHEN 'integer'::regtype THEN '_timeflake.from_unix_number(t.%1$I::bigint)'
      ELSE 'NULL::pg_catalog.timestamptz'
    END,
    key.time_column,
    -- Without the colon, CET would mean the abbreviation, which has no summer time.
    ':' || coalesce(time_zone, 'UTC'));
  text_rows CONSTANT text := format(
    '(SELECT _timeflake.whole_id(t.%1$I::pg_catalog.text) AS id, %2$s AS own_time, '
    '        pg_catalog.octet_length(t.%1$I::pg_catalog.text) OPERATOR(pg_catalog.=) 36 AS has_hyphens '
    ' FROM %3$s t OFFSET 0)',
    key.column_name, own_time, key.relation);
BEGIN
  IF _timeflake.is_text_column(key.relation, key.column_name) THEN
    RETURN format(
      'SELECT id, own_time, '
      '       _timeflake.is_uuidv4(id) '
      '       AND (has_hyphens OR (SELECT pg_catalog.sum(_timeflake.vote_for_digests(id)) '
      '                            FROM %1$s other WHERE NOT has_hyphens) OPERATOR(pg_catalog.<) 0) '
      '         AS may_change '
      'FROM %1$s t WHERE id IS NOT NULL',
      text_rows);
  END IF;
  RETURN format('SELECT t.%I::pg_catalog.uuid AS id, %s AS own_time, true AS may_change FROM %s t',
                key.column_name, own_time, _timeflake.shielded(key.relation));
END $$;

-- The ids of a key's first rows, or of all. None if it cannot be read.
CREATE FUNCTION _timeflake.first_ids(job _timeflake.job, key _timeflake.key, first_rows integer)
  RETURNS TABLE (id uuid, own_time timestamptz, may_change boolean)
  LANGUAGE plpgsql VOLATILE ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query CONSTANT text := _timeflake.key_query(key, job.time_zone) || ' LIMIT $1';
BEGIN
  IF _timeflake.family_obstacle(key.relation::oid, job.owners) IS NULL THEN
    PERFORM set_config('search_path', job.search_path, true);
    RETURN QUERY EXECUTE query USING first_rows;
    RAISE SQLSTATE 'TFEND';
  END IF;
EXCEPTION WHEN SQLSTATE 'TFEND' OR lock_not_available OR transaction_rollback
            OR syntax_error_or_access_rule_violation THEN
  RETURN;
END $$;

-- One UUIDv4 in 156 decodes to the past, and one plain timeflake in 16 looks like a UUID without a time.
-- So such an id is kept from a year before its key's first plain timeflake, if those explain more such ids
-- than the key's far ones do. This gives that limit in milliseconds.
CREATE FUNCTION _timeflake.lookalikes_kept_from(far_ids bigint, plain_ids bigint, first_plain_ms bigint)
  RETURNS float8
  LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  start CONSTANT float8 := first_plain_ms - date_part('epoch', interval '1 year') * 1000;
  share_since_start CONSTANT float8 := (date_part('epoch', now()) * 1000 - start) / 2 ^ 48;
BEGIN
  RETURN CASE WHEN far_ids = 0 THEN 0
              WHEN plain_ids / 15.0 >= far_ids * share_since_start THEN start
              ELSE 'infinity' END;
END $$;

-- The rows of all keys: the 'far' misfits, which are old whatever else is known, or the 'rest', or
-- 'all'. They are read table by table, so that no statement grows with their number. A table with
-- more rows than there are wanted ids gives only those. A row without an id says that a key could
-- not be read.
CREATE FUNCTION _timeflake.key_rows(job _timeflake.job, part text, wanted uuid[])
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz, is_misfit boolean)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- An index finds a few ids. CASE keeps the planner from estimating each of many.
  is_wanted CONSTANT text := format(
    CASE WHEN cardinality(wanted) > 10000 THEN 'CASE WHEN %s THEN true END' ELSE '(%s)' END,
    '$3 IS NULL OR id OPERATOR(pg_catalog.=) ANY ($3)');
  template CONSTANT text := CASE part
    WHEN 'far' THEN 'SELECT $1, id, own_time, true FROM (%1$s) k '
                    'WHERE may_change AND _timeflake.is_far_misfit(id, own_time) AND ' || is_wanted
    WHEN 'rest' THEN
      'SELECT $1, id, own_time, '
      '       _timeflake.is_misfit(id, own_time) '
      '       OR own_time IS NULL AND may_change AND _timeflake.is_unordered(id) '
      '          AND _timeflake.unix_ms(id)::pg_catalog.float8 OPERATOR(pg_catalog.<) ('
      '            SELECT _timeflake.lookalikes_kept_from('
      '                     pg_catalog.count(*) FILTER (WHERE _timeflake.is_far_misfit(id, own_time)), '
      '                     pg_catalog.count(*) FILTER (WHERE _timeflake.is_plain(id)), '
      '                     pg_catalog.min(_timeflake.unix_ms(id)) FILTER (WHERE _timeflake.is_plain(id))) '
      '            FROM (%1$s) other) '
      -- Without OFFSET, a parallel plan would read the other ids even if no row asks.
      'FROM (SELECT * FROM (%1$s) k '
      '      WHERE NOT _timeflake.is_far_misfit(id, own_time) AND NOT _timeflake.is_sentinel(id) '
      '        AND (may_change OR NOT _timeflake.is_misfit(id, own_time)) OFFSET 0) k'
    WHEN 'all' THEN 'SELECT $1, id, own_time, NULL::boolean FROM (%1$s) k WHERE ' || is_wanted
  END;
  key _timeflake.key;
  query text;
  is_larger boolean;
BEGIN
  key_number := 0;
  FOREACH key IN ARRAY job.keys LOOP
    key_number := key_number + 1;
    CONTINUE WHEN job.undo
               OR _timeflake.family_obstacle(key.relation::oid, job.owners) IS NOT NULL;
    query := format(template, _timeflake.key_query(key, job.time_zone));
    is_larger := wanted IS NOT NULL
                 AND coalesce(_timeflake.estimated_rows(key.relation::oid), 1000)
                       > cardinality(wanted);
    BEGIN
      PERFORM set_config('search_path', job.search_path, true);
      RETURN QUERY EXECUTE query USING key_number, job.fallback_time, CASE WHEN is_larger THEN wanted END;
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

-- Among the rest, a misfit is old unless it fits the time of another key's row, or a map gave it
-- out: an id changes once, even if its row's time has been edited since. Those are left out.
CREATE FUNCTION _timeflake.judged_rest(job _timeflake.job)
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz, is_old boolean)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH key_rows AS MATERIALIZED (
    SELECT * FROM _timeflake.key_rows(job, 'rest'::text, NULL::uuid[])
  ), kept AS (
    SELECT r.id FROM key_rows r WHERE NOT r.is_misfit AND r.own_time IS NOT NULL
    UNION ALL
    SELECT p.new_id FROM _timeflake.stored_pairs(job) AS p
  )
  SELECT * FROM key_rows r WHERE r.is_misfit AND NOT EXISTS (SELECT FROM kept WHERE kept.id = r.id)
  UNION ALL
  SELECT * FROM key_rows r WHERE r.is_misfit IS NOT TRUE;
END $$;

-- The planner inlines this, which saves storing every row once more.
CREATE FUNCTION _timeflake.old_rows(job _timeflake.job)
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz)
  STABLE
BEGIN ATOMIC
  SELECT key_number, id, own_time FROM _timeflake.key_rows(job, 'far'::text, NULL::uuid[]) WHERE is_misfit
  UNION ALL
  SELECT key_number, id, own_time FROM _timeflake.judged_rest(job) WHERE is_old;
END;

-- The far misfits of a key, counted where they are. Without a count, it could not be read.
CREATE FUNCTION _timeflake.count_far(job _timeflake.job, key _timeflake.key) RETURNS _timeflake.far_count
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query CONSTANT text := format(
    'SELECT coalesce(pg_catalog.sum(ids) FILTER (WHERE is_far), 0), '
    '       coalesce(pg_catalog.bit_or(versions) FILTER (WHERE is_far), 0), '
    '       pg_catalog.bool_or(lacks_times) FILTER (WHERE is_far), '
    '       coalesce(pg_catalog.bit_or(versions) FILTER (WHERE NOT is_far), 0) '
    'FROM (SELECT may_change AND _timeflake.is_far_misfit(id, own_time) AS is_far, '
    '             pg_catalog.count(*) AS ids, pg_catalog.bit_or(_timeflake.version_bit(id)) AS versions, '
    '             pg_catalog.bool_or(_timeflake.is_out_of_range(coalesce(own_time, $1)) IS NOT FALSE) '
    '               AS lacks_times '
    '      FROM (%1$s) k GROUP BY 1) groups',
    _timeflake.key_query(key, job.time_zone));
  counted _timeflake.far_count := (key.relation, key.column_name, 0::bigint, 0, false, 0);
BEGIN
  IF NOT job.undo AND _timeflake.family_obstacle(key.relation::oid, job.owners) IS NULL THEN
    PERFORM set_config('search_path', job.search_path, true);
    EXECUTE query INTO counted.ids, counted.versions, counted.may_lack_times, counted.other_versions
      USING job.fallback_time;
  END IF;
  RAISE SQLSTATE 'TFEND';
EXCEPTION
  WHEN SQLSTATE 'TFEND' THEN
    RETURN counted;
  WHEN lock_not_available OR transaction_rollback OR syntax_error_or_access_rule_violation THEN
    counted.ids := NULL;
    RETURN counted;
END $$;

CREATE FUNCTION _timeflake.far_counts(job _timeflake.job) RETURNS _timeflake.far_count[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(SELECT _timeflake.count_far(job, k) FROM unnest(job.keys) AS k);
END $$;
