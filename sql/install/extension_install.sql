-- @include extension_schema.sql

-- Setting a guard needs this right. Nobody can call a trigger function by hand.
GRANT EXECUTE ON FUNCTION timeflake_guard_trigger() TO PUBLIC;
