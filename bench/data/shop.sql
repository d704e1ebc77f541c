-- A million rows of about 200 bytes.
CREATE TABLE customers AS
SELECT pg_temp.uuidv4('customer', n) AS id, created_at, 'buyer' || n * 7 % 100003 || '@example.org' AS email,
       'Name ' || n % 40009 AS name, repeat('about ', 19) AS about
FROM pg_temp.history(100000);

CREATE TABLE purchases AS
SELECT pg_temp.uuidv4('purchase', n) AS id, created_at,
       pg_temp.uuidv4('customer', ceil(random() * n / 3)::integer) AS customer_id,
       n * 101 % 300007 AS receipt, 'state ' || n % 6 AS state, repeat('note ', 23) AS note
FROM pg_temp.history(300000);

CREATE TABLE lines AS
SELECT pg_temp.uuidv4('line', n) AS id, created_at, pg_temp.uuidv4('purchase', (n + 1) / 2) AS purchase_id,
       pg_temp.uuidv4('customer', ceil(random() * 100000)::integer) AS vendor_id,
       (random() * 50000)::integer AS article, repeat('note ', 22) AS note
FROM pg_temp.history(550000);

CREATE TABLE log AS
SELECT n, created_at, 'action ' || n % 10 AS action,
       jsonb_build_object('customer', pg_temp.uuidv4('customer', n), 'remark', repeat('note ', 10),
                          'link', '/purchases/' || pg_temp.uuidv4('purchase', n * 5)) AS entry
FROM pg_temp.history(50000);

ALTER TABLE customers ADD PRIMARY KEY (id), ADD UNIQUE (email);
CREATE INDEX ON customers (name);
CREATE INDEX ON customers (created_at);

ALTER TABLE purchases ADD PRIMARY KEY (id), ADD UNIQUE (receipt), ADD FOREIGN KEY (customer_id) REFERENCES customers;
CREATE INDEX ON purchases (customer_id);
CREATE INDEX ON purchases (created_at);
CREATE INDEX ON purchases (state, created_at);

ALTER TABLE lines ADD PRIMARY KEY (id),
  ADD FOREIGN KEY (purchase_id) REFERENCES purchases, ADD FOREIGN KEY (vendor_id) REFERENCES customers;
CREATE INDEX ON lines (purchase_id);
CREATE INDEX ON lines (vendor_id);
CREATE INDEX ON lines (article);

ALTER TABLE log ADD PRIMARY KEY (n);
CREATE INDEX ON log (created_at);
CREATE INDEX ON log (action);
