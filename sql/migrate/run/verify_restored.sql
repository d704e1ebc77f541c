-- What the catalogs say of everything that is set aside. The driver compares it before and after,
-- and rolls back on a difference.

CREATE FUNCTION _timeflake.constraint_state(tables oid[]) RETURNS SETOF text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT concat_ws(
           ' ',
           format('constraint %I on %s:',
                  -- PostgreSQL makes up the name of the copy for each referenced partition.
                  CASE WHEN parent.conrelid = c.conrelid THEN '' ELSE c.conname END,
                  c.conrelid::regclass),
           -- Reading a condition back can flatten nested ANDs, which changes no meaning.
           translate(pg_get_constraintdef(c.oid), '()', ''),
           c.convalidated,
           c.conindid::regclass,
           parent.conrelid,
           c.conpfeqop,
           obj_description(c.oid, 'pg_constraint'),
           ARRAY(SELECT DISTINCT d.refobjid
                 FROM pg_depend d
                 WHERE (d.classid, d.objid) = ('pg_constraint'::regclass, c.oid)
                   AND d.refclassid NOT IN ('pg_class'::regclass, 'pg_constraint'::regclass)
                 ORDER BY 1))
  FROM pg_constraint c
  LEFT JOIN pg_constraint parent ON parent.oid = c.conparentid
  WHERE c.conrelid = ANY (tables) AND c.contype <> 't';
END $$;

CREATE FUNCTION _timeflake.state(tables oid[]) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET extra_float_digits = 3 AS $$
BEGIN
  RETURN ARRAY(
    SELECT _timeflake.constraint_state(tables)
    UNION ALL
    SELECT concat_ws(' ', pg_get_indexdef(i.indexrelid), c.reltablespace, i.indisvalid,
                     i.indisclustered, i.indisreplident, obj_description(c.oid, 'pg_class'))
    FROM pg_index i
    JOIN pg_class c ON c.oid = i.indexrelid
    WHERE i.indrelid = ANY (tables)
    UNION ALL
    -- A foreign key's triggers get new names.
    SELECT format('trigger %s on %s: %s',
                  CASE c.contype WHEN 'f' THEN t.tgfoid::regproc::text ELSE quote_ident(t.tgname) END,
                  t.tgrelid::regclass, t.tgenabled)
    FROM pg_trigger t
    LEFT JOIN pg_constraint c ON c.oid = t.tgconstraint
    WHERE t.tgrelid = ANY (tables)
    UNION ALL
    SELECT format('table %s: row security %s, forced %s, replica identity %s',
                  c.oid::regclass, c.relrowsecurity, c.relforcerowsecurity, c.relreplident)
    FROM pg_class c
    WHERE c.oid = ANY (tables));
END $$;

CREATE FUNCTION _timeflake.check_restored(tables oid[], before text[]) RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  lost text;
BEGIN
  SELECT unnest(before) INTO lost
  EXCEPT ALL
  SELECT unnest(_timeflake.state(tables));
  IF FOUND THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = 'a definition did not come back as it was, so nothing was changed',
      DETAIL = format('It was %s.', lost),
      HINT = 'Drop it before the rekey, and create it again afterwards.';
  END IF;
END $$;
