-- SQL has no place to keep a map's pairs in memory, so this edition always joins the map.
CREATE FUNCTION _timeflake.memo_room() RETURNS bigint
  STABLE
  RETURN 0::bigint;
