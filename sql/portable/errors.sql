-- The extension's errors, word for word.

CREATE FUNCTION _timeflake_quote(input bytea) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN '"' || coalesce((
    SELECT string_agg(CASE WHEN byte BETWEEN 32 AND 126 THEN chr(byte) ELSE chr(92) || 'x' || lpad(to_hex(byte), 2, '0') END, '' ORDER BY place)
    FROM generate_series(0, least(length(input), 48) - 1) AS place, get_byte(input, place) AS byte), '')
    || CASE WHEN length(input) > 48 THEN '..."' ELSE '"' END;

-- Text in the server's encoding, unconverted.
CREATE FUNCTION _timeflake_bytes(input text) RETURNS bytea
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN convert_to(left(input, 129), getdatabaseencoding());

-- Its type lets a RETURN body call it in the place of an id.
CREATE FUNCTION _timeflake_raise(code text, quoted text, detail text, form text) RETURNS uuid
  LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  CASE code
  WHEN '22P02' THEN
    RAISE 'invalid input syntax for a timeflake: %', quoted USING ERRCODE = code, DETAIL = detail, HINT = CASE form
      WHEN 'base62' THEN 'Use the digits 0-9, A-Z and a-z, or timeflake_parse() for other forms.'
      WHEN 'hex' THEN 'Use 32 hex digits, or timeflake_parse() for other forms.'
      WHEN 'ulid' THEN 'Use 26 digits and letters without I, L, O and U, or timeflake_parse() for other forms.'
      ELSE 'Use 21 to 23 base62 digits, a 26-character ULID, 32 hex digits or a hyphenated UUID.' END;
  WHEN '22003' THEN
    RAISE 'value % is out of range for a timeflake', quoted USING ERRCODE = code, DETAIL = detail,
      HINT = 'Check that the value came from a timeflake, and in this form.';
  WHEN '22P03' THEN
    RAISE 'invalid binary value for a timeflake: %', quoted USING ERRCODE = code,
      DETAIL = 'A timeflake is exactly 16 bytes.', HINT = 'Use timeflake_parse() for an id written as text.';
  ELSE
    RAISE 'time % is out of range for a timeflake', quoted USING ERRCODE = code,
      DETAIL = 'A timeflake holds times from 1970-01-01 to 10889-08-02 05:31:50.655 UTC.', HINT = 'Use a time within that range.';
  END CASE;
END $$;

CREATE FUNCTION _timeflake_reject(code text, input text, detail text) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN _timeflake_raise(code, _timeflake_quote(_timeflake_bytes(input)), detail, NULL::text);
