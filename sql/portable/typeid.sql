-- Prefixed ids, as version 0.3.0 of the TypeID specification has them.

-- What stands before the id: the prefix and an underscore, or nothing.
CREATE FUNCTION _timeflake.typeid_start(prefix text) RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN CASE
    WHEN octet_length(prefix) = 0 THEN ''
    WHEN octet_length(prefix) <= 63 AND prefix COLLATE "C" ~ '^([a-z]+_+)*[a-z]+$' THEN prefix || '_'
    ELSE _timeflake.reject('22023'::text, prefix)::text
  END;

CREATE FUNCTION timeflake_to_typeid(id uuid, prefix text) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN _timeflake.typeid_start(prefix) || lower(_timeflake.to_ulid(id) COLLATE "C");
COMMENT ON FUNCTION timeflake_to_typeid(uuid, text) IS 'an id as a TypeID with this prefix';

CREATE FUNCTION _timeflake.decode_typeid(input text, start text) RETURNS uuid
  IMMUTABLE PARALLEL SAFE
  RETURN CASE
    WHEN octet_length(input) = length(start) + 26
      AND input COLLATE "C" = start || lower(right(input, 26) COLLATE "C")
    THEN _timeflake.decode(right(input, 26), 'ulid'::text)
  END;

-- Why trimmed text is no TypeID with this prefix. NULL means that only its value is too large.
CREATE FUNCTION _timeflake.typeid_fault(trimmed bytea, prefix text, start text) RETURNS text
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN (
    SELECT CASE
      WHEN found <> _timeflake.bytes(prefix)
        THEN 'The input has the prefix ' || _timeflake.quote(found)
             || ', not ' || _timeflake.quote(_timeflake.bytes(prefix)) || '.'
      WHEN wrong IS NOT NULL
        THEN 'Character ' || (length(start) + wrong)::text || ' is not allowed there.'
      WHEN length(body) <> length(start) + 26
        THEN 'The input has length ' || length(body)::text || '.'
    END
    FROM _timeflake.ascii(trimmed) AS body,
         substr(trimmed, 1, coalesce(length(substring(body COLLATE "C" FROM '^(.*)_'::text)), 0))
           AS found,
         length(substring(substr(body, length(start) + 1) COLLATE "C"
                          FROM '^[0-9a-hjkmnp-tv-z]*[^0-9a-hjkmnp-tv-z]'::text)) AS wrong);

CREATE FUNCTION _timeflake.parse_typeid(input text, prefix text, start text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN coalesce(
    CASE WHEN octet_length(input) <= 128
         THEN _timeflake.decode_typeid(_timeflake.trimmed(input), start) END,
    _timeflake.refuse_text(
      input, 'typeid'::text,
      _timeflake.typeid_fault(_timeflake.trim(_timeflake.bytes(input)), prefix, start)));

CREATE FUNCTION timeflake_from_typeid(input text, prefix text) RETURNS uuid
  IMMUTABLE STRICT PARALLEL SAFE
  RETURN (SELECT coalesce(_timeflake.decode_typeid(input, start),
                          _timeflake.parse_typeid(input, prefix, start))
          FROM _timeflake.typeid_start(prefix) AS start);
COMMENT ON FUNCTION timeflake_from_typeid(text, text) IS 'the id from a TypeID with this prefix';
