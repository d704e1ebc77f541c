-- Reads about 100 pages of a table. Each reader gives its locks back by rolling back, since a
-- database may have more tables than a transaction can lock, and never waits long for one.

CREATE FUNCTION _timeflake_sample_clause(relation regclass) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (
    SELECT format('TABLESAMPLE pg_catalog.system (%s) REPEATABLE (0)',
                  100.0 * 100 / greatest(100, sum(pg_relation_size(member::regclass)) / 8192))
    FROM unnest(@extschema@._timeflake_family(relation::oid)) AS member);
END $$;

CREATE FUNCTION _timeflake_start_of(value text) RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN substr(value, 1, 10000);

CREATE FUNCTION _timeflake_start_of_bytes(value bytea) RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN encode(substr(value, 1, 10000),
                CASE octet_length(value) WHEN 16 THEN 'hex' ELSE 'escape' END);

-- SQL for the start of a column's value as text. Most types can only be read whole, and give NULL
-- for a large value.
CREATE FUNCTION _timeflake_read_start(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  base_type CONSTANT regtype := @extschema@._timeflake_column_type(relation, column_name);
BEGIN
  RETURN format(
    CASE WHEN base_type = 'bytea'::regtype
           THEN '%I._timeflake_start_of_bytes(t.%I::pg_catalog.bytea)'
         WHEN base_type = ANY ('{uuid,text,varchar,xml}'::regtype[])
           THEN '%I._timeflake_start_of(t.%I::pg_catalog.text)'
         ELSE 'CASE WHEN pg_catalog.pg_column_size(t.%2$I) OPERATOR(pg_catalog.<) 65536 '
              'THEN %1$I._timeflake_start_of(t.%2$I::pg_catalog.text) END'
    END,
    @extschema@._timeflake_schema(), column_name);
END $$;

-- One pass that spares most columns a closer look: which have something like an id, or a value
-- too large to read. NULL if the table could not be read.
CREATE FUNCTION _timeflake_promising(relation regclass, columns name[], search_path text)
  RETURNS name[]
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  query text;
  promising name[];
BEGIN
  SELECT format(
           'SELECT ARRAY[%s] FROM (SELECT %s FROM %s t %s LIMIT 20000) s',
           string_agg(format('CASE WHEN pg_catalog.bool_or(%I) THEN %1$L::pg_catalog.name END',
                             column_name), ', '),
           string_agg(format('t.%I IS NOT NULL AND %I._timeflake_may_hold_ids(%s) IS NOT FALSE AS %1$I',
                             column_name, @extschema@._timeflake_schema(),
                             @extschema@._timeflake_read_start(relation, column_name)), ', '),
           relation,
           @extschema@._timeflake_sample_clause(relation))
  INTO query
  FROM unnest(columns) AS column_name;
  PERFORM set_config('search_path', search_path, true);
  EXECUTE query INTO promising;
  RAISE SQLSTATE 'TFEND';
EXCEPTION WHEN SQLSTATE 'TFEND' OR lock_not_available THEN
  RETURN array_remove(promising, NULL);
END $$;

-- The start of each value that is not NULL. A NULL stands for what could not be read.
CREATE FUNCTION _timeflake_sample(relation regclass, column_name name, search_path text)
  RETURNS SETOF text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  query text;
BEGIN
  query := format('SELECT %s FROM %s t %s WHERE t.%I IS NOT NULL LIMIT 20000',
                  @extschema@._timeflake_read_start(relation, column_name), relation,
                  @extschema@._timeflake_sample_clause(relation), column_name);
  PERFORM set_config('search_path', search_path, true);
  RETURN QUERY EXECUTE query;
  RAISE SQLSTATE 'TFEND';
EXCEPTION
  WHEN SQLSTATE 'TFEND' THEN
    RETURN;
  WHEN lock_not_available THEN
    RETURN NEXT NULL::text;
END $$;

-- The ids in up to 1,000 of a column's values. A value's weight is the share that it stands for.
-- A row without an id says that some value could not be read.
CREATE FUNCTION _timeflake_sampled_ids(relation regclass, column_name name, search_path text)
  RETURNS TABLE (value_number bigint, weight numeric, id uuid)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH sample AS MATERIALIZED (
    SELECT value FROM @extschema@._timeflake_sample(relation, column_name, search_path) AS value
  ), candidates AS (
    SELECT value, row_number() OVER () AS number, count(*) OVER () AS total
    FROM sample
    WHERE @extschema@._timeflake_may_hold_ids(value)
  ), chosen AS (
    SELECT value, number,
           total::numeric / count(*) OVER () / (SELECT count(value) FROM sample) AS share
    FROM candidates
    WHERE mod(number, (total + 999) / 1000) = 0
  )
  SELECT chosen.number, chosen.share, held.id
  FROM chosen, @extschema@._timeflake_ids_in(chosen.value) AS held
  UNION ALL
  SELECT NULL, NULL, NULL
  WHERE EXISTS (SELECT FROM sample WHERE value IS NULL);
END $$;

-- How many of a key's ids there are of each age and version. NULL if it could not be read.
CREATE FUNCTION _timeflake_key_sample(job _timeflake_job, key _timeflake_key)
  RETURNS TABLE (is_old boolean, version integer, ids bigint)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  query text;
BEGIN
  IF NOT @extschema@._timeflake_is_readable(key.relation::oid) THEN
    RETURN NEXT;
    RETURN;
  END IF;
  query := format(
    'SELECT %s, %I._timeflake_uuid_version(k.id), pg_catalog.count(*) '
    'FROM (%s %s LIMIT 20000) k WHERE k.id IS NOT NULL GROUP BY 1, 2',
    @extschema@._timeflake_will_change(job), @extschema@._timeflake_schema(),
    @extschema@._timeflake_key_rows(key, job.time_zone),
    @extschema@._timeflake_sample_clause(key.relation));
  PERFORM set_config('search_path', job.search_path, true);
  RETURN QUERY EXECUTE query;
  RAISE SQLSTATE 'TFEND';
EXCEPTION
  WHEN SQLSTATE 'TFEND' THEN
    RETURN;
  WHEN lock_not_available THEN
    RETURN NEXT;
END $$;
