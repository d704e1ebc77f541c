-- Making an id.

CREATE FUNCTION timeflake() RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_wrapper';
COMMENT ON FUNCTION timeflake() IS 'a new id: the system clock and 80 random bits';

CREATE FUNCTION timeflake(created_at timestamptz) RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_at_wrapper';
COMMENT ON FUNCTION timeflake(timestamptz) IS 'a new id: the given time and 80 random bits';

-- Restricted, because a parallel worker does not know the session's latest id.
CREATE FUNCTION timeflake_monotonic() RETURNS uuid
  VOLATILE STRICT PARALLEL RESTRICTED
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_monotonic_wrapper';
COMMENT ON FUNCTION timeflake_monotonic()
  IS 'a new id, above every earlier one from this function in the session';

CREATE FUNCTION timeflake_uuidv7() RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_uuidv7_wrapper';
COMMENT ON FUNCTION timeflake_uuidv7() IS 'a new id that is also a version 7 UUID';

CREATE FUNCTION timeflake_monotonic_uuidv7() RETURNS uuid
  VOLATILE STRICT PARALLEL RESTRICTED
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_monotonic_uuidv7_wrapper';
COMMENT ON FUNCTION timeflake_monotonic_uuidv7()
  IS 'a new version 7 UUID, above every earlier one from this function in the session';

CREATE FUNCTION timeflake_from_values(unix_ms bigint, random_part numeric) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_from_values_wrapper';
COMMENT ON FUNCTION timeflake_from_values(bigint, numeric) IS 'the id with these two fields';

CREATE FUNCTION timeflake_derive(old_id uuid, created_at timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_derive_wrapper';
COMMENT ON FUNCTION timeflake_derive(uuid, timestamptz)
  IS 'a reproducible id: the time and 10 bytes of the SHA-256 of the old id';

CREATE FUNCTION timeflake_derive_uuidv7(old_id uuid, created_at timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_derive_uuidv7_wrapper';
COMMENT ON FUNCTION timeflake_derive_uuidv7(uuid, timestamptz)
  IS 'a reproducible version 7 UUID: the time to the microsecond, and 62 bits of the old id''s hash';

-- For our other functions, which must need no right to a public one.
CREATE FUNCTION _timeflake.random_id() RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_wrapper';

CREATE FUNCTION _timeflake.derive_plain(old_id uuid, created_at timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_derive_wrapper';

CREATE FUNCTION _timeflake.derive_uuidv7(old_id uuid, created_at timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_derive_uuidv7_wrapper';

-- Either, for a map.
CREATE FUNCTION _timeflake.derive(old_id uuid, created_at timestamptz, uuidv7 boolean) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN uuidv7 THEN _timeflake.derive_uuidv7(old_id, created_at)
              ELSE _timeflake.derive_plain(old_id, created_at) END;
