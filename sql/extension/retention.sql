-- A statement that deletes by these conditions is checked like one that reads the time.

ALTER FUNCTION timeflake_since(uuid, timestamptz) SUPPORT _timeflake_support;
ALTER FUNCTION timeflake_before(uuid, timestamptz) SUPPORT _timeflake_support;
