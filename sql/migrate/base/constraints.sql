-- Keys, foreign keys and triggers, as the catalogs have them.

-- Whether an id stands for one thing. Under a temporal key, its rows are that thing's versions.
-- A unique index does not reach inheritance children.
CREATE FUNCTION _timeflake.is_unique(relation regclass, column_name name) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM pg_index i
    JOIN pg_class c ON c.oid = i.indrelid
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, i.indkey[0])
    WHERE i.indrelid = relation
      AND a.attname = column_name
      AND i.indisunique AND i.indisvalid AND i.indpred IS NULL
      AND (i.indnkeyatts = 1 OR i.indisexclusion)
      AND (c.relkind = 'p' OR NOT c.relhassubclass));
END $$;

-- Each pair of a referencing and a referenced column. A partition's copy of a key is no root.
CREATE FUNCTION _timeflake.references()
  RETURNS TABLE (foreign_key oid, key_name name, is_root boolean,
                 from_table regclass, from_column name, to_table regclass, to_column name)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT c.oid, c.conname, c.conparentid = 0,
         c.conrelid::regclass,
         (SELECT a.attname FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (c.conrelid, pair.from_number)),
         c.confrelid::regclass,
         (SELECT a.attname FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (c.confrelid, pair.to_number))
  FROM pg_constraint c
  CROSS JOIN unnest(c.conkey, c.confkey) AS pair (from_number, to_number)
  WHERE c.contype = 'f';
END $$;

-- Each column that takes its values from another, through a foreign key or by inheritance.
CREATE FUNCTION _timeflake.links()
  RETURNS TABLE (to_table regclass, to_column name, from_table regclass, from_column name)
  LANGUAGE plpgsql STABLE ROWS 10000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT r.to_table, r.to_column, r.from_table, r.from_column
  FROM _timeflake.references() r
  UNION ALL
  SELECT i.inhparent::regclass, a.attname, i.inhrelid::regclass, a.attname
  FROM pg_inherits i
  JOIN pg_attribute a ON a.attrelid = i.inhparent AND a.attnum > 0;
END $$;

-- The given columns, and all that follow them.
CREATE FUNCTION _timeflake.followers(leaders _timeflake.column[]) RETURNS _timeflake.column[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    WITH RECURSIVE links AS MATERIALIZED (
      SELECT * FROM _timeflake.links()
    ), reached AS (
      SELECT leader.relation, leader.column_name
      FROM unnest(leaders) AS leader
      UNION
      SELECT links.from_table, links.from_column
      FROM reached
      JOIN links ON (links.to_table, links.to_column) = (reached.relation, reached.column_name)
    )
    SELECT (relation, column_name)::_timeflake.column
    FROM reached
    ORDER BY relation, column_name);
END $$;

-- The columns that take their values from another through a foreign key. Where keys reference each
-- other in a ring, none of them counts.
CREATE FUNCTION _timeflake.referencing() RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  sources CONSTANT _timeflake.column[] := ARRAY(
    WITH links AS MATERIALIZED (
      SELECT * FROM _timeflake.references() r
      WHERE r.is_root AND (r.from_table, r.from_column) <> (r.to_table, r.to_column)
    )
    SELECT (to_table, to_column)::_timeflake.column FROM links
    EXCEPT
    SELECT (from_table, from_column)::_timeflake.column FROM links);
BEGIN
  RETURN QUERY
  SELECT * FROM unnest(_timeflake.followers(sources))
  EXCEPT
  SELECT * FROM unnest(sources);
END $$;

-- The columns whose every value is also in another. A foreign key passes a row with any NULL in it,
-- and columns that reference each other have no such other.
CREATE FUNCTION _timeflake.bound_columns() RETURNS SETOF _timeflake.column
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT r.from_table, r.from_column
  FROM _timeflake.references() r
  JOIN pg_constraint c ON c.oid = r.foreign_key
  WHERE c.convalidated
    AND (c.confmatchtype = 'f'
         OR NOT EXISTS (SELECT FROM pg_attribute other
                        WHERE other.attrelid = c.conrelid AND other.attnum = ANY (c.conkey)
                          AND other.attname <> r.from_column AND NOT other.attnotnull))
  INTERSECT
  SELECT * FROM _timeflake.referencing();
END $$;

-- The foreign keys that point at one of the columns, with their copies on partitions.
CREATE FUNCTION _timeflake.foreign_keys(referenced _timeflake.column[]) RETURNS oid[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN ARRAY(
    SELECT DISTINCT r.foreign_key
    FROM _timeflake.references() r
    JOIN unnest(referenced) AS c ON (c.relation, c.column_name) = (r.to_table, r.to_column));
END $$;

-- A foreign key that names its columns binds to the oldest unique index on them.
CREATE FUNCTION _timeflake.would_change_index(foreign_key oid) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM pg_constraint c
    JOIN pg_index i ON i.indrelid = c.confrelid AND i.indexrelid < c.conindid
    WHERE c.oid = foreign_key AND c.contype = 'f'
      AND i.indisunique AND i.indisvalid AND i.indimmediate AND i.indpred IS NULL
      AND i.indnkeyatts = cardinality(c.confkey)
      AND (i.indkey::smallint[])[0 : i.indnkeyatts - 1] @> c.confkey);
END $$;

-- Whether a foreign key means the same without naming those columns.
CREATE FUNCTION _timeflake.references_primary_key(foreign_key oid) RETURNS boolean
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM pg_constraint c
    JOIN pg_constraint p ON (p.conrelid, p.conindid, p.conkey) = (c.confrelid, c.conindid, c.confkey)
    WHERE c.oid = foreign_key AND p.contype = 'p');
END $$;

-- The constraint of which this one is a copy, or else itself.
CREATE FUNCTION _timeflake.root_constraint(constraint_id oid) RETURNS oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT CASE c.conparentid WHEN 0 THEN c.oid
                                    ELSE _timeflake.root_constraint(c.conparentid) END
          FROM pg_constraint c
          WHERE c.oid = constraint_id);
END $$;

-- Constraints with their copies on partitions and children. A copy comes back with its parent,
-- unless it has a name of its own. Then it is added first, and the parent attaches it.
CREATE FUNCTION _timeflake.with_copies(constraints oid[])
  RETURNS TABLE (constraint_id oid, depth integer, is_added boolean, needs_validation boolean)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  WITH RECURSIVE tree AS (
    SELECT c.oid, c.conrelid, c.conname, c.contype, c.convalidated,
           0 AS level, true AS added, false AS ahead
    FROM pg_constraint c
    WHERE c.oid = ANY (constraints) AND c.conparentid = 0
    UNION
    SELECT copy.oid, copy.conrelid, copy.conname, copy.contype, copy.convalidated,
           parent.level + 1,
           copy.conname <> parent.conname,
           copy.convalidated AND NOT parent.convalidated
    FROM tree parent
    JOIN pg_inherits i ON i.inhparent = parent.conrelid
    JOIN pg_constraint copy ON copy.conrelid = i.inhrelid
    WHERE copy.conparentid = parent.oid
       OR copy.coninhcount > 0 AND copy.contype = 'c' AND copy.conname = parent.conname
       -- A copy of NOT NULL may have any name.
       OR copy.coninhcount > 0 AND copy.contype = 'n' AND parent.contype = 'n'
          AND pg_get_constraintdef(copy.oid) IN (
                pg_get_constraintdef(parent.oid),
                replace(pg_get_constraintdef(parent.oid), ' NOT VALID', ''))
  )
  SELECT tree.oid, tree.level, tree.added, tree.ahead FROM tree;
END $$;

-- The triggers that a rekey turns off. It leaves on those that implement a foreign key or a unique
-- constraint. tgisinternal cannot tell: PostgreSQL 14 also sets it on a partition's copy of a trigger.
CREATE FUNCTION _timeflake.silenced_triggers(tables oid[]) RETURNS SETOF oid
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN QUERY
  SELECT t.oid
  FROM pg_trigger t
  LEFT JOIN pg_constraint c ON c.oid = t.tgconstraint
  WHERE t.tgrelid = ANY (tables)
    AND t.tgenabled <> 'D'
    -- On INSERT, DELETE or UPDATE. Citus refuses to disable its own trigger on TRUNCATE.
    AND t.tgtype::integer & (4 | 8 | 16) <> 0
    AND coalesce(c.contype, 't') = 't';
END $$;
