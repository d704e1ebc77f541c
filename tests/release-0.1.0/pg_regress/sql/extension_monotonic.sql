SELECT count(*) AS ids, count(*) FILTER (WHERE id <= previous) AS not_rising
FROM (SELECT id, lag(id) OVER (ORDER BY n) AS previous
      FROM (SELECT n, timeflake_monotonic() AS id FROM generate_series(1, 100000) AS n) AS made) AS pairs;

-- It rises across transactions, also past one that rolled back.
BEGIN;
SELECT timeflake_monotonic() AS earlier \gset
ROLLBACK;
SELECT timeflake_monotonic() > :'earlier' AS rising;
