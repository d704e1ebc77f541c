-- What the planner's hooks need. Shards on other versions are sent calls of _timeflake_bound, so
-- these keep their names and meanings for good.

CREATE FUNCTION _timeflake_support(internal) RETURNS internal
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_support_wrapper';

-- Under row security, only a leakproof bound reaches an index.
CREATE FUNCTION _timeflake_bound(bound bigint, upper boolean, inclusive boolean) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_bound_unix_ms_wrapper';

CREATE FUNCTION _timeflake_bound(bound timestamptz, upper boolean, inclusive boolean) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_bound_timestamptz_wrapper';

CREATE FUNCTION _timeflake_bound(bound timestamp, upper boolean, inclusive boolean) RETURNS uuid
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_bound_timestamp_wrapper';

CREATE FUNCTION _timeflake_bound(bound date, upper boolean, inclusive boolean) RETURNS uuid
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_bound_date_wrapper';
