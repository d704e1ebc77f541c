-- What both scanners share.

-- An id in a text. It is grouped by hyphens or underscores, or may be cut out of a longer run of digits.
-- A quoted one is all that stands between two double quotes.
CREATE TYPE _timeflake.spelled_id AS (id uuid, is_grouped boolean, is_cut boolean, is_quoted boolean);

-- Overlapping pieces of a value as text, since a regular expression takes four bytes a character.
CREATE FUNCTION _timeflake.pieces(value bytea) RETURNS SETOF text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  unpacked CONSTANT bytea := value || ''::bytea;
BEGIN
  FOR start IN 1 .. length(unpacked) BY 1048576 LOOP
    RETURN NEXT encode(substr(unpacked, start, 1048576 + 256), 'escape');
  END LOOP;
END $$;
