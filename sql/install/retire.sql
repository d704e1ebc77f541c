  -- An update makes the internals anew, so they may change shape freely. The old ones only step
  -- aside here: public functions depend on them until the sources have replaced those in place.
  FOR statements IN
    SELECT format('ALTER FUNCTION %s RENAME TO %I', p.oid::regprocedure, p.proname || ' (old)')
    FROM pg_proc p
    WHERE p.oid = ANY (own_functions) AND p.proname ~ '^_timeflake'
    UNION ALL
    SELECT format('ALTER TYPE %s RENAME TO %I', t.oid::regtype, t.typname || ' (old)')
    FROM pg_type t
    WHERE t.oid = ANY (own_types) AND t.typname ~ '^_timeflake' AND t.typtype = 'c'
  LOOP
    EXECUTE statements;
  END LOOP;
