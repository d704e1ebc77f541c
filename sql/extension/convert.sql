-- Between ids and their other forms.

CREATE FUNCTION timeflake_to_base62(id uuid) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF SUPPORT _timeflake.form_support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_to_base62_wrapper';
COMMENT ON FUNCTION timeflake_to_base62(uuid) IS 'an id as 22 base62 digits';

CREATE FUNCTION timeflake_from_base62(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_from_base62_wrapper';
COMMENT ON FUNCTION timeflake_from_base62(text) IS 'the id from any number of base62 digits';

CREATE FUNCTION timeflake_to_hex(id uuid) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF SUPPORT _timeflake.form_support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_to_hex_wrapper';
COMMENT ON FUNCTION timeflake_to_hex(uuid) IS 'an id as 32 hex digits';

CREATE FUNCTION timeflake_from_hex(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_from_hex_wrapper';
COMMENT ON FUNCTION timeflake_from_hex(text) IS 'the id from 32 hex digits';

CREATE FUNCTION timeflake_to_ulid(id uuid) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF SUPPORT _timeflake.form_support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_to_ulid_wrapper';
COMMENT ON FUNCTION timeflake_to_ulid(uuid) IS 'an id as a 26-character ULID';

CREATE FUNCTION timeflake_from_ulid(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_from_ulid_wrapper';
COMMENT ON FUNCTION timeflake_from_ulid(text) IS 'the id from a ULID';

CREATE FUNCTION timeflake_to_typeid(id uuid, prefix text) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE SUPPORT _timeflake.form_support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_to_typeid_wrapper';
COMMENT ON FUNCTION timeflake_to_typeid(uuid, text) IS 'an id as a TypeID with this prefix';

CREATE FUNCTION timeflake_from_typeid(input text, prefix text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_from_typeid_wrapper';
COMMENT ON FUNCTION timeflake_from_typeid(text, text) IS 'the id from a TypeID with this prefix';

CREATE FUNCTION timeflake_to_numeric(id uuid) RETURNS numeric
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_to_numeric_wrapper';
COMMENT ON FUNCTION timeflake_to_numeric(uuid) IS 'an id as an unsigned 128-bit integer';

CREATE FUNCTION timeflake_from_numeric(value numeric) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_from_numeric_wrapper';
COMMENT ON FUNCTION timeflake_from_numeric(numeric) IS 'the id from an unsigned 128-bit integer';

CREATE FUNCTION timeflake_to_bytea(id uuid) RETURNS bytea
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_to_bytea_wrapper';
COMMENT ON FUNCTION timeflake_to_bytea(uuid) IS 'an id as 16 bytes';

CREATE FUNCTION timeflake_from_bytea(value bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_from_bytea_wrapper';
COMMENT ON FUNCTION timeflake_from_bytea(bytea) IS 'the id from 16 bytes';

CREATE FUNCTION timeflake_parse(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_parse_wrapper';
COMMENT ON FUNCTION timeflake_parse(text) IS 'the id from base62, ULID, hex or UUID text';

CREATE FUNCTION timeflake_try_parse(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_try_parse_wrapper';
COMMENT ON FUNCTION timeflake_try_parse(text)
  IS 'the id from base62, ULID, hex or UUID text, or NULL for bad input';

CREATE FUNCTION timeflake_conceal(id uuid, key bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE SUPPORT _timeflake.form_support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_conceal_wrapper';
COMMENT ON FUNCTION timeflake_conceal(uuid, bytea) IS 'an id with its time hidden under a key of 16 bytes';

-- Concealing is its own inverse.
CREATE FUNCTION timeflake_reveal(public_id uuid, key bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE SUPPORT _timeflake.form_support
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_conceal_wrapper';
COMMENT ON FUNCTION timeflake_reveal(uuid, bytea) IS 'the id that was concealed under this key';
