-- A generator that both editions build from their own functions.

CREATE FUNCTION timeflake_uuidv7_at(created_at timestamptz) RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  RETURN _timeflake.derive_uuidv7(_timeflake.random_id(), created_at);
COMMENT ON FUNCTION timeflake_uuidv7_at(timestamptz)
  IS 'a new version 7 UUID: the given time to the microsecond, and 62 random bits';
