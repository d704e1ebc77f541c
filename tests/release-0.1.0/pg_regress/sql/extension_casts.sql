\set SHOW_CONTEXT never
CREATE VIEW casts AS
SELECT castsource::regtype, casttarget::regtype, castfunc::regproc, castcontext FROM pg_cast
WHERE castfunc::regproc::text ~ '^(timeflake|mine)' ORDER BY 1, 2;
TABLE casts;

SET ROLE pg_monitor;
SELECT timeflake_create_casts();
\echo :LAST_ERROR_SQLSTATE
RESET ROLE;

-- Someone else's cast stops all three.
CREATE FUNCTION mine(numeric) RETURNS uuid RETURN NULL::uuid;
CREATE CAST (numeric AS uuid) WITH FUNCTION mine;
SELECT timeflake_create_casts();
\echo :LAST_ERROR_SQLSTATE
TABLE casts;
DROP FUNCTION mine CASCADE;

SELECT timeflake_create_casts();
SELECT timeflake_create_casts();
TABLE casts;
SELECT id::timestamptz = '2020-01-15 12:38:55.216Z' AS time, id::numeric, id::numeric::uuid
FROM (VALUES (uuid '016fa936-bff0-997a-0a3c-428548fee8c9')) AS ids (id);
