-- An id as base62 or as a ULID.

-- Ten digits fit a bigint, so only the split into groups of ten needs numeric arithmetic. The
-- divisors are the powers of 62, written out because a loop takes a third longer.
CREATE FUNCTION timeflake_to_base62(id uuid) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  alphabet CONSTANT bytea := bytea '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
  bits CONSTANT bit(128) := ('x' || encode(uuid_send(id), 'hex'))::bit(128);
  value CONSTANT numeric := bits::bit(2)::integer * 85070591730234615865843651857942052864
                            + (bits << 2)::bit(63)::bigint * 9223372036854775808
                            + (bits << 65)::bit(63)::bigint;
  above_low CONSTANT numeric := div(value, 839299365868340224);
  high CONSTANT integer := div(above_low, 839299365868340224)::integer;
  middle CONSTANT bigint := (above_low - high * 839299365868340224::numeric)::bigint;
  low CONSTANT bigint := (value - above_low * 839299365868340224)::bigint;
BEGIN
  RETURN concat(
    chr(get_byte(alphabet, high / 62)),
    chr(get_byte(alphabet, mod(high, 62))),
    chr(get_byte(alphabet, mod(middle / 13537086546263552, 62)::integer)),
    chr(get_byte(alphabet, mod(middle / 218340105584896, 62)::integer)),
    chr(get_byte(alphabet, mod(middle / 3521614606208, 62)::integer)),
    chr(get_byte(alphabet, mod(middle / 56800235584, 62)::integer)),
    chr(get_byte(alphabet, mod(middle / 916132832, 62)::integer)),
    chr(get_byte(alphabet, mod(middle / 14776336, 62)::integer)),
    chr(get_byte(alphabet, mod(middle / 238328, 62)::integer)),
    chr(get_byte(alphabet, mod(middle / 3844, 62)::integer)),
    chr(get_byte(alphabet, mod(middle / 62, 62)::integer)),
    chr(get_byte(alphabet, mod(middle, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 13537086546263552, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 218340105584896, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 3521614606208, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 56800235584, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 916132832, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 14776336, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 238328, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 3844, 62)::integer)),
    chr(get_byte(alphabet, mod(low / 62, 62)::integer)),
    chr(get_byte(alphabet, mod(low, 62)::integer)));
END $$;
COMMENT ON FUNCTION timeflake_to_base62(uuid) IS 'an id as 22 base62 digits';

CREATE FUNCTION _timeflake.to_ulid(id uuid) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  alphabet CONSTANT bytea := bytea '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
  bits CONSTANT varbit := B'00' || ('x' || encode(uuid_send(id), 'hex'))::bit(128);
  digits text := '';
BEGIN
  FOR place IN 0 .. 25 LOOP
    digits := digits || chr(get_byte(alphabet, (bits << 5 * place)::bit(5)::integer));
  END LOOP;
  RETURN digits;
END $$;

CREATE FUNCTION timeflake_to_ulid(id uuid) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.to_ulid(id);
COMMENT ON FUNCTION timeflake_to_ulid(uuid) IS 'an id as a 26-character ULID';
