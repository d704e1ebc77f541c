-- Hiding an id's time under a key, with the same result as uuidv47.

-- SipHash-2-4 of a message of 10 bytes, under a key of 16. A bigint raises an error where its sums should
-- wrap around. Numbers of different signs cannot overflow, so each sum fixes the signs, and mends the top bit.
CREATE FUNCTION _timeflake.siphash(message bytea, key bytea) RETURNS bigint
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  top CONSTANT bigint := 1::bigint << 63;
  -- The four words of the state start as "somepseudorandomlygeneratedbytes".
  v0 bigint := x'736f6d6570736575'::bigint;
  v1 bigint := x'646f72616e646f6d'::bigint;
  v2 bigint := x'6c7967656e657261'::bigint;
  v3 bigint := x'7465646279746573'::bigint;
  key_low bigint := 0;
  key_high bigint := 0;
  first_block bigint := 0;
  last_block CONSTANT bigint := (10::bigint << 56) | (get_byte(message, 9) << 8) | get_byte(message, 8);
  block bigint;
BEGIN
  IF length(key) <> 16 THEN
    RAISE invalid_parameter_value USING
      MESSAGE = 'invalid key for concealed ids',
      DETAIL = 'A key is exactly 16 bytes.',
      HINT = 'Read a key that is written as 32 hex digits with decode(key, ''hex'').';
  END IF;
  FOR place IN REVERSE 7 .. 0 LOOP
    key_low := (key_low << 8) | get_byte(key, place);
    key_high := (key_high << 8) | get_byte(key, place + 8);
    first_block := (first_block << 8) | get_byte(message, place);
  END LOOP;
  v0 := v0 # key_low;
  v1 := v1 # key_high;
  v2 := v2 # key_low;
  v3 := v3 # key_high;

  -- Each block gets two rounds. The third step has no block, and finishes with four.
  FOR step IN 1 .. 3 LOOP
    block := CASE step WHEN 1 THEN first_block WHEN 2 THEN last_block ELSE 0 END;
    v3 := v3 # block;
    v2 := v2 # CASE step WHEN 3 THEN 255 ELSE 0 END;
    -- In a rotation, the mask takes away the sign that the shift to the right repeats.
    FOR round IN 1 .. CASE step WHEN 3 THEN 4 ELSE 2 END LOOP
      v0 := ((v0 | top) + (v1 & ~top)) # (top & ~(v0 # v1));
      v1 := ((v1 << 13) | ((v1 >> 51) & x'1fff'::bigint)) # v0;
      v0 := (v0 << 32) | ((v0 >> 32) & x'ffffffff'::bigint);

      v2 := ((v2 | top) + (v3 & ~top)) # (top & ~(v2 # v3));
      v3 := ((v3 << 16) | ((v3 >> 48) & x'ffff'::bigint)) # v2;

      v0 := ((v0 | top) + (v3 & ~top)) # (top & ~(v0 # v3));
      v3 := ((v3 << 21) | ((v3 >> 43) & x'1fffff'::bigint)) # v0;

      v2 := ((v2 | top) + (v1 & ~top)) # (top & ~(v2 # v1));
      v1 := ((v1 << 17) | ((v1 >> 47) & x'1ffff'::bigint)) # v2;
      v2 := (v2 << 32) | ((v2 >> 32) & x'ffffffff'::bigint);
    END LOOP;
    v0 := v0 # block;
  END LOOP;
  RETURN v0 # v1 # v2 # v3;
END $$;

-- The id's last 10 bytes, without its version and variant.
CREATE FUNCTION _timeflake.hashed_bytes(id bytea) RETURNS bytea
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN substr(set_byte(set_byte(id, 6, get_byte(id, 6) & 15), 8, get_byte(id, 8) & 63), 7);

-- This also reveals an id, since it changes none of the bits that it hashes. 48 swaps versions 7 and 4.
CREATE FUNCTION _timeflake.conceal(id uuid, key bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.join(
    _timeflake.unix_ms(id) # _timeflake.siphash(_timeflake.hashed_bytes(uuid_send(id)), key),
    substr(set_byte(uuid_send(id), 6, get_byte(uuid_send(id), 6) # 48), 7));

CREATE FUNCTION timeflake_conceal(id uuid, key bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.conceal(id, key);
COMMENT ON FUNCTION timeflake_conceal(uuid, bytea) IS 'an id with its time hidden under a key of 16 bytes';

CREATE FUNCTION timeflake_reveal(public_id uuid, key bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.conceal(public_id, key);
COMMENT ON FUNCTION timeflake_reveal(uuid, bytea) IS 'the id that was concealed under this key';
