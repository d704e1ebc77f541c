-- What a rekey leaves for its user to do.

CREATE FUNCTION _timeflake_table_warnings(job _timeflake_job) RETURNS SETOF text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT format('Row security or privileges hide the rows of %s until the rekey holds its locks. '
                'So they are not checked beforehand, nor searched for in other columns.',
                table_id::regclass)
  FROM unnest(job.tables) AS table_id
  WHERE NOT @extschema@._timeflake_is_readable(table_id);

  RETURN QUERY
  WITH RECURSIVE readers (reader) AS (
    SELECT unnest(job.tables)
    UNION
    SELECT r.ev_class
    FROM readers
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_class'::regclass, readers.reader)
    JOIN pg_rewrite r ON (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)
    WHERE r.ev_type = '1'
  )
  SELECT format('Materialized view %1$s may keep old ids. '
                'Run REFRESH MATERIALIZED VIEW %1$s afterwards.', c.oid::regclass)
  FROM readers
  JOIN pg_class c ON c.oid = readers.reader
  WHERE c.relkind = 'm' AND @extschema@._timeflake_has_right(c.oid);

  RETURN QUERY
  SELECT format('%s has range or list partitions on the key. '
                'Rows will move, and each new id needs a partition.', parent)
  FROM @extschema@._timeflake_moving(job) AS parent
  JOIN pg_partitioned_table p ON p.partrelid = parent
  WHERE p.partstrat <> 'h';

  RETURN QUERY
  SELECT format('Generated column %s.%I is built from the key, so its values will change.',
                g.relation, g.column_name)
  FROM @extschema@._timeflake_generated_from(job.changing) AS g;
END $$;

CREATE FUNCTION _timeflake_key_warnings(job _timeflake_job) RETURNS SETOF text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH old_ids AS MATERIALIZED (
    SELECT k.relation, k.column_name,
           coalesce(sum(s.ids) FILTER (WHERE s.version IN (3, 5)), 0) AS name_based,
           coalesce(sum(s.ids) FILTER (WHERE s.version IS NULL), 0) AS invalid,
           sum(s.ids) AS total
    FROM unnest(job.keys) AS k, @extschema@._timeflake_key_sample(job, k) AS s
    WHERE s.is_old AND NOT job.undo
    GROUP BY k.relation, k.column_name
  )
  SELECT format('Key %s.%I has name-based (version 3 or 5) UUIDs. '
                'Code that computes them from a name will no longer find their rows.',
                relation, column_name)
  FROM old_ids
  -- Among ids of 128 random bits, a few look like any version.
  WHERE name_based > invalid / 4
  UNION ALL
  SELECT format('The default of %s.%I makes valid UUIDv7s, but most new ids of its old rows '
                'will not be valid UUIDs. Leave out uuidv7 => false to keep them valid.',
                relation, column_name)
  FROM old_ids
  WHERE total > invalid
    AND NOT job.uuidv7
    AND @extschema@._timeflake_generator_name(@extschema@._timeflake_default(relation, column_name)) ~ 'v7$';

  RETURN QUERY
  SELECT format('The default %s of %s.%I will be replaced by %s.',
                @extschema@._timeflake_default(d.relation, d.column_name),
                d.relation, d.column_name, d.new_default)
  FROM @extschema@._timeflake_replaced_defaults(job) AS d
  WHERE d.old_kind = 'unknown';
END $$;

CREATE FUNCTION _timeflake_holder_warnings(job _timeflake_job) RETURNS SETOF text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  owners CONSTANT oid[] := @extschema@._timeflake_owners(job.tables);
  visible CONSTANT oid[] := ARRAY(
    SELECT table_id FROM @extschema@._timeflake_user_tables() AS table_id
    WHERE @extschema@._timeflake_has_right(table_id));
  -- A partitioned table's column is left out if it changes in every partition.
  unnamed CONSTANT @extschema@._timeflake_column[] := ARRAY(
    SELECT DISTINCT s
    FROM @extschema@._timeflake_suspects(visible) AS s
    CROSS JOIN unnest(@extschema@._timeflake_family(s.relation::oid)) AS member
    JOIN pg_class c ON c.oid = member AND c.relkind <> 'p'
    WHERE (member::regclass, s.column_name) NOT IN (SELECT * FROM unnest(job.changing))
      AND (s.relation, s.column_name)
        NOT IN (SELECT * FROM unnest(job.skipped) WHERE column_name IS NOT NULL));
BEGIN
  RETURN QUERY
  WITH sightings AS MATERIALIZED (
    SELECT * FROM @extschema@._timeflake_sightings(job, unnamed, owners)
  )
  (SELECT format('Column %s.%I seems to hold these ids without a foreign key. %s',
                 s.relation, s.column_name,
                 CASE WHEN @extschema@._timeflake_column_type(s.relation, s.column_name)
                             = ANY (@extschema@._timeflake_holder_types())
                      THEN 'Add it to extra_columns, or to the sheet as a holder.'
                      ELSE 'Update it from the map afterwards.'
                 END)
   FROM sightings s
   WHERE s.old_share > 0
   ORDER BY 1)
  UNION ALL
  SELECT format('These tables were not looked at, or not wholly, and may hold the ids too: %s. '
                'The cause is another owner, row security, a lock or a large value.',
                string_agg(DISTINCT s.relation::text, ', '))
  FROM sightings s
  WHERE s.is_unread AND s.old_share = 0
  HAVING count(*) > 0;
END $$;

CREATE FUNCTION _timeflake_warnings(job _timeflake_job) RETURNS SETOF text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT @extschema@._timeflake_table_warnings(job);
  RETURN QUERY SELECT @extschema@._timeflake_publication_warnings(job);
  RETURN QUERY SELECT @extschema@._timeflake_map_warnings(job);
  RETURN QUERY SELECT @extschema@._timeflake_key_warnings(job);
  RETURN QUERY SELECT @extschema@._timeflake_definition_warnings(job);
  RETURN QUERY SELECT @extschema@._timeflake_holder_warnings(job);
END $$;
