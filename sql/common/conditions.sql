-- Time conditions that need no planner support: PostgreSQL inlines them into a comparison on the id.

-- The lowest id whose time is not before the instant. PostgreSQL inlines a strict function only if
-- all that it calls is strict, so the cases stand here.
CREATE FUNCTION _timeflake.first_id_from(instant timestamptz) RETURNS uuid
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF instant <= '1970-01-01Z' THEN
    RETURN uuid '00000000-0000-0000-0000-000000000000';
  ELSIF instant > '10889-08-02 05:31:50.655Z' THEN
    RETURN uuid 'ffffffff-ffff-ffff-ffff-ffffffffffff';
  END IF;
  RETURN encode(int8send(ceil(extract(epoch FROM instant) * 1000)::bigint << 16) || int8send(0), 'hex')::uuid;
END $$;

CREATE FUNCTION timeflake_since(id uuid, instant timestamptz) RETURNS boolean
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN id >= _timeflake.first_id_from(instant);
COMMENT ON FUNCTION timeflake_since(uuid, timestamptz) IS 'whether an id''s time is at or after the instant';

CREATE FUNCTION timeflake_before(id uuid, instant timestamptz) RETURNS boolean
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN id < _timeflake.first_id_from(instant);
COMMENT ON FUNCTION timeflake_before(uuid, timestamptz) IS 'whether an id''s time is before the instant';
