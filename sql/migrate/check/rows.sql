-- What stops a rekey, and shows only in the rows as they are.

CREATE FUNCTION _timeflake_key_row_blockers(job _timeflake_job, key _timeflake_key)
  RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key_rows CONSTANT text := @extschema@._timeflake_key_rows(key, job.time_zone);
  count_times CONSTANT text := format(
    'SELECT pg_catalog.count(*) FILTER (WHERE created_at IS NULL), '
    '       pg_catalog.count(*) FILTER (WHERE %I._timeflake_is_out_of_range(created_at)) '
    'FROM (SELECT coalesce(own_time, %s) AS created_at FROM (%s) r WHERE id IS NOT NULL) times',
    @extschema@._timeflake_schema(), @extschema@._timeflake_fallback(job), key_rows);
  find_repeated CONSTANT text := format(
    'SELECT id FROM (%s) r GROUP BY id HAVING pg_catalog.count(id) OPERATOR(pg_catalog.>) 1 LIMIT 1',
    key_rows);
  is_unique CONSTANT boolean := @extschema@._timeflake_is_unique(key);
  undated bigint;
  out_of_range bigint;
  repeated uuid;
BEGIN
  BEGIN
    PERFORM set_config('search_path', job.search_path, true);
    EXECUTE count_times INTO undated, out_of_range;
    IF NOT is_unique THEN
      EXECUTE find_repeated INTO repeated;
    END IF;
    -- Restores the path and gives the locks back, since a database may have more tables than a
    -- transaction can lock.
    RAISE SQLSTATE 'TFEND';
  EXCEPTION
    WHEN SQLSTATE 'TFEND' THEN
      NULL;
    -- A date can lie past the last timestamp.
    WHEN datetime_field_overflow THEN
      out_of_range := 1;
  END;

  RETURN QUERY
  SELECT 'null_value_not_allowed',
         key.relation::text,
         format('rows of %s whose time is NULL: %s', key.relation, undated),
         'Fill in their times, or pass fallback_time.'
  WHERE undated > 0 AND key.time_column IS NOT NULL
  UNION ALL
  SELECT 'datetime_field_overflow',
         key.relation::text,
         format('rows of %s whose time is out of range for a timeflake: %s',
                key.relation, out_of_range),
         'Correct their times, or fallback_time, to lie between the years 1970 and 10889.'
  WHERE out_of_range > 0
  UNION ALL
  SELECT 'unique_violation',
         key.relation::text,
         format('%s.%I is not unique alone: %s occurs more than once',
                key.relation, key.column_name, repeated),
         'One old id can have only one new id. Give those rows different ids first, '
         'or make the column a holder if its ids come from elsewhere.'
  WHERE repeated IS NOT NULL;
END $$;

-- An undo empties the map. A key that it left out would lose its way back.
CREATE FUNCTION _timeflake_undo_blockers(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  owners CONSTANT oid[] := @extschema@._timeflake_owners(job.tables);
  key record;
  query text;
  has_new_ids boolean;
BEGIN
  FOR key IN
    SELECT k.relation, k.column_name
    FROM @extschema@._timeflake_uuid_keys(ARRAY(SELECT @extschema@._timeflake_user_tables())) AS k
    WHERE (k.relation, k.column_name) NOT IN (SELECT * FROM unnest(job.changing))
      AND @extschema@._timeflake_may_sample(k.relation::oid, owners)
      AND @extschema@._timeflake_is_readable(job.existing_map::oid)
  LOOP
    query := format('SELECT true FROM %s t JOIN %s m ON m.new_id OPERATOR(pg_catalog.=) t.%I LIMIT 1',
                    key.relation, job.existing_map, key.column_name);
    BEGIN
      PERFORM set_config('search_path', job.search_path, true);
      EXECUTE query INTO has_new_ids;
      RAISE SQLSTATE 'TFEND';
    EXCEPTION WHEN SQLSTATE 'TFEND' THEN
      RETURN QUERY
      SELECT 'object_not_in_prerequisite_state',
             key.relation::text,
             format('%s.%I has new ids from the map, and would lose its old ones',
                    key.relation, key.column_name),
             'Add it to the sheet as a key.'
      WHERE has_new_ids;
    END;
  END LOOP;
END $$;

CREATE FUNCTION _timeflake_row_blockers(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key @extschema@._timeflake_key;
BEGIN
  IF job.undo THEN
    RETURN QUERY SELECT * FROM @extschema@._timeflake_undo_blockers(job);
    RETURN;
  END IF;
  FOREACH key IN ARRAY job.keys LOOP
    CONTINUE WHEN NOT @extschema@._timeflake_is_readable(key.relation::oid);
    RETURN QUERY SELECT * FROM @extschema@._timeflake_key_row_blockers(job, key);
  END LOOP;
END $$;

-- Rows get past a foreign key while its triggers are off. Then it cannot be added again.
CREATE FUNCTION _timeflake_orphan_blockers(job _timeflake_job) RETURNS SETOF _timeflake_finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  foreign_keys CONSTANT oid[] := @extschema@._timeflake_foreign_keys(job.changing);
  key record;
  query text;
  orphans bigint;
BEGIN
  FOR key IN
    SELECT c.conname, r.relation, source.oid::regclass AS source, source.relkind AS source_kind,
           target.oid::regclass AS target, target.relkind AS target_kind, pairs.*
    FROM pg_constraint c
    JOIN @extschema@._timeflake_ranges(job) AS r ON r.relation = c.conrelid
    -- Any row that may move into the partition must pass.
    JOIN pg_class source ON source.oid = coalesce(r.moves_within, r.relation)
    JOIN pg_class target ON target.oid = c.confrelid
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
    WHERE c.oid = ANY (foreign_keys) AND c.conparentid = 0 AND c.convalidated
      AND @extschema@._timeflake_is_readable(source.oid)
      AND @extschema@._timeflake_is_readable(target.oid)
  LOOP
    query := format(
      'SELECT pg_catalog.count(*) FROM %s%s t WHERE %s AND NOT EXISTS (SELECT 1 FROM %s%s k WHERE %s)',
      CASE key.source_kind WHEN 'r' THEN 'ONLY ' END, key.source, key.is_set,
      CASE key.target_kind WHEN 'r' THEN 'ONLY ' END, key.target, key.is_equal);
    BEGIN
      PERFORM set_config('search_path', job.search_path, true);
      EXECUTE query INTO orphans;
      RAISE SQLSTATE 'TFEND';
    EXCEPTION
      WHEN SQLSTATE 'TFEND' THEN
        NULL;
      -- A foreign key may span columns of different collations. This query may not.
      WHEN indeterminate_collation THEN
        orphans := NULL;
    END;
    RETURN QUERY
    SELECT 'foreign_key_violation',
           format('%I on %s', key.conname, key.relation),
           format('rows of %s that break foreign key %I on %s: %s',
                  key.source, key.conname, key.relation, orphans),
           'Mend or delete those rows first, or make the key NOT VALID.'
    WHERE orphans > 0;
  END LOOP;
END $$;
