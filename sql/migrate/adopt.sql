-- Switches a key's default.

-- In words, how many of a table's ids decode to the future. NULL for none.
CREATE FUNCTION _timeflake.future_rows(key _timeflake.key, search_path text) RETURNS text
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  exact_up_to CONSTANT bigint := 100000;
  -- The minute allows for ids from a machine whose clock is a little ahead.
  future CONSTANT text := format(
    'SELECT 1 FROM (%s) k WHERE may_change AND id OPERATOR(pg_catalog.>) %L::pg_catalog.uuid',
    _timeflake.key_query(key, NULL::text),
    _timeflake.first_id_from(clock_timestamp() + interval '1 minute'));
  count_them CONSTANT text := format(
    'SELECT pg_catalog.count(*) FROM (%s LIMIT %s) future', future, exact_up_to + 1);
  estimate_them CONSTANT text := 'EXPLAIN (FORMAT JSON) ' || future;
  counted bigint;
  plan json;
BEGIN
  IF row_security_active(key.relation) THEN
    RETURN format('up to %s (row security hides them)',
                  coalesce(_timeflake.estimated_rows(key.relation::oid)::text, 'all'));
  END IF;
  PERFORM set_config('search_path', search_path, true);
  EXECUTE count_them INTO counted;
  EXECUTE estimate_them INTO plan;
  SET LOCAL search_path = pg_catalog, pg_temp;

  IF counted <= exact_up_to THEN
    RETURN nullif(counted, 0)::text;
  END IF;
  RETURN 'about ' || greatest(counted, (plan #>> '{0,Plan,Plan Rows}')::numeric::bigint);
END $$;

CREATE FUNCTION _timeflake.check_generator(generator regproc) RETURNS void
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_proc p
                 WHERE p.oid = generator AND p.provolatile = 'v' AND p.pronargs = 0
                   AND p.prorettype = 'uuid'::regtype AND NOT p.proretset) THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('%s is not a generator', generator::regprocedure),
      DETAIL = 'A generator is volatile, takes no arguments and returns one uuid.',
      HINT = 'Leave it out for timeflake_uuidv7(), or pass timeflake_monotonic_uuidv7.';
  END IF;
END $$;

-- How a key's new ids are to be written: as its default does, or else as its rows do.
CREATE FUNCTION _timeflake.adopted_spelling(key _timeflake.key, search_path text)
  RETURNS _timeflake.spelling
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query CONSTANT text := format(
    'SELECT value FROM (SELECT t.%I::pg_catalog.text AS value FROM %s t LIMIT 1000) t '
    'ORDER BY _timeflake.whole_id(value) IS NULL LIMIT 1',
    key.column_name, key.relation);
  kind CONSTANT text := _timeflake.default_kind(key.relation, key.column_name);
  longest CONSTANT integer := (
    SELECT nullif(greatest(a.atttypmod, t.typtypmod), -1) - 4
    FROM pg_attribute a
    JOIN pg_type t ON t.oid = a.atttypid
    WHERE (a.attrelid, a.attname) = (key.relation, key.column_name));
  sample text COLLATE "C";
BEGIN
  IF _timeflake.makes_ids(kind)
     OR NOT _timeflake.is_text_column(key.relation, key.column_name) THEN
    RETURN _timeflake.default_spelling(key.relation, key.column_name);
  END IF;
  PERFORM set_config('search_path', search_path, true);
  EXECUTE query INTO sample;
  SET LOCAL search_path = pg_catalog, pg_temp;

  IF kind IS NOT NULL OR longest < 32
     OR sample IS NOT NULL AND _timeflake.whole_id(sample) IS NULL THEN
    RAISE datatype_mismatch USING
      MESSAGE = format('%s.%I is text whose default, length or values are not those of a UUID',
                       key.relation, key.column_name),
      HINT = 'If it is to get UUIDs all the same, use ALTER TABLE ... SET DEFAULT.';
  END IF;
  RETURN (coalesce(length(sample), longest, 36) >= 36, sample <> lower(sample));
END $$;

-- What an adopt is to do and to say. It lets go of its locks, which could hold up others.
CREATE FUNCTION _timeflake.plan_adoption(request _timeflake.request, scope _timeflake.scope, is_named boolean,
                                         OUT statement text, OUT is_from_application boolean, OUT future_rows text)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  key CONSTANT _timeflake.key := request.keys[1];
  scanned _timeflake.scanned;
BEGIN
  scanned.written := scope.changing;
  future_rows := _timeflake.future_rows(key, request.search_path);
  is_from_application := _timeflake.default(key.relation, key.column_name) IS NULL
                         AND (key.relation, key.column_name) NOT IN (SELECT * FROM _timeflake.referencing());
  IF is_named OR EXISTS (
       SELECT FROM unnest(scope.changing) AS c
       WHERE (_timeflake.default_kind(c.relation, c.column_name)
                IN ('uuidv7', 'timeflake')) IS NOT TRUE)
  THEN
    scope.spelling := _timeflake.adopted_spelling(key, request.search_path);
    PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.execute_blockers(scope.tables, scope.generator)));
    PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.even_range_blockers(request, scanned)));
    PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.future_blockers(request, scope, scanned, scope.changing)));
    statement := format('ALTER TABLE %s ALTER %I SET DEFAULT %s', key.relation, key.column_name,
                        _timeflake.call(scope.generator, scope.spelling));
  END IF;
  RAISE SQLSTATE 'TFEND';
EXCEPTION WHEN SQLSTATE 'TFEND' THEN
  RETURN;
END $$;

CREATE FUNCTION _timeflake.adopt(relation regclass, id_column name, generator regproc, search_path text)
  RETURNS void
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  request CONSTANT _timeflake.request := _timeflake.key_request(relation, id_column, search_path);
  scope _timeflake.scope := _timeflake.key_scope(request.keys[1]);
  adoption record;
  statement text;
BEGIN
  PERFORM _timeflake.check_generator(generator);
  scope.generator := coalesce(generator::regprocedure,
                            format('%I.timeflake_uuidv7()', _timeflake.schema())::regprocedure);
  PERFORM _timeflake.prepare_citus();

  -- All reading comes first, since the exclusive lock lasts until the transaction ends.
  SELECT * INTO adoption FROM _timeflake.plan_adoption(request, scope, generator IS NOT NULL);
  statement := adoption.statement;
  IF statement IS NOT NULL THEN
    PERFORM _timeflake.lock_politely(relation, search_path);
    PERFORM set_config('search_path', search_path, true);
    EXECUTE statement;
    SET LOCAL search_path = pg_catalog, pg_temp;
  END IF;

  IF adoption.is_from_application THEN
    RAISE WARNING USING
      MESSAGE = format('%s.%I had no default, so the application makes its ids',
                       relation, (request.keys[1]).column_name),
      HINT = _timeflake.application_note();
  END IF;
  IF adoption.future_rows IS NOT NULL THEN
    RAISE WARNING USING
      MESSAGE = format('rows of %s with an id that decodes to a future time: %s',
                       relation, adoption.future_rows),
      DETAIL = 'Until they are gone, queries by time are refused or give wrong rows.',
      HINT = 'Give them ids of their real time with timeflake_rekey().';
  END IF;
END $$;
