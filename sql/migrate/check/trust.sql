-- Whoever can write a sheet or a map decides which ids a rekey writes, and where.

CREATE FUNCTION _timeflake.trust_blockers(request _timeflake.request, scope _timeflake.scope)
  RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  caller CONSTANT oid := quote_ident(current_user)::regrole::oid;
  key_owners CONSTANT oid[] := _timeflake.owners(
    ARRAY(SELECT k.relation::oid FROM unnest(request.keys) AS k));
  -- A sheet may be a view.
  sheets CONSTANT oid[] := ARRAY(
    WITH RECURSIVE sources (source) AS (
      SELECT request.sheet::oid
      UNION
      SELECT _timeflake.read_by(source) FROM sources
    )
    SELECT c.oid FROM sources JOIN pg_class c ON c.oid = source
    WHERE c.relpersistence <> 't' AND c.relnamespace <> 'pg_catalog'::regnamespace);
  maps CONSTANT oid[] := ARRAY(
    SELECT map::oid FROM _timeflake.trusted_maps(request) AS map
    WHERE map = scope.existing_map OR map = ANY (scope.other_maps) AND NOT request.undo);
BEGIN
  RETURN QUERY
  WITH writers AS (
    SELECT DISTINCT c.oid::regclass AS relation,
           CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END AS role_name
    FROM pg_class c,
         LATERAL (SELECT c.relacl UNION ALL
                  SELECT a.attacl FROM pg_attribute a WHERE a.attrelid = c.oid) AS lists (acl),
         aclexplode(lists.acl) AS item
    WHERE c.oid = ANY (sheets || maps)
      AND item.privilege_type IN ('INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'TRIGGER')
      AND item.grantee <> caller
      AND (item.grantee = 0 OR NOT pg_has_role(item.grantee, c.relowner, 'USAGE'))
  )
  SELECT 'insufficient_privilege',
         min(relation::text),
         format('other roles can write %s, which the rekey would trust',
                string_agg(DISTINCT relation::text, ', ')),
         format('Check that they have not, and run: '
                'REVOKE INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER ON %s FROM %s CASCADE;',
                string_agg(DISTINCT relation::text, ', '), string_agg(DISTINCT role_name, ', '))
  FROM writers
  HAVING count(*) > 0;

  RETURN QUERY
  SELECT 'insufficient_privilege',
         c.oid::regclass::text,
         format('the sheet %s belongs to %s, who owns none of its keys',
                c.oid::regclass, c.relowner::regrole),
         'Check its rows, and copy them to a table of your own.'
  FROM pg_class c
  WHERE c.oid = ANY (sheets)
    AND c.relowner <> caller
    AND NOT EXISTS (SELECT FROM unnest(key_owners) AS key_owner
                    WHERE pg_has_role(c.relowner, key_owner, 'USAGE'));
END $$;
