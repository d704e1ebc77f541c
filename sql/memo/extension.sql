-- The memo holds a map's pairs in the backend's memory, from its opening until it is closed or the
-- transaction ends. Workers do not have it.

-- How many pairs it may take.
CREATE FUNCTION _timeflake.memo_room() RETURNS bigint
  STABLE
  RETURN pg_size_bytes(current_setting('maintenance_work_mem'::text)) / 32::bigint;

CREATE FUNCTION _timeflake.open_memo() RETURNS void
  VOLATILE STRICT
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_open_memo_wrapper';

CREATE FUNCTION _timeflake.close_memo() RETURNS void
  VOLATILE STRICT
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_close_memo_wrapper';

CREATE FUNCTION _timeflake.memorize(old_id uuid, new_id uuid) RETURNS boolean
  VOLATILE STRICT
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_memorize_wrapper';

-- The new id, if there is one.
CREATE FUNCTION _timeflake.recall(old_id uuid) RETURNS uuid
  VOLATILE STRICT
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_recall_wrapper';

CREATE FUNCTION _timeflake.recalls_any_in(value text) RETURNS boolean
  VOLATILE STRICT COST 10
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_recalls_any_in_wrapper';

-- The text with its new ids, if it has old ones.
CREATE FUNCTION _timeflake.recall_in(value text) RETURNS text
  VOLATILE STRICT COST 20
  LANGUAGE c AS 'MODULE_PATHNAME', 'timeflake_recall_in_wrapper';
