-- What an id says about itself.

-- NULL for an id without the variant bits of RFC 9562.
CREATE FUNCTION _timeflake_uuid_version(id uuid) RETURNS integer
  IMMUTABLE PARALLEL SAFE
  RETURN CASE get_byte(uuid_send(id), 8) >> 6 WHEN 2 THEN get_byte(uuid_send(id), 6) >> 4 END;

-- Whether an id is far from its row's time. A row without one may date from fallback_time to now.
CREATE FUNCTION _timeflake_is_old(id uuid, own_time timestamptz, fallback_time timestamptz)
  RETURNS boolean
  VOLATILE PARALLEL SAFE
  RETURN CASE
    WHEN own_time IS NOT NULL
      THEN own_time NOT BETWEEN timeflake_timestamp(id) - interval '24 hours'
                            AND timeflake_timestamp(id) + interval '24 hours'
    ELSE timeflake_timestamp(id)
           NOT BETWEEN coalesce(date_trunc('milliseconds', fallback_time), '-infinity')
                   AND clock_timestamp()
  END;

CREATE FUNCTION _timeflake_is_out_of_range(created_at timestamptz) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN created_at < '1970-01-01Z' OR created_at >= '10889-08-02 05:31:50.656Z';
