-- Questions to the catalogs, which know nothing of a job.

-- A type with its domains seen through, also those of an array's elements.
CREATE FUNCTION _timeflake_base_type(type_id oid) RETURNS regtype
  LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN (
    SELECT CASE WHEN t.typtype = 'd' THEN @extschema@._timeflake_base_type(t.typbasetype)::oid
                WHEN t.typcategory = 'A'
                  THEN (SELECT coalesce(nullif(element.typarray, 0), t.oid) FROM pg_type element
                        WHERE element.oid = @extschema@._timeflake_base_type(t.typelem))
                ELSE t.oid
           END
    FROM pg_type t
    WHERE t.oid = type_id)::regtype;
END $$;

CREATE FUNCTION _timeflake_columns(tables oid[])
  RETURNS TABLE (relation regclass, column_name name, base_type regtype,
                 is_generated boolean, is_inherited boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT a.attrelid::regclass,
         a.attname,
         CASE WHEN t.typtype = 'd' OR t.typcategory = 'A' THEN @extschema@._timeflake_base_type(t.oid)
              ELSE t.oid::regtype END,
         a.attgenerated <> '',
         a.attinhcount > 0
  FROM pg_attribute a
  JOIN pg_type t ON t.oid = a.atttypid
  WHERE a.attrelid = ANY (tables) AND a.attnum > 0;
END $$;

CREATE FUNCTION _timeflake_column_type(relation regclass, column_name name) RETURNS regtype
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN (SELECT @extschema@._timeflake_base_type(a.atttypid)
          FROM pg_attribute a
          WHERE a.attrelid = relation AND a.attname = column_name);
END $$;

-- A table with all its partitions or inheritance children.
CREATE FUNCTION _timeflake_family(table_id oid) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  IF NOT (SELECT c.relhassubclass FROM pg_class c WHERE c.oid = table_id) THEN
    RETURN ARRAY[table_id];
  END IF;
  RETURN ARRAY(
    WITH RECURSIVE family (member) AS (
      SELECT table_id
      UNION
      SELECT i.inhrelid FROM pg_inherits i JOIN family ON i.inhparent = family.member
    )
    SELECT member FROM family ORDER BY member);
END $$;

-- NULL until the table has been vacuumed or analyzed.
CREATE FUNCTION _timeflake_estimated_rows(table_id oid) RETURNS bigint
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  family CONSTANT oid[] := @extschema@._timeflake_family(table_id);
BEGIN
  RETURN (SELECT sum(c.reltuples::bigint)
          FROM pg_class c
          WHERE c.oid = ANY (family) AND c.relkind = 'r' AND c.reltuples >= 0)::bigint;
END $$;

-- Each pair of a referencing and a referenced column. A partition's copy of a key is no root.
CREATE FUNCTION _timeflake_references()
  RETURNS TABLE (foreign_key oid, key_name name, is_root boolean,
                 from_table regclass, from_column name, to_table regclass, to_column name)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.oid, c.conname, c.conparentid = 0,
         c.conrelid::regclass, referencing.attname,
         c.confrelid::regclass, referenced.attname
  FROM pg_constraint c
  CROSS JOIN unnest(c.conkey, c.confkey) AS pair (from_number, to_number)
  JOIN pg_attribute referencing
    ON (referencing.attrelid, referencing.attnum) = (c.conrelid, pair.from_number)
  JOIN pg_attribute referenced
    ON (referenced.attrelid, referenced.attnum) = (c.confrelid, pair.to_number)
  WHERE c.contype = 'f';
END $$;

-- The given columns, and all that follow them through foreign keys and inheritance.
CREATE FUNCTION _timeflake_followers(leaders _timeflake_column[]) RETURNS _timeflake_column[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    WITH RECURSIVE links AS MATERIALIZED (
      SELECT r.to_table, r.to_column, r.from_table, r.from_column
      FROM @extschema@._timeflake_references() r
      UNION ALL
      SELECT i.inhparent::regclass, a.attname, i.inhrelid::regclass, a.attname
      FROM pg_inherits i
      JOIN pg_attribute a ON a.attrelid = i.inhparent AND a.attnum > 0
    ), reached AS (
      SELECT leader.relation, leader.column_name
      FROM unnest(leaders) AS leader
      UNION
      SELECT links.from_table, links.from_column
      FROM reached
      JOIN links ON (links.to_table, links.to_column) = (reached.relation, reached.column_name)
    )
    SELECT (relation, column_name)::@extschema@._timeflake_column
    FROM reached
    ORDER BY relation, column_name);
END $$;

-- The foreign keys that point at one of the columns, with their copies on partitions.
CREATE FUNCTION _timeflake_foreign_keys(referenced _timeflake_column[]) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT DISTINCT r.foreign_key
    FROM @extschema@._timeflake_references() r
    JOIN unnest(referenced) AS c ON (c.relation, c.column_name) = (r.to_table, r.to_column));
END $$;

-- The generated columns computed from one of the columns.
CREATE FUNCTION _timeflake_generated_from(sources _timeflake_column[])
  RETURNS SETOF _timeflake_column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT DISTINCT source.relation, generated.attname
  FROM pg_attribute generated
  JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (generated.attrelid, generated.attnum)
  CROSS JOIN unnest(@extschema@._timeflake_columns_in(d.adrelid, d.adbin::text)) AS used (column_name)
  JOIN unnest(sources) AS source
    ON (source.relation, source.column_name) = (d.adrelid, used.column_name)
  WHERE generated.attgenerated <> '';
END $$;

-- The columns that a stored expression reads. Number 0 is the whole row.
CREATE FUNCTION _timeflake_columns_in(table_id oid, node_tree text) RETURNS name[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN ARRAY(
    SELECT DISTINCT a.attname
    FROM regexp_matches(node_tree, 'varattno ([0-9]+)', 'g') AS used (number)
    JOIN pg_attribute a ON a.attrelid = table_id AND used.number[1]::integer IN (0, a.attnum)
    WHERE a.attnum > 0 AND NOT a.attisdropped);
END $$;

-- Each column that a partition key uses, plainly or in an expression.
CREATE FUNCTION _timeflake_partition_keys() RETURNS SETOF _timeflake_column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT p.partrelid::regclass, a.attname
  FROM pg_partitioned_table p
  JOIN pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = ANY (p.partattrs)
  UNION
  SELECT p.partrelid::regclass,
         unnest(@extschema@._timeflake_columns_in(p.partrelid, p.partexprs::text))
  FROM pg_partitioned_table p;
END $$;

-- The publications that carry a table's rows. A partition may be published as its parent.
CREATE FUNCTION _timeflake_published()
  RETURNS TABLE (table_id oid, published_as oid, publication_id oid, publication name,
                 has_updates boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT member, c.oid, p.oid, p.pubname, p.pubupdate
  FROM pg_publication p
  JOIN pg_publication_tables listed ON listed.pubname = p.pubname
  JOIN pg_namespace n ON n.nspname = listed.schemaname
  JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, listed.tablename)
  CROSS JOIN unnest(CASE c.relkind WHEN 'p' THEN @extschema@._timeflake_family(c.oid)
                                   ELSE ARRAY[c.oid] END) AS member;
END $$;

-- A column's default, or else its domain's.
CREATE FUNCTION _timeflake_default(relation regclass, column_name name) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET quote_all_identifiers = off
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN (SELECT coalesce(pg_get_expr(d.adbin, 0), pg_get_expr(t.typdefaultbin, 0))
          FROM pg_attribute a
          JOIN pg_type t ON t.oid = a.atttypid
          LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
          WHERE a.attrelid = relation AND a.attname = column_name AND a.attgenerated = '');
END $$;

-- The name, without its schema, of the function that a default calls with no arguments.
CREATE FUNCTION _timeflake_generator_name(expression text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (regexp_match(expression, '^((("[^"]*")+|[^".(]+)[.]){0,1}([a-z0-9_]+)[(][)]$'))[4];
END $$;

CREATE FUNCTION _timeflake_makes_uuidv4(expression text) RETURNS boolean
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN @extschema@._timeflake_generator_name(expression)
           IN ('gen_random_uuid', 'uuidv4', 'uuid_generate_v4') IS TRUE;
END $$;

-- The constraint of which this one is a copy, or else itself.
CREATE FUNCTION _timeflake_root_constraint(constraint_id oid) RETURNS oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN (SELECT CASE c.conparentid WHEN 0 THEN c.oid
                                    ELSE @extschema@._timeflake_root_constraint(c.conparentid) END
          FROM pg_constraint c
          WHERE c.oid = constraint_id);
END $$;

-- Whether the caller sees all of a table's rows.
CREATE FUNCTION _timeflake_is_readable(table_id oid) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN (SELECT has_schema_privilege(c.relnamespace, 'USAGE')
                 AND has_table_privilege(c.oid, 'SELECT')
                 AND NOT row_security_active(c.oid)
          FROM pg_class c
          WHERE c.oid = table_id);
END $$;

-- Whether the caller may do anything at all with a table. Of other tables, it is told nothing.
CREATE FUNCTION _timeflake_has_right(table_id oid) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
  SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN (SELECT has_schema_privilege(c.relnamespace, 'USAGE')
                 AND (pg_has_role(c.relowner, 'USAGE')
                      OR has_table_privilege(c.oid, 'DELETE, TRUNCATE, TRIGGER')
                      OR has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE, REFERENCES'))
          FROM pg_class c
          WHERE c.oid = table_id);
END $$;

-- The types whose ids a rekey can replace.
CREATE FUNCTION _timeflake_holder_types() RETURNS regtype[]
  IMMUTABLE PARALLEL SAFE
  RETURN '{uuid,uuid[],text,varchar,json,jsonb}'::regtype[];

CREATE FUNCTION _timeflake_owners(tables oid[]) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(SELECT DISTINCT c.relowner
               FROM unnest(tables) AS table_id
               JOIN pg_class c ON c.oid = table_id);
END $$;

-- The uuid columns in the tables' primary keys. A partition's key counts as its root's.
CREATE FUNCTION _timeflake_uuid_keys(tables oid[])
  RETURNS TABLE (relation regclass, column_name name, key_width integer)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT root, a.attname, max(cardinality(c.conkey))
  FROM pg_constraint c
  JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
  CROSS JOIN coalesce(pg_partition_root(c.conrelid), c.conrelid::regclass) AS root
  WHERE c.contype = 'p'
    AND root::oid IN (SELECT unnest(tables))
    AND @extschema@._timeflake_base_type(a.atttypid) = 'uuid'::regtype
  GROUP BY root, a.attname;
END $$;
