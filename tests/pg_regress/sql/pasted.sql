\set SHOW_CONTEXT never
\pset format unaligned

-- Every spelling that the uuid type reads: a hyphen or none after each four digits, in braces or not.
SELECT count(*) AS spellings, count(*) FILTER (WHERE timeflake_parse(spelling) = spelling::uuid) AS read
FROM generate_series(0, 127) AS hyphens,
     unnest(ARRAY['%s', '{%s}']) AS frame,
     format(frame, (SELECT string_agg(substr('0194a2b3C4D57e6f8a1b2c3d4e5f6071', 4 * n + 1, 4)
                                      || repeat('-', hyphens >> n & 1), '' ORDER BY n)
                    FROM generate_series(0, 7) AS n)) AS spelling;

-- And none that it refuses.
SELECT count(timeflake_try_parse(input)) AS read
FROM unnest(ARRAY['0194a2b3c4d57e6f8a1b2c3d4e5f6071-', '-0194a2b3c4d57e6f8a1b2c3d4e5f6071',
                  '0194--a2b3c4d57e6f8a1b2c3d4e5f6071', '01-94a2b3c4d57e6f8a1b2c3d4e5f6071',
                  '{0194a2b3c4d57e6f8a1b2c3d4e5f6071', '0194a2b3-c4d5-7e6f-8a1b-2c3d4e5f607-']) AS input;

-- What came along with the id is named.
SELECT timeflake_parse('"0194a2b3-c4d5-7e6f-8a1b-2c3d4e5f6071"');
SELECT timeflake_from_base62(' “02i1KoFfY3auBS745gImbZ” ');
SELECT timeflake_from_hex('(0194a2b3c4d57e6f8a1b2c3d4e5f6071)');
SELECT timeflake_parse('https://example.com/orders/02i1KoFfY3auBS745gImbZ');
SELECT timeflake_parse('02i1KoFfY3auBS745gImbZ.');
SELECT timeflake_parse('user_01jjhb7h6nfsqrm6sc7n75yr3h');
SELECT timeflake_from_ulid('shop_01jjhb7h6nfsqrm6sc7n75yr3h');
SELECT timeflake_parse('id=0194a2b3-c4d5-7e6f-8a1b-2c3d4e5f6071');

-- A damaged UUID that starts with a letter has no prefix.
SELECT timeflake_parse('abcdefab-c4d5-7e6f-8a1b-2c3d4e5f607');
