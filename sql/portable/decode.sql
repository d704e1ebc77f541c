-- The id that clean text spells, or NULL. form is base62, hex, ulid or any.
-- No EXCEPTION block is used, since PostgreSQL 14 to 16 refuse one in a parallel query.

CREATE FUNCTION _timeflake.decode(input text, form text) RETURNS uuid
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  size CONSTANT integer := octet_length(input);
  body text COLLATE "C" := input;
  alphabet bytea;
BEGIN
  IF size NOT BETWEEN 1 AND 128 THEN
    RETURN NULL;
  ELSIF form = 'base62' OR form = 'any' AND size BETWEEN 21 AND 23 THEN
    body := ltrim(body, '0');
    IF octet_length(body) > 22 OR body ~ '[^0-9A-Za-z]' THEN
      RETURN NULL;
    END IF;
    alphabet := '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
  ELSIF form IN ('ulid', 'any') AND size = 26 THEN
    body := upper(body);
    IF body ~ '[^0-9A-HJKMNP-TV-Z]' THEN
      RETURN NULL;
    END IF;
    alphabet := '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
  ELSE
    -- The usual spellings come first, and without the slow kind of pattern.
    RETURN CASE
      WHEN form IN ('hex', 'any') AND size = 32 AND body !~ '[^0-9A-Fa-f]' THEN body::uuid
      WHEN form <> 'any' OR size NOT BETWEEN 32 AND 45 THEN NULL
      WHEN body LIKE '________-____-____-____-____________' AND body !~ '[^0-9A-Fa-f-]'
           AND octet_length(replace(body, '-', '')) = 32 THEN body::uuid
      WHEN body ~* '^([0-9a-f]{4}-{0,1}){7}[0-9a-f]{4}$'
           OR body ~* '^[{]([0-9a-f]{4}-{0,1}){7}[0-9a-f]{4}[}]$' THEN body::uuid
      WHEN body ~* '^urn[:]uuid[:][0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
        THEN right(body, 36)::uuid
    END;
  END IF;

  -- Ten digits fit a bigint, so only joining the three groups needs numeric arithmetic.
  DECLARE
    radix CONSTANT integer := length(alphabet);
    group_size CONSTANT numeric :=
      CASE radix WHEN 62 THEN 839299365868340224 ELSE 1125899906842624 END;
    two_to_64 CONSTANT numeric := 18446744073709551616;
    two_to_63 CONSTANT numeric := 9223372036854775808;
    digits CONSTANT bytea := lpad(body, 30, '0')::bytea;
    high bigint := 0;
    middle bigint := 0;
    low bigint := 0;
    value numeric;
    upper_half numeric;
  BEGIN
    FOR place IN 1 .. 10 LOOP
      high := high * radix + position(substr(digits, place, 1) IN alphabet) - 1;
      middle := middle * radix + position(substr(digits, place + 10, 1) IN alphabet) - 1;
      low := low * radix + position(substr(digits, place + 20, 1) IN alphabet) - 1;
    END LOOP;
    value := (high * group_size + middle) * group_size + low;
    upper_half := div(value, two_to_64);
    -- A bigint has a sign, so each half is lowered into its range and gets its top bit back.
    RETURN CASE WHEN upper_half < two_to_64 THEN encode(
      int8send((upper_half - two_to_63)::bigint # (1::bigint << 63))
        || int8send((value - upper_half * two_to_64 - two_to_63)::bigint # (1::bigint << 63)),
      'hex')::uuid END;
  END;
END $$;
