-- The schema's name when it was installed in. The plain-SQL edition's frame makes its twin.
CREATE FUNCTION _timeflake_schema() RETURNS name
  IMMUTABLE PARALLEL SAFE
  RETURN (parse_ident('@extschema@'::text, true))[1]::name;
