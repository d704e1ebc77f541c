-- Text that is not clean: trimming it, and saying what is wrong with it. This goes by bytes, since
-- a database may have any encoding.

CREATE FUNCTION _timeflake.trim(input bytea) RETURNS bytea
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Unicode's white space, the zero-width space and the byte order mark, in UTF-8.
  blanks CONSTANT text :=
    '(09|0[a-d]|20|c285|c2a0|e19a80|e2808[0-9ab]|e280a[89f]|e2819f|e38080|efbbbf)+';
  hex text;
BEGIN
  IF length(input) = 0 THEN
    RETURN input;
  ELSIF get_byte(input, 0) BETWEEN 33 AND 126
    AND get_byte(input, length(input) - 1) BETWEEN 33 AND 126 THEN
    RETURN input;
  END IF;
  hex := regexp_replace(encode(input, 'hex'), '^' || blanks, '');
  RETURN decode(regexp_replace(hex, blanks || '$', ''), 'hex');
END $$;

-- One character a byte: a tilde for a control character, and DEL for a byte outside ASCII.
CREATE FUNCTION _timeflake.ascii(input bytea) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN (
    SELECT coalesce(string_agg(CASE WHEN byte BETWEEN 32 AND 126 THEN chr(byte)
                                    WHEN byte < 128 THEN '~'
                                    ELSE chr(127) END,
                               '' ORDER BY place), '')
    FROM generate_series(0, length(input) - 1) AS place,
         get_byte(input, place) AS byte);

-- Why trimmed text is not in its form. NULL means that only its value is too large.
CREATE FUNCTION _timeflake.fault(trimmed text, form text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- In a layout, 0 stands for a hex digit and anything else for itself.
  hyphenated CONSTANT text := '00000000-0000-0000-0000-000000000000';
  body CONSTANT text COLLATE "C" := trimmed;
  size CONSTANT integer := length(body);
  layout CONSTANT text := CASE
    WHEN form IN ('hex', 'any') AND size = 32 THEN repeat('0', 32)
    WHEN form = 'any' AND size = 36 THEN hyphenated
    WHEN form = 'any' AND size = 38 THEN '{' || hyphenated || '}'
    WHEN form = 'any' AND size = 45 THEN concat_ws(':', 'urn', 'uuid', hyphenated)
  END;
  wrong integer;
BEGIN
  IF layout IS NOT NULL THEN
    SELECT min(place) INTO wrong
    FROM generate_series(1, size) AS place,
         replace(substr(layout, place, 1), '0', '0123456789abcdef') AS allowed
    WHERE strpos(allowed, lower(substr(body, place, 1))) = 0;
  ELSIF form = 'base62' OR form = 'any' AND size BETWEEN 21 AND 23 THEN
    wrong := length(substring(body FROM '^[0-9A-Za-z]*[^0-9A-Za-z]'));
  ELSIF form IN ('ulid', 'any') AND size = 26 THEN
    wrong := length(substring(upper(body) FROM '^[0-9A-HJKMNP-TV-Z]*[^0-9A-HJKMNP-TV-Z]'));
  ELSIF strpos(body, chr(127)) > 0 THEN
    -- Bytes count as characters only in ASCII.
    wrong := strpos(body, chr(127));
  ELSE
    RETURN 'The input has length ' || size || '.';
  END IF;
  RETURN 'Character ' || wrong || ' is not allowed there.';
END $$;

-- The detail and the hint for refused text. What was pasted along with an id explains more than
-- its fault does. trimmed and printable are the same text, as bytes and from _timeflake.ascii.
CREATE FUNCTION _timeflake.explain(
    size integer, trimmed bytea, printable text, form text, fault text,
    OUT detail text, OUT hint text)
  LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Straight and typographic, in UTF-8.
  quotes CONSTANT text := '(22|27|60|e28098|e28099|e2809c|e2809d|e2809e|c2ab|c2bb)';
  body CONSTANT text COLLATE "C" := printable;
  prefix CONSTANT text := substring(body FROM '^([A-Za-z][0-9A-Za-z_]*[_:=-])'
    '([0-9A-Za-z]{21,23}|[0-9A-Za-z]{26}|[0-9A-Za-z]{32}|[0-9A-Fa-f-]{36})$');
  extra CONSTANT text := CASE
    WHEN encode(trimmed, 'hex') ~ ('^' || quotes || '|' || quotes || '$')
      THEN 'The input starts or ends with quotes.'
    WHEN left(body, 1) IN ('(', '[', '<') THEN 'The input is in brackets.'
    WHEN strpos(body, '/') > 0 THEN 'The input looks like a URL or a path.'
    WHEN rtrim(body, '.,;!:)]>' || chr(63)) NOT IN ('', body)
      THEN 'The input ends with punctuation.'
  END;
BEGIN
  hint := CASE form
    WHEN 'base62' THEN 'Use the digits 0-9, A-Z and a-z, or timeflake_parse() for other forms.'
    WHEN 'hex' THEN 'Use 32 hex digits, or timeflake_parse() for other forms.'
    WHEN 'ulid' THEN 'Use 26 digits and letters without I, L, O and U, '
                     'or timeflake_parse() for other forms.'
    WHEN 'typeid' THEN 'Use the prefix, an underscore, '
                       'and 26 digits and lower-case letters without i, l, o and u.'
    ELSE 'Use 21 to 23 base62 digits, a 26-character ULID, 32 hex digits or a hyphenated UUID.'
  END;
  IF size > 128 THEN
    detail := 'The input is longer than 128 bytes.';
  ELSIF body = '' THEN
    detail := 'The input is empty.';
  ELSIF extra IS NOT NULL THEN
    detail := extra;
    hint := 'Pass only the id itself.';
  ELSIF prefix IS NOT NULL AND form <> 'typeid' THEN
    detail := 'The input starts with the prefix "' || left(prefix, 48)
              || CASE WHEN length(prefix) > 48 THEN '...".' ELSE '".' END;
    hint := 'Remove the prefix, or read a TypeID with timeflake_from_typeid().';
  ELSE
    detail := fault;
  END IF;
END $$;

CREATE FUNCTION _timeflake.refuse_text(input text, form text, fault text) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN (
    SELECT _timeflake.raise(CASE WHEN why.detail IS NULL THEN '22003' ELSE '22P02' END,
                            _timeflake.quote(bytes),
                            coalesce(why.detail, 'The value needs more than 128 bits.'),
                            why.hint)
    FROM _timeflake.bytes(input) AS bytes,
         _timeflake.trim(bytes) AS trimmed,
         _timeflake.ascii(trimmed) AS printable,
         _timeflake.explain(octet_length(input), trimmed, printable, form, fault) AS why);
