SET DateStyle = ISO;
SET TimeZone = 'UTC';

-- Time rounds down to the millisecond.
SELECT created_at, timeflake_timestamp(timeflake(created_at)), timeflake_unix_ms(timeflake(created_at))
FROM unnest(ARRAY['1970-01-01 00:00:00.000999Z', '1999-12-31 23:59:59.999999Z', '2025-01-01 00:00:00.999999Z',
                  '10889-08-02 05:31:50.655999Z']::timestamptz[]) AS created_at;

-- Bounds clamp at both ends.
SELECT instant, timeflake_min(instant), timeflake_max(instant)
FROM unnest(ARRAY['-infinity', '1969-12-31 23:59:59.999999Z', '1970-01-01Z', '2025-01-01 00:00:00.0009Z',
                  '10889-08-02 05:31:50.655999Z', '10889-08-02 05:31:50.656Z', '294276-12-31 23:59:59Z',
                  'infinity']::timestamptz[]) AS instant;

-- No setting changes a result.
CREATE VIEW exact AS
SELECT timeflake_timestamp('ffffffff-ffff-ffff-ffff-ffffffffffff') = '10889-08-02 05:31:50.655Z' AS last,
       timeflake_timestamp('0197c34f-2801-0000-0000-000000000000') = '2025-07-01 00:07:14.177Z' AS summer,
       timeflake_min('2025-07-01 00:07:14.177Z') = '0197c34f-2801-0000-0000-000000000000' AS back;
SET TimeZone = 'America/St_Johns';
SET DateStyle = 'German';
TABLE exact;
SET TimeZone = 'Australia/Lord_Howe';
TABLE exact;
SET TimeZone = 'UTC';
SET DateStyle = ISO;

-- Immutable: fit for generated columns, indexes and partition bounds.
CREATE TABLE events (id uuid, created_at timestamptz GENERATED ALWAYS AS (timeflake_timestamp(id)) STORED)
  PARTITION BY RANGE (id);
CREATE TABLE january PARTITION OF events FOR VALUES FROM (timeflake_min('2025-01-01Z')) TO (timeflake_min('2025-02-01Z'));
CREATE TABLE february PARTITION OF events FOR VALUES FROM (timeflake_min('2025-02-01Z')) TO (timeflake_min('2025-03-01Z'));
CREATE INDEX ON events (timeflake_timestamp(id));
INSERT INTO events (id) VALUES (timeflake('2025-01-31 23:59:59.999999Z')), (timeflake('2025-02-01Z'));
SELECT tableoid::regclass, created_at FROM events ORDER BY id;
EXPLAIN (COSTS OFF) SELECT * FROM events WHERE id >= timeflake_min('2025-02-10Z');
