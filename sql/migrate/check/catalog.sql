-- What stops a rekey, as far as the catalogs tell.

CREATE FUNCTION _timeflake.privilege_blockers(scope _timeflake.scope) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'insufficient_privilege',
         format('%s ON %s', privilege, c.oid::regclass),
         format('the owner has given up a right: run GRANT %s ON %s TO %s',
                privilege, c.oid::regclass, c.relowner::regrole),
         'A rekey reads and updates each table, and adds its foreign keys again.'
  FROM pg_class c, unnest('{SELECT,UPDATE,REFERENCES}'::text[]) AS privilege
  WHERE c.oid = ANY (scope.tables)
    AND NOT has_table_privilege(c.oid, privilege)
    AND (privilege <> 'REFERENCES' OR c.oid IN (SELECT f.confrelid FROM pg_constraint f));
END $$;

CREATE FUNCTION _timeflake.key_blockers(request _timeflake.request) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'wrong_object_type',
         k.relation::text,
         format('%s is a partition', k.relation),
         format('Rekey %s instead.', pg_partition_root(k.relation))
  FROM unnest(request.keys) AS k
  WHERE pg_partition_root(k.relation) <> k.relation;

  RETURN QUERY
  SELECT 'invalid_parameter_value',
         _timeflake.label(k.relation, k.time_column),
         format('column %s.%I has no time zone', k.relation, k.time_column),
         'Say with time_zone in which zone its values were written.'
  FROM unnest(request.keys) AS k
  WHERE request.time_zone IS NULL
    AND _timeflake.needs_zone(_timeflake.column_type(k.relation, k.time_column));
END $$;

CREATE FUNCTION _timeflake.sheet_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY SELECT * FROM _timeflake.undecided_blockers(request.undecided);

  RETURN QUERY
  SELECT 'invalid_parameter_value',
         _timeflake.label(relation, column_name),
         format('sheet row (skip, %s, %s): the column follows one that changes', relation, column_name),
         'Delete that row, or skip the column that it references too.'
  FROM unnest(request.skipped)
  JOIN unnest(scope.changing) AS c USING (relation, column_name);
END $$;

CREATE FUNCTION _timeflake.table_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'wrong_object_type',
         c.oid::regclass::text,
         format('%s is not a local table', c.oid::regclass),
         'Detach it or leave it out, and update its rows from the map afterwards.'
  FROM pg_class c
  WHERE c.oid = ANY (scope.tables) AND c.relkind NOT IN ('r', 'p');

  RETURN QUERY
  SELECT 'generated_always',
         _timeflake.label(c.relation, c.column_name),
         format('column %s.%I is generated, so it cannot take the new keys',
                c.relation, c.column_name),
         'Make it a plain column with ALTER COLUMN ... DROP EXPRESSION first.'
  FROM _timeflake.changes(request, scope) AS c
  WHERE c.is_generated;

  RETURN QUERY
  SELECT 'datatype_mismatch',
         _timeflake.label(c.relation, c.column_name),
         format('column %s.%I follows a foreign key, and %s', c.relation, c.column_name,
                coalesce('has type ' || c.base_type::text, 'is gone')),
         'Give it the type of the column that it references.'
  FROM _timeflake.changes(request, scope) AS c
  WHERE NOT _timeflake.is_changeable(c.type_class);
END $$;

-- A changing column must not reference one that stays as it is.
CREATE FUNCTION _timeflake.upward_blockers(scope _timeflake.scope) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH RECURSIVE links AS MATERIALIZED (
    SELECT r.from_table, r.from_column, r.to_table, r.to_column
    FROM _timeflake.references() r
    WHERE r.is_root
  ), upward AS (
    SELECT * FROM links
    WHERE (from_table, from_column) IN (SELECT * FROM unnest(scope.changing))
      AND (to_table, to_column) NOT IN (SELECT * FROM unnest(scope.changing))
    UNION
    SELECT upward.from_table, upward.from_column, links.to_table, links.to_column
    FROM upward
    JOIN links ON (links.from_table, links.from_column) = (upward.to_table, upward.to_column)
  )
  SELECT DISTINCT ON (from_table, from_column)
         'object_not_in_prerequisite_state',
         _timeflake.label(from_table, from_column),
         format('%s.%I takes its values from %s.%I through a foreign key',
                from_table, from_column, to_table, to_column),
         format('Rekey %s instead, or drop that foreign key.', to_table)
  FROM upward
  -- The hint names the source that references no other.
  ORDER BY from_table, from_column,
           (to_table, to_column) IN (SELECT links.from_table, links.from_column FROM links);
END $$;

CREATE FUNCTION _timeflake.reference_blockers(scope _timeflake.scope) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         format('%I on %s', r.key_name, r.from_table),
         format('foreign key %I on %s references %s.%I, which is generated from the key',
                r.key_name, r.from_table, r.to_table, r.to_column),
         'Drop that foreign key first, and update its column from the map afterwards.'
  FROM _timeflake.generated_from(scope.changing) AS generated
  JOIN _timeflake.references() r
    ON (r.to_table, r.to_column) = (generated.relation, generated.column_name)
  WHERE r.is_root;

  RETURN QUERY
  SELECT DISTINCT 'insufficient_privilege',
         format('%I on %s', root.conname, root.conrelid::regclass),
         format('only a superuser can restore the trigger modes of foreign key %I on %s',
                root.conname, root.conrelid::regclass),
         'Run this as a superuser, or drop that foreign key first.'
  FROM pg_trigger t
  JOIN pg_constraint root ON root.oid = _timeflake.root_constraint(t.tgconstraint)
  WHERE t.tgconstraint IN (SELECT unnest(_timeflake.foreign_keys(scope.changing)))
    AND t.tgenabled <> 'O'
    AND NOT (SELECT r.rolsuper FROM pg_roles r WHERE r.rolname = current_user);

  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         format('%I on %s', c.conname, c.conrelid::regclass),
         format('foreign key %I on %s uses %s, and would come back with an older index',
                c.conname, c.conrelid::regclass, c.conindid::regclass),
         'Drop one of the two unique indexes on those columns first.'
  FROM pg_constraint c
  WHERE c.oid IN (SELECT unnest(_timeflake.foreign_keys(scope.changing)))
    AND c.conparentid = 0
    AND _timeflake.would_change_index(c.oid)
    AND NOT _timeflake.references_primary_key(c.oid);

  -- To such a foreign key, a row that changes partition has been deleted.
  RETURN QUERY
  SELECT DISTINCT 'object_not_in_prerequisite_state',
         format('%I on %s', c.conname, c.conrelid::regclass),
         format('foreign key %I on %s references partition %s, which rows may leave',
                c.conname, c.conrelid::regclass, c.confrelid::regclass),
         'Drop that foreign key first.'
  FROM _timeflake.moving(scope) AS parent
  CROSS JOIN unnest(_timeflake.family(parent::oid)) AS member
  JOIN pg_constraint c ON c.confrelid = member
  WHERE member <> parent AND c.conparentid = 0;
END $$;
