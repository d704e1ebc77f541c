-- The statements that make or extend the map. In them, $1 is the request, $2 the scope and $3 what was scanned.

CREATE FUNCTION _timeflake.map_guards(request _timeflake.request) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT _timeflake.closing_statements(
                   request.map_schema, request.map_name, array_agg(k.relation), array_agg(k.column_name))
          FROM unnest(request.keys) AS k);
END $$;

CREATE FUNCTION _timeflake.borrowing_steps(request _timeflake.request, scope _timeflake.scope,
                                           scanned _timeflake.scanned)
  RETURNS text[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := _timeflake.map(request);
BEGIN
  IF NOT scanned.is_borrowing THEN
    RETURN NULL;
  END IF;
  RETURN array_remove(ARRAY[
    CASE WHEN NOT _timeflake.has_borrowed(scope.existing_map)
         THEN format('ALTER TABLE %s ADD borrowed_for pg_catalog.text[]', map) END,
    format('INSERT INTO %s AS m (old_id, new_id, borrowed_for) '
           'SELECT * FROM _timeflake.borrowed_pairs($1, $2, $3) '
           'ON CONFLICT (old_id) DO UPDATE SET borrowed_for = ARRAY('
           'SELECT pg_catalog.unnest(m.borrowed_for) UNION SELECT pg_catalog.unnest(excluded.borrowed_for))',
           map)], NULL);
END $$;

-- Whether a publication would carry the map without anyone having named it. A subscriber that lacks
-- the table would stop at its first row, so the map is unlogged while it is written.
CREATE FUNCTION _timeflake.is_swept(request _timeflake.request, scope _timeflake.scope) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (SELECT FROM _timeflake.sweeping_publications() AS s
                 WHERE s.schema_id = quote_ident(request.map_schema)::regnamespace)
     AND NOT EXISTS (SELECT FROM pg_publication_rel r WHERE r.prrelid = scope.existing_map);
END $$;

CREATE FUNCTION _timeflake.unpublished(request _timeflake.request, scope _timeflake.scope, writing text[])
  RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT _timeflake.is_swept(request, scope) THEN
    RETURN writing;
  END IF;
  RETURN format('ALTER TABLE %s SET UNLOGGED', _timeflake.map(request))
         || writing
         || format('ALTER TABLE %s SET LOGGED', _timeflake.map(request));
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

CREATE FUNCTION _timeflake.map_steps(request _timeflake.request, scope _timeflake.scope,
                                     scanned _timeflake.scanned)
  RETURNS text[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := _timeflake.map(request);
  filling CONSTANT text := format(
    'INSERT INTO %s (old_id, new_id) SELECT * FROM _timeflake.new_pairs($1, $2) '
    'WHERE _timeflake.passing_pair(old_id)',
    map);
  creating text[];
  writing text[] := ARRAY[filling];
BEGIN
  IF request.undo THEN
    RETURN NULL;
  ELSIF scope.existing_map IS NULL THEN
    creating := ARRAY[
      format('CREATE TABLE %s (old_id pg_catalog.uuid NOT NULL, new_id pg_catalog.uuid)', map),
      format('COMMENT ON TABLE %s IS %L', map, request.map_marker)];
    -- Indexes are quicker to build than to fill.
    writing := writing || format('ALTER TABLE %s ADD PRIMARY KEY (old_id), ADD UNIQUE (new_id)', map);
  END IF;
  -- The readers of an existing map must not gain the ids of further keys.
  RETURN creating
         || _timeflake.map_guards(request)
         || _timeflake.unpublished(request, scope, writing || _timeflake.borrowing_steps(request, scope, scanned));
END $$;
