-- The questions about what is computed from a changing column.

-- What a trigger would make of a change to a column, judged by its source. NULL if it only keeps times or a log.
CREATE FUNCTION _timeflake.trigger_concern(fired pg_trigger, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  before_each_row CONSTANT integer := 1 | 2;
  on_insert CONSTANT integer := 4;
  on_update CONSTANT integer := 16;
  is_before_row CONSTANT boolean := fired.tgtype::integer & before_each_row = before_each_row;
  sees_the_update CONSTANT boolean :=
    fired.tgtype::integer & on_update <> 0
    AND (cardinality(fired.tgattr::smallint[]) = 0
         OR EXISTS (SELECT FROM pg_attribute a
                    WHERE (a.attrelid, a.attname) = (fired.tgrelid, column_name) AND a.attnum = ANY (fired.tgattr)));
  -- In lower case, without comments and quotes. NULL for compiled code.
  source CONSTANT text := (
    SELECT lower(replace(regexp_replace(p.prosrc, E'--[^\n]*', '', 'g'), '"', ''))
    FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
    WHERE p.oid = fired.tgfoid AND l.lanispl);
  own CONSTANT text := regexp_replace(lower(column_name::text), E'\\W', '.', 'g');
  raises CONSTANT boolean := source ~ E'\\mraise\\s+(''|exception|sqlstate|using|[a-z]+_[a-z_]+)';
  looks_at_the_row CONSTANT boolean := regexp_replace(source, E'return\\s+new', '', 'g') ~ E'\\mnew\\M';
  reads_the_column CONSTANT boolean :=
    source ~ format(E'\\mnew[.]%s\\M|\\mnew\\s*::|(json|jsonb|hstore)\\s*[(]\\s*new([.][*]){0,1}\\s*[,)]', own);
  assignment CONSTANT text := E'(;|\\m(begin|then|else|loop))\\s*new[.]%1$s\\s*:{0,1}=';
  select_into CONSTANT text := E'\\minto\\s+(new[.]\\w+\\s*,\\s*)*new[.]%1$s\\M';
  sets_another CONSTANT boolean := EXISTS (
    SELECT FROM pg_attribute a
    WHERE a.attrelid = fired.tgrelid AND a.attnum > 0 AND a.attname <> column_name
      AND _timeflake.base_type(a.atttypid) <> ALL ('{timestamptz,timestamp,date}'::regtype[])
      AND source ~ format(assignment || '|' || select_into, regexp_replace(lower(a.attname::text), E'\\W', '.', 'g')));
BEGIN
  RETURN CASE
    WHEN sees_the_update AND NOT looks_at_the_row AND (raises OR is_before_row AND source !~ E'return\\s+new')
      THEN 'forbids updates'
    WHEN sees_the_update AND raises AND source ~ format(E'\\mold[.]%s\\M', own) AND reads_the_column
      THEN format('forbids updates of %I', column_name)
    WHEN is_before_row AND fired.tgtype::integer & (on_insert | on_update) <> 0
         AND (reads_the_column AND sets_another
              OR source IS NULL AND column_name::text = ANY (string_to_array(encode(fired.tgargs, 'escape'), E'\\000')))
      THEN format('computes the row from %I', column_name)
  END;
END $$;

CREATE FUNCTION _timeflake.catalog_questions(changing _timeflake.column[]) RETURNS SETOF _timeflake.question
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.relation, c.column_name,
         format('Trigger %I on %s %s, and a rekey would not fire it.', t.tgname, c.relation, concern)
  FROM unnest(changing) AS c
  JOIN pg_trigger t ON t.tgrelid = c.relation AND NOT t.tgisinternal AND t.tgparentid = 0
  CROSS JOIN _timeflake.trigger_concern(t, c.column_name) AS concern
  WHERE t.tgenabled IN ('O', 'A') AND concern IS NOT NULL
    AND t.tgfoid <> format('%I.timeflake_guard_trigger()', _timeflake.schema())::regprocedure;

  -- A unique index is tried with new ids, and blocks if they would collide.
  RETURN QUERY
  SELECT c.relation, c.column_name,
         format('Index %s has a part of the id, and ids made close together share their first digits.',
                i.indexrelid::regclass)
  FROM unnest(changing) AS c
  JOIN pg_index i ON i.indrelid = c.relation AND i.indexprs IS NOT NULL AND NOT i.indisunique
  JOIN pg_class index ON index.oid = i.indexrelid AND NOT index.relispartition
  WHERE c.column_name = ANY (_timeflake.columns_in(i.indrelid, i.indexprs::text))
    AND _timeflake.can_be_key(_timeflake.column_type(c.relation, c.column_name))
    AND EXISTS (SELECT FROM _timeflake.functions_in(i.indexprs::text) AS f
                WHERE f.function_name IN ('left', 'substr', 'substring', 'split_part'));
END $$;

-- A column that follows another cannot be decided on its own, so its question goes to that one.
CREATE FUNCTION _timeflake.computed_questions(request _timeflake.request, scope _timeflake.scope,
                                              leaders _timeflake.column[])
  RETURNS SETOF _timeflake.question
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  changing CONSTANT _timeflake.column[] := _timeflake.followers(leaders);
BEGIN
  RETURN QUERY
  WITH RECURSIVE links AS MATERIALIZED (
    SELECT * FROM _timeflake.links()
  ), asked AS MATERIALIZED (
    SELECT * FROM _timeflake.neighbour_questions(request, scope, changing)
    UNION
    SELECT * FROM _timeflake.catalog_questions(changing)
  ), passed_on AS (
    TABLE asked
    UNION
    SELECT links.to_table, links.to_column, p.evidence
    FROM passed_on p
    JOIN links ON (links.from_table, links.from_column) = (p.relation, p.column_name)
  )
  SELECT * FROM passed_on WHERE (relation, column_name) IN (SELECT * FROM unnest(leaders))
  UNION
  SELECT * FROM asked WHERE (relation, column_name) NOT IN (SELECT * FROM unnest(changing));
END $$;
