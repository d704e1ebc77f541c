-- Finds all that a job changes.

-- A row can only move between partitions in an UPDATE of their parent. So where a partition key
-- changes, all that changes in any partition changes in that parent. These columns are missing.
CREATE FUNCTION _timeflake.lifted(changing _timeflake.column[]) RETURNS _timeflake.column[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    WITH above AS MATERIALIZED (
      SELECT ancestors.relid AS relation, c.column_name
      FROM unnest(changing) AS c, pg_partition_ancestors(c.relation) AS ancestors
    )
    SELECT (relation, column_name)::_timeflake.column
    FROM above
    WHERE relation IN (SELECT relation
                       FROM above
                       JOIN _timeflake.partition_keys() USING (relation, column_name))
    EXCEPT
    SELECT c FROM unnest(changing) AS c);
END $$;

CREATE FUNCTION _timeflake.key_columns(request _timeflake.request) RETURNS _timeflake.column[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(SELECT (k.relation, k.column_name)::_timeflake.column
               FROM unnest(request.keys) AS k);
END $$;

CREATE FUNCTION _timeflake.find_scope(request _timeflake.request) RETURNS _timeflake.scope
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  scope _timeflake.scope;
  leaders _timeflake.column[] := _timeflake.key_columns(request) || ARRAY(
    SELECT h
    FROM unnest(request.holders) AS h
    JOIN pg_class c ON c.oid = h.relation AND c.relkind <> 'm'
    WHERE _timeflake.is_changeable(_timeflake.column_class(h.relation, h.column_name)));
BEGIN
  IF cardinality(request.faults) > 0 THEN
    RETURN scope;
  END IF;
  scope.generator := format('%I.%I()', _timeflake.schema(),
                          CASE WHEN request.uuidv7 THEN 'timeflake_uuidv7' ELSE 'timeflake' END)::regprocedure;
  WHILE cardinality(leaders) > 0 LOOP
    scope.changing := _timeflake.followers(scope.changing || leaders);
    leaders := _timeflake.lifted(scope.changing);
  END LOOP;
  scope.tables := ARRAY(SELECT DISTINCT c.relation::oid FROM unnest(scope.changing) AS c ORDER BY 1);
  scope.views := ARRAY(
    SELECT c.oid FROM pg_class c
    WHERE c.relkind = 'm' AND c.relispopulated
      AND c.oid IN (SELECT h.relation FROM unnest(request.holders) AS h));
  scope.access.owners := _timeflake.own_roles() || _timeflake.owners(scope.tables || scope.views);
  scope.existing_map := (
    SELECT c.oid::regclass
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE (n.nspname, c.relname) = (request.map_schema, request.map_name));
  scope.other_maps := _timeflake.other_maps(request, scope);
  scope.forced := ARRAY(SELECT c.oid FROM pg_class c
                      WHERE c.oid = ANY (scope.tables || scope.existing_map::oid)
                        AND c.relforcerowsecurity);
  RETURN scope;
END $$;

-- The changing columns, with their types.
CREATE FUNCTION _timeflake.changes(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (relation regclass, column_name name, base_type regtype, type_class text,
                 is_generated boolean, is_key boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.relation, c.column_name, known.base_type, known.type_class, known.generated <> '',
         k.relation IS NOT NULL
  FROM unnest(scope.changing) AS c
  LEFT JOIN _timeflake.columns(scope.tables) AS known USING (relation, column_name)
  LEFT JOIN unnest(request.keys) AS k USING (relation, column_name);
END $$;

-- The partitioned tables whose rows may move, since their partition key changes.
CREATE FUNCTION _timeflake.moving(scope _timeflake.scope) RETURNS SETOF regclass
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT DISTINCT c.relation
  FROM unnest(scope.changing) AS c
  JOIN _timeflake.partition_keys() USING (relation, column_name);
END $$;

-- Each changing table, with the highest partitioned table within which its rows may move.
CREATE FUNCTION _timeflake.ranges(scope _timeflake.scope)
  RETURNS TABLE (relation regclass, moves_within regclass)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  moving CONSTANT regclass[] := ARRAY(SELECT _timeflake.moving(scope));
BEGIN
  RETURN QUERY
  SELECT table_id::regclass,
         (SELECT ancestors.relid
          FROM pg_partition_ancestors(table_id) WITH ORDINALITY AS ancestors
          WHERE ancestors.relid = ANY (moving)
          ORDER BY ancestors.ordinality DESC
          LIMIT 1)
  FROM unnest(scope.tables) AS table_id;
END $$;

-- An UPDATE would test a NOT VALID check on old rows that were never meant to pass it.
CREATE FUNCTION _timeflake.unvalidated_checks(scope _timeflake.scope) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT c.oid
    FROM pg_constraint c
    WHERE c.conrelid = ANY (scope.tables)
      AND c.contype IN ('c', 'n')
      AND NOT c.convalidated
      AND to_jsonb(c) ->> 'conenforced' IS DISTINCT FROM 'false'
      AND c.coninhcount = 0);
END $$;

-- The defaults of the keys and their children that make ids, but not of the wanted kind.
CREATE FUNCTION _timeflake.replaced_defaults(request _timeflake.request, scope _timeflake.scope)
  RETURNS TABLE (relation regclass, column_name name, old_kind text, generator regprocedure,
                 new_default text)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT DISTINCT member::regclass, k.column_name, kind, successor,
         _timeflake.call(successor, _timeflake.default_spelling(member::regclass, k.column_name))
  FROM unnest(request.keys) AS k
  CROSS JOIN unnest(_timeflake.family(k.relation::oid)) AS member
  CROSS JOIN _timeflake.default_kind(member::regclass, k.column_name) AS kind
  CROSS JOIN LATERAL (
    SELECT CASE WHEN kind = 'timeflake' AND _timeflake.default(member::regclass, k.column_name) ~ 'monotonic[(]'
                THEN to_regprocedure(format('%I.timeflake_monotonic_uuidv7()', _timeflake.schema()))
                ELSE scope.generator END) AS chosen (successor)
  WHERE NOT request.undo
    AND (kind = 'unordered'
         OR (kind = 'unknown' OR kind = 'timeflake' AND request.uuidv7)
            AND NOT _timeflake.is_text_column(k.relation, k.column_name))
  ORDER BY 1, 2;
END $$;

-- The search_path under which a printed expression means what it did. It names built-in objects
-- without their schema, and so it does the operator in NULLIF, IS DISTINCT FROM and CASE x WHEN.
CREATE FUNCTION _timeflake.reading_path(request _timeflake.request, scope _timeflake.scope) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  operator_schemas text;
BEGIN
  SELECT string_agg(DISTINCT o.oprnamespace::regnamespace::text, ', ') INTO operator_schemas
  FROM pg_constraint c
  JOIN pg_depend d ON (d.classid, d.objid) = ('pg_constraint'::regclass, c.oid)
  JOIN pg_operator o ON (d.refclassid, d.refobjid) = ('pg_operator'::regclass, o.oid)
  WHERE c.conrelid = ANY (scope.tables) AND c.contype = 'c';
  RETURN concat_ws(', ', 'pg_catalog', operator_schemas, nullif(btrim(request.search_path), ''),
                   'pg_temp');
END $$;

-- The tables to name in UPDATEs, so that each row with an old id is reached once. Rows move only in an
-- UPDATE of their parent.
CREATE FUNCTION _timeflake.targets(scope _timeflake.scope, scanned _timeflake.scanned) RETURNS SETOF regclass
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT DISTINCT coalesce(r.moves_within, r.relation)
  FROM _timeflake.ranges(scope) AS r
  JOIN pg_class c ON c.oid = r.relation
  WHERE c.relkind = 'r' AND r.relation IN (SELECT w.relation FROM unnest(scanned.written) AS w);
END $$;

CREATE FUNCTION _timeflake.written_tables(scanned _timeflake.scanned) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(SELECT DISTINCT c.relation::oid FROM unnest(scanned.written) AS c);
END $$;

-- The given columns, and all whose values come from theirs.
CREATE FUNCTION _timeflake.derived(columns _timeflake.column[]) RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  followers CONSTANT _timeflake.column[] := _timeflake.followers(columns);
BEGIN
  RETURN QUERY
  SELECT * FROM unnest(followers)
  UNION
  SELECT * FROM _timeflake.generated_from(followers);
END $$;
