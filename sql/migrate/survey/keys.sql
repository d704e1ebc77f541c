-- Which columns are keys, and which of those should stay as they are.

CREATE FUNCTION _timeflake_is_secret(column_name name) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN lower(replace(column_name::text, '_', ''))
           ~ '(token|secret|password|nonce|apikey|accesskey|sessionkey)$';

-- What the ids of a key's first rows, or of all, say of it. NULLs if it cannot be read.
CREATE FUNCTION _timeflake_profile(job _timeflake_job, key _timeflake_key, first_rows integer,
                                   OUT is_name_based boolean, OUT some_ids uuid[])
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Among ids of 128 random bits, a few look like any version.
  template CONSTANT text :=
    'SELECT pg_catalog.count(*) FILTER (WHERE version OPERATOR(pg_catalog.=) ANY (''{3,5}'') AND is_misfit) '
    '       OPERATOR(pg_catalog.>) (pg_catalog.count(*) FILTER (WHERE version IS NULL) '
    '                               OPERATOR(pg_catalog./) 4), '
    '       ARRAY(SELECT DISTINCT id FROM (%2$s LIMIT 5) r WHERE id IS NOT NULL) '
    'FROM (SELECT %1$I._timeflake_uuid_version(id) AS version, '
    '             %1$I._timeflake_is_misfit(id, own_time, NULL::pg_catalog.timestamptz) AS is_misfit '
    '      FROM (%2$s LIMIT $1) r WHERE NOT %1$I._timeflake_is_sentinel(id)) k';
  query CONSTANT text := format(template, @extschema@._timeflake_schema(),
                                @extschema@._timeflake_key_query(key, job.time_zone));
BEGIN
  IF @extschema@._timeflake_family_obstacle(key.relation::oid, job.owners) IS NULL THEN
    PERFORM set_config('search_path', job.search_path, true);
    EXECUTE query INTO is_name_based, some_ids USING first_rows;
    RAISE SQLSTATE 'TFEND';
  END IF;
EXCEPTION WHEN SQLSTATE 'TFEND' OR lock_not_available OR transaction_rollback
            OR syntax_error_or_access_rule_violation THEN
  RETURN;
END $$;

-- Those of the askers that take their ids from another of a job's keys, judged by a few of them. Of two that
-- share their ids, the source is the one with a default, or else the likelier by its name.
CREATE FUNCTION _timeflake_takers(job _timeflake_job, askers _timeflake_column[])
  RETURNS SETOF _timeflake_column
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  -- Beyond so many look-ups for each key, reading all keys once is quicker.
  most_look_ups CONSTANT integer := 1000;
BEGIN
  IF cardinality(askers) = 0 THEN
    RETURN;
  END IF;
  job.is_looking := true;
  job.keys := ARRAY(
    SELECT k FROM unnest(job.keys) AS k
    ORDER BY @extschema@._timeflake_default(k.relation, k.column_name) IS NULL,
             NOT @extschema@._timeflake_is_unique(k),
             lower(k.column_name::text) <> 'id',
             k.relation);
  RETURN QUERY
  WITH samples AS MATERIALIZED (
    SELECT k.ordinality AS key_number, k.relation, k.column_name, id
    FROM unnest(job.keys) WITH ORDINALITY AS k,
         @extschema@._timeflake_profile(job, job.keys[k.ordinality], 0) AS p,
         unnest(p.some_ids) AS id
    WHERE (k.relation, k.column_name) IN (SELECT * FROM unnest(askers))
  )
  SELECT DISTINCT s.relation, s.column_name
  FROM samples s
  JOIN @extschema@._timeflake_key_rows(job, (SELECT CASE WHEN count(*) <= most_look_ups
                                                     THEN coalesce(array_agg(id), '{}') END
                                         FROM samples)) AS source
    ON source.id = s.id AND source.key_number < s.key_number;
END $$;

-- The tables' keys. A column is one if it is the whole primary key, is named id or makes ids. If a
-- primary key has no such column, it is the most varied of those whose ids come from no other key.
CREATE FUNCTION _timeflake_find_keys(job _timeflake_job, tables oid[])
  RETURNS SETOF _timeflake_proposed_key
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  likely @extschema@._timeflake_column[];
  without_default @extschema@._timeflake_column[];
BEGIN
  WITH candidates AS MATERIALIZED (
    SELECT c.*, @extschema@._timeflake_default_kind(c.relation, c.column_name) AS default_kind
    FROM @extschema@._timeflake_primary_key_columns(tables) AS c
    WHERE c.base_type = 'uuid'::regtype
      AND (c.relation, c.column_name) NOT IN (SELECT * FROM @extschema@._timeflake_referencing())
    ORDER BY c.relation, c.place
  )
  SELECT coalesce(array_agg((relation, column_name, @extschema@._timeflake_guess_time_column(relation)
                            )::@extschema@._timeflake_key), '{}'),
         array_agg((relation, column_name)::@extschema@._timeflake_column)
           FILTER (WHERE key_width = 1 OR default_kind <> 'fixed' OR lower(column_name::text) = 'id'),
         coalesce(array_agg((relation, column_name)::@extschema@._timeflake_column)
                    FILTER (WHERE coalesce(default_kind, 'fixed') = 'fixed'), '{}')
  INTO job.keys, likely, without_default
  FROM candidates;

  RETURN QUERY
  WITH facts AS MATERIALIZED (
    SELECT job.keys[k.ordinality] AS candidate, k.relation, k.column_name, k.ordinality, p.*,
           (k.relation, k.column_name) IN (SELECT * FROM unnest(likely)) AS is_likely,
           (k.relation, k.column_name) IN (SELECT * FROM @extschema@._timeflake_takers(job, without_default))
             AS is_taker,
           count(*) OVER (PARTITION BY k.relation) AS candidates
    FROM unnest(job.keys) WITH ORDINALITY AS k,
         @extschema@._timeflake_profile(job, job.keys[k.ordinality], NULL::integer) AS p
  ), ranked AS (
    SELECT *,
           row_number() OVER (PARTITION BY relation
                              ORDER BY is_likely DESC, is_taker, cardinality(some_ids) DESC,
                                       ordinality DESC) AS place
    FROM facts
  )
  SELECT candidate,
         CASE WHEN @extschema@._timeflake_is_secret(column_name)
                THEN 'Its name says that it is a secret, and a new id would be easier to guess.'
              WHEN is_name_based
                THEN 'It has name-based (version 3 or 5) UUIDs, which code computes from a name.'
         END,
         NOT is_taker AND @extschema@._timeflake_default(relation, column_name) IS NULL
  FROM ranked
  WHERE CASE WHEN is_likely THEN NOT is_taker OR @extschema@._timeflake_is_unique(candidate)
             ELSE place = 1 AND NOT is_taker AND (candidates = 1 OR cardinality(some_ids) > 0) END;
END $$;

CREATE FUNCTION _timeflake_application_note() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'Change that to make time-ordered ones.'::text;

CREATE FUNCTION _timeflake_key_note(key _timeflake_key, is_from_application boolean) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN nullif(concat_ws(
    ' ',
    CASE WHEN key.time_column IS NULL
           THEN concat('No time column was found: name one',
                       ' (it has ' || @extschema@._timeflake_unused_times(key.relation) || ')',
                       ', or pass fallback_time.')
         WHEN @extschema@._timeflake_needs_zone(@extschema@._timeflake_column_type(key.relation, key.time_column))
           THEN 'Its time has no zone: pass time_zone.' END,
    CASE WHEN NOT @extschema@._timeflake_is_unique(key)
           THEN 'It is not unique alone. If its ids come from another table, make it a holder.' END,
    CASE WHEN is_from_application
           THEN 'It has no default, so the application makes its ids. '
                || @extschema@._timeflake_application_note() END), '');
END $$;
