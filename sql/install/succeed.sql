  -- What is new takes over from the old internals, which are then dropped.
  DECLARE
    retired CONSTANT text := '^_timeflake_[a-z0-9_]+ [(]old[)]$';
    schema_id CONSTANT oid := quote_ident(home)::regnamespace;
    installer CONSTANT oid := quote_ident(current_user)::regrole;
    old_anchor CONSTANT oid := to_regprocedure(format('%I."_timeflake_schema (old)"()', home));
    old_owner CONSTANT regrole := (SELECT p.proowner FROM pg_proc p WHERE p.oid = old_anchor);
  BEGIN
    -- Whoever updates, the first installer stays the owner.
    FOR statements IN
      SELECT format('ALTER FUNCTION %s OWNER TO %s', p.oid::regprocedure, old_owner)
      FROM pg_proc p
      WHERE (p.pronamespace, p.proowner) = (schema_id, installer)
        AND p.proname = ANY (own_names)
        AND p.proowner <> old_owner
      UNION ALL
      SELECT format('ALTER TYPE %s OWNER TO %s', t.oid::regtype, old_owner)
      FROM pg_type t
      WHERE (t.typnamespace, t.typowner) = (schema_id, installer)
        AND t.typname = ANY (own_names)
        AND t.typowner <> old_owner
    LOOP
      EXECUTE statements;
    END LOOP;

    -- An internal gets the grants of its namesake, or else those of _timeflake_schema().
    FOR statements IN
      WITH functions AS (
        SELECT p.oid, p.proname, p.probin, coalesce(p.proacl, acldefault('f', p.proowner)) AS acl
        FROM pg_proc p
        WHERE (p.pronamespace, p.proowner) = (schema_id, old_owner)
      ), pairs AS (
        SELECT DISTINCT ON (fresh.oid)
               fresh.oid::regprocedure AS signature, fresh.acl, model.acl AS wanted
        FROM functions fresh
        JOIN functions model ON model.proname = fresh.proname || ' (old)' OR model.oid = old_anchor
        WHERE fresh.proname = ANY (own_names) AND fresh.proname ~ '^_' AND fresh.probin IS NULL
        ORDER BY fresh.oid, model.oid = old_anchor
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
      WHERE (p.pronamespace, p.proowner) = (schema_id, old_owner) AND p.proname ~ retired
      HAVING count(*) > 0
      UNION ALL
      SELECT 'DROP TYPE ' || string_agg(t.oid::regtype::text, ', ')
      FROM pg_type t
      WHERE (t.typnamespace, t.typowner) = (schema_id, old_owner) AND t.typname ~ retired
      HAVING count(*) > 0
    LOOP
      EXECUTE statements;
    END LOOP;
  END;
