-- What the caller may read and change.

-- Whether the caller sees all of a table's rows.
CREATE FUNCTION _timeflake.is_readable(table_id oid) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT has_schema_privilege(c.relnamespace, 'USAGE')
                 AND has_table_privilege(c.oid, 'SELECT')
                 AND NOT row_security_active(c.oid)
          FROM pg_class c
          WHERE c.oid = table_id);
END $$;

-- Whether the caller may do anything at all with a table. Of other tables, it is told nothing.
CREATE FUNCTION _timeflake.has_right(table_id oid) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT has_schema_privilege(c.relnamespace, 'USAGE')
                 AND (pg_has_role(c.relowner, 'USAGE')
                      OR has_table_privilege(c.oid, 'DELETE, TRUNCATE, TRIGGER')
                      OR has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE, REFERENCES'))
          FROM pg_class c
          WHERE c.oid = table_id);
END $$;

CREATE FUNCTION _timeflake.owners(tables oid[]) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(SELECT DISTINCT c.relowner
               FROM unnest(tables) AS table_id
               JOIN pg_class c ON c.oid = table_id);
END $$;

-- The current role and those granted to it. pg_has_role() would give a superuser every role.
CREATE FUNCTION _timeflake.own_roles() RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    WITH RECURSIVE granted (role_id) AS (
      SELECT quote_ident(current_user)::regrole::oid
      UNION
      SELECT m.roleid FROM pg_auth_members m JOIN granted ON m.member = granted.role_id
    )
    SELECT role_id FROM granted WHERE pg_has_role(role_id, 'USAGE'));
END $$;

CREATE FUNCTION _timeflake.ownership_blockers(tables oid[]) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'insufficient_privilege',
         c.oid::regclass::text,
         format('must be owner of table %s', c.oid::regclass),
         format('Run this as a member of the role %s, with USAGE on the schema %s.',
                c.relowner::regrole, c.relnamespace::regnamespace)
  FROM pg_class c
  WHERE c.oid = ANY (tables)
    AND NOT (pg_has_role(c.relowner, 'USAGE') AND has_schema_privilege(c.relnamespace, 'USAGE'));
END $$;

CREATE FUNCTION _timeflake.busy() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'another session has locked it'::text;

-- Why the caller cannot read all that a table itself stores, in words. NULL if it can.
CREATE FUNCTION _timeflake.obstacle(table_id oid, access _timeflake.access) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT CASE WHEN c.relkind = 'f' THEN 'it is a foreign table'
                WHEN c.relowner <> ALL (access.owners) THEN format('it belongs to %s', c.relowner::regrole)
                WHEN c.oid = ANY (access.busy) THEN _timeflake.busy()
                WHEN row_security_active(c.oid) THEN 'row security hides its rows'
                WHEN NOT _timeflake.is_readable(c.oid) THEN 'you lack the right'
           END
    FROM pg_class c
    WHERE c.oid = table_id);
END $$;

-- The same for a table with its partitions or children.
CREATE FUNCTION _timeflake.family_obstacle(table_id oid, access _timeflake.access) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT min(_timeflake.obstacle(member, access))
          FROM unnest(_timeflake.family(table_id)) AS member);
END $$;

CREATE FUNCTION _timeflake.large_objects() RETURNS TABLE (object oid, is_readable boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT m.oid,
         (SELECT r.rolsuper FROM pg_roles r WHERE r.rolname = current_user)
         OR EXISTS (SELECT FROM aclexplode(coalesce(m.lomacl, acldefault('L', m.lomowner))) AS item
                    WHERE item.privilege_type = 'SELECT'
                      AND (item.grantee = 0 OR pg_has_role(item.grantee, 'USAGE')))
  FROM pg_largeobject_metadata m;
END $$;
