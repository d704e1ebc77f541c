-- Finds old ids that are written into definitions and names, where no rekey reaches them.

-- Everything that can hold a constant, with the table or view that it belongs to.
CREATE FUNCTION _timeflake.definitions()
  RETURNS TABLE (catalog regclass, object_id oid, table_id oid, node_tree text, source text)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  first_user_oid CONSTANT oid := 16384;
BEGIN
  RETURN QUERY
  SELECT d.tableoid::regclass, d.oid, d.adrelid, d.adbin::text, NULL::text
  FROM pg_attrdef d
  UNION ALL
  SELECT c.tableoid::regclass, c.oid, c.conrelid, c.conbin::text, NULL
  FROM pg_constraint c WHERE c.contype = 'c'
  UNION ALL
  SELECT 'pg_class'::regclass, i.indexrelid, i.indrelid, concat(i.indexprs, i.indpred), NULL
  FROM pg_index i WHERE i.indexprs IS NOT NULL OR i.indpred IS NOT NULL
  UNION ALL
  SELECT c.tableoid::regclass, c.oid, c.oid, c.relpartbound::text, NULL
  FROM pg_class c WHERE c.relispartition
  UNION ALL
  SELECT CASE r.ev_type WHEN '1' THEN 'pg_class'::regclass ELSE r.tableoid::regclass END,
         CASE r.ev_type WHEN '1' THEN r.ev_class ELSE r.oid END,
         r.ev_class, concat(r.ev_qual, r.ev_action), NULL
  FROM pg_rewrite r WHERE r.oid >= first_user_oid
  UNION ALL
  SELECT p.tableoid::regclass, p.oid, p.polrelid, concat(p.polqual, p.polwithcheck), NULL
  FROM pg_policy p
  UNION ALL
  SELECT t.tableoid::regclass, t.oid, t.tgrelid, t.tgqual::text, encode(t.tgargs, 'escape')
  FROM pg_trigger t WHERE NOT t.tgisinternal
  UNION ALL
  -- PostgreSQL 14 has no row filters.
  SELECT r.tableoid::regclass, r.oid, r.prrelid, to_jsonb(r) ->> 'prqual', NULL
  FROM pg_publication_rel r
  UNION ALL
  SELECT t.tableoid::regclass, t.oid, 0::oid, t.typdefaultbin::text, NULL
  FROM pg_type t WHERE t.typdefaultbin IS NOT NULL
  UNION ALL
  SELECT p.tableoid::regclass, p.oid, 0::oid, concat(p.prosqlbody, p.proargdefaults), p.prosrc
  FROM pg_proc p
  JOIN pg_namespace n ON n.oid = p.pronamespace
  -- Our own constants would make every run work out its pairs once more.
  WHERE p.oid >= first_user_oid AND p.proname !~ '^_{0,1}timeflake' AND n.nspname !~ '^_timeflake$'
  UNION ALL
  SELECT 'pg_type'::regclass, e.enumtypid, 0::oid, NULL, e.enumlabel::text
  FROM pg_enum e
  UNION ALL
  SELECT p.tableoid::regclass, p.oid, 0::oid, NULL, array_to_string(p.proconfig, ' ')
  FROM pg_proc p WHERE p.oid >= first_user_oid AND p.proconfig IS NOT NULL
  UNION ALL
  SELECT CASE s.setrole WHEN 0 THEN 'pg_database' ELSE 'pg_authid' END::regclass,
         coalesce(nullif(s.setrole, 0), d.oid), 0::oid, NULL, array_to_string(s.setconfig, ' ')
  FROM pg_db_role_setting s
  JOIN pg_database d ON d.datname = current_database() AND s.setdatabase IN (0, d.oid);
END $$;

-- The names by which an application finds things. PostgreSQL makes up those of indexes,
-- constraints and a column's sequence, and keeps them when their table is renamed.
CREATE FUNCTION _timeflake.names()
  RETURNS TABLE (catalog regclass, object_id oid, table_id oid, name name)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT *
  FROM (
    SELECT 'pg_namespace'::regclass, n.oid, 0::oid, n.nspname FROM pg_namespace n
    UNION ALL
    SELECT 'pg_class'::regclass, c.oid, 0::oid, c.relname
    FROM pg_class c
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND c.relpersistence <> 't'
      AND (c.relkind <> 'S'
           OR NOT EXISTS (SELECT FROM pg_depend d
                          WHERE (d.classid, d.objid) = ('pg_class'::regclass, c.oid)
                            AND d.deptype IN ('a', 'i') AND c.relname ~ '_seq[0-9]*$'))
    UNION ALL
    SELECT 'pg_class'::regclass, c.oid, c.oid, a.attname
    FROM pg_attribute a
    JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
    UNION ALL
    SELECT 'pg_proc'::regclass, p.oid, 0::oid, p.proname FROM pg_proc p
    UNION ALL
    SELECT 'pg_authid'::regclass, r.oid, 0::oid, r.rolname FROM pg_roles r
    UNION ALL
    SELECT 'pg_database'::regclass, d.oid, 0::oid, d.datname FROM pg_database d
  ) AS all_names (catalog, object_id, table_id, each_name)
  WHERE octet_length(each_name::text) >= 32;
END $$;

CREATE FUNCTION _timeflake.definition_blockers(request _timeflake.request, scope _timeflake.scope,
                                               scanned _timeflake.scanned)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH written AS MATERIALIZED (
    SELECT DISTINCT d.catalog, d.object_id, d.table_id, d.is_name, id
    FROM (SELECT *, false AS is_name FROM _timeflake.definitions()
          UNION ALL
          SELECT n.catalog, n.object_id, n.table_id, NULL, n.name::text, true
          FROM _timeflake.names() AS n) AS d,
         LATERAL (SELECT _timeflake.constants(d.node_tree)
                  UNION ALL
                  SELECT d.source) AS piece (content),
         _timeflake.ids_in(piece.content, _timeflake.all_versions()) AS id
    WHERE _timeflake.may_hold_ids(piece.content) AND NOT _timeflake.is_sentinel(id)
  ), stranded AS (
    SELECT DISTINCT ON (w.catalog, w.object_id) w.*, p.new_id,
           CASE WHEN w.table_id = 0 OR _timeflake.has_right(w.table_id)
                THEN pg_describe_object(w.catalog, w.object_id, 0)
                ELSE 'an object that is closed to you' END AS object
    FROM _timeflake.all_pairs(request, scope, scanned) AS p
    JOIN written w ON w.id = p.old_id
    WHERE EXISTS (SELECT FROM written)
      AND NOT EXISTS (SELECT FROM written other
                      WHERE (other.catalog, other.object_id, other.is_name, other.id)
                          = (w.catalog, w.object_id, w.is_name, p.new_id))
    ORDER BY w.catalog, w.object_id, w.id
  )
  SELECT 'object_not_in_prerequisite_state',
         format('%s needs %s', s.object, s.new_id),
         format('the id %s, which becomes %s, is written into %s%s', s.id, s.new_id,
                CASE WHEN s.is_name THEN 'the name of ' END, s.object),
         'Change it first, in the same transaction. A definition may have both ids, '
         'and a partition bound, a CHECK or a row filter needs both.'
  FROM stranded s
  WHERE s.object IS NOT NULL;
END $$;
