-- What the migration functions pass around.

CREATE TYPE _timeflake_column AS (relation regclass, column_name name);

-- A column whose rows get new ids. Without a time column, they take the job's fallback time.
CREATE TYPE _timeflake_key AS (relation regclass, column_name name, time_column name);

-- A row of a sheet, as it was typed.
CREATE TYPE _timeflake_entry AS (kind text, relation text, column_name text, time_column text);

-- A blocker or a warning. The code is an error's name, and the message names the subject. The hint
-- is the way out. It names no object, since findings with the same hint are reported together.
CREATE TYPE _timeflake_finding AS (code text, subject text, message text, hint text);

CREATE TYPE _timeflake_job AS (
  -- What the caller asks for. timeflake_rekey has no stored sheet.
  sheet regclass,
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
  faults _timeflake_finding[],
  -- What _timeflake_scope finds.
  changing _timeflake_column[],
  tables oid[],
  existing_map regclass,
  other_maps regclass[],
  forced oid[]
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
CREATE TYPE _timeflake_step AS (phase text, statement text, subject regclass);
