-- 0.1.0 gave its maps the default privileges, which can open them to every role of an API.

-- The maps of one key, which are all that 0.1.0 made, and the statements that would close them.
CREATE FUNCTION _timeflake_open_maps() RETURNS TABLE (map regclass, statements text[])
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH maps AS MATERIALIZED (
    -- A comment quotes every name if its maker had set quote_all_identifiers.
    SELECT c.oid, n.nspname, c.relname,
           replace(obj_description(c.oid, 'pg_class'), '"', '') COLLATE "C" AS marker
    FROM @extschema@._timeflake_all_maps() AS each_map
    JOIN pg_class c ON c.oid = each_map
    JOIN pg_namespace n ON n.oid = c.relnamespace
  ), keys AS MATERIALIZED (
    SELECT a.attrelid::regclass AS relation, a.attname,
           replace(format('timeflake map of %s.%I', a.attrelid::regclass, a.attname), '"', '')
             COLLATE "C" AS marker
    FROM pg_attribute a
    JOIN pg_type t ON t.oid = a.atttypid
    WHERE t.typoutput = 'uuid_out'::regproc
  ), judged AS (
    SELECT maps.oid,
           @extschema@._timeflake_closing_statements(
             maps.nspname, maps.relname, array_agg(keys.relation), array_agg(keys.attname)) AS closing
    FROM maps
    LEFT JOIN keys USING (marker)
    WHERE maps.marker <> 'timeflake map of several keys'
    GROUP BY maps.oid, maps.nspname, maps.relname
  )
  SELECT judged.oid::regclass, judged.closing
  FROM judged
  WHERE judged.closing IS NOT NULL
  ORDER BY 1;
END $$;

-- Closes those that the updater owns, names the others, and returns those that it changed.
CREATE FUNCTION _timeflake_close_maps(updater name) RETURNS oid[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  open_map record;
  changed oid[];
BEGIN
  FOR open_map IN
    SELECT m.map, array_to_string(m.statements, '; ') AS script
    FROM @extschema@._timeflake_open_maps() AS m
    JOIN pg_class c ON c.oid = m.map
    WHERE pg_has_role(updater, c.relowner, 'USAGE')
      AND has_schema_privilege(updater, c.relnamespace, 'USAGE')
  LOOP
    EXECUTE open_map.script;
    changed := changed || open_map.map::oid;
    RAISE WARNING USING
      MESSAGE = format('other roles had too many rights on the map %s, and have lost them',
                       open_map.map),
      DETAIL = format('The update ran: %s;', open_map.script);
  END LOOP;

  FOR open_map IN SELECT * FROM @extschema@._timeflake_open_maps() LOOP
    RAISE WARNING USING
      MESSAGE = format('the map %s is still open to other roles', open_map.map),
      DETAIL = 'They can write it, or read ids in it that they cannot read in their table.',
      HINT = format('As the role that granted those rights, run: %s;',
                    array_to_string(open_map.statements, '; '));
  END LOOP;
  RETURN changed;
END $$;
