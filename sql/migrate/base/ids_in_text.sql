-- What both editions build on the scanner.

-- A jsonb value, from its text with the ids replaced.
CREATE FUNCTION _timeflake.replaced_jsonb(before jsonb, replaced text) RETURNS jsonb
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  after CONSTANT jsonb := replaced::jsonb;
BEGIN
  -- Of two equal keys, jsonb would silently keep one.
  IF octet_length(after::text) <> octet_length(replaced) THEN
    RAISE duplicate_json_object_key_value USING
      MESSAGE = 'a JSON object has both an old id and its new one as keys',
      DETAIL = format('The value starts with %s.', left(before::text, 100)),
      HINT = 'Remove one of the two keys first.';
  END IF;
  RETURN after;
END $$;

-- A short bytea may also hold an id as its 16 bytes.
CREATE FUNCTION _timeflake.ids_in_bytea(value bytea, versions integer)
  RETURNS SETOF uuid
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT _timeflake.ids_in_bytes(value, versions)
  UNION ALL
  SELECT _timeflake.ids_in(encode(value, 'hex'), versions) WHERE length(value) <= 64;
END $$;

-- For the text of an array or a row, which has each bytea in hex.
CREATE FUNCTION _timeflake.ids_in_nested_bytea(value text, versions integer)
  RETURNS SETOF uuid
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT _timeflake.ids_in(value, versions)
  UNION ALL
  SELECT _timeflake.ids_in_bytea(decode(left(digits, length(digits) / 2 * 2), 'hex'), versions)
  FROM string_to_table(value COLLATE "C", chr(92) || 'x') WITH ORDINALITY AS parts (part, place),
       left(part, length(part) - length(ltrim(part, '0123456789abcdef'))) AS digits
  WHERE place > 1;
END $$;

CREATE FUNCTION _timeflake.ids_in_large_object(object oid, versions integer)
  RETURNS SETOF uuid
  LANGUAGE plpgsql VOLATILE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  size CONSTANT integer := 1048576;
  overlap CONSTANT integer := 256;
  start bigint := 0;
  piece bytea;
BEGIN
  LOOP
    piece := lo_get(object, start, size + overlap);
    RETURN QUERY SELECT _timeflake.ids_in_bytea(piece, versions);
    EXIT WHEN length(piece) <= size;
    start := start + size;
  END LOOP;
EXCEPTION WHEN undefined_object THEN
  -- It was deleted meanwhile.
  RETURN;
END $$;

-- Whether a whole value has the form of an id in base62, as a ULID or with a prefix.
CREATE FUNCTION _timeflake.looks_encoded(value text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN octet_length(value) >= 22 AND octet_length(value) <= 90
         AND CASE WHEN strpos(value COLLATE "C", '_'::text) > 0 THEN value COLLATE "C" ~ '_[0-7][0-9a-z]{25}$'
                  ELSE octet_length(value) = ANY ('{22,26}'::integer[]) AND value COLLATE "C" !~ '[^0-9A-Za-z]' END;

CREATE FUNCTION _timeflake.looks_like_json(value text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN value COLLATE "C" LIKE '{%}' OR value COLLATE "C" LIKE '[%]' OR value COLLATE "C" LIKE '"%"';

-- Whether an id is a whole value of this size, or a JSON string or key.
CREATE FUNCTION _timeflake.stands_alone(size integer, is_json boolean, is_grouped boolean, is_quoted boolean)
  RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN is_json AND is_quoted OR size = CASE WHEN is_grouped THEN 36 ELSE 32 END;
