-- Few keys, and many values that hold their ids.
CREATE TABLE accounts AS SELECT pg_temp.uuidv4('account', n) AS id, created_at FROM pg_temp.history(10000);
ALTER TABLE accounts ADD PRIMARY KEY (id);

CREATE TABLE events AS
SELECT n, '/accounts/' || pg_temp.uuidv4('account', n % 10000 + 1) || '/settings' AS url,
       jsonb_build_object('actor', pg_temp.uuidv4('account', n * 3 % 10000 + 1), 'remark', repeat('note ', 10),
                          'subject', pg_temp.uuidv4('account', n * 7 % 10000 + 1)) AS payload
FROM pg_temp.history(200000);
