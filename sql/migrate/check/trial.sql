-- Tries the rules on the rows as they would be, in queries that change nothing.

-- A query for a table's rows as they would be, from the queries start and pairs around it.
-- Only the mapped columns take their new values.
CREATE FUNCTION _timeflake.trial_rows(relation regclass, mapped name[], versions integer,
                                      only_changed boolean)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT format('SELECT tableoid, %s FROM (SELECT t.tableoid, %s FROM start t %s WHERE %s) t',
                  string_agg(computed, ', '), string_agg(stored, ', '), string_agg(lookup, ' '),
                  CASE WHEN only_changed THEN string_agg(is_changed, ' OR ') ELSE 'true' END)
    FROM (
      SELECT _timeflake.computed(relation, a.attname) AS computed,
             CASE WHEN NOT is_mapped THEN format('t.%I', a.attname)
                  ELSE format('(%s)::%s AS %I',
                              _timeflake.looked_up_value(
                                a.attname, base_type, alias || '.old_id', alias || '.new_id'),
                              format_type(a.atttypid, a.atttypmod), a.attname)
             END AS stored,
             CASE WHEN is_mapped
                  THEN _timeflake.lookup('start'::text, a.attname,
                                         _timeflake.type_class(base_type),
                                         'pairs'::text, versions, alias)
             END AS lookup,
             CASE WHEN is_mapped THEN alias || '.new_id IS NOT NULL' END AS is_changed
      FROM pg_attribute a
      CROSS JOIN concat('m', a.attnum) AS alias
      CROSS JOIN _timeflake.base_type(a.atttypid) AS base_type
      CROSS JOIN LATERAL (SELECT a.attname = ANY (mapped)) AS own (is_mapped)
      WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped
    ) AS phrases);
END $$;

CREATE FUNCTION _timeflake.breach_hint() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'New ids have other values and another order. '
         'Drop the constraint or add the partition, rekey, then mend those rows.'::text;

-- The changing columns in which two values could become one: those that have new ids already, and
-- strings, where mixed case becomes lower case.
CREATE FUNCTION _timeflake.mixed_columns(request _timeflake.request, scope _timeflake.scope,
                                         scanned _timeflake.scanned)
  RETURNS _timeflake.column[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  places CONSTANT _timeflake.place[] := _timeflake.written_places(scope, scanned);
BEGIN
  RETURN _timeflake.followers(ARRAY(
    SELECT (p.relation, p.column_name)::_timeflake.column
    FROM unnest(places) WITH ORDINALITY AS p
    WHERE p.type_class = 'string'
       OR p.ordinality IN (SELECT DISTINCT h.place_number
                           FROM _timeflake.held_ids(places, _timeflake.all_versions(), request.search_path) AS h
                           JOIN _timeflake.all_pairs(request, scope, scanned) AS pair ON pair.new_id = h.id)));
END $$;

-- For each rule that could break, a query that gives its blocker if it does.
CREATE FUNCTION _timeflake.trials(request _timeflake.request, scope _timeflake.scope, scanned _timeflake.scanned,
                                  only_set_aside boolean)
  RETURNS SETOF text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
  mixed _timeflake.column[] := '{}'::_timeflake.column[];
  rule record;
  mapped name[];
  trial_rows text;
  breaches text;
BEGIN
  IF NOT only_set_aside THEN
    mixed := _timeflake.mixed_columns(request, scope, scanned);
  END IF;
  FOR rule IN
    SELECT rules.*,
           coalesce(r.moves_within, r.relation) AS source,
           r.moves_within IS NULL AS stays,
           r.moves_within <> r.relation AS takes_in_rows,
           changing.names
    FROM _timeflake.rules(scope, mixed) AS rules
    JOIN _timeflake.ranges(scope) AS r ON r.relation = rules.relation
    JOIN pg_class c ON c.oid = r.relation
    JOIN (SELECT each_one.relation, array_agg(each_one.column_name) AS names
          FROM unnest(scope.changing) AS each_one
          GROUP BY each_one.relation) AS changing
      ON changing.relation = coalesce(r.moves_within, r.relation)
    -- Each rule is tried once: where the rows are, or else where it is defined.
    WHERE CASE WHEN r.moves_within IS NULL THEN c.relkind = 'r'
               ELSE r.moves_within = r.relation OR NOT rules.is_inherited END
      AND (rules.is_set_aside OR NOT only_set_aside)
  LOOP
    mapped := ARRAY(SELECT unnest(rule.names)
                    INTERSECT
                    SELECT unnest(_timeflake.inputs(rule.source, rule.columns)));
    -- Such a rule is tested on any row that is written, whichever column changes.
    IF rule.may_drift OR rule.takes_in_rows THEN
      mapped := rule.names;
    END IF;
    CONTINUE WHEN cardinality(mapped) = 0 OR NOT _timeflake.is_readable(rule.source::oid);

    -- OFFSET keeps the planner from copying the condition for each partition.
    trial_rows := format(
      '(WITH start AS NOT MATERIALIZED '
      '(SELECT *, tableoid, ctid FROM %s%s WHERE (%s) IS NOT FALSE) %s OFFSET 0) t WHERE %s',
      CASE WHEN rule.stays THEN 'ONLY ' END, rule.source,
      CASE WHEN rule.is_set_aside THEN rule.condition ELSE 'true' END,
      _timeflake.trial_rows(rule.source, mapped, scanned.versions, rule.unique_key IS NULL),
      coalesce(CASE WHEN rule.takes_in_rows THEN pg_get_partition_constraintdef(rule.relation) END,
               'true'));
    breaches := CASE WHEN rule.unique_key IS NULL
      THEN format('SELECT 1 FROM %s AND (%s) IS FALSE', trial_rows, rule.condition)
      ELSE format('SELECT 1 FROM %s AND %s GROUP BY %s '
                  'HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 1',
                  trial_rows, rule.condition, rule.unique_key)
    END;
    RETURN NEXT format(
      'SELECT %L::text, %L::text, pg_catalog.textcat(%L::text, pg_catalog.count(*)::text), %L::text '
      'FROM (%s) breaches HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 0',
      CASE WHEN rule.unique_key IS NULL THEN 'check_violation' ELSE 'unique_violation' END,
      format('%s of %s', rule.name, rule.relation),
      format('the new keys break %s of %s. Cases: ', rule.name, rule.relation),
      coalesce(rule.way_out, _timeflake.breach_hint()),
      breaches);
  END LOOP;
END $$;

-- The run itself enforces every rule but those that it sets aside.
CREATE FUNCTION _timeflake.trial_blockers(request _timeflake.request, scope _timeflake.scope,
                                          scanned _timeflake.scanned, only_set_aside boolean)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
  -- Each query works the pairs out again, but its memory grows with its trials.
  trials_in_a_query CONSTANT integer := 100;
  reading_path CONSTANT text := _timeflake.reading_path(request, scope);
  query text;
  hint text;
BEGIN
  FOR query IN
    SELECT format('WITH pairs AS MATERIALIZED (SELECT * FROM _timeflake.all_pairs($1, $2, $3)) %s',
                  string_agg(trial, ' UNION ALL '))
    FROM _timeflake.trials(request, scope, scanned, only_set_aside) WITH ORDINALITY AS trials (trial, number)
    GROUP BY number / trials_in_a_query
  LOOP
    BEGIN
      PERFORM set_config('search_path', reading_path, true);
      RETURN QUERY EXECUTE query USING request, scope, scanned;
      RAISE SQLSTATE 'TFEND';
    EXCEPTION
      WHEN SQLSTATE 'TFEND' THEN
        NULL;
      WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        RETURN QUERY
        SELECT SQLSTATE, SQLERRM, 'trying the new keys raised an error: ' || SQLERRM,
               coalesce(nullif(hint, ''), _timeflake.breach_hint());
    END;
  END LOOP;
END $$;
