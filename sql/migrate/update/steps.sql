-- The statements of a rekey, after its locks.

-- The keys' tables come first.
CREATE FUNCTION _timeflake.update_steps(request _timeflake.request, scope _timeflake.scope,
                                        scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.step
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  fits_memo CONSTANT boolean := _timeflake.fits_memo(request, scope, scanned);
  updates _timeflake.step[];
BEGIN
  updates := ARRAY(
    SELECT ('update',
            CASE WHEN fits_memo THEN _timeflake.update_by_memo(t.relation, t.columns)
                 ELSE _timeflake.update_by_join(request, scope, scanned, t.relation, t.columns) END,
            subject)::_timeflake.step
    FROM (SELECT c.relation, array_agg(c.column_name ORDER BY c.column_name) AS columns
          FROM unnest(scope.changing) AS c
          WHERE c.relation IN (SELECT _timeflake.targets(scope, scanned))
          GROUP BY c.relation) AS t
    CROSS JOIN coalesce(pg_partition_root(t.relation), t.relation) AS subject
    ORDER BY subject IN (SELECT k.relation FROM unnest(request.keys) AS k) DESC, subject, t.relation);
  IF fits_memo THEN
    RETURN QUERY SELECT * FROM _timeflake.with_memo(request, scope, updates);
  ELSE
    RETURN QUERY SELECT 'update', 'ANALYZE ' || _timeflake.map(request), NULL::regclass;
    RETURN QUERY SELECT * FROM unnest(updates);
  END IF;
END $$;

CREATE FUNCTION _timeflake.default_steps(request _timeflake.request, scope _timeflake.scope) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  hypertables CONSTANT oid[] :=
    ARRAY(SELECT h.relation::oid FROM _timeflake.hypertables() AS h);
BEGIN
  -- TimescaleDB refuses ONLY, and passes a hypertable's default on to its chunks itself.
  RETURN ARRAY(
    SELECT format('ALTER TABLE %s%s ALTER %I SET DEFAULT %s',
                  CASE WHEN d.relation <> ALL (hypertables) THEN 'ONLY ' END,
                  d.relation, d.column_name, d.new_default)
    FROM _timeflake.replaced_defaults(request, scope) AS d
    WHERE d.relation
      NOT IN (SELECT i.inhrelid FROM pg_inherits i WHERE i.inhparent = ANY (hypertables)));
END $$;

-- Only the changed columns need new statistics. But with a list of columns, ANALYZE passes over
-- expressions and extended statistics. A parent's ANALYZE covers its partitions.
CREATE FUNCTION _timeflake.statistics_steps(scanned _timeflake.scanned) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  written CONSTANT oid[] := _timeflake.written_tables(scanned);
BEGIN
  RETURN ARRAY(
    SELECT concat('ANALYZE ', c.oid::regclass,
                  CASE WHEN c.relkind = 'r'
                            AND NOT EXISTS (SELECT FROM pg_statistic_ext s WHERE s.stxrelid = c.oid)
                            AND NOT EXISTS (SELECT FROM pg_index i
                                            WHERE i.indrelid = c.oid AND i.indexprs IS NOT NULL)
                       THEN format(' (%s)', string_agg(quote_ident(d.column_name), ', ')) END)
    FROM _timeflake.derived(scanned.written) AS d
    JOIN pg_class c ON c.oid = d.relation
    WHERE c.oid NOT IN (SELECT i.inhrelid FROM pg_inherits i
                        JOIN pg_class child ON child.oid = i.inhrelid AND child.relispartition
                        WHERE i.inhparent = ANY (written))
    GROUP BY c.oid, c.relkind
    ORDER BY c.oid);
END $$;

CREATE FUNCTION _timeflake.phase(phase text, statements text[]) RETURNS SETOF _timeflake.step
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT phase, unnest(statements), NULL::regclass;
END $$;

-- All that follows the checks, in order.
CREATE FUNCTION _timeflake.steps(request _timeflake.request, scope _timeflake.scope, scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.step
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
  -- Constants are printed in forms that read back exactly.
  SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
  foreign_keys CONSTANT oid[] := _timeflake.foreign_keys(scope.changing);
  keys record := _timeflake.suspend_constraints(foreign_keys);
  checks record := _timeflake.suspend_constraints(
    _timeflake.unvalidated_checks(scope));
  triggers record := _timeflake.suspend_triggers(scope.tables);
  indexes record := _timeflake.suspend_indexes(scope, scanned, foreign_keys);
  identities record := _timeflake.suspend_identities(scope.tables);
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.phase(
    'map'::text, _timeflake.map_steps(request, scope, scanned));

  RETURN QUERY SELECT * FROM _timeflake.phase(
    'set aside'::text,
    keys.suspend || checks.suspend || triggers.suspend || identities.suspend || indexes.suspend);

  RETURN QUERY SELECT * FROM _timeflake.update_steps(request, scope, scanned);

  RETURN QUERY SELECT * FROM _timeflake.phase(
    'triggers'::text,
    _timeflake.flush_deferred(scope.tables, foreign_keys)
      || identities.restore
      || triggers.restore);

  RETURN QUERY SELECT * FROM _timeflake.phase('indexes'::text, indexes.restore);

  RETURN QUERY SELECT * FROM _timeflake.phase(
    'statistics'::text, _timeflake.statistics_steps(scanned));

  RETURN QUERY SELECT * FROM _timeflake.phase('checks'::text, checks.restore);

  RETURN QUERY SELECT * FROM _timeflake.phase(
    'foreign keys'::text, keys.restore || _timeflake.restore_key_triggers(foreign_keys));

  -- Row security comes back after the foreign keys, whose validation it would blind.
  RETURN QUERY SELECT * FROM _timeflake.phase(
    'finish'::text,
    CASE WHEN request.undo
         THEN _timeflake.unpublished(request, scope, ARRAY['DELETE FROM ' || _timeflake.map(request)]) END
      || _timeflake.force_row_security(scope, true)
      || _timeflake.default_steps(request, scope));

  -- Under row security again, so that a view gains no rows that it did not have.
  RETURN QUERY SELECT * FROM _timeflake.phase(
    'views'::text,
    ARRAY(SELECT 'REFRESH MATERIALIZED VIEW ' || each_view::regclass::text
          FROM unnest(_timeflake.in_refresh_order(scope.views)) AS each_view));
END $$;
