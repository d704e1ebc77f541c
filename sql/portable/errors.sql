-- The extension's errors, word for word.

CREATE FUNCTION _timeflake.quote(input bytea) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN (
    SELECT '"'
      || coalesce(string_agg(CASE WHEN byte BETWEEN 32 AND 126 THEN chr(byte)
                                  ELSE chr(92) || 'x' || lpad(to_hex(byte), 2, '0') END,
                             '' ORDER BY place), '')
      || CASE WHEN length(input) > 48 THEN '..."' ELSE '"' END
    FROM generate_series(0, least(length(input), 48) - 1) AS place,
         get_byte(input, place) AS byte);

-- Text in the server's encoding, unconverted, and just enough of it to see that it is too long.
-- Marked stable, as what it calls is, so that the planner inlines it.
CREATE FUNCTION _timeflake.bytes(input text) RETURNS bytea
  STABLE STRICT PARALLEL SAFE
  RETURN convert_to(left(input, 129), getdatabaseencoding());

-- Its type lets a RETURN body call it in the place of an id. Only bad text brings its own hint.
CREATE FUNCTION _timeflake.raise(code text, quoted text, detail text, hint text) RETURNS uuid
  LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  CASE code
  WHEN '22P02' THEN
    RAISE invalid_text_representation USING
      MESSAGE = 'invalid input syntax for a timeflake: ' || quoted,
      DETAIL = detail,
      HINT = hint;
  WHEN '22003' THEN
    RAISE numeric_value_out_of_range USING
      MESSAGE = 'value ' || quoted || ' is out of range for a timeflake',
      DETAIL = detail,
      HINT = 'Check that the value came from a timeflake, and in this form.';
  WHEN '22P03' THEN
    RAISE invalid_binary_representation USING
      MESSAGE = 'invalid binary value for a timeflake: ' || quoted,
      DETAIL = 'A timeflake is exactly 16 bytes.',
      HINT = 'Use timeflake_parse() for an id written as text.';
  WHEN '22023' THEN
    RAISE invalid_parameter_value USING
      MESSAGE = 'invalid prefix for a TypeID: ' || quoted,
      DETAIL = 'A prefix has up to 63 of a-z and _, with a letter at each end.',
      HINT = 'Leave out the underscore that joins it to the id.';
  ELSE
    RAISE datetime_field_overflow USING
      MESSAGE = 'time ' || quoted || ' is out of range for a timeflake',
      DETAIL = 'A timeflake holds times from 1970-01-01 to 10889-08-02 05:31:50.655 UTC.',
      HINT = 'Use a time within that range.';
  END CASE;
END $$;

CREATE FUNCTION _timeflake.reject(code text, input text, detail text DEFAULT NULL) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN _timeflake.raise(code, _timeflake.quote(_timeflake.bytes(input)), detail, NULL::text);
