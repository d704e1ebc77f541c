-- The two usual spellings of a UUID, which the cast to uuid reads without an error.

CREATE FUNCTION _timeflake.is_hex(input text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN octet_length(input) = 32 AND input COLLATE "C" !~ '[^0-9A-Fa-f]';

CREATE FUNCTION _timeflake.is_uuid(input text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN input COLLATE "C" LIKE '________-____-____-____-____________'
         AND input COLLATE "C" NOT LIKE '%-%-%-%-%-%'
         AND input COLLATE "C" !~ '[^0-9A-Fa-f-]';
