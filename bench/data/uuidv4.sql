-- The same data in every run.
SELECT setseed(0.5);

CREATE FUNCTION pg_temp.uuidv4(family text, number bigint) RETURNS uuid IMMUTABLE
  RETURN overlay(overlay(md5(family || ':' || number) PLACING '4' FROM 13) PLACING 'a' FROM 17)::uuid;

-- Numbered rows over three years. A fifth of them lie anywhere, as if updated later.
CREATE FUNCTION pg_temp.history(amount integer) RETURNS TABLE (n integer, created_at timestamptz)
BEGIN ATOMIC
  SELECT n, timestamptz '2023-01-01Z' + interval '1095 days' * n / amount
  FROM generate_series(1, amount) AS n
  ORDER BY CASE WHEN random() < 0.8 THEN n ELSE random() * amount END;
END;
