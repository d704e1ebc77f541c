-- A generator that both editions build from their own functions.

CREATE FUNCTION timeflake_uuidv7_at(created_at timestamptz) RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  RETURN timeflake_derive_uuidv7(timeflake(), created_at);
COMMENT ON FUNCTION timeflake_uuidv7_at(timestamptz)
  IS 'a new version 7 UUID: the given time to the microsecond, and 62 random bits';
