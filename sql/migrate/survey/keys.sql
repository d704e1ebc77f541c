-- Which columns are keys, and which of those should stay as they are.

CREATE FUNCTION _timeflake.is_secret(column_name name) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN lower(replace(column_name::text, '_', ''))
           ~ '(token|secret|password|nonce|apikey|accesskey|sessionkey)$';

-- Among ids of 128 random bits, a few look like any version.
CREATE FUNCTION _timeflake.is_name_based(job _timeflake.job, key _timeflake.key, first_rows integer)
  RETURNS boolean
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT count(*) FILTER (WHERE _timeflake.uuid_version(id) IN (3, 5)
                              AND _timeflake.is_misfit(id, own_time))
           > count(*) FILTER (WHERE _timeflake.uuid_version(id) IS NULL) / 4
    FROM _timeflake.first_ids(job, key, first_rows)
    WHERE may_change AND NOT _timeflake.is_sentinel(id));
END $$;

-- Those of the askers that take their ids from another of a job's keys, judged by a few of them. Of two that
-- share their ids, the source is the one with a default, or else the likelier by its name.
CREATE FUNCTION _timeflake.takers(job _timeflake.job, askers _timeflake.column[])
  RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF cardinality(askers) = 0 THEN
    RETURN;
  END IF;
  job.is_looking := true;
  job.keys := ARRAY(
    SELECT k FROM unnest(job.keys) AS k
    ORDER BY _timeflake.default(k.relation, k.column_name) IS NULL,
             NOT _timeflake.is_unique(k),
             lower(k.column_name::text) <> 'id',
             k.relation);
  RETURN QUERY
  WITH samples AS MATERIALIZED (
    SELECT k.ordinality AS key_number, k.relation, k.column_name, sample.id
    FROM (SELECT * FROM unnest(job.keys) WITH ORDINALITY
          WHERE (relation, column_name) IN (SELECT * FROM unnest(askers)) OFFSET 0) AS k,
         _timeflake.first_ids(job,
           (k.relation, k.column_name, NULL)::_timeflake.key, 5) AS sample
  )
  SELECT DISTINCT s.relation, s.column_name
  FROM samples s
  JOIN _timeflake.key_rows(job, 'all'::text, ARRAY(SELECT id FROM samples)) AS source
    ON source.id = s.id AND source.key_number < s.key_number;
END $$;

-- The tables' keys. A column is one if it is the whole primary key, is named id or makes ids. If a
-- primary key has no such column, it is the most varied of those whose ids come from no other key.
CREATE FUNCTION _timeflake.find_keys(job _timeflake.job, tables oid[])
  RETURNS SETOF _timeflake.proposed_key
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  name_based_versions CONSTANT integer := (1 << 3) | (1 << 5);
  text_keys CONSTANT _timeflake.column[] :=
    ARRAY(SELECT _timeflake.text_keys(job, tables));
  likely _timeflake.column[];
  without_default _timeflake.column[];
BEGIN
  WITH candidates AS MATERIALIZED (
    SELECT c.*, _timeflake.default_kind(c.relation, c.column_name) AS default_kind
    FROM _timeflake.primary_key_columns(tables) AS c
    WHERE (c.base_type = 'uuid'::regtype OR (c.relation, c.column_name) IN (SELECT * FROM unnest(text_keys)))
      AND (c.relation, c.column_name) NOT IN (SELECT * FROM _timeflake.referencing())
    ORDER BY c.relation, c.place
  )
  SELECT coalesce(array_agg((relation, column_name,
                             _timeflake.guess_time_column(job, relation, column_name)
                            )::_timeflake.key), '{}'),
         array_agg((relation, column_name)::_timeflake.column)
           FILTER (WHERE key_width = 1 OR default_kind <> 'fixed' OR lower(column_name::text) = 'id'),
         coalesce(array_agg((relation, column_name)::_timeflake.column)
                    FILTER (WHERE coalesce(default_kind, 'fixed') = 'fixed'), '{}')
  INTO job.keys, likely, without_default
  FROM candidates;

  RETURN QUERY
  WITH facts AS MATERIALIZED (
    SELECT k AS candidate, k.relation, k.column_name,
           row_number() OVER () AS number,
           (k.relation, k.column_name) IN (SELECT * FROM unnest(likely)) AS is_likely,
           (k.relation, k.column_name) IN (SELECT * FROM _timeflake.takers(job, without_default))
             AS is_taker
    FROM unnest(job.keys) AS k
  ), varied AS (
    SELECT *,
           CASE WHEN NOT is_likely
                THEN (SELECT count(DISTINCT id) FROM _timeflake.first_ids(job, candidate, 100)) END
             AS different_ids
    FROM facts
  ), ranked AS (
    SELECT *,
           count(*) OVER (PARTITION BY relation) AS candidates,
           row_number() OVER (PARTITION BY relation
                              ORDER BY is_likely DESC, is_taker, different_ids DESC, number DESC) AS place
    FROM varied
  ), chosen AS MATERIALIZED (
    SELECT *, _timeflake.count_far(job, candidate) AS far_count
    FROM ranked
    WHERE CASE WHEN is_likely THEN NOT is_taker OR _timeflake.is_unique(candidate)
               ELSE place = 1 AND NOT is_taker AND (candidates = 1 OR different_ids > 0) END
  )
  SELECT candidate,
         CASE WHEN _timeflake.is_secret(column_name)
                THEN 'Its name says that it is a secret, and a new id would be easier to guess.'
              -- A key with no far id has few old ones, if any.
              WHEN ((far_count).versions & name_based_versions <> 0 OR (far_count).ids = 0)
                   AND _timeflake.is_name_based(job, candidate,
                                                CASE (far_count).ids WHEN 0 THEN 100 END)
                THEN 'It has name-based (version 3 or 5) UUIDs, which code computes from a name.'
         END,
         NOT is_taker AND _timeflake.default(relation, column_name) IS NULL,
         far_count
  FROM chosen;
END $$;

CREATE FUNCTION _timeflake.application_note() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'Change that to make time-ordered ones.'::text;

CREATE FUNCTION _timeflake.key_note(key _timeflake.key, is_from_application boolean) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN nullif(concat_ws(
    ' ',
    CASE WHEN key.time_column IS NULL
           THEN concat('No time column was found: name one',
                       ' (it has ' || _timeflake.unused_times(key.relation) || ')',
                       ', or pass fallback_time.')
         WHEN _timeflake.needs_zone(_timeflake.column_type(key.relation, key.time_column))
           THEN 'Its time has no zone: pass time_zone.' END,
    CASE WHEN NOT _timeflake.is_unique(key)
           THEN 'It is not unique alone. If its ids come from another table, make it a holder.' END,
    CASE WHEN is_from_application
           THEN 'It has no default, so the application makes its ids. '
                || _timeflake.application_note() END), '');
END $$;
