-- A map shows no role an id that it could not read already, and only its owner writes it.
-- The core file has this too, since it closes the maps that 0.1.0 left open.

-- Every table with a map's comment and columns.
CREATE FUNCTION _timeflake.all_maps() RETURNS SETOF regclass
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.oid::regclass
  FROM pg_description d
  JOIN pg_class c ON (d.classoid, d.objoid, d.objsubid) = ('pg_class'::regclass, c.oid, 0)
  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname IN ('old_id', 'new_id')
  WHERE starts_with(d.description, 'timeflake map of ')
    AND c.relkind = 'r'
    AND NOT pg_is_other_temp_schema(c.relnamespace)
    AND a.atttypid = 'uuid'::regtype
  GROUP BY c.oid
  HAVING count(*) = 2;
END $$;

-- What other roles may do with a map, or would by default if it were made in that schema now.
-- 0 is PUBLIC.
CREATE FUNCTION _timeflake.map_grants(existing_map regclass, map_schema name)
  RETURNS TABLE (grantee oid, may_read boolean, may_do_more boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map_owner CONSTANT oid := coalesce(
    (SELECT c.relowner FROM pg_class c WHERE c.oid = existing_map),
    quote_ident(current_user)::regrole::oid);
BEGIN
  RETURN QUERY
  WITH lists (acl) AS (
    SELECT c.relacl FROM pg_class c WHERE c.oid = existing_map
    UNION ALL
    SELECT a.attacl FROM pg_attribute a WHERE a.attrelid = existing_map
    UNION ALL
    SELECT d.defaclacl
    FROM pg_default_acl d
    WHERE existing_map IS NULL
      AND (d.defaclrole, d.defaclobjtype) = (map_owner, 'r')
      AND d.defaclnamespace IN (0, quote_ident(map_schema)::regnamespace::oid)
  )
  SELECT item.grantee,
         bool_or(item.privilege_type = 'SELECT'),
         bool_or(item.privilege_type <> 'SELECT')
  FROM lists, aclexplode(lists.acl) AS item
  WHERE item.grantee <> map_owner
  GROUP BY item.grantee;
END $$;

-- False if there are no keys to judge by.
CREATE FUNCTION _timeflake.reads_all_keys(grantee oid, key_tables regclass[], key_columns name[])
  RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  role_name CONSTANT name := CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END;
  bypasses CONSTANT boolean := EXISTS (
    SELECT FROM pg_roles r WHERE r.oid = grantee AND (r.rolsuper OR r.rolbypassrls));
BEGIN
  RETURN (
    SELECT bool_and(
             has_schema_privilege(role_name, c.relnamespace, 'USAGE')
             AND has_column_privilege(role_name, c.oid, k.column_name::text, 'SELECT')
             AND (NOT c.relrowsecurity
                  OR bypasses
                  OR NOT c.relforcerowsecurity AND pg_has_role(grantee, c.relowner, 'USAGE')))
    FROM unnest(key_tables, key_columns) AS k (relation, column_name)
    JOIN pg_class c ON c.oid = k.relation) IS TRUE;
END $$;

-- The statements that take away what a map gives beyond that. NULL if there is nothing.
CREATE FUNCTION _timeflake.closing_statements(map_schema name, map_name name,
                                              key_tables regclass[], key_columns name[])
  RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  map CONSTANT text := format('%I.%I', map_schema, map_name);
  existing_map CONSTANT regclass := (
    SELECT c.oid::regclass
    FROM pg_class c
    WHERE (c.relnamespace, c.relname) = (quote_ident(map_schema)::regnamespace, map_name));
  statements text[];
  readers text;
  given record;
BEGIN
  FOR given IN
    SELECT CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END AS role_name,
           g.may_read AND _timeflake.reads_all_keys(g.grantee, key_tables, key_columns)
             AS keeps_select,
           g.may_do_more
    FROM _timeflake.map_grants(existing_map, map_schema) AS g
    ORDER BY 1
  LOOP
    IF given.may_do_more OR NOT given.keeps_select THEN
      statements := statements || format('REVOKE ALL ON %s FROM %s CASCADE', map, given.role_name);
    END IF;
    IF given.may_do_more AND given.keeps_select THEN
      statements := statements || format('GRANT SELECT ON %s TO %s', map, given.role_name);
    END IF;
    IF given.keeps_select THEN
      readers := concat_ws(', ', readers, given.role_name);
    END IF;
  END LOOP;

  -- Members of pg_read_all_data need no grant, so only row security keeps them out.
  IF EXISTS (SELECT FROM pg_class c WHERE c.oid = ANY (key_tables) AND c.relrowsecurity)
     AND NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = existing_map AND c.relrowsecurity)
     AND (existing_map IS NULL
          OR EXISTS (SELECT FROM pg_auth_members m WHERE m.roleid = 'pg_read_all_data'::regrole))
  THEN
    statements := statements || format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', map);
    IF readers IS NOT NULL THEN
      statements := statements || format(
        'CREATE POLICY readers_of_the_keys ON %s FOR SELECT TO %s USING (true)', map, readers);
    END IF;
  END IF;
  RETURN statements;
END $$;
