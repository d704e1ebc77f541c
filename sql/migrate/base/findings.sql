-- How blockers and warnings reach the user.

-- One finding for each kind, with a count and the first subjects.
CREATE FUNCTION _timeflake.grouped(findings _timeflake.finding[]) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  named CONSTANT integer := 10;
BEGIN
  RETURN QUERY
  WITH kinds AS (
    SELECT f.code, f.hint,
           min(f.ordinality) AS place,
           count(*) AS cases,
           (array_agg(f.subject ORDER BY f.ordinality))[1 : named] AS subjects
    FROM unnest(findings) WITH ORDINALITY AS f
    GROUP BY f.code, f.hint
  )
  SELECT k.code, k.subjects[1],
         concat((findings[k.place]).message,
                CASE WHEN k.cases > 1
                     THEN format(' (%s in all: %s%s)', k.cases, array_to_string(k.subjects, ', '),
                                 CASE WHEN k.cases > named THEN ', ...' END) END),
         k.hint
  FROM kinds k
  ORDER BY k.place;
END $$;

-- Raises the first kind of blocker, if there is any.
CREATE FUNCTION _timeflake.refuse(blockers _timeflake.finding[]) RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  blocker _timeflake.finding;
BEGIN
  FOR blocker IN SELECT * FROM _timeflake.grouped(blockers) LOOP
    RAISE USING ERRCODE = blocker.code, MESSAGE = blocker.message, HINT = blocker.hint;
  END LOOP;
END $$;

CREATE FUNCTION _timeflake.in_words(findings _timeflake.finding[]) RETURNS SETOF text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT format('%s. %s', f.message, f.hint) FROM _timeflake.grouped(findings) AS f;
END $$;

CREATE FUNCTION _timeflake.warn(warnings _timeflake.finding[]) RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  warning text;
BEGIN
  FOR warning IN SELECT _timeflake.in_words(warnings) LOOP
    RAISE WARNING '%', warning;
  END LOOP;
END $$;

-- A column's name for a message.
CREATE FUNCTION _timeflake.label(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
BEGIN
  RETURN concat_ws('.', relation, quote_ident(column_name));
END $$;
