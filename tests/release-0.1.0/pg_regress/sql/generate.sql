-- The clock is read at the call, not at the start of the transaction.
BEGIN;
SELECT pg_sleep(0.01);
SELECT clock_timestamp() AS before \gset
SELECT timeflake() AS plain, timeflake_uuidv7() AS v7 \gset
SELECT timeflake_timestamp(id) BETWEEN date_trunc('milliseconds', :'before'::timestamptz) AND clock_timestamp() AS current
FROM (VALUES (:'plain'::uuid), (:'v7')) AS ids (id);
COMMIT;

CREATE TABLE events (id uuid PRIMARY KEY DEFAULT timeflake(), n int);
INSERT INTO events (n) SELECT generate_series(1, 10000);
SELECT count(DISTINCT timeflake_random_part(id)) AS random_parts FROM events;

-- A constant argument must not be folded into one id.
SELECT count(DISTINCT id) AS ids, array_agg(DISTINCT timeflake_unix_ms(id)) AS unix_ms
FROM (SELECT timeflake(timestamptz '2025-01-01Z') AS id FROM generate_series(1, 1000)) AS backfill;

-- Version 7 with every variant digit of RFC 9562; a plain id fixes neither.
SELECT string_agg(DISTINCT substr(v7, 15, 1), '') AS version, string_agg(DISTINCT substr(v7, 20, 1), '') AS variant,
       count(DISTINCT substr(plain, 15, 1)) AS plain_versions, count(DISTINCT substr(plain, 20, 1)) AS plain_variants
FROM (SELECT timeflake_uuidv7()::text AS v7, timeflake()::text AS plain FROM generate_series(1, 2000)) AS ids;

SELECT timeflake(NULL) IS NULL AS strict;
