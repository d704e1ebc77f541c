-- Ids inside text: with hyphens or as 32 digits, in either case.

CREATE FUNCTION _timeflake_may_hold_ids(value text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN octet_length(value) >= 32 AND value COLLATE "C" ~ '[0-9A-Fa-f-]{32}';

-- Other digits may touch an id, as after the URL escape for a slash, so each window of a short run
-- is tried. An id that is mostly one digit could stand there by chance.
CREATE FUNCTION _timeflake_ids_in(value text) RETURNS TABLE (spelling text, id uuid)
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1
  SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT hyphenated[1], hyphenated[1]::uuid
  FROM regexp_matches(value COLLATE "C",
                      '[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}',
                      'gi') AS hyphenated
  UNION ALL
  SELECT digits, digits::uuid
  FROM regexp_matches(value COLLATE "C", '[0-9a-f]{32,}', 'gi') AS run,
       generate_series(1, CASE WHEN length(run[1]) <= 128 THEN length(run[1]) - 31 END) AS place,
       substr(run[1], place, 32) AS digits
  WHERE length(run[1]) = 32 OR length(replace(digits, substr(digits, 10, 1), '')) >= 16;
END $$;

-- An id in the manner of another spelling. Mixed case becomes lower case.
CREATE FUNCTION _timeflake_spell(id text, model text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN translate(
    CASE length(model) WHEN 32 THEN replace(id, '-', '') ELSE id END,
    CASE WHEN model ~ '^[^a-f]*[A-F][^a-f]*$' THEN 'abcdef' ELSE '' END,
    'ABCDEF');
END $$;

-- new_ids has the new id for each spelling of an old one.
CREATE FUNCTION _timeflake_replace_in_run(run text, new_ids jsonb) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  old_id text;
BEGIN
  FOR old_id IN SELECT held.spelling FROM @extschema@._timeflake_ids_in(run) AS held LOOP
    run := coalesce(replace(run, old_id, @extschema@._timeflake_spell(new_ids ->> old_id, old_id)), run);
  END LOOP;
  RETURN run;
END $$;

-- Splits the text around each run of digits and hyphens, so that the time grows only with its length.
CREATE FUNCTION _timeflake_replace_ids(value text, new_ids jsonb) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
  SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT string_agg(
             gap || coalesce(@extschema@._timeflake_spell(new_ids ->> run[1], run[1]),
                             @extschema@._timeflake_replace_in_run(run[1], new_ids),
                             ''),
             '' ORDER BY place)
    FROM ROWS FROM (regexp_split_to_table(value COLLATE "C", '[0-9A-Fa-f-]{32,}'),
                    regexp_matches(value COLLATE "C", '[0-9A-Fa-f-]{32,}', 'g'))
         WITH ORDINALITY AS pieces (gap, run, place));
END $$;

CREATE FUNCTION _timeflake_replace_jsonb_ids(value jsonb, new_ids jsonb) RETURNS jsonb
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  before CONSTANT text := value::text;
  after CONSTANT jsonb := @extschema@._timeflake_replace_ids(before, new_ids)::jsonb;
BEGIN
  -- Of two equal keys, jsonb would silently keep one.
  IF octet_length(after::text) <> octet_length(before) THEN
    RAISE duplicate_json_object_key_value USING
      MESSAGE = 'a JSON object has both an old id and its new one as keys, so nothing was changed',
      DETAIL = format('The value starts with %s.', left(before, 100)),
      HINT = 'Remove one of the two keys first.';
  END IF;
  RETURN after;
END $$;

-- The new value of a column of the row t. For a uuid, the lookup gives its new id. For other types
-- it gives a JSON object of the new ids by their old spellings. Where it gives NULL, the value stays.
CREATE FUNCTION _timeflake_new_value(column_name name, base_type regtype, lookup text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(
    CASE base_type
      WHEN 'uuid'::regtype THEN 'coalesce(%3$s, t.%2$I)'
      WHEN 'jsonb'::regtype
        THEN 'coalesce(%1$I._timeflake_replace_jsonb_ids(t.%2$I::pg_catalog.jsonb, %3$s), t.%2$I)'
      ELSE 'coalesce(%1$I._timeflake_replace_ids(t.%2$I::pg_catalog.text, %3$s)'
           '::pg_catalog.%4$I, t.%2$I)'
    END,
    @extschema@._timeflake_schema(), column_name, lookup,
    (SELECT t.typname FROM pg_type t WHERE t.oid = base_type));
END $$;
