-- Reading text. The parsers first try the input as it is, which is quicker.
--
-- Those that read UUID or hex text leave it to the cast. They give NULL for NULL without being
-- declared strict, since the planner inlines no strict function with a CASE.

-- An unprintable byte becomes an escape, which is in no form.
CREATE FUNCTION _timeflake.trimmed(input text) RETURNS text
  STABLE STRICT PARALLEL SAFE
  RETURN encode(_timeflake.trim(_timeflake.bytes(input)), 'escape');

CREATE FUNCTION _timeflake.parse(input text, form text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN coalesce(
    CASE WHEN octet_length(input) <= 128 THEN _timeflake.decode(_timeflake.trimmed(input), form) END,
    _timeflake.refuse_text(
      input, form,
      _timeflake.fault(_timeflake.ascii(_timeflake.trim(_timeflake.bytes(input))), form)));

CREATE FUNCTION timeflake_from_base62(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN coalesce(_timeflake.decode(input, 'base62'::text), _timeflake.parse(input, 'base62'::text));
COMMENT ON FUNCTION timeflake_from_base62(text) IS 'the id from any number of base62 digits';

CREATE FUNCTION timeflake_from_hex(input text) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN _timeflake.is_hex(input) THEN input::uuid ELSE _timeflake.parse(input, 'hex'::text) END;
COMMENT ON FUNCTION timeflake_from_hex(text) IS 'the id from 32 hex digits';

CREATE FUNCTION timeflake_from_ulid(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN coalesce(_timeflake.decode(input, 'ulid'::text), _timeflake.parse(input, 'ulid'::text));
COMMENT ON FUNCTION timeflake_from_ulid(text) IS 'the id from a ULID';

CREATE FUNCTION _timeflake.parse_any(input text) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN _timeflake.is_hex(input) OR _timeflake.is_uuid(input) THEN input::uuid
              ELSE coalesce(_timeflake.decode(input, 'any'::text), _timeflake.parse(input, 'any'::text)) END;

CREATE FUNCTION timeflake_parse(input text) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN _timeflake.parse_any(input);
COMMENT ON FUNCTION timeflake_parse(text) IS 'the id from base62, ULID, hex or UUID text';

CREATE FUNCTION _timeflake.try_parse(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN CASE WHEN octet_length(input) <= 128
              THEN _timeflake.decode(_timeflake.trimmed(input), 'any'::text) END;

CREATE FUNCTION timeflake_try_parse(input text) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN _timeflake.is_hex(input) OR _timeflake.is_uuid(input) THEN input::uuid
              ELSE _timeflake.try_parse(input) END;
COMMENT ON FUNCTION timeflake_try_parse(text)
  IS 'the id from base62, ULID, hex or UUID text, or NULL for bad input';

CREATE FUNCTION timeflake_text_timestamp(input text) RETURNS timestamptz
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.time_of(_timeflake.parse_any(input));
COMMENT ON FUNCTION timeflake_text_timestamp(text) IS 'creation time of an id in any text form';
