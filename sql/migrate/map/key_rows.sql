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

-- The time of the row t.
CREATE FUNCTION _timeflake.own_time(relation regclass, time_column name, time_zone text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(
    CASE _timeflake.column_type(relation, time_column)
      WHEN 'timestamptz'::regtype THEN 't.%1$I::pg_catalog.timestamptz'
      WHEN 'timestamp'::regtype THEN '_timeflake.in_zone(t.%1$I::timestamp, %2$L::pg_catalog.text)'
      WHEN 'date'::regtype
        THEN '_timeflake.in_zone(_timeflake.midnight(t.%1$I::pg_catalog.date), '
             '%2$L::pg_catalog.text)'
      WHEN 'bigint'::regtype THEN '_timeflake.from_unix_number(t.%1$I::bigint)'
      WHEN 'integer'::regtype THEN '_timeflake.from_unix_number(t.%1$I::bigint)'
      ELSE 'NULL::pg_catalog.timestamptz'
    END,
    time_column,
    -- Without the colon, CET would mean the abbreviation, which has no summer time.
    ':' || coalesce(time_zone, 'UTC'));
END $$;

-- A query for the id and own_time of each of a key's rows, and whether that id may_change. A text value
-- that is no whole id has none, but may have an id_inside.
CREATE FUNCTION _timeflake.key_query(key _timeflake.key, time_zone text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  own_time CONSTANT text := _timeflake.own_time(key.relation, key.time_column, time_zone);
  text_rows CONSTANT text := format(
    '(SELECT _timeflake.whole_id(t.%1$I::pg_catalog.text) AS id, %2$s AS own_time, t.%1$I::pg_catalog.text AS value, '
    '        pg_catalog.octet_length(t.%1$I::pg_catalog.text) OPERATOR(pg_catalog.=) 36 AS has_hyphens '
    ' FROM %3$s t OFFSET 0)',
    key.column_name, own_time, key.relation);
BEGIN
  IF _timeflake.is_text_column(key.relation, key.column_name) THEN
    RETURN format(
      'SELECT id, own_time, id IS NULL AND _timeflake.may_hold_ids(value) AS id_inside, '
      '       _timeflake.is_made_at_random(id, has_hyphens) '
      '       AND (has_hyphens OR (SELECT pg_catalog.sum(_timeflake.vote_for_digests(id)) '
      '                            FROM %1$s other WHERE NOT has_hyphens) OPERATOR(pg_catalog.<) 0) '
      '         AS may_change '
      'FROM %1$s t',
      text_rows);
  END IF;
  RETURN format(
    'SELECT t.%I::pg_catalog.uuid AS id, %s AS own_time, false AS id_inside, true AS may_change FROM %s t',
    key.column_name, own_time, _timeflake.shielded(key.relation));
END $$;

-- That query for each key that can be read. Going back needs none.
CREATE FUNCTION _timeflake.key_queries(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (key_number integer, relation regclass, column_name name, query text)
  LANGUAGE plpgsql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT k.ordinality::integer, k.relation, k.column_name,
         _timeflake.key_query((k.relation, k.column_name, k.time_column)::_timeflake.key, request.time_zone)
  FROM unnest(request.keys) WITH ORDINALITY AS k
  WHERE NOT request.undo AND _timeflake.family_obstacle(k.relation::oid, scope.access) IS NULL;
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

-- The far misfits of all keys, which are old whatever else is known. They are read table by table, so that
-- no statement grows with their number. A table with more rows than there are wanted ids gives only those.
CREATE FUNCTION _timeflake.far_rows(request _timeflake.request, scope _timeflake.scope, wanted uuid[])
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- An index finds a few ids. CASE keeps the planner from estimating each of many.
  is_wanted CONSTANT text := format(
    CASE WHEN cardinality(wanted) > 10000 THEN 'CASE WHEN %s THEN true END' ELSE '(%s)' END,
    '$1 IS NULL OR id OPERATOR(pg_catalog.=) ANY ($1)');
  template CONSTANT text :=
    'SELECT id, own_time FROM (%s) k WHERE may_change AND _timeflake.is_far_misfit(id, own_time) AND %s';
BEGIN
  RETURN QUERY
  SELECT k.key_number, r.*
  FROM _timeflake.key_queries(request, scope) AS k,
       _timeflake.probe(
         k.relation, format(template, k.query, is_wanted), request.search_path,
         CASE WHEN coalesce(_timeflake.estimated_rows(k.relation::oid), 1000) > cardinality(wanted) THEN wanted END)
         AS r (id uuid, own_time timestamptz);
END $$;

-- The other rows, but for sentinels and for misfits that may not change.
CREATE FUNCTION _timeflake.near_rows(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz, is_misfit boolean)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  template CONSTANT text :=
    'SELECT id, own_time, '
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
    '        AND (may_change OR NOT _timeflake.is_misfit(id, own_time)) OFFSET 0) k';
BEGIN
  RETURN QUERY
  SELECT k.key_number, r.*
  FROM _timeflake.key_queries(request, scope) AS k,
       _timeflake.probe(k.relation, format(template, k.query), request.search_path)
         AS r (id uuid, own_time timestamptz, is_misfit boolean);
END $$;

-- Among those, a misfit is old unless it fits the time of another key's row, or a map gave it
-- out: an id changes once, even if its row's time has been edited since. Such rows are left out.
CREATE FUNCTION _timeflake.judged_near_rows(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz, is_old boolean)
  LANGUAGE plpgsql VOLATILE ROWS 20000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH near AS MATERIALIZED (
    SELECT * FROM _timeflake.near_rows(request, scope)
  ), kept AS (
    SELECT r.id FROM near r WHERE NOT r.is_misfit AND r.own_time IS NOT NULL
    UNION ALL
    SELECT p.new_id FROM _timeflake.stored_pairs(request, scope) AS p
  )
  SELECT * FROM near r WHERE r.is_misfit AND NOT EXISTS (SELECT FROM kept WHERE kept.id = r.id)
  UNION ALL
  SELECT * FROM near r WHERE NOT r.is_misfit;
END $$;

-- The planner inlines this, which saves storing every row once more.
CREATE FUNCTION _timeflake.old_rows(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (key_number integer, id uuid, own_time timestamptz)
  STABLE
BEGIN ATOMIC
  SELECT key_number, id, own_time FROM _timeflake.far_rows(request, scope, NULL::uuid[])
  UNION ALL
  SELECT key_number, id, own_time FROM _timeflake.judged_near_rows(request, scope) WHERE is_old;
END;
