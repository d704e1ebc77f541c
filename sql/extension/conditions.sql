-- A statement with these conditions is checked for timeless ids, like one that reads the time.

ALTER FUNCTION timeflake_since(uuid, timestamptz) SUPPORT _timeflake.support;
ALTER FUNCTION timeflake_before(uuid, timestamptz) SUPPORT _timeflake.support;
