-- Counts a key's ids where they are, in one pass.

CREATE FUNCTION _timeflake.count_key(key _timeflake.key, time_zone text, fallback_time timestamptz,
                                     search_path text)
  RETURNS _timeflake.key_count
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Most rows are far misfits, so the dearer tests come after that one.
  query CONSTANT text := format(
    'SELECT CASE WHEN _timeflake.is_far_misfit(id, own_time) THEN %2$L::pg_catalog."char" '
    '            WHEN id IS NULL OR _timeflake.is_sentinel(id) THEN %3$L '
    '            WHEN _timeflake.is_misfit(id, own_time) THEN %4$L '
    '            WHEN _timeflake.differs_from(id, own_time) THEN %5$L ELSE %6$L END, '
    '       _timeflake.uuid_version(id), may_change, pg_catalog.count(*), pg_catalog.count(own_time), '
    '       pg_catalog.min(own_time), pg_catalog.max(own_time), pg_catalog.bool_or(id_inside) '
    'FROM (%1$s) k GROUP BY 1, 2, 3',
    _timeflake.key_query(key, time_zone), 'F', '-', 'M', 'D', '=');
  default_kind CONSTANT text := _timeflake.default_kind(key.relation, key.column_name);
  counted _timeflake.key_count;
BEGIN
  WITH groups AS (
    SELECT g.*,
           standing <> '-' AS has_ids,
           standing = 'F' AND may_change AS is_far,
           standing IN ('F', 'M') AND may_change AS is_misfit,
           standing IN ('D', '=') AS is_timed,
           coalesce(1 << version, _timeflake.all_versions()) AS bits
    FROM _timeflake.probe(key.relation, query, search_path)
      AS g (standing "char", version integer, may_change boolean, amount bigint, with_time bigint,
            earliest timestamptz, latest timestamptz, id_inside boolean)
  )
  SELECT key.relation,
         key.column_name,
         CASE WHEN NOT _timeflake.is_text_column(key.relation, key.column_name) THEN true
              WHEN bool_or(has_ids AND may_change OR is_timed AND version = 7) THEN true
              WHEN bool_or(has_ids) THEN (2 * sum(amount) FILTER (WHERE is_timed)
                                            > sum(amount) FILTER (WHERE has_ids)) IS TRUE
              WHEN bool_or(id_inside) THEN false
              -- Without any value, that is NULL.
              ELSE _timeflake.makes_ids(default_kind) OR default_kind IS NULL AND bool_or(id_inside) IS NULL END,
         coalesce(sum(amount) FILTER (WHERE has_ids), 0),
         coalesce(bit_or(bits) FILTER (WHERE has_ids), 0),
         coalesce(sum(amount) FILTER (WHERE is_far), 0),
         coalesce(bit_or(bits) FILTER (WHERE is_far), 0),
         bool_or(with_time < amount AND _timeflake.is_out_of_range(fallback_time) IS NOT FALSE
                 OR _timeflake.is_out_of_range(earliest)
                 OR _timeflake.is_out_of_range(latest)) FILTER (WHERE is_far),
         coalesce(sum(amount) FILTER (WHERE is_misfit AND (version IN (1, 4)) IS NOT TRUE), 0),
         bool_or(latest > now() + interval '24 hours') FILTER (WHERE is_misfit),
         coalesce(sum(amount) FILTER (WHERE standing = 'D'), 0)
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
