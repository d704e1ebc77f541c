-- Reading text. No EXCEPTION block is used, since PostgreSQL 14 to 16 refuse one in a parallel query.

-- The input without the white space around it. A control character becomes ?, a byte outside ASCII becomes DEL.
CREATE FUNCTION _timeflake_trim(input text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Unicode's white space, the zero-width space and the byte order mark, in UTF-8.
  blanks CONSTANT text := '(09|0[a-d]|20|c285|c2a0|e19a80|e2808[0-9ab]|e280a[89f]|e2819f|e38080|efbbbf)';
  hex text;
BEGIN
  IF input COLLATE "C" ~ '^[!-~]*$' THEN
    RETURN input;
  END IF;
  hex := regexp_replace(encode("@home@"._timeflake_bytes(input), 'hex'), '^' || blanks || '+', '');
  hex := (regexp_match(hex, '^((?:..)*?)' || blanks || '*$'))[1];
  RETURN (SELECT coalesce(string_agg(CASE WHEN byte BETWEEN 32 AND 126 THEN chr(byte) WHEN byte < 128 THEN '?' ELSE chr(127) END, '' ORDER BY place), '')
          FROM generate_series(0, length(hex) / 2 - 1) AS place, get_byte(decode(hex, 'hex'), place) AS byte);
END $$;

-- The id, or else an SQLSTATE and a detail. form is base62, hex, ulid or any.
CREATE FUNCTION _timeflake_read(input text, form text, OUT id uuid, OUT code text, OUT detail text)
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  uuid_layout CONSTANT text := '00000000-0000-0000-0000-000000000000';
  body text COLLATE "C";
  layout text COLLATE "C";
  alphabet text COLLATE "C";
  wrong integer;
  value numeric := 0;
BEGIN
  code := '22P02';
  IF octet_length(input) > 128 THEN
    detail := 'The input is longer than 128 bytes.';
    RETURN;
  END IF;
  body := "@home@"._timeflake_trim(input);
  IF form = 'any' THEN
    form := CASE WHEN length(body) BETWEEN 21 AND 23 THEN 'base62' WHEN length(body) = 26 THEN 'ulid' ELSE 'uuid' END;
  END IF;
  layout := CASE WHEN form IN ('hex', 'uuid') AND length(body) = 32 THEN repeat('0', 32) WHEN form = 'uuid' THEN
    CASE length(body) WHEN 36 THEN uuid_layout WHEN 38 THEN '{' || uuid_layout || '}' WHEN 45 THEN 'urn:uuid:' || uuid_layout END END;

  IF body = '' THEN
    detail := 'The input is empty.';
  ELSIF layout IS NOT NULL THEN
    IF body ~* replace(replace(layout, '0', '[0-9a-f]'), '{', '[{]') THEN
      id := replace(lower(body), 'urn:uuid:', '');
    ELSE
      wrong := (SELECT min(place) FROM generate_series(1, length(body)) AS place, substr(layout, place, 1) AS expected
                WHERE strpos(CASE expected WHEN '0' THEN '0123456789abcdef' ELSE expected END, lower(substr(body, place, 1))) = 0);
    END IF;
  ELSIF form = 'base62' OR form = 'ulid' AND length(body) = 26 THEN
    alphabet := "@home@"._timeflake_alphabet(form);
    body := CASE form WHEN 'ulid' THEN upper(body) ELSE body END;
    wrong := nullif(length(body) - length(ltrim(body, alphabet)), length(body)) + 1;
    FOR place IN 1 .. length(body) LOOP
      value := value * length(alphabet) + strpos(alphabet, substr(body, place, 1)) - 1;
    END LOOP;
    IF wrong IS NULL AND value > 340282366920938463463374607431768211455 THEN
      code := '22003';
      detail := 'The value needs more than 128 bits.';
    ELSIF wrong IS NULL THEN
      id := "@home@".timeflake_from_numeric(value);
    END IF;
  ELSE
    -- Bytes count as characters only in ASCII.
    wrong := nullif(strpos(body, chr(127)), 0);
    detail := format('The input has length %s.', length(body));
  END IF;
  IF wrong IS NOT NULL THEN
    detail := format('Character %s is not allowed there.', wrong);
  END IF;
END $$;

CREATE FUNCTION _timeflake_parse(input text, form text) RETURNS uuid
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  result record := "@home@"._timeflake_read(input COLLATE "C", form);
BEGIN
  IF result.id IS NULL THEN
    PERFORM "@home@"._timeflake_raise(result.code, "@home@"._timeflake_bytes(input), result.detail, form);
  END IF;
  RETURN result.id;
END $$;

CREATE FUNCTION timeflake_from_base62(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake_parse(input, 'base62'::text);
COMMENT ON FUNCTION timeflake_from_base62(text) IS 'the id from any number of base62 digits';

CREATE FUNCTION timeflake_from_hex(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake_parse(input, 'hex'::text);
COMMENT ON FUNCTION timeflake_from_hex(text) IS 'the id from 32 hex digits';

CREATE FUNCTION timeflake_from_ulid(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake_parse(input, 'ulid'::text);
COMMENT ON FUNCTION timeflake_from_ulid(text) IS 'the id from a ULID';

CREATE FUNCTION timeflake_parse(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake_parse(input, 'any'::text);
COMMENT ON FUNCTION timeflake_parse(text) IS 'the id from base62, ULID, hex or UUID text';

CREATE FUNCTION timeflake_try_parse(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN (_timeflake_read(input COLLATE "C", 'any'::text)).id;
COMMENT ON FUNCTION timeflake_try_parse(text)
  IS 'the id from base62, ULID, hex or UUID text, or NULL for bad input';

CREATE FUNCTION timeflake_text_timestamp(input text) RETURNS timestamptz
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN timeflake_timestamp(timeflake_parse(input));
COMMENT ON FUNCTION timeflake_text_timestamp(text) IS 'creation time of an id in any text form';
