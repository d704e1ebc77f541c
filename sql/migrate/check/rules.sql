-- The rules that a changed row must keep, which trial.sql tries.

CREATE FUNCTION _timeflake.check_rules(scope _timeflake.scope) RETURNS SETOF _timeflake.rule
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  set_aside CONSTANT oid[] := ARRAY(
    SELECT tree.constraint_id
    FROM _timeflake.with_copies(_timeflake.unvalidated_checks(scope)) AS tree
    JOIN pg_constraint c ON c.oid = tree.constraint_id
    WHERE tree.depth = 0 OR NOT c.conislocal AND c.coninhcount = 1);
BEGIN
  RETURN QUERY
  SELECT c.conrelid::regclass,
         format('constraint %I', c.conname),
         c.coninhcount > 0,
         ARRAY(SELECT a.attname FROM pg_attribute a
               WHERE a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey) AND a.attnum > 0),
         coalesce(pg_get_expr(c.conbin, c.conrelid),
                  (SELECT format('pg_catalog.num_nulls(%I) OPERATOR(pg_catalog.=) 0', a.attname)
                   FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (c.conrelid, c.conkey[1]))),
         NULL::text,
         c.oid = ANY (set_aside),
         c.oid <> ALL (set_aside)
           AND (NOT c.convalidated OR _timeflake.may_drift(c.conbin::text)),
         NULL::text
  FROM pg_constraint c
  WHERE c.conrelid = ANY (scope.tables)
    AND (c.contype = 'c' OR c.contype = 'n' AND NOT c.convalidated)
    AND to_jsonb(c) ->> 'conenforced' IS DISTINCT FROM 'false'
    -- A trial row lacks the table's type.
    AND 0 <> ALL (coalesce(c.conkey, '{}'))
    -- Such a function may look a new id up in a table, where a trial has only the old ones.
    AND NOT (EXISTS (SELECT FROM _timeflake.functions_in(c.conbin::text) AS f
                     WHERE f.volatility <> 'i' AND NOT f.is_built_in)
             AND EXISTS (SELECT FROM unnest(scope.changing) AS each_one
                         WHERE each_one.relation = c.conrelid
                           AND each_one.column_name = ANY (_timeflake.columns_in(c.conrelid, c.conbin::text)))
             AND c.oid <> ALL (set_aside));
END $$;

-- A new id is as unique as its old one. What is computed from it may not be, and a mixed column
-- may have both.
CREATE FUNCTION _timeflake.unique_rules(scope _timeflake.scope, mixed _timeflake.column[])
  RETURNS SETOF _timeflake.rule
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT i.indrelid::regclass,
         format('unique index %I', index.relname),
         index.relispartition,
         plain.names || _timeflake.columns_in(i.indrelid, concat(i.indexprs, i.indpred)),
         concat_ws(' AND ',
                   coalesce(pg_get_expr(i.indpred, i.indrelid), 'true'),
                   CASE WHEN to_jsonb(i) ->> 'indnullsnotdistinct' IS DISTINCT FROM 'true'
                        THEN format('pg_catalog.num_nulls(%s) OPERATOR(pg_catalog.=) 0', key.parts) END),
         key.parts,
         false,
         false,
         NULL::text
  FROM _timeflake.ranges(scope) AS r
  JOIN pg_index i ON i.indrelid = r.relation AND i.indisunique
  JOIN pg_class index ON index.oid = i.indexrelid
  CROSS JOIN LATERAL (
    SELECT array_agg(a.attname) AS names,
           bool_or(a.attgenerated <> ''
                   OR (r.relation, a.attname)::_timeflake.column = ANY (mixed))
             AS may_collide
    FROM pg_attribute a
    WHERE a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)) AS plain
  CROSS JOIN LATERAL (
    SELECT string_agg(pg_get_indexdef(i.indexrelid, place, false), ', ') AS parts
    FROM generate_series(1, i.indnkeyatts::integer) AS place) AS key
  WHERE i.indexprs IS NOT NULL
     OR i.indpred IS NOT NULL
     OR plain.may_collide
     OR r.moves_within <> r.relation;
END $$;

-- Computing a value tries its domain, its generating expression, or the keys of its JSON objects.
CREATE FUNCTION _timeflake.column_rules(scope _timeflake.scope, mixed _timeflake.column[])
  RETURNS SETOF _timeflake.rule
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT r.relation,
         format('the definition of column %I', a.attname),
         a.attinhcount > 0 AND a.attnotnull = coalesce(above.attnotnull, a.attnotnull),
         ARRAY[a.attname],
         format(CASE WHEN a.attnotnull THEN 'pg_catalog.num_nulls(%I) OPERATOR(pg_catalog.=) 0'
                     ELSE 'pg_catalog.num_nulls(%I) IS NOT NULL' END, a.attname),
         NULL::text,
         false,
         false,
         NULL::text
  FROM _timeflake.ranges(scope) AS r
  JOIN pg_attribute a ON a.attrelid = r.relation AND a.attnum > 0
  JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN pg_attribute above ON (above.attrelid, above.attname) = (r.moves_within, a.attname)
  WHERE a.attgenerated <> ''
     OR a.attnotnull AND NOT above.attnotnull
     OR (r.relation, a.attname)::_timeflake.column = ANY (mixed)
        AND _timeflake.column_class(r.relation, a.attname) IN ('jsonb', 'jsonb[]')
     OR t.typtype = 'd' AND (t.typbasetype <> _timeflake.base_type(t.oid)
                             OR t.oid IN (SELECT c.contypid FROM pg_constraint c));
END $$;

CREATE FUNCTION _timeflake.partition_rules(scope _timeflake.scope) RETURNS SETOF _timeflake.rule
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT r.moves_within,
         'the partition bounds',
         false,
         ARRAY(SELECT DISTINCT k.column_name
               FROM _timeflake.partition_keys() AS k
               WHERE k.relation = ANY (_timeflake.family(r.moves_within::oid))),
         format('(%s) IS TRUE',
                string_agg(coalesce(pg_get_partition_constraintdef(c.oid), 'true'), ' OR ')),
         NULL::text,
         false,
         false,
         NULL::text
  FROM _timeflake.ranges(scope) AS r
  JOIN pg_class c ON c.oid = r.relation AND c.relkind = 'r'
  WHERE r.moves_within IS NOT NULL
  GROUP BY r.moves_within;
END $$;

-- A subscriber loses a row that leaves a row filter, and gets a second one that enters it.
CREATE FUNCTION _timeflake.filter_rules(scope _timeflake.scope) RETURNS SETOF _timeflake.rule
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT f.table_id::regclass,
         format('the row filter in publication %I', f.publication),
         f.table_id <> f.published_as,
         f.columns,
         format('(%s) %s', f.condition, side),
         NULL::text,
         true,
         false,
         'Its subscribers would lose or gain rows. '
         'During the run, a row filter must pass both ids of a row, or neither.'
  FROM _timeflake.row_filters(scope.tables) AS f, unnest('{IS TRUE,IS NOT TRUE}'::text[]) AS side;
END $$;

CREATE FUNCTION _timeflake.rules(scope _timeflake.scope, mixed _timeflake.column[])
  RETURNS SETOF _timeflake.rule
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.check_rules(scope);
  RETURN QUERY SELECT * FROM _timeflake.unique_rules(scope, mixed);
  RETURN QUERY SELECT * FROM _timeflake.column_rules(scope, mixed);
  RETURN QUERY SELECT * FROM _timeflake.partition_rules(scope);
  RETURN QUERY SELECT * FROM _timeflake.filter_rules(scope);
END $$;
