-- What the planner's hooks need.

CREATE FUNCTION _timeflake.support(internal) RETURNS internal
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_time_support_wrapper';

CREATE FUNCTION _timeflake.form_support(internal) RETURNS internal
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_form_support_wrapper';

-- Under row security, only a leakproof bound reaches an index.
CREATE FUNCTION _timeflake.bound(bound bigint, upper boolean, inclusive boolean) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_bound_unix_ms_wrapper';

CREATE FUNCTION _timeflake.bound(bound timestamptz, upper boolean, inclusive boolean) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_bound_timestamptz_wrapper';

CREATE FUNCTION _timeflake.bound(bound timestamp, upper boolean, inclusive boolean) RETURNS uuid
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_bound_timestamp_wrapper';

CREATE FUNCTION _timeflake.bound(bound date, upper boolean, inclusive boolean) RETURNS uuid
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_bound_date_wrapper';

CREATE FUNCTION _timeflake.time_at_distance(
  instant timestamptz, span interval, subtracts boolean, upper boolean
) RETURNS timestamptz
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_time_at_distance_wrapper';

-- These work back from a bound on an expression to one on the time inside it. Those that look
-- through a zone's rules take as long as 30 operators.
CREATE FUNCTION _timeflake.cut(bound anyelement, after boolean, converts boolean, upper boolean)
  RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_cut_wrapper';

CREATE FUNCTION _timeflake.undo_round(cut timestamptz, upper boolean) RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_undo_round_wrapper';

CREATE FUNCTION _timeflake.undo_day(cut timestamptz, upper boolean) RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_undo_day_wrapper';

CREATE FUNCTION _timeflake.undo_trunc(cut timestamptz, upper boolean, unit text) RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_undo_trunc_wrapper';

CREATE FUNCTION _timeflake.undo_bin(
  cut timestamptz, upper boolean, stride interval, origin timestamptz
) RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_undo_bin_wrapper';

CREATE FUNCTION _timeflake.undo_zone(cut timestamptz, upper boolean, to_local boolean)
  RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE COST 30
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_undo_session_zone_wrapper';

CREATE FUNCTION _timeflake.undo_zone(cut timestamptz, upper boolean, to_local boolean, name text)
  RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE COST 30
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_undo_zone_wrapper';

CREATE FUNCTION _timeflake.undo_offset(cut timestamptz, upper boolean, to_local boolean, span interval)
  RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_undo_offset_wrapper';

CREATE FUNCTION _timeflake.undo_shift(
  cut timestamptz, upper boolean, span interval, subtracts boolean, of_instant boolean
) RETURNS timestamptz
  STABLE STRICT PARALLEL SAFE COST 30
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_undo_shift_wrapper';

-- These work back from a public form to its id, for one value and for an array.
CREATE FUNCTION _timeflake.read_id(value text, digits integer) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_read_id_wrapper';

CREATE FUNCTION _timeflake.read_id(value text[], digits integer) RETURNS uuid[]
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_read_ids_wrapper';

CREATE FUNCTION _timeflake.reveal(public_id uuid, key bytea) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_reveal_id_wrapper';

CREATE FUNCTION _timeflake.reveal(public_id uuid[], key bytea) RETURNS uuid[]
  IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_reveal_ids_wrapper';

-- These raise the errors that the leakproof ones must not.
CREATE FUNCTION _timeflake.digits_after(prefix text) RETURNS integer
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_digits_after_wrapper';

CREATE FUNCTION _timeflake.checked_key(key bytea) RETURNS bytea
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_checked_key_wrapper';

-- Keeps a constant from TimescaleDB's planner.
CREATE FUNCTION _timeflake.unfolded(id uuid) RETURNS uuid
  STABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_unfolded_wrapper';
