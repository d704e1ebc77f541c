SET DateStyle = ISO;
SET TimeZone = 'UTC';
\set SHOW_CONTEXT never

CREATE FUNCTION sqlstate_of(call text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE 'SELECT ' || call;
  RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE;
END $$;

-- Every text function against every kind of bad text.
SELECT sqlstate_of(format('%s(%L)', parser, input)), count(*)
FROM unnest(ARRAY['timeflake_parse', 'timeflake_from_base62', 'timeflake_from_hex', 'timeflake_from_ulid',
                  'timeflake_text_timestamp']) AS parser,
     unnest(ARRAY['', '  ', '-1', 'é', repeat('!', 22), repeat('!', 26), repeat('!', 32), repeat('é', 13),
                  repeat('0', 129), repeat('0', 1000000)]) AS input
GROUP BY 1;

SELECT sqlstate_of(call), call FROM unnest(ARRAY[
  $$timeflake_parse('new')$$,
  $$timeflake_parse('016fa936-bff0-997a-0a3c4-28548fee8c9')$$,
  $$timeflake_parse('(016fa936-bff0-997a-0a3c-428548fee8c9)')$$,
  $$timeflake_from_hex('016fa936-bff0-997a-0a3c-428548fee8c9')$$,
  $$timeflake_from_ulid('01DYMKDFZGK5X0MF22GN4FXTU9')$$,
  $$timeflake_from_base62('7n42DGM5Tflk9n8mt7Fhc8')$$,
  $$timeflake_from_base62(repeat('z', 128))$$,
  $$timeflake_parse('10000000000000000000000')$$,
  $$timeflake_from_ulid('80000000000000000000000000')$$,
  $$timeflake_parse('z0000000000000000000000000')$$,
  $$timeflake_from_numeric(340282366920938463463374607431768211456)$$,
  $$timeflake_from_numeric(1e100000)$$,
  $$timeflake_from_numeric(-1)$$,
  $$timeflake_from_numeric(0.5)$$,
  $$timeflake_from_numeric('NaN')$$,
  $$timeflake_from_numeric('Infinity')$$,
  $$timeflake_from_numeric('-Infinity')$$,
  $$timeflake_from_values(0, 1208925819614629174706176)$$,
  $$timeflake_from_values(0, -1)$$,
  $$timeflake_from_values(0, 1.5)$$,
  $$timeflake_from_values(-1, 0)$$,
  $$timeflake_from_values(281474976710656, 0)$$,
  $$timeflake('1969-12-31 23:59:59.999999Z')$$,
  $$timeflake('10889-08-02 05:31:50.656Z')$$,
  $$timeflake('infinity')$$,
  $$timeflake('-infinity')$$,
  $$timeflake_derive(gen_random_uuid(), '1969-01-01Z')$$,
  $$timeflake_derive(gen_random_uuid(), 'infinity')$$,
  $$timeflake_from_bytea('')$$,
  $$timeflake_from_bytea('fifteen bytes..')$$,
  $$timeflake_from_bytea('seventeen bytes..')$$
]) AS call;

-- The wording.
SELECT timeflake_parse('');
SELECT timeflake_parse('new');
SELECT timeflake_parse(repeat('0', 129));
SELECT timeflake_parse('café');
SELECT timeflake_parse('016fa936-bff0-997a-0a3c_428548fee8c9');
SELECT timeflake_from_base62('02i1KoFf-3auBS745gImbZ');
SELECT timeflake_from_base62('7n42DGM5Tflk9n8mt7Fhc8');
SELECT timeflake_from_hex('016fa936');
SELECT timeflake_from_ulid('01DYMKDFZGK5XOMF22GN4FXT69');
SELECT timeflake_from_numeric(0.5);
SELECT timeflake_from_values(0, 1e30);
SELECT timeflake_from_values(-1, 0);
SELECT timeflake('1969-07-20 20:17Z');
SELECT timeflake_from_bytea('\x00ff41');
