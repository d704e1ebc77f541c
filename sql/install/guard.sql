  -- Replacing the extension's functions would leave it half of each edition.
  IF EXISTS (SELECT FROM pg_extension e
             WHERE e.extname = 'timeflake' AND e.extnamespace = quote_ident(home)::regnamespace)
  THEN
    RAISE duplicate_object USING
      MESSAGE = 'the timeflake extension is already installed in this schema',
      HINT = 'Put another schema first in search_path.';
  END IF;
