-- The generators. They call only built-in functions, so a default needs no right but EXECUTE on
-- the generator. That is why they repeat a little.
--
-- The random bits are those of a UUIDv4, without its seventh to ninth bytes, which hold its fixed
-- bits. The planner inlines a strict function only if it has no CASE, so the clock is checked by
-- arithmetic: 58574112 hours before 1970 is the first valid time, and an earlier one raises 22008.

CREATE FUNCTION timeflake() RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  RETURN encode(
    substr(
      int8send((date_part('epoch', clock_timestamp() - interval '58574112 hours'
                                                     + interval '58574112 hours')
                * 1e6::float8)::bigint / 1000::bigint)
        || overlay(uuid_send(gen_random_uuid()) PLACING ''::bytea FROM 7 FOR 3),
      3, 16),
    'hex')::uuid;
COMMENT ON FUNCTION timeflake() IS 'a new id: the system clock and 80 random bits';

-- A UUIDv4 has the variant already, and its version 0100 is two bits short of 0111.
CREATE FUNCTION timeflake_uuidv7() RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  RETURN encode(
    overlay(
      set_bit(set_bit(uuid_send(gen_random_uuid()), 52::bigint, 1), 53::bigint, 1)
      PLACING substr(
        int8send((date_part('epoch', clock_timestamp() - interval '58574112 hours'
                                                       + interval '58574112 hours')
                  * 1e6::float8)::bigint / 1000::bigint),
        3)
      FROM 1),
    'hex')::uuid;
COMMENT ON FUNCTION timeflake_uuidv7() IS 'a new id that is also a version 7 UUID';

CREATE FUNCTION timeflake(created_at timestamptz) RETURNS uuid
  LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF created_at < '1970-01-01Z' OR created_at >= '10889-08-02 05:31:50.656Z' THEN
    RAISE datetime_field_overflow USING
      MESSAGE = 'time "' || created_at || '" is out of range for a timeflake',
      DETAIL = 'A timeflake holds times from 1970-01-01 to 10889-08-02 05:31:50.655 UTC.',
      HINT = 'Use a time within that range.';
  END IF;
  RETURN encode(
    substr(int8send(floor(extract(epoch FROM created_at) * 1000)::bigint)
             || overlay(uuid_send(gen_random_uuid()) PLACING '' FROM 7 FOR 3),
           3, 16),
    'hex')::uuid;
END $$;
COMMENT ON FUNCTION timeflake(timestamptz) IS 'a new id: the given time and 80 random bits';

CREATE FUNCTION _timeflake.random_id() RETURNS uuid
  VOLATILE STRICT PARALLEL SAFE
  RETURN gen_random_uuid();
