-- What a rekey means for the application, which it cannot see.

CREATE FUNCTION _timeflake.application_warnings(request _timeflake.request) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT NULL::text,
         _timeflake.label(k.relation, k.column_name),
         format('Key %s.%I has no default, so the application makes its ids', k.relation, k.column_name),
         _timeflake.application_note()
  FROM unnest(request.keys) AS k
  WHERE NOT request.undo AND _timeflake.default(k.relation, k.column_name) IS NULL;
END $$;

CREATE FUNCTION _timeflake.key_warnings(request _timeflake.request, scope _timeflake.scope,
                                        scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  rekeyed CONSTANT _timeflake.key[] := ARRAY(
    SELECT k FROM unnest(request.keys) AS k
    WHERE NOT request.undo AND (k.relation, k.column_name) IN (SELECT * FROM unnest(scanned.written)));
BEGIN
  RETURN QUERY
  SELECT NULL::text,
         k.relation::text,
         format('The rows of %s will take fallback_time, although it has %s', k.relation, unused),
         'If such a column says when a row was made, name it as time_column.'
  FROM unnest(rekeyed) AS k, _timeflake.unused_times(k.relation) AS unused
  WHERE k.time_column IS NULL AND request.fallback_time IS NOT NULL AND unused IS NOT NULL;

  RETURN QUERY
  SELECT NULL::text,
         _timeflake.label(k.relation, k.column_name),
         format('The default of %s.%I makes valid UUIDv7s, but most new ids of its old rows '
                'will not be valid UUIDs', k.relation, k.column_name),
         'Leave out uuidv7 => false to keep them valid.'
  FROM unnest(rekeyed) AS k
  WHERE NOT request.uuidv7 AND _timeflake.default_kind(k.relation, k.column_name) = 'uuidv7';

  RETURN QUERY
  SELECT NULL::text,
         _timeflake.label(d.relation, d.column_name),
         format('The default %s of %s.%I will be replaced by %s',
                _timeflake.default(d.relation, d.column_name),
                d.relation, d.column_name, d.new_default),
         'If it makes time-ordered ids, you can set it again afterwards.'
  FROM _timeflake.replaced_defaults(request, scope) AS d
  WHERE d.old_kind = 'unknown';
END $$;

CREATE FUNCTION _timeflake.generated_warnings(scanned _timeflake.scanned) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT NULL::text,
         _timeflake.label(g.relation, g.column_name),
         format('Generated column %s.%I is built from a column that changes', g.relation, g.column_name),
         'Its values may change, and copies of them elsewhere will not.'
  FROM _timeflake.generated_from(scanned.written) AS g;
END $$;
