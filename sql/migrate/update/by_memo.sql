-- The UPDATE of one table in a single pass, with the map's pairs in memory.

CREATE FUNCTION _timeflake.fits_memo(request _timeflake.request, scope _timeflake.scope,
                                     scanned _timeflake.scanned)
  RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  least_bytes_in_a_row CONSTANT integer := 60;
  stored CONSTANT numeric := (
    SELECT coalesce(sum(pg_relation_size(map)), 0) / least_bytes_in_a_row
    FROM unnest(scope.existing_map || CASE WHEN scanned.is_borrowing THEN scope.other_maps END) AS map);
BEGIN
  -- An undo reverts a borrowed pair only in some columns, and a shard does not have the memo.
  RETURN stored + _timeflake.count_new_pairs(request, scanned) < _timeflake.memo_room()
     AND NOT (request.undo AND _timeflake.has_borrowed(scope.existing_map))
     AND NOT _timeflake.has_extension('citus'::name);
END $$;

-- Puts the statements that fill and free the memo around the UPDATEs.
CREATE FUNCTION _timeflake.with_memo(request _timeflake.request, scope _timeflake.scope, updates _timeflake.step[])
  RETURNS SETOF _timeflake.step
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'memo', statement, NULL::regclass
  FROM unnest(ARRAY[
    'SELECT _timeflake.open_memo()',
    -- PostgreSQL's sort can be cancelled, and the memo's own cannot.
    format('SELECT pg_catalog.count(_timeflake.memorize(old_id, new_id)) '
           'FROM (SELECT old_id, new_id FROM %s m ORDER BY old_id) pairs',
           _timeflake.pairs(request, scope, NULL::regclass, NULL::name))]) AS statement;
  RETURN QUERY SELECT * FROM unnest(updates);
  RETURN QUERY SELECT 'update', 'SELECT _timeflake.close_memo()', NULL::regclass;
END $$;

CREATE FUNCTION _timeflake.update_by_memo(relation regclass, columns name[]) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  assignments text;
  is_changed text;
BEGIN
  SELECT string_agg(format('%I = %s', a.attname,
                           _timeflake.new_value(a.attname, base_type, recalled,
                                                '_timeflake.recall_in'::text, ''::text)),
                    ', '),
         -- In the order of the assignments, so that the memo's last answer serves the first that changes.
         string_agg(CASE _timeflake.type_class(base_type)
                      WHEN 'uuid' THEN recalled || ' IS NOT NULL'
                      ELSE format('_timeflake.recalls_any_in(t.%I::pg_catalog.text)', a.attname)
                    END, ' OR ' ORDER BY a.attnum)
  INTO assignments, is_changed
  FROM pg_attribute a,
       _timeflake.base_type(a.atttypid) AS base_type,
       format('_timeflake.recall(t.%I::pg_catalog.uuid)', a.attname) AS recalled
  WHERE a.attrelid = relation AND a.attname = ANY (columns);

  RETURN format('UPDATE %s t SET %s WHERE (%s)%s', _timeflake.alone(relation), assignments, is_changed,
                _timeflake.reporting(relation, 't'::name, 't'::name));
END $$;
