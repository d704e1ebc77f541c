SELECT count(*) AS ids, count(*) FILTER (WHERE id <= previous) AS not_rising
FROM (SELECT id, lag(id) OVER (ORDER BY n) AS previous
      FROM (SELECT n, timeflake_monotonic() AS id FROM generate_series(1, 100000) AS n) AS made) AS pairs;

-- It rises across transactions, also past one that rolled back.
BEGIN;
SELECT timeflake_monotonic() AS earlier \gset
ROLLBACK;
SELECT timeflake_monotonic() > :'earlier' AS rising;

-- The same as a version 7 UUID.
SELECT count(*) AS ids, count(*) FILTER (WHERE id <= previous) AS not_rising,
       string_agg(DISTINCT substr(id::text, 15, 1), '') AS version,
       string_agg(DISTINCT substr(id::text, 20, 1), '') AS variant,
       bool_and(timeflake_timestamp(id) BETWEEN now() - interval '1 ms' AND clock_timestamp()) AS current
FROM (SELECT id, lag(id) OVER (ORDER BY n) AS previous
      FROM (SELECT n, timeflake_monotonic_uuidv7() AS id FROM generate_series(1, 100000) AS n) AS made) AS pairs;
