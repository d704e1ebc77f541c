-- What an id says about itself.

-- The id that a value of a text key is as a whole, with hyphens or without.
CREATE FUNCTION _timeflake.whole_id(value text) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN octet_length(value) = 36 AND _timeflake.is_uuid(value) OR _timeflake.is_hex(value)
              THEN value::uuid END;

CREATE FUNCTION _timeflake.is_uuidv4(id uuid) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN (_timeflake.uuid_version(id) = 4) IS TRUE;

-- In a text key, only these ids may be old. Digests have no hyphens.
CREATE FUNCTION _timeflake.is_made_at_random(id uuid, has_hyphens boolean) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN CASE _timeflake.uuid_version(id) WHEN 4 THEN true WHEN 1 THEN has_hyphens ELSE false END;

-- Ids such as the nil UUID mean "nobody" or "the system" in any column, so they never change.
CREATE FUNCTION _timeflake.is_sentinel(id uuid) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN id NOT BETWEEN uuid '00000000-0001-0000-0000-000000000000'
                    AND uuid 'ffffffff-fffe-ffff-ffff-ffffffffffff';

-- Whether an id decodes to after the year 2200, as most random ones do.
CREATE FUNCTION _timeflake.is_far(id uuid) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN id > uuid '069a0000-0000-0000-0000-000000000000';

-- Most old ids are known as such without decoding them.
CREATE FUNCTION _timeflake.is_far_misfit(id uuid, own_time timestamptz) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN _timeflake.is_far(id)
         AND id <= uuid 'ffffffff-fffe-ffff-ffff-ffffffffffff'
         AND (own_time < '2199-01-01Z') IS NOT FALSE;

-- Whether an id decodes to more than 24 hours from now, as no generator's does.
CREATE FUNCTION _timeflake.is_ahead(id uuid) RETURNS boolean
  STABLE PARALLEL SAFE
  RETURN _timeflake.is_far(id)
         OR _timeflake.unix_ms(id)::float8 > date_part('epoch', now()) * 1000::float8 + 86400000::float8;

-- Whether an id decodes to more than 24 hours from its row's time.
CREATE FUNCTION _timeflake.differs_from(id uuid, own_time timestamptz) RETURNS boolean
  STABLE PARALLEL SAFE
  RETURN abs(date_part('epoch', own_time) * 1000::float8 - _timeflake.unix_ms(id)::float8) > 86400000::float8;

-- Whether an id cannot be its row's time-ordered one. Version 7 says that its time is real.
CREATE FUNCTION _timeflake.is_misfit(id uuid, own_time timestamptz) RETURNS boolean
  STABLE PARALLEL SAFE
  RETURN CASE WHEN _timeflake.is_sentinel(id) THEN false
              WHEN own_time IS NULL THEN _timeflake.is_ahead(id)
              ELSE _timeflake.differs_from(id, own_time)
                   AND (_timeflake.is_ahead(id) OR (_timeflake.uuid_version(id) = 7) IS NOT TRUE)
         END;

CREATE FUNCTION _timeflake.is_unordered(id uuid) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN (_timeflake.uuid_version(id) = ANY ('{1,3,4,5}'::integer[])) IS TRUE;

-- Whether only a plain timeflake explains the id.
CREATE FUNCTION _timeflake.is_plain(id uuid) RETURNS boolean
  STABLE PARALLEL SAFE
  RETURN NOT _timeflake.is_ahead(id)
         AND NOT _timeflake.is_sentinel(id)
         AND (_timeflake.uuid_version(id) = ANY ('{1,3,4,5,7}'::integer[])) IS NOT TRUE;

-- One MD5 digest in 64 looks like a UUIDv4 without hyphens. The column's other values tell which it is.
CREATE FUNCTION _timeflake.vote_for_digests(id uuid) RETURNS integer
  IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN _timeflake.is_uuidv4(id) THEN -1
              WHEN _timeflake.is_far(id) AND _timeflake.uuid_version(id) IS NULL THEN 1
              ELSE 0 END;

CREATE FUNCTION _timeflake.from_unix_microseconds(microseconds bigint) RETURNS timestamptz
  STABLE PARALLEL SAFE
  RETURN to_timestamp((microseconds / 1000000::bigint)::float8)
         + mod(microseconds, 1000000::bigint)::float8 * interval '1 microsecond';

-- A Unix time in seconds, milliseconds, microseconds or nanoseconds, told apart by its size.
CREATE FUNCTION _timeflake.from_unix_number(number bigint) RETURNS timestamptz
  STABLE PARALLEL SAFE
  RETURN CASE WHEN number < 1e8::bigint THEN NULL
              WHEN number < 1e11::bigint THEN to_timestamp(number::float8)
              WHEN number < 1e14::bigint THEN _timeflake.from_unix_microseconds(number * 1000::bigint)
              WHEN number < 1e17::bigint THEN _timeflake.from_unix_microseconds(number)
              ELSE _timeflake.from_unix_microseconds(number / 1000::bigint) END;

-- The time in a version 1 UUID, if it lies between 1970 and now.
CREATE FUNCTION _timeflake.version_1_time(id uuid) RETURNS timestamptz
  LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- It counts steps of 100 nanoseconds since 1582, and has the low digits first.
  steps_until_1970 CONSTANT bigint := 122192928000000000;
  steps CONSTANT bigint := concat('x0', substr(id::text, 16, 3), substr(id::text, 10, 4),
                                  substr(id::text, 1, 8))::bit(64)::bigint;
  instant CONSTANT timestamptz :=
    _timeflake.from_unix_microseconds((steps - steps_until_1970) / 10);
BEGIN
  RETURN CASE WHEN instant BETWEEN '1970-01-01Z' AND now() THEN instant END;
END $$;

CREATE FUNCTION _timeflake.is_out_of_range(created_at timestamptz) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN created_at < '1970-01-01Z' OR created_at >= '10889-08-02 05:31:50.656Z';

-- The scanner takes a set of the versions that it is to look for, as bits.
CREATE FUNCTION _timeflake.version_bit(id uuid) RETURNS integer
  IMMUTABLE PARALLEL SAFE
  RETURN 1 << (get_byte(uuid_send(id), 6) >> 4);

CREATE FUNCTION _timeflake.all_versions() RETURNS integer
  IMMUTABLE PARALLEL SAFE
  RETURN (1 << 16) - 1;
