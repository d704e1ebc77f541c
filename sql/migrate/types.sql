-- What the migration functions pass around. A rekey has four parts, which run.sql puts together:
--
--   find what changes   arguments.sql or sheet.sql makes a job, and scope.sql adds what follows
--   judge it            blockers.sql (the catalogs), rows.sql (the rows as they are), rules.sql and
--                       trial.sql (the rows as they will be), server.sql and extensions.sql;
--                       warnings.sql, with holders.sql, sample.sql and definitions.sql
--   write the steps     steps.sql, map.sql and suspend.sql, from the phrases of
--                       phrases.sql, pairs.sql and text.sql
--   run them            run.sql, over the net of net.sql
--
-- interface.sql has the public functions, and survey.sql and adopt.sql do the rest of their work.
--
-- Any role may call these functions with any job. So they take names and values, never SQL.
--
-- Our own queries run under a pinned search_path. A statement on a user's table sets off the user's
-- code, even while it is planned, so it runs under the caller's. That is why such a statement is
-- first put in a variable: between the two changes of path, nothing else may be looked up.
--
-- Functions that work on all of a job's tables plan each query for the sizes at hand
-- (force_custom_plan). Those that look up one object are called often, and plan once.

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
