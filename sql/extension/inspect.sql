-- Reading an id's fields, and turning a time into bounds on ids.

CREATE FUNCTION timeflake_timestamp(id uuid) RETURNS timestamptz
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF SUPPORT _timeflake.support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_timestamp_wrapper';
COMMENT ON FUNCTION timeflake_timestamp(uuid) IS 'creation time of an id';

CREATE FUNCTION timeflake_unix_ms(id uuid) RETURNS bigint
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF SUPPORT _timeflake.support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_unix_ms_wrapper';
COMMENT ON FUNCTION timeflake_unix_ms(uuid) IS 'creation time of an id, in Unix milliseconds';

-- The same for the migration, which must pick UUIDv4s by what they decode to.
CREATE FUNCTION _timeflake.unix_ms(id uuid) RETURNS bigint
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_unix_ms_wrapper';

CREATE FUNCTION timeflake_random_part(id uuid) RETURNS numeric
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_random_part_wrapper';
COMMENT ON FUNCTION timeflake_random_part(uuid) IS 'the low 80 bits of an id';

CREATE FUNCTION timeflake_text_timestamp(input text) RETURNS timestamptz
  IMMUTABLE STRICT PARALLEL SAFE SUPPORT _timeflake.support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_text_timestamp_wrapper';
COMMENT ON FUNCTION timeflake_text_timestamp(text) IS 'creation time of an id in any text form';

CREATE FUNCTION timeflake_min(instant timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_min_wrapper';
COMMENT ON FUNCTION timeflake_min(timestamptz) IS 'the lowest id of a millisecond';

CREATE FUNCTION timeflake_max(instant timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_max_wrapper';
COMMENT ON FUNCTION timeflake_max(timestamptz) IS 'the highest id of a millisecond';
