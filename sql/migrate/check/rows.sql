-- What stops a rekey, and shows only in the rows as they are.

CREATE FUNCTION _timeflake.time_blockers(request _timeflake.request, scope _timeflake.scope,
                                         scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM unnest(scanned.sightings) AS s WHERE s.may_lack_times) THEN
    RETURN;
  END IF;
  RETURN QUERY
  WITH faulty AS (
    SELECT d.key_number, d.created_at IS NULL AS is_null, count(*) AS ids
    FROM _timeflake.dated_ids(request, scope) AS d
    WHERE _timeflake.is_out_of_range(d.created_at) IS NOT FALSE
    GROUP BY 1, 2
  )
  SELECT CASE WHEN is_null THEN 'null_value_not_allowed' ELSE 'datetime_field_overflow' END,
         k.relation::text,
         CASE WHEN NOT is_null
                THEN format('rows of %s whose time is out of range for a timeflake: %s', k.relation, ids)
              WHEN k.time_column IS NULL
                THEN format('key %s.%I has no time column', k.relation, k.column_name)
              ELSE format('rows of %s whose time is NULL: %s', k.relation, ids) END,
         CASE WHEN is_null
                THEN 'Give them a time column with their times (see "Times from an audit log" in '
                     'docs/migrating.md), or pass fallback_time.'
              ELSE 'Correct their times, or fallback_time, to lie between the years 1970 and 10889.' END
  FROM faulty
  JOIN unnest(request.keys) WITH ORDINALITY AS k ON k.ordinality = faulty.key_number
  ORDER BY k.ordinality;
END $$;

-- Rows get past a foreign key while its triggers are off. Then it cannot be added again.
-- And any foreign key, even one that is NOT VALID, checks a row that changes partition.
CREATE FUNCTION _timeflake.orphan_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  foreign_keys CONSTANT oid[] := _timeflake.foreign_keys(scope.changing);
  key record;
  query text;
  orphans bigint;
BEGIN
  FOR key IN
    SELECT c.conname, r.relation, source.oid::regclass AS source, c.confrelid::regclass AS target, pairs.*
    FROM pg_constraint c
    JOIN _timeflake.ranges(scope) AS r ON r.relation = c.conrelid
    -- Any row that may move into the partition must pass.
    JOIN pg_class source ON source.oid = coalesce(r.moves_within, r.relation)
    CROSS JOIN LATERAL (
      SELECT string_agg(format('t.%I IS NOT NULL', referencing.attname), ' AND ') AS is_set,
             string_agg(format('k.%I OPERATOR(%s.%s) t.%I', referenced.attname,
                               o.oprnamespace::regnamespace, o.oprname, referencing.attname),
                        ' AND ') AS is_equal
      FROM unnest(c.conkey, c.confkey, c.conpfeqop) AS pair (from_number, to_number, operator_id)
      JOIN pg_attribute referencing
        ON (referencing.attrelid, referencing.attnum) = (c.conrelid, pair.from_number)
      JOIN pg_attribute referenced
        ON (referenced.attrelid, referenced.attnum) = (c.confrelid, pair.to_number)
      JOIN pg_operator o ON o.oid = pair.operator_id) AS pairs
    WHERE c.contype = 'f' AND c.conparentid = 0
      AND to_jsonb(c) ->> 'conenforced' IS DISTINCT FROM 'false'
      AND CASE WHEN c.oid = ANY (foreign_keys) THEN c.convalidated
               ELSE r.moves_within IS NOT NULL END
      AND _timeflake.obstacle(source.oid, scope.access) IS NULL
      AND _timeflake.obstacle(c.confrelid, scope.access) IS NULL
  LOOP
    query := format(
      'SELECT pg_catalog.count(*) FROM %s t WHERE %s AND NOT EXISTS (SELECT 1 FROM %s k WHERE %s)',
      _timeflake.alone(key.source), key.is_set, _timeflake.alone(key.target), key.is_equal);
    BEGIN
      orphans := (SELECT amount
                  FROM _timeflake.probe(key.source, query, request.search_path) AS counted (amount bigint));
    EXCEPTION
      -- A foreign key may span columns of different collations. This query may not.
      WHEN indeterminate_collation THEN
        orphans := NULL;
    END;
    RETURN QUERY
    SELECT 'foreign_key_violation',
           format('%I on %s', key.conname, key.relation),
           format('rows of %s that break foreign key %I on %s: %s',
                  key.source, key.conname, key.relation, orphans),
           'Mend or delete those rows first, or drop that key.'
    WHERE orphans > 0;
  END LOOP;
END $$;

-- PostgreSQL checks such a constraint row by row, when some rows have their new ids and some their old.
CREATE FUNCTION _timeflake.exclusion_blockers(scanned _timeflake.scanned) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT DISTINCT 'exclusion_violation',
         format('%I on %s', c.conname, w.relation),
         format('exclusion constraint %I on %s compares ids by more than equality', c.conname, w.relation),
         'Drop it first, in the same transaction, and add it again after the rekey.'
  FROM _timeflake.derived(scanned.written) AS w
  JOIN pg_constraint c ON c.conrelid = w.relation AND c.contype = 'x'
  JOIN pg_index i ON i.indexrelid = c.conindid
  JOIN pg_attribute a ON (a.attrelid, a.attname) = (w.relation, w.column_name)
  WHERE w.column_name = ANY (_timeflake.columns_in(c.conrelid, i.indexprs::text))
     OR EXISTS (SELECT FROM unnest(c.conkey, c.conexclop) AS part (number, operator_id)
                JOIN pg_operator o ON o.oid = part.operator_id
                WHERE part.number = a.attnum AND o.oprname <> '=');
END $$;
