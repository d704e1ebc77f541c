CREATE EXTENSION timeflake;
CREATE TABLE events (id uuid PRIMARY KEY DEFAULT timeflake(), name text);
INSERT INTO events (name) VALUES ('sign-up'), ('login'), ('purchase');

SELECT id, timeflake_to_base62(id) AS base62, timeflake_timestamp(id) AS created_at, name FROM events;

-- Backfill one row for each of the last 100,000 minutes.
INSERT INTO events SELECT timeflake(now() - n * interval '1 minute'), 'old' FROM generate_series(1, 100000) n;
ANALYZE events;

-- A query by time reads only its rows, through the primary key.
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF)
SELECT * FROM events WHERE timeflake_timestamp(id) >= now() - interval '1 hour';

-- Two tables from before timeflake, with UUIDv4 keys.
CREATE TABLE users (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), created_at timestamptz);
CREATE TABLE orders (user_id uuid REFERENCES users, receipt text);
INSERT INTO users (created_at) VALUES ('2024-01-01Z'), ('2025-06-01Z');
INSERT INTO orders SELECT id, '/users/' || id FROM users;
TABLE orders;

-- A rekey gives each row an id of its time. References follow, also inside text.
CREATE UNLOGGED TABLE sheet AS SELECT * FROM timeflake_survey();
SELECT kind, relation, column_name FROM sheet;
-- The survey asks about ids inside longer text, since they could name files.
UPDATE sheet SET kind = 'holder' WHERE kind = 'undecided';
SELECT * FROM timeflake_rekey_all('sheet');
SELECT *, timeflake_timestamp(user_id) AS user_since FROM orders;
