-- Reading an id. A RETURN body is bound when it is created, so neither a search_path nor a renamed
-- schema can change it, and the planner can inline it. PL/pgSQL is not, so in this folder it calls
-- only built-in functions. No function calls a public one, to which a role may have no right.

CREATE FUNCTION timeflake_to_bytea(id uuid) RETURNS bytea
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN uuid_send(id);
COMMENT ON FUNCTION timeflake_to_bytea(uuid) IS 'an id as 16 bytes';

CREATE FUNCTION timeflake_to_hex(id uuid) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN encode(uuid_send(id), 'hex');
COMMENT ON FUNCTION timeflake_to_hex(uuid) IS 'an id as 32 hex digits';

-- At most 7 of an id's bytes as a number.
CREATE FUNCTION _timeflake.bits(id uuid, first_byte integer, bytes integer) RETURNS bigint
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN bit_in(
    textout('x' || lpad(encode(substr(uuid_send(id), first_byte, bytes), 'hex'), 16, '0')),
    0, 64)::bigint;

CREATE FUNCTION _timeflake.unix_ms(id uuid) RETURNS bigint
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.bits(id, 1, 6);

CREATE FUNCTION timeflake_unix_ms(id uuid) RETURNS bigint
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.unix_ms(id);
COMMENT ON FUNCTION timeflake_unix_ms(uuid) IS 'creation time of an id, in Unix milliseconds';

-- Multiplying an interval goes through a float, which is exact only for factors this small.
CREATE FUNCTION _timeflake.time_of(id uuid) RETURNS timestamptz
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN timezone(
    interval '0',
    date '1970-01-01' + (_timeflake.unix_ms(id) / 86400000)::integer
      + mod(_timeflake.unix_ms(id), 86400000::bigint)::float8 * interval '1 millisecond');

CREATE FUNCTION timeflake_timestamp(id uuid) RETURNS timestamptz
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.time_of(id);
COMMENT ON FUNCTION timeflake_timestamp(uuid) IS 'creation time of an id';

CREATE FUNCTION _timeflake.random_part(id uuid) RETURNS numeric
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.bits(id, 7, 5)::numeric * (1::bigint << 40)::numeric
         + _timeflake.bits(id, 12, 5)::numeric;

CREATE FUNCTION timeflake_random_part(id uuid) RETURNS numeric
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.random_part(id);
COMMENT ON FUNCTION timeflake_random_part(uuid) IS 'the low 80 bits of an id';

CREATE FUNCTION timeflake_to_numeric(id uuid) RETURNS numeric
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.unix_ms(id)::numeric * 1208925819614629174706176
         + _timeflake.random_part(id);
COMMENT ON FUNCTION timeflake_to_numeric(uuid) IS 'an id as an unsigned 128-bit integer';
