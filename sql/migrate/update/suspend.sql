-- What must be out of the way during the UPDATEs. Each _timeflake.suspend function gives the
-- statements that take it away, and those that put it back.

-- Forced row security would hide rows from the owner too. It goes before any row is read.
CREATE FUNCTION _timeflake.force_row_security(scope _timeflake.scope, is_forced boolean) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT format('ALTER TABLE ONLY %s %s ROW LEVEL SECURITY', table_id::regclass,
                  CASE WHEN is_forced THEN 'FORCE' ELSE 'NO FORCE' END)
    FROM unnest(scope.forced) AS table_id);
END $$;

CREATE FUNCTION _timeflake.lift_row_security(request _timeflake.request, scope _timeflake.scope) RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  statements CONSTANT text :=
    array_to_string(_timeflake.force_row_security(scope, false), '; ');
BEGIN
  PERFORM set_config('search_path', request.search_path, true);
  EXECUTE statements;
END $$;

CREATE FUNCTION _timeflake.column_list(table_id oid, numbers smallint[]) RETURNS text
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT string_agg(quote_ident(a.attname), ', ' ORDER BY array_position(numbers, a.attnum))
          FROM pg_attribute a
          WHERE a.attrelid = table_id AND a.attnum = ANY (numbers));
END $$;

CREATE FUNCTION _timeflake.key_action(code "char") RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN CASE code WHEN 'r' THEN 'RESTRICT' WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL'
                   WHEN 'd' THEN 'SET DEFAULT' ELSE 'NO ACTION' END;

-- A foreign key without its list of referenced columns, so that it takes the primary key's index.
CREATE FUNCTION _timeflake.reference_to_primary_key(c pg_constraint) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Older versions lack some of the catalog's columns.
  newer CONSTANT jsonb := to_jsonb(c);
  last CONSTANT integer := cardinality(c.conkey);
BEGIN
  RETURN concat_ws(
    ' ',
    format('FOREIGN KEY (%s)', concat_ws(
      ', ',
      _timeflake.column_list(c.conrelid, c.conkey[1 : last - 1]),
      concat(CASE WHEN (newer ->> 'conperiod')::boolean THEN 'PERIOD ' END,
             _timeflake.column_list(c.conrelid, ARRAY[c.conkey[last]])))),
    format('REFERENCES %s', c.confrelid::regclass),
    CASE c.confmatchtype WHEN 'f' THEN 'MATCH FULL' END,
    'ON UPDATE', _timeflake.key_action(c.confupdtype),
    'ON DELETE', _timeflake.key_action(c.confdeltype),
    '(' || _timeflake.column_list(c.conrelid, translate(newer ->> 'confdelsetcols', '[]', '{}')::smallint[]) || ')',
    CASE WHEN c.condeferrable THEN 'DEFERRABLE' END,
    CASE WHEN c.condeferred THEN 'INITIALLY DEFERRED' END,
    CASE WHEN NOT (newer ->> 'conenforced')::boolean THEN 'NOT ENFORCED'
         WHEN NOT c.convalidated THEN 'NOT VALID' END);
END $$;

-- A constraint in words that make the same one again.
CREATE FUNCTION _timeflake.constraint_definition(c pg_constraint) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF _timeflake.would_change_index(c.oid) THEN
    RETURN _timeflake.reference_to_primary_key(c);
  END IF;
  -- The cast that PostgreSQL prints for a varchar IN list would come back on each element.
  RETURN replace(pg_get_constraintdef(c.oid), '::character varying])::text[])', '::character varying]))');
END $$;

CREATE FUNCTION _timeflake.suspend_constraints(constraints oid[], OUT suspend text[],
                                               OUT restore text[])
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH dropped AS (
    SELECT tree.*,
           c.conrelid::regclass AS relation,
           c.conname,
           _timeflake.constraint_definition(c) AS definition,
           obj_description(c.oid, 'pg_constraint') AS remark
    FROM _timeflake.with_copies(constraints) AS tree
    JOIN pg_constraint c ON c.oid = tree.constraint_id
  )
  SELECT ARRAY(SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', relation, conname)
               FROM dropped WHERE depth = 0 ORDER BY constraint_id),
         ARRAY(SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s', relation, conname, definition)
               FROM dropped WHERE is_added ORDER BY depth DESC, constraint_id)
         || ARRAY(SELECT format('ALTER TABLE %s VALIDATE CONSTRAINT %I', relation, conname)
                  FROM dropped WHERE needs_validation)
         || ARRAY(SELECT format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, relation, remark)
                  FROM dropped WHERE remark IS NOT NULL)
  INTO suspend, restore;
END $$;

CREATE FUNCTION _timeflake.set_trigger(relation regclass, trigger_name name, mode "char")
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format('ALTER TABLE ONLY %s %s TRIGGER %I',
                relation,
                CASE mode WHEN 'D' THEN 'DISABLE'
                          WHEN 'A' THEN 'ENABLE ALWAYS'
                          WHEN 'R' THEN 'ENABLE REPLICA'
                          ELSE 'ENABLE' END,
                trigger_name);
END $$;

CREATE FUNCTION _timeflake.suspend_triggers(tables oid[], OUT suspend text[], OUT restore text[])
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  SELECT array_agg(_timeflake.set_trigger(t.tgrelid::regclass, t.tgname, 'D'::"char")),
         array_agg(_timeflake.set_trigger(t.tgrelid::regclass, t.tgname, t.tgenabled))
  INTO suspend, restore
  FROM pg_trigger t
  WHERE t.oid IN (SELECT _timeflake.silenced_triggers(tables));
END $$;

-- A step calls this, since a trigger's name is not known until its foreign key is back. It gives the
-- trigger its old mode, and its old name unless that is NULL.
CREATE FUNCTION _timeflake.restore_key_trigger(constrained regclass, key_name name, fired_on regclass,
                                               action regproc, mode "char", old_name name, search_path text)
  RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  statements text;
BEGIN
  WITH RECURSIVE copies (constraint_id) AS (
    SELECT c.oid FROM pg_constraint c WHERE (c.conrelid, c.conname) = (constrained, key_name)
    UNION
    SELECT c.oid FROM pg_constraint c JOIN copies ON c.conparentid = constraint_id
  ), triggers AS MATERIALIZED (
    SELECT t.* FROM copies JOIN pg_trigger t ON t.tgconstraint = constraint_id
  )
  SELECT concat_ws('; ',
                   CASE WHEN mode <> t.tgenabled THEN _timeflake.set_trigger(fired_on, t.tgname, mode) END,
                   CASE WHEN old_name IS NOT NULL
                        THEN format('ALTER TRIGGER %I ON %s RENAME TO %I', t.tgname, fired_on, old_name) END)
  INTO STRICT statements
  FROM triggers t
  WHERE (t.tgrelid, t.tgfoid) = (fired_on, action);
  PERFORM set_config('search_path', search_path, true);
  EXECUTE statements;
END $$;

-- Triggers fire in the order of their names, and a cascade may have to come before another key's check.
-- A partition's copy is renamed with its parent, and Citus renames none.
CREATE FUNCTION _timeflake.restore_key_triggers(foreign_keys oid[]) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  shared CONSTANT oid[] := ARRAY(
    SELECT c.confrelid FROM pg_constraint c WHERE c.contype = 'f' GROUP BY 1 HAVING count(*) > 1
    EXCEPT
    SELECT t.relation::oid FROM _timeflake.citus_tables() AS t);
BEGIN
  RETURN ARRAY(
    SELECT format('SELECT _timeflake.restore_key_trigger(%L::pg_catalog.regclass, '
                  '%L::pg_catalog.name, %L::pg_catalog.regclass, %L::pg_catalog.regproc, '
                  '%L::pg_catalog."char", %L::pg_catalog.name, pg_catalog.current_setting(%L))',
                  root.conrelid::regclass, root.conname, t.tgrelid::regclass,
                  'pg_catalog.' || t.tgfoid::regproc::text, t.tgenabled, old_name, 'search_path')
    FROM pg_trigger t
    JOIN pg_constraint root ON root.oid = _timeflake.root_constraint(t.tgconstraint)
    CROSS JOIN LATERAL (
      SELECT CASE WHEN t.tgrelid IN (SELECT unnest(shared)) AND t.tgparentid = 0
                       AND t.tgfoid::regproc::text !~ 'check' THEN t.tgname END) AS kept (old_name)
    WHERE t.tgconstraint = ANY (foreign_keys) AND (t.tgenabled <> 'O' OR old_name IS NOT NULL)
    ORDER BY t.oid);
END $$;

CREATE FUNCTION _timeflake.suspend_identities(tables oid[], OUT suspend text[], OUT restore text[])
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  SELECT array_agg(format('ALTER TABLE ONLY %s REPLICA IDENTITY FULL', c.oid::regclass)),
         array_agg(format('ALTER TABLE ONLY %s REPLICA IDENTITY %s', c.oid::regclass,
                          CASE c.relreplident WHEN 'd' THEN 'DEFAULT' ELSE 'NOTHING' END))
  INTO suspend, restore
  FROM pg_class c
  WHERE c.oid IN (SELECT _timeflake.lacking_identity(tables));
END $$;

-- Runs the deferred checks that the UPDATEs have queued, which would block the ALTERs after them.
-- SET CONSTRAINTS goes by name, so one whose namesake has another mode is renamed meanwhile.
CREATE FUNCTION _timeflake.flush_deferred(tables oid[], dropped oid[]) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  renaming CONSTANT text := 'ALTER TABLE %s RENAME CONSTRAINT %I TO %I';
  steps text[];
  queued record;
  own_name text;
  label text;
BEGIN
  FOR queued IN
    SELECT root.oid, root.conrelid::regclass AS relation, root.connamespace::regnamespace AS schema,
           root.conname, root.condeferred,
           EXISTS (SELECT FROM pg_constraint other
                   WHERE (other.conname, other.connamespace) = (root.conname, root.connamespace)
                     AND other.condeferred <> root.condeferred) AS is_ambiguous
    FROM pg_constraint root
    WHERE root.oid IN (SELECT _timeflake.root_constraint(c.oid)
                       FROM pg_constraint c
                       WHERE c.conrelid = ANY (tables) AND c.condeferrable AND c.contype <> 't'
                         AND c.oid <> ALL (dropped))
    ORDER BY root.oid
  LOOP
    own_name := CASE WHEN queued.is_ambiguous THEN 'timeflake_' || queued.oid ELSE queued.conname END;
    label := format('%s.%I', queued.schema, own_name);
    steps := steps || ARRAY[
      CASE WHEN queued.is_ambiguous
           THEN format(renaming, queued.relation, queued.conname, own_name) END,
      format('SET CONSTRAINTS %s IMMEDIATE', label),
      CASE WHEN queued.condeferred THEN format('SET CONSTRAINTS %s DEFERRED', label) END,
      CASE WHEN queued.is_ambiguous
           THEN format(renaming, queued.relation, own_name, queued.conname) END];
  END LOOP;
  RETURN array_remove(steps, NULL);
END $$;
