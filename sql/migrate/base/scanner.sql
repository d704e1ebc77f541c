-- Finds and replaces ids inside text: with hyphens, with underscores or as 32 digits, in either case.

-- Overlapping pieces of a value as text, since a regular expression takes four bytes a character.
CREATE FUNCTION _timeflake_pieces(value bytea) RETURNS SETOF text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  unpacked CONSTANT bytea := value || ''::bytea;
BEGIN
  FOR start IN 1 .. length(unpacked) BY 1048576 LOOP
    RETURN NEXT encode(substr(unpacked, start, 1048576 + 256), 'escape');
  END LOOP;
END $$;

CREATE FUNCTION _timeflake_may_hold_ids(value text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN octet_length(value) >= 32
         AND (octet_length(value) > 1048576 OR value COLLATE "C" ~ '[0-9A-Fa-f]{12}');

CREATE FUNCTION _timeflake_grouped_pattern() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN '[0-9A-Fa-f]{8}-[0-9A-Fa-f]{4}-[0-9A-Fa-f]{4}-[0-9A-Fa-f]{4}-[0-9A-Fa-f]{12}|'
         '[0-9A-Fa-f]{8}_[0-9A-Fa-f]{4}_[0-9A-Fa-f]{4}_[0-9A-Fa-f]{4}_[0-9A-Fa-f]{12}'::text;

-- Other digits may touch an id, as after the URL escape for a slash, so each window of a short run
-- counts. In a run that is mostly one digit, an id could stand by chance.
CREATE FUNCTION _timeflake_windows(run text) RETURNS SETOF text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF length(run) = 32
     OR length(run) <= 128 AND length(replace(run, substr(run, 10, 1), '')) >= 16 THEN
    RETURN QUERY SELECT substr(run, start, 32) FROM generate_series(1, length(run) - 31) AS start;
  END IF;
END $$;

CREATE FUNCTION _timeflake_ids_in_piece(piece text) RETURNS SETOF uuid
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT replace(grouped[1], '_', '')::uuid
  FROM regexp_matches(piece COLLATE "C", @extschema@._timeflake_grouped_pattern(), 'g') AS grouped
  UNION ALL
  SELECT @extschema@._timeflake_windows(run[1])::uuid
  FROM regexp_matches(piece COLLATE "C", '[0-9A-Fa-f]{32,}', 'g') AS run;
END $$;

CREATE FUNCTION _timeflake_ids_in_bytes(value bytea) RETURNS SETOF uuid
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT @extschema@._timeflake_ids_in_piece(piece) FROM @extschema@._timeflake_pieces(value) AS piece;
END $$;

CREATE FUNCTION _timeflake_ids_in(value text) RETURNS SETOF uuid
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF octet_length(value) > 1048576 THEN
    RETURN QUERY SELECT @extschema@._timeflake_ids_in_bytes(convert_to(value, getdatabaseencoding()));
  ELSE
    RETURN QUERY SELECT @extschema@._timeflake_ids_in_piece(value);
  END IF;
END $$;

-- An id in the manner of another spelling. Mixed case becomes lower case.
CREATE FUNCTION _timeflake_spell(id text, model text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  id := replace(id, '-', CASE length(model) WHEN 32 THEN '' ELSE substr(model, 9, 1) END);
  IF model = upper(model COLLATE "C") AND model <> lower(model COLLATE "C") THEN
    RETURN upper(id COLLATE "C");
  END IF;
  RETURN id;
END $$;

-- new_ids is an object of the new ids by their old ones.
CREATE FUNCTION _timeflake_replace_in_match(matched text, new_ids jsonb) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  spelling text;
BEGIN
  IF substr(matched, 9, 1) IN ('-', '_') THEN
    RETURN coalesce(
      @extschema@._timeflake_spell(new_ids ->> replace(matched, '_', '')::uuid::text, matched), matched);
  END IF;
  FOR spelling IN SELECT @extschema@._timeflake_windows(matched) LOOP
    matched := coalesce(
      replace(matched, spelling, @extschema@._timeflake_spell(new_ids ->> spelling::uuid::text, spelling)),
      matched);
  END LOOP;
  RETURN matched;
END $$;

-- Splits the text around each match, so that the time grows only with its length.
CREATE FUNCTION _timeflake_replace_in_piece(piece text, new_ids jsonb) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  pattern text;
BEGIN
  FOREACH pattern IN ARRAY ARRAY[@extschema@._timeflake_grouped_pattern(), '[0-9A-Fa-f]{32,}'] LOOP
    SELECT string_agg(gap || coalesce(@extschema@._timeflake_replace_in_match(matched[1], new_ids), ''),
                      '' ORDER BY place)
    INTO piece
    FROM ROWS FROM (regexp_split_to_table(piece COLLATE "C", pattern),
                    regexp_matches(piece COLLATE "C", pattern, 'g'))
         WITH ORDINALITY AS parts (gap, matched, place);
  END LOOP;
  RETURN piece;
END $$;

CREATE FUNCTION _timeflake_replace_ids(value text, old_ids uuid[], new_ids uuid[]) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN @extschema@._timeflake_replace_in_piece(value, jsonb_object(old_ids::text[], new_ids::text[]));
END $$;
