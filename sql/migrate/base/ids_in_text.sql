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

-- The words of a text that look like the name of a stored file, and may have an id in it.
CREATE FUNCTION _timeflake.file_names_in(value text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- White space, quotes, and what ends a URL's path.
  separator CONSTANT text := format('[%s-$&-),;<=>%s[%s{|}]+|[]]', chr(1), chr(63), repeat(chr(92), 2));
  extension CONSTANT text :=
    '[.]([a-z][a-z0-9]{1,3}|7z|parquet|sqlite|jsonl|ipynb|woff2|xhtml|pickle)$';
  host CONSTANT text := '@[^/]*$|^([^/]*//){0,1}[^/]*[.](com|org|net|io|dev|app|test)$';
  store CONSTANT text :=
    '^(s3a{0,1}|gc{0,1}s|az|abfss{0,1}|wasbs{0,1}|r2|oss|hdfs|file|minio)://'
    '|(^|/)(uploads|storage|attachments|blobs)/'
    '|s3[^/]*[.]amazonaws[.]com/|storage[.]googleapis[.]com/|[.]blob[.]core[.]windows[.]net/';
BEGIN
  RETURN (
    SELECT string_agg(word, ' ')
    FROM _timeflake.pieces(convert_to(value, getdatabaseencoding())) AS piece,
         regexp_split_to_table(
           regexp_replace(piece COLLATE "C", chr(92) || chr(92) || '[0-7]{3}', 'z', 'g'),
           separator) AS word
    WHERE octet_length(word) BETWEEN 32 AND 2000
      AND (word ~* extension AND word !~* host OR word ~* store));
END $$;

-- Spares most values that search.
CREATE FUNCTION _timeflake.may_name_files(value text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN (strpos(value COLLATE "C", '.'::text) > 0
          OR strpos(value COLLATE "C", '/'::text) > 0
             AND (strpos(value COLLATE "C", '://'::text) > 0
                  OR strpos(value COLLATE "C", 'uploads/'::text) > 0
                  OR strpos(value COLLATE "C", 'storage/'::text) > 0
                  OR strpos(value COLLATE "C", 'attachments/'::text) > 0
                  OR strpos(value COLLATE "C", 'blobs/'::text) > 0))
         AND _timeflake.may_hold_ids(value)
         AND (octet_length(value) > 1048576
              OR value COLLATE "C" ~ '[0-9A-Fa-f]{4}[^ "]*[.][A-Za-z7]|[/][^ "]*[0-9A-Fa-f]{4}'::text);
