  -- Replacing an extension's functions from outside would leave it half of each. But this file may
  -- itself be the script of an SQL-only extension, whose row this transaction has just written.
  IF EXISTS (
    SELECT FROM pg_extension e
    WHERE e.extname = 'timeflake'
      AND e.extnamespace = home
      AND (age(e.xmin) > 0
           OR EXISTS (SELECT FROM pg_proc p WHERE p.pronamespace = home AND p.probin ~ '/timeflake$')))
  THEN
    RAISE duplicate_object USING
      MESSAGE = 'the timeflake extension is already installed in this schema',
      HINT = 'Put another schema first in search_path.';
  END IF;
