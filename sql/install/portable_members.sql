  -- Ours are the objects of the schema that have our names or our mark, and the owner of
  -- _timeflake_schema(). The mark finds the internals that only an earlier release has.
  DECLARE
    internal_names CONSTANT name[] := ARRAY[
    -- @internal_names portable|common|scanner|memo|migrate
    ];
    signatures CONSTANT text[] := ARRAY[
    -- @signatures portable|common|migrate
    ];
    anchors CONSTANT oid[] := ARRAY[
      to_regprocedure(format('%s._timeflake_schema()', home)),
      to_regprocedure(format('%s."_timeflake_schema (old)"()', home))];
    owners CONSTANT oid[] := ARRAY(SELECT p.proowner FROM pg_proc p WHERE p.oid = ANY (anchors));
  BEGIN
    own_functions := ARRAY(
      SELECT p.oid
      FROM pg_proc p
      WHERE p.pronamespace = home
        AND p.proowner = ANY (owners)
        AND (p.oid = ANY (anchors)
             OR replace(p.proname::text, ' (old)', '') = ANY (internal_names)
             -- 0.1.0 marked users' functions with our prefix too. Ours all have one of these clauses.
             OR obj_description(p.oid, 'pg_proc') = 'internal to timeflake'
                AND ('search_path=pg_catalog, pg_temp' = ANY (p.proconfig) OR p.proparallel = 's')
             OR p.oid IN (SELECT to_regprocedure(format('%s.%s', home, signature))
                          FROM unnest(signatures) AS signature)));
    own_types := ARRAY(
      SELECT t.oid
      FROM pg_type t
      WHERE t.typnamespace = home
        AND t.typowner = ANY (owners)
        AND t.typtype = 'c'
        AND (t.typname = ANY (internal_names)
             OR EXISTS (SELECT FROM pg_proc p
                        WHERE p.oid = ANY (own_functions)
                          AND (p.prorettype || p.proargtypes::oid[]) && ARRAY[t.oid, t.typarray])));
  END;
