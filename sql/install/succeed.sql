  -- What is new takes over from the old internals, which are then dropped.
  DECLARE
    retired CONSTANT text := ' [(]old[)]$';
    old_anchor pg_proc;
  BEGIN
    SELECT * INTO old_anchor
    FROM pg_proc p
    WHERE p.oid = ANY (own_functions) AND p.proname = '_timeflake_schema (old)';

    -- Whoever updates, the first installer stays the owner.
    FOR statements IN
      SELECT format('ALTER FUNCTION %s OWNER TO %s',
                    p.oid::regprocedure, old_anchor.proowner::regrole)
      FROM pg_proc p
      WHERE p.oid = ANY (own_functions)
        AND p.proowner = quote_ident(current_user)::regrole
        AND p.proowner <> old_anchor.proowner
      UNION ALL
      SELECT format('ALTER TYPE %s OWNER TO %s', t.oid::regtype, old_anchor.proowner::regrole)
      FROM pg_type t
      WHERE t.oid = ANY (own_types) AND t.typtype = 'c' AND t.typowner <> old_anchor.proowner
    LOOP
      EXECUTE statements;
    END LOOP;

    -- An internal gets the grants of its namesake, or else those of _timeflake_schema().
    FOR statements IN
      WITH internals AS (
        SELECT p.oid, p.proname, p.proargtypes,
               coalesce(p.proacl, acldefault('f', p.proowner)) AS acl
        FROM pg_proc p
        WHERE p.oid = ANY (own_functions) AND p.proname ~ '^_timeflake'
      ), pairs AS (
        SELECT DISTINCT ON (fresh.oid)
               fresh.oid::regprocedure AS signature, fresh.acl, model.acl AS wanted
        FROM internals fresh
        JOIN internals model
          ON model.proname = fresh.proname || ' (old)' OR model.oid = old_anchor.oid
        WHERE fresh.proname !~ retired
        ORDER BY fresh.oid, model.oid = old_anchor.oid, model.proargtypes <> fresh.proargtypes
      )
      SELECT format(change.template, signature,
                    CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END,
                    CASE WHEN item.is_grantable THEN 'WITH GRANT OPTION' END)
      FROM pairs,
           LATERAL (VALUES (1, acl, 'REVOKE ALL ON FUNCTION %s FROM %s'),
                           (2, wanted, 'GRANT EXECUTE ON FUNCTION %s TO %s %s')
                   ) AS change (place, items, template),
           aclexplode(change.items) WITH ORDINALITY AS item
      WHERE acl <> wanted
      ORDER BY change.place, item.ordinality
    LOOP
      EXECUTE statements;
    END LOOP;

    FOR statements IN
      SELECT 'DROP FUNCTION ' || string_agg(p.oid::regprocedure::text, ', ')
      FROM pg_proc p
      WHERE p.oid = ANY (own_functions) AND p.proname ~ retired
      HAVING count(*) > 0
      UNION ALL
      SELECT 'DROP TYPE ' || string_agg(t.oid::regtype::text, ', ')
      FROM pg_type t
      WHERE t.oid = ANY (own_types) AND t.typname ~ retired AND t.typtype = 'c'
      HAVING count(*) > 0
    LOOP
      EXECUTE statements;
    END LOOP;
  END;
