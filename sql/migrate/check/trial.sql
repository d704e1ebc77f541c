-- Tries the constraints on the rows as they would be, in one query that changes nothing.

-- A query for a table's rows as they would be, from the queries start and pairs around it.
-- Only the mapped columns take their new values.
CREATE FUNCTION _timeflake_trial_rows(relation regclass, mapped name[]) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT format('SELECT tableoid, %s FROM (SELECT t.tableoid, %s FROM start t %s) t',
                  string_agg(computed, ', '), string_agg(stored, ', '), string_agg(lookup, ' '))
    FROM (
      SELECT CASE WHEN a.attgenerated = '' THEN quote_ident(a.attname)
                  ELSE format('(%s)::%s AS %I', pg_get_expr(d.adbin, d.adrelid), type_name, a.attname)
             END AS computed,
             CASE WHEN a.attname <> ALL (mapped) THEN format('t.%I', a.attname)
                  ELSE format('%s::%s AS %I',
                              @extschema@._timeflake_new_value(a.attname, base_type, alias || '.old_id',
                                                               alias || '.new_id'),
                              type_name, a.attname)
             END AS stored,
             CASE WHEN a.attname = ANY (mapped)
                  THEN @extschema@._timeflake_lookup('start'::text, a.attname,
                                                     @extschema@._timeflake_type_class(base_type),
                                                     'pairs'::text, alias)
             END AS lookup
      FROM pg_attribute a
      CROSS JOIN concat('m', a.attnum) AS alias
      CROSS JOIN format_type(a.atttypid, a.atttypmod) AS type_name
      CROSS JOIN @extschema@._timeflake_base_type(a.atttypid) AS base_type
      LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
      WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped
    ) AS phrases);
END $$;

CREATE FUNCTION _timeflake_breach_hint() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'New ids have other values and another order. '
         'Drop the constraint or add the partition, rekey, then mend those rows.'::text;

-- For each rule that could break, a query that gives its blocker if it does.
CREATE FUNCTION _timeflake_trials(job _timeflake_job, only_set_aside boolean) RETURNS SETOF text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  rule record;
  mapped name[];
  trial_rows text;
  breaches text;
BEGIN
  FOR rule IN
    SELECT rules.*,
           coalesce(r.moves_within, r.relation) AS source,
           r.moves_within IS NULL AS stays,
           r.moves_within <> r.relation AS takes_in_rows
    FROM (SELECT * FROM @extschema@._timeflake_check_rules(job)
          UNION ALL SELECT * FROM @extschema@._timeflake_unique_rules(job) WHERE NOT only_set_aside
          UNION ALL SELECT * FROM @extschema@._timeflake_column_rules(job) WHERE NOT only_set_aside
          UNION ALL SELECT * FROM @extschema@._timeflake_partition_rules(job) WHERE NOT only_set_aside
         ) AS rules
    JOIN @extschema@._timeflake_ranges(job) AS r ON r.relation = rules.relation
    JOIN pg_class c ON c.oid = r.relation
    -- Each rule is tried once: where the rows are, or else where it is defined.
    WHERE CASE WHEN r.moves_within IS NULL THEN c.relkind = 'r'
               ELSE r.moves_within = r.relation OR NOT rules.is_inherited END
      AND (rules.is_set_aside OR NOT only_set_aside)
  LOOP
    mapped := ARRAY(
      SELECT c.column_name FROM unnest(job.changing) AS c
      WHERE c.relation = rule.source
      INTERSECT
      SELECT unnest(@extschema@._timeflake_inputs(rule.source, rule.columns)));
    CONTINUE WHEN cardinality(mapped) = 0 AND NOT rule.may_drift AND rule.takes_in_rows IS NOT TRUE;
    CONTINUE WHEN NOT @extschema@._timeflake_is_readable(rule.source::oid);
    IF rule.takes_in_rows THEN
      mapped := ARRAY(SELECT c.column_name FROM unnest(job.changing) AS c
                      WHERE c.relation = rule.source);
    END IF;

    trial_rows := format(
      '(WITH start AS NOT MATERIALIZED '
      '(SELECT *, tableoid, ctid FROM %s%s WHERE (%s) IS NOT FALSE) %s) t WHERE %s',
      CASE WHEN rule.stays THEN 'ONLY ' END, rule.source,
      -- Rows that broke a NOT VALID check before may go on breaking it.
      CASE WHEN rule.is_set_aside THEN rule.condition ELSE 'true' END,
      @extschema@._timeflake_trial_rows(rule.source, mapped),
      coalesce(CASE WHEN rule.takes_in_rows THEN pg_get_partition_constraintdef(rule.relation) END,
               'true'));
    breaches := CASE WHEN rule.unique_key IS NULL
      THEN format('SELECT 1 FROM %s AND (%s) IS FALSE', trial_rows, rule.condition)
      ELSE format('SELECT 1 FROM %s AND %s AND ROW(%s) IS NOT NULL GROUP BY %3$s '
                  'HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 1',
                  trial_rows, rule.condition, rule.unique_key)
    END;
    RETURN NEXT format(
      'SELECT %L::text, %L::text, pg_catalog.textcat(%L::text, pg_catalog.count(*)::text), %L::text '
      'FROM (%s) breaches HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 0',
      CASE WHEN rule.unique_key IS NULL THEN 'check_violation' ELSE 'unique_violation' END,
      format('%s of %s', rule.name, rule.relation),
      format('the new keys break %s of %s. Cases: ', rule.name, rule.relation),
      @extschema@._timeflake_breach_hint(),
      breaches);
  END LOOP;
END $$;

-- NULL if there is nothing to try, or the keys cannot be read.
CREATE FUNCTION _timeflake_trial_query(job _timeflake_job, only_set_aside boolean) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
  trials CONSTANT text := (
    SELECT string_agg(trial, ' UNION ALL ')
    FROM @extschema@._timeflake_trials(job, only_set_aside) AS trial);
BEGIN
  IF trials IS NULL
     OR NOT @extschema@._timeflake_is_readable(job.existing_map::oid)
     OR EXISTS (SELECT FROM unnest(job.keys) AS k
                WHERE NOT @extschema@._timeflake_is_readable(k.relation::oid))
  THEN
    RETURN NULL;
  END IF;
  RETURN format('WITH pairs AS MATERIALIZED (SELECT * FROM %I._timeflake_all_pairs($1)) %s',
                @extschema@._timeflake_schema(), trials);
END $$;

-- The run itself enforces every rule but those that it sets aside.
CREATE FUNCTION _timeflake_trial_blockers(job _timeflake_job, only_set_aside boolean)
  RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
  SET array_nulls = on AS $$
DECLARE
  query CONSTANT text := @extschema@._timeflake_trial_query(job, only_set_aside);
BEGIN
  IF query IS NOT NULL THEN
    PERFORM set_config('search_path', @extschema@._timeflake_reading_path(job), true);
    RETURN QUERY EXECUTE query USING job;
    RAISE SQLSTATE 'TFEND';
  END IF;
EXCEPTION
  WHEN SQLSTATE 'TFEND' THEN
    RETURN;
  WHEN OTHERS THEN
    RETURN QUERY
    SELECT SQLSTATE, SQLERRM, 'trying the new keys raised an error: ' || SQLERRM,
           @extschema@._timeflake_breach_hint();
END $$;
