-- Finds and replaces ids inside text. src/scanner.rs has the rules.

CREATE FUNCTION _timeflake.may_hold_ids(value text) RETURNS boolean
  IMMUTABLE STRICT PARALLEL SAFE COST 10
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_may_hold_ids_wrapper';

CREATE FUNCTION _timeflake.may_hold_uuidv4s(value text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN _timeflake.may_hold_ids(value);

CREATE FUNCTION _timeflake.ids_in_text(value text, versions integer) RETURNS SETOF uuid
  IMMUTABLE STRICT PARALLEL SAFE COST 20 ROWS 1
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_ids_in_wrapper';

-- The planner inlines this. A function in FROM would set up a store for the result of each call.
CREATE FUNCTION _timeflake.ids_in(value text, versions integer) RETURNS SETOF uuid
  IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT _timeflake.ids_in_text(value, versions);
END;

CREATE FUNCTION _timeflake.spellings_in_text(value text, versions integer) RETURNS SETOF _timeflake.spelled_id
  IMMUTABLE STRICT PARALLEL SAFE COST 20 ROWS 1
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_spellings_in_wrapper';

CREATE FUNCTION _timeflake.spellings_in(value text, versions integer)
  RETURNS TABLE (id uuid, is_grouped boolean, is_cut boolean, is_quoted boolean)
  IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT (spelled).* FROM (SELECT _timeflake.spellings_in_text(value, versions)) AS found (spelled);
END;

CREATE FUNCTION _timeflake.ids_in_bytes(value bytea, versions integer) RETURNS SETOF uuid
  IMMUTABLE STRICT PARALLEL SAFE COST 20 ROWS 1
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_ids_in_wrapper';

CREATE FUNCTION _timeflake.replace_ids(value text, old_ids uuid[], new_ids uuid[]) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE COST 20
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_replace_ids_wrapper';

CREATE FUNCTION _timeflake.try_parse(input text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_try_parse_wrapper';

-- NULL for an id without the variant bits of RFC 9562. The survey asks this of every key's row.
CREATE FUNCTION _timeflake.uuid_version(id uuid) RETURNS integer
  IMMUTABLE STRICT PARALLEL SAFE
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_uuid_version_wrapper';
