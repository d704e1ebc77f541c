-- What the migration functions pass around.

CREATE TYPE _timeflake_column AS (relation regclass, column_name name);

-- A column whose rows get new ids. Without a time column, they take the job's fallback time.
CREATE TYPE _timeflake_key AS (relation regclass, column_name name, time_column name);

-- An SQLSTATE, a message that names the object, and the way out.
CREATE TYPE _timeflake_blocker AS (code text, message text, hint text);

CREATE TYPE _timeflake_job AS (
  -- What the caller asks for.
  keys _timeflake_key[],
  holders _timeflake_column[],
  skipped _timeflake_column[],
  fallback_time timestamptz,
  time_zone text,
  uuidv7 boolean,
  undo boolean,
  map_schema name,
  map_name name,
  map_marker text,
  lock_wait interval,
  search_path text,
  -- What is wrong with that. A job with faults goes no further.
  faults _timeflake_blocker[],
  -- What _timeflake_scope finds.
  changing _timeflake_column[],
  tables oid[],
  existing_map regclass,
  other_maps regclass[]
);

-- Every row must meet the condition. With a unique key, the rows that meet it must differ in that.
CREATE TYPE _timeflake_rule AS (
  relation regclass,
  name text,
  is_inherited boolean,
  columns name[],
  condition text,
  unique_key text,
  is_set_aside boolean,
  may_drift boolean
);

-- An UPDATE's subject is the table that its rows count towards.
CREATE TYPE _timeflake_step AS (statement text, subject regclass, search_path text);
