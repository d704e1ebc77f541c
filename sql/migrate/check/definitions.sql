-- Finds old ids that are written into definitions, where no rekey reaches them.

-- Everything that can hold a constant, with the table or view that it belongs to.
CREATE FUNCTION _timeflake_definitions()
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
  FROM pg_proc p WHERE p.oid >= first_user_oid AND p.proname !~ '^_{0,1}timeflake';
END $$;

CREATE FUNCTION _timeflake_definition_warnings(job _timeflake_job) RETURNS SETOF text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH written AS MATERIALIZED (
    SELECT d.catalog, d.object_id, d.table_id, held.id
    FROM @extschema@._timeflake_definitions() AS d,
         LATERAL (SELECT @extschema@._timeflake_constants(d.node_tree)
                  UNION ALL
                  SELECT d.source) AS piece (content),
         @extschema@._timeflake_ids_in(piece.content) AS held
  ), old AS (
    SELECT known.id
    FROM (SELECT array_agg(DISTINCT w.id) AS ids FROM written w HAVING count(*) > 0) AS all_written,
         @extschema@._timeflake_recognize(job, all_written.ids) AS known
    WHERE known.is_old
  )
  SELECT format('The id %s is written into %s, and will not change there. '
                'Rewrite that definition from the map.',
                min(w.id::text), pg_describe_object(w.catalog, w.object_id, 0))
  FROM written w
  WHERE w.id IN (TABLE old) AND (w.table_id = 0 OR @extschema@._timeflake_has_right(w.table_id))
  GROUP BY w.catalog, w.object_id
  ORDER BY w.catalog, w.object_id;
END $$;
