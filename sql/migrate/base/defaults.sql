-- What a column's default makes.

CREATE FUNCTION _timeflake.default_tree(relation regclass, column_name name) RETURNS pg_node_tree
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT coalesce(d.adbin, t.typdefaultbin)
          FROM pg_attribute a
          JOIN pg_type t ON t.oid = a.atttypid
          LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
          WHERE a.attrelid = relation AND a.attname = column_name AND a.attgenerated = '');
END $$;

-- A column's default, or else its domain's.
CREATE FUNCTION _timeflake.default(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET quote_all_identifiers = off AS $$
BEGIN
  RETURN pg_get_expr(_timeflake.default_tree(relation, column_name), 0);
END $$;

-- An expression without what only spells a whole id as text: casts, a letter case, dropped hyphens.
CREATE FUNCTION _timeflake.unspelled(expression text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  text_type CONSTANT text := '(text|bpchar|character varying|character)';
  wrapper text;
BEGIN
  -- The second group of each is what it wraps. A shorter type would cut the id off.
  FOREACH wrapper IN ARRAY ARRAY[
    '^([(])(.*)[)]::' || text_type || '([(](3[6-9]|[4-9][0-9]|[0-9]{3,})[)]){0,1}$',
    '^([(])(replace.*)[)]::' || text_type || '[(]3[2-5][)]$',
    '^(upper|lower)[(](.*)[)]$',
    '^(replace|translate)[(](.*), ''-''::text, ''''::text[)]$',
    '^(encode)[(]uuid_send[(](.*)[)], ''hex''::text[)]$']
  LOOP
    IF expression ~ wrapper THEN
      RETURN _timeflake.unspelled((regexp_match(expression, wrapper))[2]);
    END IF;
  END LOOP;
  RETURN expression;
END $$;

-- NULL for a column of type uuid.
CREATE FUNCTION _timeflake.default_spelling(relation regclass, column_name name)
  RETURNS _timeflake.spelling
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  expression CONSTANT text := coalesce(_timeflake.default(relation, column_name), '');
BEGIN
  IF NOT _timeflake.is_text_column(relation, column_name) THEN
    RETURN NULL;
  END IF;
  RETURN (expression !~ '''(-|hex)''', substring(expression FROM '(upper|lower)[(]') = 'upper');
END $$;

-- The name, without its schema, of the function that a default calls with no arguments.
CREATE FUNCTION _timeflake.generator_name(expression text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (regexp_match(expression, '^((("[^"]*")+|[^".(]+)[.]){0,1}([a-z0-9_]+)[(][)]$'))[4];
END $$;

-- What a default gives: 'unordered' UUIDs, 'uuidv7', 'timeflake', 'unknown' new values, or 'fixed'
-- ones such as the current user's id. NULL without a default.
CREATE FUNCTION _timeflake.default_kind(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  expression CONSTANT text := _timeflake.default(relation, column_name);
  generator CONSTANT text :=
    _timeflake.generator_name(_timeflake.unspelled(expression));
BEGIN
  IF expression IS NULL THEN
    RETURN NULL;
  ELSIF generator IN ('gen_random_uuid', 'uuidv4', 'uuid_generate_v4', 'uuid_generate_v1', 'uuid_generate_v1mc') THEN
    RETURN 'unordered';
  ELSIF generator ~ 'uuid.*v7$' THEN
    RETURN 'uuidv7';
  ELSIF generator IN ('timeflake', 'timeflake_monotonic') THEN
    RETURN 'timeflake';
  ELSIF EXISTS (SELECT FROM _timeflake.functions_in(
                              _timeflake.default_tree(relation, column_name)::text) AS f
                WHERE f.volatility = 'v') THEN
    RETURN 'unknown';
  END IF;
  RETURN 'fixed';
END $$;

CREATE FUNCTION _timeflake.makes_ids(default_kind text) RETURNS boolean
  IMMUTABLE PARALLEL SAFE
  RETURN (default_kind = ANY ('{unordered,uuidv7,timeflake}'::text[])) IS TRUE;

-- A call of a generator in a spelling, under any search_path.
CREATE FUNCTION _timeflake.call(generator regprocedure, spelling _timeflake.spelling) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  expression text := (SELECT format('%s.%I()', p.pronamespace::regnamespace, p.proname)
                      FROM pg_proc p WHERE p.oid = generator);
BEGIN
  IF spelling.has_hyphens THEN
    expression := expression || '::pg_catalog.text';
  ELSIF NOT spelling.has_hyphens THEN
    expression := format('pg_catalog.replace(%s::pg_catalog.text, %L, %L)', expression, '-', '');
  END IF;
  RETURN CASE WHEN spelling.is_upper THEN format('pg_catalog.upper(%s)', expression) ELSE expression END;
END $$;
