-- How the ids in a place are read.

-- An address made up from a number.
CREATE FUNCTION _timeflake.address(number bigint) RETURNS tid
  STABLE PARALLEL SAFE
  RETURN ('('::text || (number >> 15)::text || ','::text || (number & 32767::bigint)::text || ')'::text)::tid;

-- A shard or a compressed chunk has no pages or addresses of its own.
CREATE FUNCTION _timeflake.has_only_plain_storage() RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN NOT (_timeflake.has_extension('citus'::name)
              OR _timeflake.has_extension('timescaledb'::name));
END $$;

-- A query for the address and the value of each row.
CREATE FUNCTION _timeflake.values_query(place _timeflake.place) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN format(
    'SELECT %s AS address, t.%I AS value FROM %s t%s',
    CASE WHEN _timeflake.has_only_plain_storage() THEN 't.ctid'
         ELSE '_timeflake.address(pg_catalog.row_number() OVER ())' END,
    place.column_name,
    _timeflake.alone(place.stored_in),
    ' TABLESAMPLE pg_catalog.system (' || place.sample::text || ') REPEATABLE (0)');
END $$;

-- A query for the address and the text of each row, and whether that is JSON. An array is printed as JSON,
-- which quotes each element. A text key's own ids are left out.
CREATE FUNCTION _timeflake.printed_query(place _timeflake.place) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  is_string CONSTANT boolean := place.type_class IN ('string', 'text key');
BEGIN
  RETURN format(
    'SELECT address, %s::pg_catalog.text AS printed, %s AS is_json FROM (%s) t %s OFFSET 0',
    CASE WHEN place.type_class IN ('printed', 'jsonb[]') THEN 'pg_catalog.to_json(value)' ELSE 'value' END,
    CASE WHEN is_string THEN '_timeflake.looks_like_json(value::pg_catalog.text)' ELSE 'true' END,
    _timeflake.values_query(place),
    CASE place.type_class WHEN 'text key' THEN
      'WHERE NOT _timeflake.is_made_at_random(_timeflake.whole_id(value::pg_catalog.text), '
      'pg_catalog.octet_length(value::pg_catalog.text) OPERATOR(pg_catalog.=) 36)' END);
END $$;

-- A query for the columns of _timeflake.held_ids, from the address on.
CREATE FUNCTION _timeflake.reading(place _timeflake.place, versions integer) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  from_text CONSTANT text :=
    'SELECT address, id, is_grouped, is_cut, '
    '_timeflake.stands_alone(pg_catalog.octet_length(printed), is_json, is_grouped, is_quoted) ';
BEGIN
  RETURN format(
    CASE
      WHEN place.relation = 'pg_largeobject'::regclass
        THEN 'SELECT _timeflake.address(t.object::bigint), _timeflake.ids_in_large_object(t.object, %3$s), '
             'false, false, true FROM _timeflake.large_objects() t WHERE t.is_readable'
      WHEN place.type_class = 'uuid'
        THEN 'SELECT address, value::pg_catalog.uuid, true, false, true FROM (%1$s) t WHERE value IS NOT NULL'
      WHEN place.type_class = 'encoded'
        THEN 'SELECT address, _timeflake.try_parse(pg_catalog.right(value::pg_catalog.text, 26)), false, false, true '
             'FROM (%1$s) t WHERE _timeflake.looks_encoded(value::pg_catalog.text)'
      WHEN place.type_class = 'bytea'
        THEN 'SELECT address, _timeflake.ids_in_bytea(value::pg_catalog.bytea, %3$s), false, false, true '
             'FROM (%1$s) t'
      WHEN place.type_class = 'nested bytea'
        THEN 'SELECT address, _timeflake.ids_in_nested_bytea(value::pg_catalog.text, %3$s), false, false, true '
             'FROM (%1$s) t'
      -- Citus cannot print the query once a function in FROM has been inlined.
      WHEN _timeflake.has_extension('citus'::name)
        THEN from_text || 'FROM (SELECT address, printed, is_json, (_timeflake.spellings_in(printed, %3$s)).* '
                          'FROM (%2$s) t) t'
      ELSE from_text || 'FROM (%2$s) t, _timeflake.spellings_in(t.printed, %3$s) s'
    END,
    _timeflake.values_query(place), _timeflake.printed_query(place), versions);
END $$;

-- Every id in the places. The planner inlines this, which saves storing every row once more.
CREATE FUNCTION _timeflake.held_ids(places _timeflake.place[], versions integer, search_path text)
  RETURNS TABLE (place_number bigint, address tid, id uuid, is_grouped boolean, is_cut boolean,
                 stands_alone boolean)
  STABLE
BEGIN ATOMIC
  SELECT p.ordinality, held.*
  FROM unnest(places) WITH ORDINALITY AS p,
       _timeflake.probe(
         p.stored_in,
         _timeflake.reading((p.relation, p.column_name, p.stored_in, p.type_class, p.sample)::_timeflake.place,
                            versions),
         search_path)
         AS held (address tid, id uuid, is_grouped boolean, is_cut boolean, stands_alone boolean)
  OFFSET 0;
END;
