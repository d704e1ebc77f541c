-- 100 tables of 1,000 rows. Each references an earlier one, and the first itself.
DO $$
BEGIN
  FOR own IN 1 .. 100 LOOP
    EXECUTE format(
      'CREATE TABLE t%1$s AS
       SELECT pg_temp.uuidv4(%1$L, n) AS id, created_at, pg_temp.uuidv4(%2$L, n) AS parent_id,
              ''Name '' || n AS name, jsonb_build_object(''n'', n) AS details
       FROM pg_temp.history(1000);
       ALTER TABLE t%1$s ADD PRIMARY KEY (id), ADD FOREIGN KEY (parent_id) REFERENCES t%2$s;
       CREATE INDEX ON t%1$s (parent_id)',
      own, greatest(own / 2, 1));
  END LOOP;
END $$;
