  -- An update makes the internals anew, so they may change shape freely. The old ones only step
  -- aside here: public functions depend on them until the sources have replaced those in place.
  FOR statements IN
    WITH installed AS (
      SELECT p.pronamespace AS schema_id, p.proowner AS owner_id
      FROM pg_proc p
      WHERE p.oid = to_regprocedure(format('%I._timeflake_schema()', home))
    )
    SELECT format('ALTER FUNCTION %s RENAME TO %I', p.oid::regprocedure, p.proname || ' (old)')
    FROM installed
    JOIN pg_proc p ON (p.pronamespace, p.proowner) = (schema_id, owner_id)
    WHERE p.proname = ANY (own_names)
      AND p.proname ~ '^_'
      AND p.probin IS NULL
    UNION ALL
    SELECT format('ALTER TYPE %s RENAME TO %I', t.oid::regtype, t.typname || ' (old)')
    FROM installed
    JOIN pg_type t ON (t.typnamespace, t.typowner) = (schema_id, owner_id)
    WHERE t.typname = ANY (own_names)
      AND t.typtype = 'c'
  LOOP
    EXECUTE statements;
  END LOOP;
