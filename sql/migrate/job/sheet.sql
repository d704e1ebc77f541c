-- Turns a sheet into a request. What is wrong with a sheet becomes the request's faults.

-- A sheet's rows as text. Its values are only ever looked up as names.
CREATE FUNCTION _timeflake.read_sheet(sheet regclass, search_path text)
  RETURNS SETOF _timeflake.entry
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  query CONSTANT text := format(
    'SELECT kind::pg_catalog.text, relation::pg_catalog.text, '
    'column_name::pg_catalog.text, time_column::pg_catalog.text FROM %s', sheet);
BEGIN
  PERFORM set_config('search_path', search_path, true);
  RETURN QUERY EXECUTE query;
END $$;

-- The column that a row names. Only a key has a time column. Without a column, a key is the
-- primary key, and any other row covers its table.
CREATE FUNCTION _timeflake.entry_column(kind text, entry _timeflake.entry, search_path text)
  RETURNS _timeflake.key
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  relation CONSTANT regclass := _timeflake.find_table(entry.relation, search_path);
  relation_kind CONSTANT "char" := (SELECT c.relkind FROM pg_class c WHERE c.oid = relation);
  is_whole_table CONSTANT boolean := nullif(btrim(entry.column_name), '') IS NULL;
BEGIN
  IF (kind IN ('key', 'holder', 'undecided', 'skip')) IS NOT TRUE THEN
    RAISE invalid_parameter_value USING
      MESSAGE = 'the kind is unknown', HINT = 'Use key, holder or skip.';
  ELSIF kind IN ('skip', 'undecided') AND (relation_kind IS NULL OR is_whole_table) THEN
    RETURN (relation, NULL::name, NULL::name);
  ELSIF kind IN ('skip', 'undecided') OR kind = 'holder' AND relation = 'pg_largeobject'::regclass THEN
    RETURN (relation, _timeflake.find_column(relation, entry.column_name), NULL::name);
  ELSIF kind = 'key' OR relation_kind IS DISTINCT FROM 'm' THEN
    PERFORM _timeflake.check_table(relation);
  END IF;

  -- Before any message about a column, which would tell of another role's table.
  PERFORM _timeflake.refuse(
    ARRAY(SELECT _timeflake.ownership_blockers(ARRAY[relation::oid])));
  IF kind = 'key' THEN
    RETURN (relation,
            _timeflake.key_column(relation, entry.column_name::name),
            _timeflake.column_for('time'::text, relation, nullif(btrim(entry.time_column), '')));
  END IF;
  RETURN (relation,
          CASE WHEN NOT is_whole_table THEN _timeflake.column_for('holder'::text, relation, entry.column_name) END,
          NULL::name);
END $$;

-- A holder without a column stands for all of its table's that can change on their own.
CREATE FUNCTION _timeflake.each_column(holders _timeflake.column[]) RETURNS _timeflake.column[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT h FROM unnest(holders) AS h WHERE h.column_name IS NOT NULL
    UNION ALL
    SELECT (c.relation, c.column_name)::_timeflake.column
    FROM _timeflake.columns(ARRAY(SELECT h.relation::oid FROM unnest(holders) AS h WHERE h.column_name IS NULL)) AS c
    WHERE _timeflake.is_changeable(c.type_class) AND c.generated = ''
      AND (c.relation, c.column_name) NOT IN (SELECT r.from_table, r.from_column FROM _timeflake.references() AS r));
END $$;

CREATE FUNCTION _timeflake.undecided_blockers(undecided _timeflake.column[]) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT 'object_not_in_prerequisite_state',
         _timeflake.label(u.relation, u.column_name),
         format('%s is undecided', _timeflake.label(u.relation, u.column_name)),
         'Read its note on the sheet, and make its kind key, holder or skip.'
  FROM unnest(undecided) AS u;
END $$;

-- Each row with its column, or else its fault. A row to skip may name a table that is gone.
CREATE FUNCTION _timeflake.resolve(request _timeflake.request, entries _timeflake.entry[])
  RETURNS TABLE (kind text, named _timeflake.key, fault _timeflake.finding)
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  entry _timeflake.entry;
  shown text;
  hint text;
BEGIN
  FOREACH entry IN ARRAY entries LOOP
    kind := lower(btrim(entry.kind, E' \t\r\n') COLLATE "C");
    named := NULL;
    fault := NULL;
    BEGIN
      named := _timeflake.entry_column(kind, entry, request.search_path);
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR invalid_schema_name
                OR feature_not_supported THEN
      CONTINUE WHEN kind = 'skip' AND SQLSTATE IN ('42P01', '3F000', '42501');
      -- Without a sheet, the row is an argument. A dry run lists a missing right all the same.
      IF request.sheet IS NULL AND SQLSTATE <> '42501' THEN
        RAISE;
      END IF;
      GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
      shown := format('(%s, %s, %s)', left(entry.kind, 63), left(entry.relation, 140),
                      left(entry.column_name, 63));
      fault := (SQLSTATE, shown,
                CASE WHEN request.sheet IS NULL THEN SQLERRM
                     ELSE format('sheet row %s: %s', shown, SQLERRM) END,
                coalesce(nullif(hint, ''), 'Correct the row, or delete it.'));
    END;
    RETURN NEXT;
  END LOOP;
END $$;

-- Fills in a request's columns of each kind, and its faults.
CREATE FUNCTION _timeflake.apply_sheet(request _timeflake.request, entries _timeflake.entry[])
  RETURNS _timeflake.request
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH resolved AS MATERIALIZED (
    SELECT e.kind, e.named, e.fault,
           ((e.named).relation, (e.named).column_name)::_timeflake.column AS target
    FROM _timeflake.resolve(request, entries) AS e
  ), sound AS (
    SELECT * FROM resolved WHERE fault IS NULL
  ), faults AS (
    SELECT fault FROM resolved WHERE fault IS NOT NULL
    UNION ALL
    SELECT ('duplicate_column',
            _timeflake.label((target).relation, (target).column_name),
            format('sheet rows (%s, %s, %s): the column is listed more than once',
                   string_agg(kind, ' and '), (target).relation, (target).column_name),
            'Keep one of those rows.')::_timeflake.finding
    FROM sound
    WHERE request.sheet IS NOT NULL
    GROUP BY target
    HAVING count(*) > 1 AND bool_or(kind <> 'skip')
    UNION ALL
    SELECT ('invalid_parameter_value',
            _timeflake.label((listed.target).relation, (listed.target).column_name),
            format('sheet rows (skip, %1$s, ) and (%2$s, %1$s, %3$s) contradict each other',
                   (listed.target).relation, listed.kind, (listed.target).column_name),
            'A skip row with no column covers its table. Keep one of those rows.'
           )::_timeflake.finding
    FROM sound listed
    JOIN sound whole ON (whole.target).relation = (listed.target).relation
    WHERE (whole.target).column_name IS NULL AND whole.kind = 'skip' AND listed.kind <> 'skip'
    UNION ALL
    SELECT ('invalid_parameter_value',
            request.sheet::text,
            format('the sheet %s has no row of kind key', request.sheet),
            'List the columns whose rows get new ids.')::_timeflake.finding
    WHERE NOT EXISTS (SELECT FROM resolved WHERE kind IN ('key', 'undecided'))
  )
  SELECT ARRAY(SELECT named FROM sound WHERE kind = 'key'),
         _timeflake.each_column(ARRAY(SELECT target FROM sound WHERE kind = 'holder')),
         ARRAY(SELECT target FROM sound WHERE kind = 'skip' AND (target).relation IS NOT NULL),
         ARRAY(SELECT target FROM sound WHERE kind = 'undecided'),
         ARRAY(SELECT fault FROM faults)
  INTO request.keys, request.holders, request.skipped, request.undecided, request.faults;
  -- Without a key, nothing else can be checked.
  IF cardinality(request.keys) = 0 THEN
    request.faults := request.faults || ARRAY(SELECT _timeflake.undecided_blockers(request.undecided));
  END IF;
  RETURN request;
END $$;

CREATE FUNCTION _timeflake.sheet_shape_faults(sheet regclass) RETURNS SETOF _timeflake.finding
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF sheet IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'sheet must not be null';
  END IF;
  RETURN QUERY
  SELECT 'undefined_column',
         wanted::text,
         format('the sheet %s has no column %s', sheet, wanted),
         'Make it from SELECT * FROM timeflake_survey().'
  FROM unnest('{kind,relation,column_name,time_column}'::name[]) AS wanted
  WHERE NOT EXISTS (SELECT FROM pg_attribute a WHERE (a.attrelid, a.attname) = (sheet, wanted));
END $$;
