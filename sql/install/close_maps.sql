-- 0.1.0 gave its maps the default privileges, which can open them to every role of an API. Each was
-- the map of one key. This closes those that the updater owns, and names the others.
DO $maps$
DECLARE
  -- current_user may be the superuser that runs a trusted extension's script.
  updater CONSTANT name := coalesce(nullif(current_setting('role'), 'none')::name, session_user);
  open_map record;
  remaining text;
BEGIN
  FOR open_map IN
    WITH maps AS MATERIALIZED (
      -- A comment quotes every name if its maker had set quote_all_identifiers.
      SELECT c.oid::regclass AS map, n.nspname, c.relname,
             replace(obj_description(c.oid, 'pg_class'), '"', '') COLLATE "C" AS marker,
             pg_has_role(c.relowner, 'USAGE') AND pg_has_role(updater, c.relowner, 'USAGE')
               AND has_schema_privilege(updater, n.oid, 'USAGE') AS is_own
      FROM _timeflake.all_maps() AS each_map
      JOIN pg_class c ON c.oid = each_map
      JOIN pg_namespace n ON n.oid = c.relnamespace
    ), keys AS MATERIALIZED (
      SELECT a.attrelid::regclass AS relation, a.attname,
             replace(format('timeflake map of %s.%I', a.attrelid::regclass, a.attname), '"', '')
               COLLATE "C" AS marker
      FROM pg_attribute a
      JOIN pg_type t ON t.oid = a.atttypid
      WHERE t.typoutput = 'uuid_out'::regproc
    ), keyed AS (
      SELECT map, nspname, relname, is_own, array_agg(relation) AS tables, array_agg(attname) AS columns
      FROM maps
      LEFT JOIN keys USING (marker)
      WHERE marker <> 'timeflake map of several keys'
      GROUP BY map, nspname, relname, is_own
    )
    SELECT keyed.*, array_to_string(statements, '; ') AS script
    FROM keyed, _timeflake.closing_statements(nspname, relname, tables, columns) AS statements
    WHERE statements IS NOT NULL
    ORDER BY map
  LOOP
    IF open_map.is_own THEN
      EXECUTE open_map.script;
      RAISE WARNING USING
        MESSAGE = format('other roles had too many rights on the map %s, and have lost them', open_map.map),
        DETAIL = format('The update ran: %s;', open_map.script);
    END IF;

    remaining := array_to_string(
      _timeflake.closing_statements(open_map.nspname, open_map.relname, open_map.tables, open_map.columns), '; ');
    IF remaining IS NOT NULL THEN
      RAISE WARNING USING
        MESSAGE = format('the map %s is still open to other roles', open_map.map),
        DETAIL = 'They can write it, or read ids in it that they cannot read in their table.',
        HINT = format('As the role that granted those rights, run: %s;', remaining);
    END IF;
  END LOOP;
END $maps$;
