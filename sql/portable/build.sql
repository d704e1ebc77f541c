-- Making an id from given values.

CREATE FUNCTION _timeflake.join(unix_ms bigint, random_part bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN encode(substr(int8send(unix_ms), 3) || random_part, 'hex')::uuid;

-- The millisecond of a finite time. extract() is exact: it returns a numeric.
CREATE FUNCTION _timeflake.floor_ms(instant timestamptz) RETURNS bigint
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN floor(extract(epoch FROM timezone(interval '0', instant)) * 1000::numeric)::bigint;

-- The first 8 bytes of a version 7 UUID: the millisecond, the version, and 12 bits of the fraction.
CREATE FUNCTION _timeflake.pack_time(created_at timestamptz) RETURNS bytea
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN int8send(
    (_timeflake.floor_ms(created_at) << 16)
    | (7 << 12)
    | (mod(date_part('microseconds', timezone(interval '0', created_at))::integer, 1000) * 4096 / 1000));

-- The same, if the time is in range. In SQL, the check would keep strict callers from being inlined,
-- and be planned at each call.
CREATE FUNCTION _timeflake.time_bytes(created_at timestamptz) RETURNS bytea
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF created_at < '1970-01-01Z' OR created_at >= '10889-08-02 05:31:50.656Z' THEN
    RAISE datetime_field_overflow USING
      MESSAGE = 'time "' || created_at || '" is out of range for a timeflake',
      DETAIL = 'A timeflake holds times from 1970-01-01 to 10889-08-02 05:31:50.655 UTC.',
      HINT = 'Use a time within that range.';
  END IF;
  RETURN _timeflake.pack_time(created_at);
END $$;

CREATE FUNCTION _timeflake.with_hash(time_bytes bytea, old_id uuid) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN encode(substr(time_bytes, 1, 6) || substr(sha256(uuid_send(old_id)), 1, 10), 'hex')::uuid;

CREATE FUNCTION _timeflake.with_variant_and_hash(time_bytes bytea, old_id uuid) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN encode(
    time_bytes || set_bit(set_bit(substr(sha256(uuid_send(old_id)), 1, 8), 7::bigint, 1), 6::bigint, 0),
    'hex')::uuid;

CREATE FUNCTION timeflake_derive(old_id uuid, created_at timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.with_hash(_timeflake.time_bytes(created_at), old_id);
COMMENT ON FUNCTION timeflake_derive(uuid, timestamptz)
  IS 'a reproducible id: the time and 10 bytes of the SHA-256 of the old id';

CREATE FUNCTION _timeflake.derive_uuidv7(old_id uuid, created_at timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.with_variant_and_hash(_timeflake.time_bytes(created_at), old_id);

CREATE FUNCTION timeflake_derive_uuidv7(old_id uuid, created_at timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.derive_uuidv7(old_id, created_at);
COMMENT ON FUNCTION timeflake_derive_uuidv7(uuid, timestamptz)
  IS 'a reproducible version 7 UUID: the time to the microsecond, and 62 bits of the old id''s hash';

-- Either, for a map. It is not strict, so it can check the time in SQL, which is quicker.
CREATE FUNCTION _timeflake.derive(old_id uuid, created_at timestamptz, uuidv7 boolean) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN created_at < '1970-01-01Z' OR created_at >= '10889-08-02 05:31:50.656Z'
                THEN _timeflake.derive_uuidv7(old_id, created_at)
              WHEN uuidv7 THEN _timeflake.with_variant_and_hash(_timeflake.pack_time(created_at), old_id)
              ELSE _timeflake.with_hash(_timeflake.pack_time(created_at), old_id) END;

CREATE FUNCTION _timeflake.edge(instant timestamptz, random_part bytea) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN CASE
    WHEN instant < '1970-01-01Z' THEN uuid '00000000-0000-0000-0000-000000000000'
    WHEN instant >= '10889-08-02 05:31:50.656Z' THEN uuid 'ffffffff-ffff-ffff-ffff-ffffffffffff'
    ELSE _timeflake.join(_timeflake.floor_ms(instant), random_part)
  END;

CREATE FUNCTION timeflake_min(instant timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.edge(instant, decode('00000000000000000000', 'hex'));
COMMENT ON FUNCTION timeflake_min(timestamptz) IS 'the lowest id of a millisecond';

CREATE FUNCTION timeflake_max(instant timestamptz) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.edge(instant, decode('ffffffffffffffffffff', 'hex'));
COMMENT ON FUNCTION timeflake_max(timestamptz) IS 'the highest id of a millisecond';

-- A whole number of at most so many bits, as the low bits of an id: 48, 40 and 40.
CREATE FUNCTION _timeflake.from_natural(value numeric, bits integer) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN CASE
    WHEN value < 0::numeric OR value >= 'Infinity' OR value <> trunc(value)
      THEN _timeflake.reject('22003'::text, value::text,
                             'The value must be a whole number, zero or more.'::text)
    WHEN value >= 2::numeric ^ bits::numeric
      THEN _timeflake.reject('22003'::text, value::text,
                             'The value needs more than ' || bits::text || ' bits.')
    ELSE _timeflake.join(
      div(value, 1208925819614629174706176)::bigint,
      substr(int8send(mod(div(value, 1099511627776::numeric), 1099511627776::numeric)::bigint), 4)
        || substr(int8send(mod(value, 1099511627776::numeric)::bigint), 4))
  END;

CREATE FUNCTION timeflake_from_numeric(value numeric) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.from_natural(value, 128);
COMMENT ON FUNCTION timeflake_from_numeric(numeric) IS 'the id from an unsigned 128-bit integer';

CREATE FUNCTION timeflake_from_values(unix_ms bigint, random_part numeric) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN CASE
    -- The random part is checked first, as in the extension.
    WHEN _timeflake.from_natural(random_part, 80) IS NOT NULL AND unix_ms >> 48 <> 0
      THEN _timeflake.reject('22008'::text, unix_ms::text)
    ELSE _timeflake.join(unix_ms, substr(uuid_send(_timeflake.from_natural(random_part, 80)), 7))
  END;
COMMENT ON FUNCTION timeflake_from_values(bigint, numeric) IS 'the id with these two fields';

CREATE FUNCTION timeflake_from_bytea(value bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN CASE length(value)
    WHEN 16 THEN encode(value, 'hex')::uuid
    ELSE _timeflake.raise('22P03'::text, _timeflake.quote(value), NULL::text, NULL::text)
  END;
COMMENT ON FUNCTION timeflake_from_bytea(bytea) IS 'the id from 16 bytes';
