-- Every spelling of one id.
SELECT spelling, timeflake_parse(input), timeflake_try_parse(input) = timeflake_parse(input) AS try_agrees
FROM (VALUES
  ('base62', '02i1KoFfY3auBS745gImbZ'),
  ('unpadded', '2i1KoFfY3auBS745gImbZ'),
  ('overpadded', '002i1KoFfY3auBS745gImbZ'),
  ('ulid', '01DYMKDFZGK5X0MF22GN4FXT69'),
  ('lower-case ulid', '01dymkdfzgk5x0mf22gn4fxt69'),
  ('hex', '016FA936bff0997a0a3c428548fee8c9'),
  ('uuid', '016fa936-BFF0-997a-0a3c-428548fee8c9'),
  ('braces', '{016fa936-bff0-997a-0a3c-428548fee8c9}'),
  ('urn', 'urn:uuid:016fa936-bff0-997a-0a3c-428548fee8c9'),
  ('upper-case urn', 'URN:UUID:016FA936-BFF0-997A-0A3C-428548FEE8C9'),
  ('white space', E' \t02i1KoFfY3auBS745gImbZ\r\n'),
  ('pasted', U&'\FEFF\00A002i1KoFfY3auBS745gImbZ\200B\3000'),
  ('128 bytes', rpad('02i1KoFfY3auBS745gImbZ', 128))
) AS inputs (spelling, input);

-- Base62 takes any number of digits.
SELECT timeflake_from_base62(input) FROM unnest(ARRAY['0', ' z ', lpad('7n42DGM5Tflk9n8mt7Fhc7', 128, '0')]) AS input;

SELECT timeflake_from_hex(E' 016fa936bff0997a0a3c428548fee8c9\n'), timeflake_from_ulid(' 01DYMKDFZGK5X0MF22GN4FXT69 ');
SELECT timeflake_from_numeric(5.0), timeflake_from_values(1, 1e3);

SELECT count(*) AS inputs, count(timeflake_try_parse(input)) AS parsed
FROM unnest(ARRAY['', ' ', 'new', '7n42DGM5Tflk9n8mt7Fhc8', '81DYMKDFZGK5X0MF22GN4FXT69', '02i1KoFfY3a BS745gImbZ',
                  repeat('é', 11), repeat('g', 32), repeat('-', 36), repeat('0', 1000000), NULL]) AS input;
