-- Finds and replaces ids inside text, by the rules of src/scanner.rs.
--
-- A regular expression takes longer the more characters it counts. So a short one cuts out the
-- words that could have an id, and the exact ones run only on a word that is not simply an id.

CREATE FUNCTION _timeflake.may_hold_ids(value text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN octet_length(value) >= 32
         AND (octet_length(value) > 1048576 OR value COLLATE "C" ~ '[0-9A-Fa-f]{12}');

-- Text without a 4 holds no UUIDv4, and is spared the regular expression.
CREATE FUNCTION _timeflake.may_hold_uuidv4s(value text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN octet_length(value) >= 32 AND strpos(value COLLATE "C", '4'::text) > 0
         AND _timeflake.may_hold_ids(value);

CREATE FUNCTION _timeflake.grouped_pattern() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN '[0-9A-Fa-f]{8}-[0-9A-Fa-f]{4}-[0-9A-Fa-f]{4}-[0-9A-Fa-f]{4}-[0-9A-Fa-f]{12}|'
         '[0-9A-Fa-f]{8}_[0-9A-Fa-f]{4}_[0-9A-Fa-f]{4}_[0-9A-Fa-f]{4}_[0-9A-Fa-f]{12}'::text;

CREATE FUNCTION _timeflake.word_pattern() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN '[0-9A-Fa-f_-]{8,}'::text;

CREATE FUNCTION _timeflake.is_hyphenated(word text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN word COLLATE "C" LIKE '________-____-____-____-____________'
         AND strpos(word, '_') = 0
         AND octet_length(replace(word, '-', '')) = 32;

CREATE FUNCTION _timeflake.has_windows(run text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN octet_length(run) = 32
         OR octet_length(run) > 32 AND octet_length(run) <= 128
            AND octet_length(replace(run, substr(run, 10, 1), '')) >= 16;

-- Splitting the run at each digit of a version finds the windows without a look at the others.
CREATE FUNCTION _timeflake.windows(run text, versions integer) RETURNS SETOF text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  marks CONSTANT text := lower(substr(run, 13, length(run) - 31) COLLATE "C");
  start integer;
  gap text;
BEGIN
  FOR version IN 0 .. 15 LOOP
    CONTINUE WHEN (versions >> version) & 1 = 0;
    start := 0;
    FOREACH gap IN ARRAY trim_array(string_to_array(marks, to_hex(version)), 1) LOOP
      start := start + length(gap) + 1;
      RETURN NEXT substr(run, start, 32);
    END LOOP;
  END LOOP;
END $$;

CREATE FUNCTION _timeflake.runs_in(word text) RETURNS text[]
  IMMUTABLE PARALLEL SAFE
  RETURN string_to_array(replace(word, '_', '-'), '-');

CREATE FUNCTION _timeflake.spellings_in_word(word text, versions integer)
  RETURNS TABLE (id uuid, is_grouped boolean, is_cut boolean)
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  runs CONSTANT text[] := _timeflake.runs_in(word);
  run text;
BEGIN
  IF cardinality(runs) >= 5 THEN
    RETURN QUERY
    SELECT replace(grouped[1], '_', '')::uuid, true, false
    FROM regexp_matches(word COLLATE "C", _timeflake.grouped_pattern(), 'g') AS grouped;
  END IF;
  FOREACH run IN ARRAY runs LOOP
    IF octet_length(run) = 32 THEN
      RETURN QUERY SELECT run::uuid, false, false;
    ELSIF _timeflake.has_windows(run) THEN
      RETURN QUERY SELECT _timeflake.windows(run, versions)::uuid, false, true;
    END IF;
  END LOOP;
END $$;

-- The planner inlines this and the two that call it where they stand in FROM, if they are not strict.
-- A word is cut out with the quotes around it, and with a backslash that escapes the first.
CREATE FUNCTION _timeflake.spellings_in_piece(piece text, versions integer)
  RETURNS TABLE (id uuid, is_grouped boolean, is_cut boolean, is_quoted boolean)
  IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT id, is_grouped, is_cut,
         octet_length(cutting) = CASE WHEN is_grouped THEN 38 ELSE 34 END AND cutting LIKE '"%"'
  FROM (SELECT cutting, btrim(cutting, E'-_"\\'::text) AS word
        FROM (SELECT (regexp_matches(piece COLLATE "C", E'[\\\\"]{0,2}'::text || _timeflake.word_pattern()
                                                        || '"{0,1}'::text, 'g'::text))[1]) AS cuttings (cutting)
        WHERE octet_length(cutting) >= 32
        OFFSET 0) AS words,
       LATERAL (SELECT word::uuid, true, false WHERE _timeflake.is_hyphenated(word)
                UNION ALL
                SELECT (spelled).*
                FROM (SELECT _timeflake.spellings_in_word(word, versions)
                      WHERE NOT _timeflake.is_hyphenated(word)
                        AND (strpos(word, '-'::text) + strpos(word, '_'::text) > 0
                             OR _timeflake.has_windows(word))) AS found (spelled)
               ) AS ids (id, is_grouped, is_cut);
END;

CREATE FUNCTION _timeflake.spellings_in_bytes(value bytea, versions integer) RETURNS SETOF _timeflake.spelled_id
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT spelled.*
  FROM _timeflake.pieces(value) AS piece,
       _timeflake.spellings_in_piece(piece, versions) AS spelled;
END $$;

CREATE FUNCTION _timeflake.spellings_in(value text, versions integer)
  RETURNS TABLE (id uuid, is_grouped boolean, is_cut boolean, is_quoted boolean)
  IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT * FROM _timeflake.spellings_in_piece(value, versions)
  WHERE octet_length(value) BETWEEN 32 AND 1048576
  UNION ALL
  SELECT (spelled).*
  FROM (SELECT _timeflake.spellings_in_bytes(convert_to(value, getdatabaseencoding()), versions)
        WHERE octet_length(value) > 1048576) AS found (spelled);
END;

CREATE FUNCTION _timeflake.ids_in(value text, versions integer) RETURNS SETOF uuid
  IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT id FROM _timeflake.spellings_in(value, versions);
END;

CREATE FUNCTION _timeflake.ids_in_bytes(value bytea, versions integer) RETURNS SETOF uuid
  IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT id FROM _timeflake.spellings_in_bytes(value, versions);
END;

-- The new id for a spelling, in its manner. new_ids is an object of the new ids by their old ones.
CREATE FUNCTION _timeflake.respell(spelling text, new_ids jsonb) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  new_id CONSTANT text := replace(
    new_ids ->> replace(spelling, '_', '')::uuid::text,
    '-', CASE length(spelling) WHEN 32 THEN '' ELSE substr(spelling, 9, 1) END);
BEGIN
  IF spelling = upper(spelling COLLATE "C") AND spelling <> lower(spelling COLLATE "C") THEN
    RETURN coalesce(upper(new_id COLLATE "C"), spelling);
  END IF;
  RETURN coalesce(new_id, spelling);
END $$;

CREATE FUNCTION _timeflake.replace_in_run(run text, new_ids jsonb, versions integer) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  spelling text;
BEGIN
  IF _timeflake.has_windows(run) THEN
    FOR spelling IN SELECT _timeflake.windows(run, versions) LOOP
      CONTINUE WHEN new_ids ->> spelling::uuid::text IS NULL;
      run := replace(run, spelling, _timeflake.respell(spelling, new_ids));
    END LOOP;
  END IF;
  RETURN run;
END $$;

-- Here and below, the text is split around each match, so that the time grows only with its length.
CREATE FUNCTION _timeflake.replace_in_word(word text, new_ids jsonb, versions integer) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  pattern text;
BEGIN
  IF cardinality(_timeflake.runs_in(word)) = 1 THEN
    RETURN _timeflake.replace_in_run(word, new_ids, versions);
  END IF;
  FOREACH pattern IN ARRAY ARRAY[_timeflake.grouped_pattern(), '[0-9A-Fa-f]{32,}'] LOOP
    SELECT string_agg(
             concat(gap, CASE pattern
                           WHEN _timeflake.grouped_pattern()
                             THEN _timeflake.respell(matched[1], new_ids)
                           ELSE _timeflake.replace_in_run(matched[1], new_ids, versions)
                         END),
             '' ORDER BY place)
    INTO word
    FROM ROWS FROM (regexp_split_to_table(word COLLATE "C", pattern),
                    regexp_matches(word COLLATE "C", pattern, 'g'))
         WITH ORDINALITY AS parts (gap, matched, place);
  END LOOP;
  RETURN word;
END $$;

CREATE FUNCTION _timeflake.replace_in_piece(piece text, new_ids jsonb, versions integer) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT string_agg(
             concat(gap, CASE WHEN octet_length(matched[1]) < 32 THEN matched[1]
                              WHEN _timeflake.is_hyphenated(matched[1])
                                THEN _timeflake.respell(matched[1], new_ids)
                              ELSE _timeflake.replace_in_word(matched[1], new_ids, versions)
                         END),
             '' ORDER BY place)
    FROM ROWS FROM (regexp_split_to_table(piece COLLATE "C", _timeflake.word_pattern()),
                    regexp_matches(piece COLLATE "C", _timeflake.word_pattern(), 'g'))
         WITH ORDINALITY AS parts (gap, matched, place));
END $$;

-- Cuts a long value as _timeflake.pieces does. Each piece starts with the changed end of the last.
CREATE FUNCTION _timeflake.replace_in_pieces(value text, new_ids jsonb, versions integer) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  size CONSTANT integer := 1048576;
  overlap CONSTANT integer := 256;
  bytes CONSTANT bytea := convert_to(value, getdatabaseencoding());
  piece bytea := ''::bytea;
  done bytea[];
BEGIN
  FOR start IN 1 .. length(bytes) BY size LOOP
    piece := piece || substr(bytes, start + length(piece), size + overlap - length(piece));
    piece := decode(_timeflake.replace_in_piece(encode(piece, 'escape'), new_ids, versions),
                    'escape');
    done := done || substr(piece, 1, size);
    piece := substr(piece, size + 1);
  END LOOP;
  RETURN convert_from((SELECT string_agg(part, ''::bytea) FROM unnest(done) AS part),
                      getdatabaseencoding());
END $$;

-- A few ids in the usual spelling need no search. NULL if the value could hold any other.
CREATE FUNCTION _timeflake.replace_usual_ids(value text, old_ids uuid[], new_ids uuid[]) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  replaced text COLLATE "C" := value;
  rest text COLLATE "C" := value;
  old_id text;
BEGIN
  FOR place IN 1 .. cardinality(old_ids) LOOP
    old_id := old_ids[place];
    replaced := replace(replaced, old_id, new_ids[place]::text);
    rest := replace(rest, old_id, '#');
  END LOOP;
  -- An id that follows digits may overlap another.
  RETURN CASE WHEN rest !~ '[0-9A-Fa-f]{4}(#|[0-9A-Fa-f]{8})' THEN replaced END;
END $$;

CREATE FUNCTION _timeflake.replace_ids(value text, old_ids uuid[], new_ids uuid[]) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- A jsonb object has room for about three times as many.
  at_once CONSTANT integer := 1000000;
  -- The helpers take their collation from this, and not from the user's column.
  rewritten text COLLATE "C" := value;
  versions integer := 0;
  id uuid;
  by_old_id jsonb;
  replaced text;
BEGIN
  IF cardinality(old_ids) <= 16 AND octet_length(value) <= 1048576 AND NOT old_ids && new_ids THEN
    replaced := _timeflake.replace_usual_ids(rewritten, old_ids, new_ids);
    IF replaced IS NOT NULL THEN
      RETURN replaced;
    END IF;
  END IF;
  FOREACH id IN ARRAY old_ids LOOP
    versions := versions | (1 << (get_byte(uuid_send(id), 6) >> 4));
  END LOOP;
  FOR start IN 1 .. cardinality(old_ids) BY at_once LOOP
    by_old_id := jsonb_object(old_ids[start : start + at_once - 1]::text[],
                              new_ids[start : start + at_once - 1]::text[]);
    rewritten := CASE WHEN octet_length(value) > 1048576
                      THEN _timeflake.replace_in_pieces(rewritten, by_old_id, versions)
                      ELSE _timeflake.replace_in_piece(rewritten, by_old_id, versions) END;
  END LOOP;
  RETURN rewritten;
END $$;

-- NULL for an id without the variant bits of RFC 9562.
CREATE FUNCTION _timeflake.uuid_version(id uuid) RETURNS integer
  IMMUTABLE PARALLEL SAFE
  RETURN CASE get_byte(uuid_send(id), 8) >> 6 WHEN 2 THEN get_byte(uuid_send(id), 6) >> 4 END;
