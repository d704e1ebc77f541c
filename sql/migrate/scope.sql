-- Finds all that a job changes.

-- A row can only move between partitions in an UPDATE of their parent. So where a partition key
-- changes, all that changes in any partition changes in that parent. These columns are missing.
CREATE FUNCTION _timeflake_lifted(changing _timeflake_column[]) RETURNS _timeflake_column[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    WITH above AS MATERIALIZED (
      SELECT ancestors.relid AS relation, c.column_name
      FROM unnest(changing) AS c, pg_partition_ancestors(c.relation) AS ancestors
    )
    SELECT (relation, column_name)::@extschema@._timeflake_column
    FROM above
    WHERE relation IN (SELECT relation
                       FROM above
                       JOIN @extschema@._timeflake_partition_keys() USING (relation, column_name))
    EXCEPT
    SELECT c FROM unnest(changing) AS c);
END $$;

CREATE FUNCTION _timeflake_scope(job _timeflake_job) RETURNS _timeflake_job
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  leaders @extschema@._timeflake_column[] := job.holders || ARRAY(
    SELECT (k.relation, k.column_name)::@extschema@._timeflake_column FROM unnest(job.keys) AS k);
BEGIN
  IF cardinality(job.faults) > 0 THEN
    RETURN job;
  END IF;
  job.changing := NULL;
  WHILE cardinality(leaders) > 0 LOOP
    job.changing := @extschema@._timeflake_followers(job.changing || leaders);
    leaders := @extschema@._timeflake_lifted(job.changing);
  END LOOP;
  job.tables := ARRAY(SELECT DISTINCT c.relation::oid FROM unnest(job.changing) AS c ORDER BY 1);
  job.faults := ARRAY(SELECT @extschema@._timeflake_ownership_blockers(job.tables));
  job.existing_map := (
    SELECT c.oid::regclass
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE (n.nspname, c.relname) = (job.map_schema, job.map_name));
  job.other_maps := @extschema@._timeflake_other_maps(job);
  RETURN job;
END $$;

-- The changing columns, with their types.
CREATE FUNCTION _timeflake_changes(job _timeflake_job)
  RETURNS TABLE (relation regclass, column_name name, base_type regtype,
                 is_generated boolean, is_key boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.relation, c.column_name, known.base_type, known.is_generated,
         k.relation IS NOT NULL
  FROM unnest(job.changing) AS c
  LEFT JOIN @extschema@._timeflake_columns(job.tables) AS known USING (relation, column_name)
  LEFT JOIN unnest(job.keys) AS k USING (relation, column_name);
END $$;

-- The partitioned tables whose rows may move, since their partition key changes.
CREATE FUNCTION _timeflake_moving(job _timeflake_job) RETURNS SETOF regclass
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT DISTINCT c.relation
  FROM unnest(job.changing) AS c
  JOIN @extschema@._timeflake_partition_keys() USING (relation, column_name);
END $$;

-- The tables to name in UPDATEs, so that each row is reached once. A partitioned table stands for
-- its partitions, which lets rows move, unless one of those has more changing columns.
CREATE FUNCTION _timeflake_targets(job _timeflake_job) RETURNS SETOF regclass
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH widths AS MATERIALIZED (
    SELECT c.relation, count(*) AS width
    FROM unnest(job.changing) AS c
    GROUP BY c.relation
  ), lineage AS MATERIALIZED (
    SELECT own.relation, above.relation AS ancestor, own.width = above.width AS is_alike
    FROM widths own
    CROSS JOIN pg_partition_ancestors(own.relation) AS ancestors
    JOIN widths above ON above.relation = ancestors.relid AND above.relation <> own.relation
  ), uneven AS (
    SELECT ancestor FROM lineage WHERE NOT is_alike
  )
  SELECT relation FROM widths
  EXCEPT
  SELECT ancestor FROM uneven
  EXCEPT
  SELECT relation FROM lineage WHERE ancestor NOT IN (TABLE uneven);
END $$;

-- Each changing table, with the highest partitioned table within which its rows may move.
CREATE FUNCTION _timeflake_ranges(job _timeflake_job)
  RETURNS TABLE (relation regclass, moves_within regclass)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  moving CONSTANT regclass[] := ARRAY(SELECT @extschema@._timeflake_moving(job));
BEGIN
  RETURN QUERY
  SELECT table_id::regclass,
         (SELECT ancestors.relid
          FROM pg_partition_ancestors(table_id) WITH ORDINALITY AS ancestors
          WHERE ancestors.relid = ANY (moving)
          ORDER BY ancestors.ordinality DESC
          LIMIT 1)
  FROM unnest(job.tables) AS table_id;
END $$;
