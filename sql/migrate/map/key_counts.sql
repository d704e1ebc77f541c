-- Counts a key's ids where they are, in one pass.

CREATE FUNCTION _timeflake.count_key(key _timeflake.key, time_zone text, fallback_time timestamptz,
                                     search_path text)
  RETURNS _timeflake.key_count
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- With groups of booleans the planner expects few, and counts in parallel. Most rows are far, and spared the rest.
  -- Each column of a group costs time, so the third is NULL where there is no id.
  query CONSTANT text := format(
    'SELECT may_change, _timeflake.is_far_misfit(id, own_time), '
    '       CASE WHEN _timeflake.is_far_misfit(id, own_time) THEN true '
    '            WHEN NOT _timeflake.is_sentinel(id) THEN _timeflake.is_misfit(id, own_time) END, '
    '       pg_catalog.bit_or(1 OPERATOR(pg_catalog.<<) coalesce(_timeflake.uuid_version(id), 16)), '
    '       pg_catalog.count(*), pg_catalog.count(own_time), '
    '       pg_catalog.count(*) FILTER (WHERE NOT _timeflake.is_far(id) AND _timeflake.differs_from(id, own_time)), '
    '       pg_catalog.min(own_time), pg_catalog.max(own_time), pg_catalog.bool_or(id_inside) '
    'FROM (%s) k GROUP BY 1, 2, 3',
    _timeflake.key_query(key, time_zone));
  -- Such an id may have any digit where a version would stand.
  no_version CONSTANT integer := 1 << 16;
  version_7 CONSTANT integer := 1 << 7;
  default_kind CONSTANT text := _timeflake.default_kind(key.relation, key.column_name);
  counted _timeflake.key_count;
BEGIN
  WITH groups AS (
    SELECT g.*,
           is_far_misfit AND may_change AS is_far,
           is_misfit AND may_change AS is_old,
           is_misfit IS NOT NULL AS has_ids,
           is_misfit IS FALSE AS is_timed,
           CASE WHEN versions & no_version = 0 THEN versions ELSE _timeflake.all_versions() END AS digits
    FROM _timeflake.probe(key.relation, query, search_path)
      AS g (may_change boolean, is_far_misfit boolean, is_misfit boolean, versions integer, amount bigint,
            with_time bigint, differing bigint, earliest timestamptz, latest timestamptz, id_inside boolean)
  )
  SELECT key.relation,
         key.column_name,
         CASE WHEN NOT _timeflake.is_text_column(key.relation, key.column_name) THEN true
              WHEN bool_or(has_ids AND may_change OR is_timed AND versions & version_7 <> 0) THEN true
              WHEN bool_or(has_ids) THEN (2 * sum(amount) FILTER (WHERE is_timed)
                                            > sum(amount) FILTER (WHERE has_ids)) IS TRUE
              WHEN bool_or(id_inside) THEN false
              -- Without any value, that is NULL.
              ELSE _timeflake.makes_ids(default_kind) OR default_kind IS NULL AND bool_or(id_inside) IS NULL END,
         coalesce(sum(amount) FILTER (WHERE has_ids), 0),
         coalesce(bit_or(digits) FILTER (WHERE has_ids), 0),
         coalesce(sum(amount) FILTER (WHERE is_far), 0),
         coalesce(bit_or(digits) FILTER (WHERE is_far), 0),
         bool_or(with_time < amount AND _timeflake.is_out_of_range(fallback_time) IS NOT FALSE
                 OR _timeflake.is_out_of_range(earliest)
                 OR _timeflake.is_out_of_range(latest)) FILTER (WHERE is_far),
         coalesce(bit_or(versions) FILTER (WHERE is_old), 0),
         bool_or(latest > now() + interval '24 hours') FILTER (WHERE is_old),
         coalesce(sum(differing) FILTER (WHERE is_timed), 0)
  INTO counted
  FROM groups;
  RETURN counted;
END $$;

-- For each key that can be read.
CREATE FUNCTION _timeflake.count_keys(request _timeflake.request, scope _timeflake.scope)
  RETURNS _timeflake.key_count[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT _timeflake.count_key(k, request.time_zone, request.fallback_time, request.search_path)
    FROM unnest(request.keys) AS k
    WHERE NOT request.undo AND _timeflake.family_obstacle(k.relation::oid, scope.access) IS NULL);
END $$;
