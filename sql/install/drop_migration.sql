  -- This file leaves out the migration functions, so it removes those of an earlier installation.
  FOR statements IN
    SELECT 'DROP FUNCTION ' || string_agg(p.oid::regprocedure::text, ', ')
    FROM unnest(ARRAY[
    -- @signatures migrate
         ]) AS signature
    JOIN pg_proc p ON p.oid = to_regprocedure(format('%s.%s', home, signature))
    WHERE p.oid = ANY (own_functions)
    HAVING count(*) > 0
  LOOP
    EXECUTE statements;
    RAISE NOTICE 'removed the migration functions of timeflake';
  END LOOP;

