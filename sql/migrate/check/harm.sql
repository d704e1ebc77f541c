-- What would let a run commit, and leave the database broken.

-- Such a trigger is how tools capture changes. The run would turn it off, as it does all others.
CREATE FUNCTION _timeflake.trigger_blockers(scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  for_each_row CONSTANT integer := 1;
  on_insert_or_delete CONSTANT integer := 4 | 8;
  on_update CONSTANT integer := 16;
  written CONSTANT oid[] := _timeflake.written_tables(scanned);
  columns CONSTANT _timeflake.column[] := ARRAY(SELECT _timeflake.derived(scanned.written));
BEGIN
  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         format('%I on %s', t.tgname, r.relation),
         format('trigger %I on %s is ENABLE ALWAYS, and would miss the changes', t.tgname, r.relation),
         'If nothing depends on it, run ALTER TABLE ... DISABLE TRIGGER first, '
         'and ENABLE ALWAYS TRIGGER afterwards.'
  FROM pg_trigger t
  JOIN _timeflake.ranges(scope) AS r ON r.relation = t.tgrelid
  WHERE t.oid IN (SELECT _timeflake.silenced_triggers(written))
    AND t.tgenabled = 'A'
    AND (t.tgtype::integer & on_update <> 0
           AND (cardinality(t.tgattr::smallint[]) = 0 OR EXISTS (
                  SELECT FROM pg_attribute a
                  JOIN unnest(columns) AS c ON (c.relation, c.column_name) = (a.attrelid, a.attname)
                  WHERE a.attrelid = t.tgrelid AND a.attnum = ANY (t.tgattr)))
         OR r.moves_within IS NOT NULL
           AND t.tgtype::integer & on_insert_or_delete <> 0
           AND t.tgtype::integer & for_each_row <> 0)
  ORDER BY r.relation, t.tgname;
END $$;

CREATE FUNCTION _timeflake.rule_blockers(scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         format('%I on %s', r.rulename, r.ev_class::regclass),
         format('rule %I on %s could skip rows of the UPDATE', r.rulename, r.ev_class::regclass),
         'Run ALTER TABLE ... DISABLE RULE first, and enable it afterwards.'
  FROM pg_rewrite r
  WHERE r.ev_class IN (SELECT _timeflake.targets(scope, scanned)) AND r.ev_type = '2' AND r.ev_enabled <> 'D';
END $$;

-- A time from a document is one of its other fields, unless the expression could be reading an id.
CREATE FUNCTION _timeflake.generated_time_blockers(request _timeflake.request, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'generated_always',
         _timeflake.label(g.relation, g.column_name),
         format('the times in %s.%I are generated from the old ids, and would be lost',
                g.relation, g.column_name),
         'Make it a plain column first, with ALTER COLUMN ... DROP EXPRESSION.'
  FROM _timeflake.generated_from(scanned.written) AS g
  JOIN pg_attribute a ON (a.attrelid, a.attname) = (g.relation, g.column_name)
  JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
  WHERE NOT request.undo AND a.attinhcount = 0
    AND (d.adbin::text ~ format('resulttype %s ', 'uuid'::regtype::oid)
         OR EXISTS (SELECT FROM _timeflake.functions_in(d.adbin::text) AS f WHERE NOT f.is_built_in)
         OR EXISTS (SELECT FROM unnest(scanned.written) AS w
                    WHERE w.relation = g.relation
                      AND w.column_name = ANY (_timeflake.columns_in(d.adrelid, d.adbin::text))
                      AND _timeflake.column_type(w.relation, w.column_name) <> ALL ('{json,jsonb}'::regtype[])))
    AND _timeflake.base_type(a.atttypid) = ANY ('{timestamptz,timestamp,date}'::regtype[]);
END $$;

-- Random ids spread over even ranges. A bound beyond the year 3000 can mean nothing else.
CREATE FUNCTION _timeflake.even_range_blockers(request _timeflake.request, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  year_3000 CONSTANT text := encode(uuid_send(_timeflake.first_id_from('3000-01-01Z'::timestamptz)), 'hex');
BEGIN
  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         c.relation::text,
         format('%s is split into even ranges of %I, and all time-ordered ids would share one partition',
                c.relation, c.column_name),
         'Partition it by HASH, or skip the key.'
  FROM unnest(scanned.written) AS c
  JOIN pg_partitioned_table p ON p.partrelid = c.relation AND p.partstrat = 'r'
  JOIN pg_attribute a ON (a.attrelid, a.attnum, a.attname) = (p.partrelid, p.partattrs[0], c.column_name)
  JOIN pg_inherits i ON i.inhparent = p.partrelid
  JOIN pg_class part ON part.oid = i.inhrelid
  LEFT JOIN regexp_matches(lower(replace(pg_get_expr(part.relpartbound, 0), '-', '')),
                           '[(]''([0-9a-f]+)''[,)]', 'g') AS bound ON true
  WHERE NOT request.undo
  GROUP BY c.relation, c.column_name
  HAVING count(DISTINCT part.oid) > 1
     AND bool_or(bound[1] COLLATE "C" > year_3000 AND NOT starts_with(bound[1], 'ffffffffffff'));
END $$;
