-- Reading text. No EXCEPTION block is used, since PostgreSQL 14 to 16 refuse one in a parallel query.

-- The input without the white space around it. A control character becomes ?, a byte outside ASCII becomes DEL.
CREATE FUNCTION _timeflake_trim(input bytea) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Unicode's white space, the zero-width space and the byte order mark, in UTF-8.
  blanks CONSTANT text := '(09|0[a-d]|20|c285|c2a0|e19a80|e2808[0-9ab]|e280a[89f]|e2819f|e38080|efbbbf)';
  hex text;
BEGIN
  IF encode(input, 'escape') COLLATE "C" ~ '^[0-9A-Za-z-]*$' THEN
    RETURN encode(input, 'escape');
  END IF;
  hex := regexp_replace(encode(input, 'hex'), '^' || blanks || '+', '');
  hex := (regexp_match(hex, '^((?:..)*?)' || blanks || '*$'))[1];
  RETURN (SELECT coalesce(string_agg(CASE WHEN byte BETWEEN 32 AND 126 THEN chr(byte) WHEN byte < 128 THEN '?' ELSE chr(127) END, '' ORDER BY place), '')
          FROM generate_series(0, length(hex) / 2 - 1) AS place, get_byte(decode(hex, 'hex'), place) AS byte);
END $$;

-- The id, or else an SQLSTATE and a detail. form is base62, hex, ulid or any.
CREATE FUNCTION _timeflake_read(input_bytes integer, trimmed text, form text, OUT id uuid, OUT code text, OUT detail text)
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
  IF input_bytes > 128 THEN
    detail := 'The input is longer than 128 bytes.';
    RETURN;
  END IF;
  body := trimmed;
  IF form = 'any' THEN
    form := CASE WHEN length(body) BETWEEN 21 AND 23 THEN 'base62' WHEN length(body) = 26 THEN 'ulid' ELSE 'uuid' END;
  END IF;
  layout := CASE WHEN form IN ('hex', 'uuid') AND length(body) = 32 THEN repeat('0', 32) WHEN form = 'uuid' THEN
    CASE length(body) WHEN 36 THEN uuid_layout WHEN 38 THEN '{' || uuid_layout || '}' WHEN 45 THEN 'urn:uuid:' || uuid_layout END END;

  IF body = '' THEN
    detail := 'The input is empty.';
  ELSIF layout IS NOT NULL THEN
    IF body ~* replace(replace(layout, '0', '[0-9a-f]'), '{', '[{]') THEN
      id := replace(lower(body), 'urn:uuid:', '')::uuid;
    ELSE
      wrong := (SELECT min(place) FROM generate_series(1, length(body)) AS place, substr(layout, place, 1) AS expected
                WHERE strpos(CASE expected WHEN '0' THEN '0123456789abcdef' ELSE expected END, lower(substr(body, place, 1))) = 0);
    END IF;
  ELSIF form = 'base62' OR form = 'ulid' AND length(body) = 26 THEN
    alphabet := CASE form WHEN 'ulid' THEN '0123456789ABCDEFGHJKMNPQRSTVWXYZ'
                ELSE '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz' END;
    body := CASE form WHEN 'ulid' THEN upper(body) ELSE body END;
    wrong := nullif(length(body) - length(ltrim(body, alphabet)), length(body)) + 1;
    FOR place IN 1 .. length(body) LOOP
      value := value * length(alphabet) + strpos(alphabet, substr(body, place, 1)) - 1;
    END LOOP;
    IF wrong IS NULL AND value > 340282366920938463463374607431768211455 THEN
      code := '22003';
      detail := 'The value needs more than 128 bits.';
    ELSIF wrong IS NULL THEN
      id := (SELECT string_agg(lpad(to_hex(mod(div(value, 2::numeric ^ shift), 4294967296)::bigint), 8, '0'), '' ORDER BY shift DESC)::uuid
             FROM generate_series(0, 96, 32) AS shift);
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
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN (SELECT coalesce(id, _timeflake_raise(code, _timeflake_quote(_timeflake_bytes(input)), detail, form))
          FROM _timeflake_read(octet_length(input), _timeflake_trim(_timeflake_bytes(input)), form));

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
  RETURN (_timeflake_read(octet_length(input), _timeflake_trim(_timeflake_bytes(input)), 'any'::text)).id;
COMMENT ON FUNCTION timeflake_try_parse(text)
  IS 'the id from base62, ULID, hex or UUID text, or NULL for bad input';

CREATE FUNCTION timeflake_text_timestamp(input text) RETURNS timestamptz
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN timeflake_timestamp(timeflake_parse(input));
COMMENT ON FUNCTION timeflake_text_timestamp(text) IS 'creation time of an id in any text form';
