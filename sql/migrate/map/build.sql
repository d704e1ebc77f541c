-- The statements that make or extend the map.

CREATE FUNCTION _timeflake.map_guards(job _timeflake.job) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT _timeflake.closing_statements(
                   job.map_schema, job.map_name, array_agg(k.relation), array_agg(k.column_name))
          FROM unnest(job.keys) AS k);
END $$;

-- A job as a constant, with no more than the pairs need.
CREATE FUNCTION _timeflake.job_literal(job _timeflake.job) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET DateStyle = ISO AS $$
BEGIN
  job.sheet := NULL;
  job.holders := NULL;
  job.skipped := NULL;
  job.changing := NULL;
  job.key_counts := NULL;
  job.sightings := NULL;
  IF cardinality(job.other_maps) = 0 THEN
    job.tables := NULL;
    job.written := NULL;
  END IF;
  RETURN format('%L::_timeflake.job', job);
END $$;

CREATE FUNCTION _timeflake.borrowing_steps(job _timeflake.job) RETURNS text[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := _timeflake.map(job);
BEGIN
  IF NOT job.is_borrowing THEN
    RETURN NULL;
  END IF;
  RETURN array_remove(ARRAY[
    CASE WHEN NOT _timeflake.has_borrowed(job.existing_map)
         THEN format('ALTER TABLE %s ADD borrowed_for pg_catalog.text[]', map) END,
    format('INSERT INTO %s AS m (old_id, new_id, borrowed_for) '
           'SELECT * FROM _timeflake.borrowed_pairs(%s) '
           'ON CONFLICT (old_id) DO UPDATE SET borrowed_for = ARRAY('
           'SELECT pg_catalog.unnest(m.borrowed_for) UNION SELECT pg_catalog.unnest(excluded.borrowed_for))',
           map, _timeflake.job_literal(job))], NULL);
END $$;

-- Whether a publication would carry the map without anyone having named it. A subscriber that lacks
-- the table would stop at its first row, so the map is unlogged while it is written.
CREATE FUNCTION _timeflake.is_swept(job _timeflake.job) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM _timeflake.sweeping_publications() AS s
                 WHERE s.schema_id = quote_ident(job.map_schema)::regnamespace)
     AND NOT EXISTS (SELECT FROM pg_publication_rel r WHERE r.prrelid = job.existing_map);
END $$;

CREATE FUNCTION _timeflake.unpublished(job _timeflake.job, writing text[]) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT _timeflake.is_swept(job) THEN
    RETURN writing;
  END IF;
  RETURN format('ALTER TABLE %s SET UNLOGGED', _timeflake.map(job))
         || writing
         || format('ALTER TABLE %s SET LOGGED', _timeflake.map(job));
END $$;

-- The map is written in the order of its old ids.
CREATE FUNCTION _timeflake.report_pair(old_id uuid) RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RAISE NOTICE 'map: at the ids that start with %, on the way to ff', left(old_id::text, 2);
  RETURN true;
END $$;

-- Passes every id, and reports at about one in 100,000.
CREATE FUNCTION _timeflake.passing_pair(old_id uuid) RETURNS boolean
  VOLATILE
  RETURN CASE mod(uuid_hash(old_id), 100000) WHEN 0 THEN _timeflake.report_pair(old_id) ELSE true END;

CREATE FUNCTION _timeflake.map_steps(job _timeflake.job) RETURNS text[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := _timeflake.map(job);
  filling CONSTANT text := format(
    'INSERT INTO %1$s (old_id, new_id) SELECT * FROM _timeflake.new_pairs(%2$s) '
    'WHERE _timeflake.passing_pair(old_id)',
    map, _timeflake.job_literal(job));
  creating text[];
  writing text[] := ARRAY[filling];
BEGIN
  IF job.undo THEN
    RETURN NULL;
  ELSIF job.existing_map IS NULL THEN
    creating := ARRAY[
      format('CREATE TABLE %s (old_id pg_catalog.uuid NOT NULL, new_id pg_catalog.uuid)', map),
      format('COMMENT ON TABLE %s IS %L', map, job.map_marker)];
    -- Indexes are quicker to build than to fill.
    writing := writing || format('ALTER TABLE %s ADD PRIMARY KEY (old_id), ADD UNIQUE (new_id)', map);
  END IF;
  -- The readers of an existing map must not gain the ids of further keys.
  RETURN creating
         || _timeflake.map_guards(job)
         || _timeflake.unpublished(job, writing || _timeflake.borrowing_steps(job));
END $$;
