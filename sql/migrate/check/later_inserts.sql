-- Whether inserts will still work. It tries the rules on ids that are yet to be made, beside random ones.

-- A default runs with the rights of whoever inserts, also through a view.
CREATE FUNCTION _timeflake.execute_blockers(tables oid[], generator regprocedure)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF has_function_privilege('public', generator::oid, 'EXECUTE') THEN
    RETURN;
  END IF;
  RETURN QUERY
  WITH RECURSIVE entrances (entrance) AS (
    SELECT unnest(tables)
    UNION
    SELECT r.ev_class
    FROM entrances
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_class'::regclass, entrance)
    JOIN pg_rewrite r ON (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)
    WHERE pg_relation_is_updatable(r.ev_class, true) <> 0
  ), unable AS (
    SELECT string_agg(quote_ident(r.rolname), ', ' ORDER BY r.rolname) AS roles
    FROM pg_roles r
    WHERE NOT starts_with(r.rolname::text, 'pg_')
      AND NOT has_function_privilege(r.oid, generator::oid, 'EXECUTE')
      AND EXISTS (SELECT FROM entrances WHERE has_any_column_privilege(r.oid, entrance, 'INSERT'))
  )
  SELECT 'insufficient_privilege',
         generator::text,
         format('roles that may insert could not call the new default %s: %s', generator, roles),
         format('First run GRANT EXECUTE ON FUNCTION %s TO %s;', generator, roles)
  FROM unable
  WHERE roles IS NOT NULL;
END $$;

CREATE FUNCTION _timeflake.default_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT blocker.*
  FROM (SELECT d.generator, array_agg(d.relation::oid) AS tables
        FROM _timeflake.replaced_defaults(request, scope) AS d
        GROUP BY d.generator) AS used,
       _timeflake.execute_blockers(used.tables, used.generator) AS blocker;
END $$;

-- A query for 1,000 copies of one of a table's rows, each with a new id.
CREATE FUNCTION _timeflake.future_copies(relation regclass, column_name name, new_id text, needed name[])
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT format(
             'SELECT %L::pg_catalog.oid AS tableoid, %s '
             'FROM (SELECT %s FROM pg_catalog.generate_series(1, 1000) '
             'LEFT JOIN (SELECT * FROM %s LIMIT 1) t ON true OFFSET 0) t',
             relation::oid,
             string_agg(_timeflake.computed(relation, a.attname), ', '),
             string_agg(CASE WHEN a.attname <> column_name THEN format('t.%I', a.attname)
                             ELSE format('(%s)::%s AS %I', new_id,
                                         format_type(a.atttypid, a.atttypmod), a.attname) END, ', '),
             relation)
    FROM pg_attribute a
    WHERE a.attrelid = relation AND a.attname = ANY (_timeflake.inputs(relation, needed)));
END $$;

-- For each rule on a changing column, queries for how many future rows break it, with the job's
-- generator and with random ids. Unique rules count for every column of ids. The others count
-- only where the default changes, for it is the default that makes the rows' ids.
CREATE FUNCTION _timeflake.future_trials(request _timeflake.request, scope _timeflake.scope,
                                         scanned _timeflake.scanned, defaulted _timeflake.column[])
  RETURNS TABLE (relation regclass, subject text, is_unique boolean, is_on_the_id_alone boolean, queries text[])
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
  key_values CONSTANT _timeflake.column[] :=
    _timeflake.followers(_timeflake.key_columns(request));
BEGIN
  RETURN QUERY
  WITH rules AS MATERIALIZED (
    SELECT r.*, _timeflake.inputs(r.relation, r.columns) AS inputs
    FROM _timeflake.rules(scope, '{}'::_timeflake.column[]) AS r
    WHERE NOT r.is_inherited AND r.way_out IS NULL
  ), partition_keys AS MATERIALIZED (
    SELECT * FROM _timeflake.partition_keys()
  )
  SELECT r.relation,
         format('%s of %s', r.name, r.relation),
         r.unique_key IS NOT NULL,
         NOT EXISTS (SELECT FROM pg_attribute a
                     WHERE a.attrelid = r.relation AND a.attname = ANY (r.inputs)
                       AND a.attname <> c.column_name AND a.attgenerated = ''),
         ARRAY(SELECT format(
                        CASE WHEN r.unique_key IS NULL
                          THEN 'SELECT pg_catalog.count(*) FROM (%s) t '
                               'WHERE (%s) IS NOT FALSE AND (%s) IS FALSE'
                          ELSE 'SELECT 1000 OPERATOR(pg_catalog.-) pg_catalog.count(*) '
                               'FROM (SELECT DISTINCT %4$s FROM (%1$s) t) different'
                        END,
                        _timeflake.future_copies(
                          r.relation, c.column_name,
                          _timeflake.call(generator, way.spelling), needed),
                        coalesce(pg_get_partition_constraintdef(r.relation), 'true'),
                        r.condition, r.unique_key)
               FROM unnest(ARRAY[scope.generator, 'gen_random_uuid()'::regprocedure]) AS generator)
  FROM rules r
  JOIN unnest(scope.changing) AS c ON c.relation = r.relation AND c.column_name = ANY (r.inputs)
  JOIN pg_class own ON own.oid = r.relation
  CROSS JOIN LATERAL (
    SELECT coalesce(scope.spelling, _timeflake.default_spelling(c.relation, c.column_name)))
    AS way (spelling)
  CROSS JOIN array_cat(r.columns, ARRAY(
    SELECT k.column_name FROM partition_keys k
    WHERE k.relation IN (SELECT pg_partition_ancestors(r.relation)))) AS needed
  WHERE has_table_privilege(own.oid, 'SELECT')
    AND CASE WHEN r.unique_key IS NULL
          THEN (c.relation, c.column_name) IN (SELECT * FROM unnest(defaulted))
               -- A child's check may only say which rows belong in it.
               AND (own.relispartition OR c.relation IN (SELECT k.relation FROM unnest(request.keys) AS k))
          ELSE (_timeflake.column_class(c.relation, c.column_name) = 'uuid'
                OR (c.relation, c.column_name) IN (SELECT * FROM unnest(key_values)))
               AND (c.relation, c.column_name) IN (SELECT * FROM unnest(defaulted || scanned.written))
        END;
END $$;

CREATE FUNCTION _timeflake.future_blockers(request _timeflake.request, scope _timeflake.scope,
                                           scanned _timeflake.scanned, defaulted _timeflake.column[])
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
  reading_path CONSTANT text := _timeflake.reading_path(request, scope);
  trial record;
  query text;
  failures bigint[];
  error text;
BEGIN
  FOR trial IN SELECT * FROM _timeflake.future_trials(request, scope, scanned, defaulted) WHERE NOT request.undo LOOP
    failures := NULL;
    error := NULL;
    FOREACH query IN ARRAY trial.queries LOOP
      BEGIN
        failures := failures || (
          SELECT failed FROM _timeflake.probe(trial.relation, query, reading_path) AS counted (failed bigint));
      EXCEPTION
        WHEN integrity_constraint_violation OR data_exception OR plpgsql_error THEN
          failures := failures || 1000::bigint;
          error := coalesce(error, SQLERRM);
      END;
    END LOOP;

    IF trial.is_unique THEN
      -- Random ids collide too, in an index on a few digits.
      RETURN QUERY
      SELECT 'unique_violation', trial.subject,
             format('ids made close together share their first digits, and would collide in %s',
                    trial.subject),
             'Index the last digits instead.'
      WHERE failures[1] > 2 * failures[2] + 20;
    ELSE
      -- With other columns, it may be the copied row that does not suit any new id.
      RETURN QUERY
      SELECT 'check_violation', trial.subject,
             concat(format('the ids of %s would break %s', scope.generator, trial.subject), ': ' || error),
             'Change the constraint, or add the partition, first.'
      WHERE failures[1] > 0 AND (trial.is_on_the_id_alone OR failures[2] = 0);
    END IF;
  END LOOP;
END $$;
