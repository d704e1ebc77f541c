-- What the migration functions pass around.

CREATE TYPE _timeflake.column AS (relation regclass, column_name name);

-- A column whose rows get new ids. Without a time column, they take the job's fallback time.
CREATE TYPE _timeflake.key AS (relation regclass, column_name name, time_column name);

CREATE TYPE _timeflake.far_count AS (
  relation regclass,
  column_name name,
  ids bigint,
  versions integer,
  may_lack_times boolean,
  -- The versions of the key's other ids.
  other_versions integer
);

CREATE TYPE _timeflake.proposed_key AS (
  key _timeflake.key,
  reason_to_stay text,
  is_from_application boolean,
  far_count _timeflake.far_count
);

-- A column as one table stores it. For a partition or a child, relation is the parent that defines it.
CREATE TYPE _timeflake.place AS (
  relation regclass,
  column_name name,
  stored_in regclass,
  type_class text
);

-- A place of which the scan reads only this percentage of the pages.
CREATE TYPE _timeflake.sample AS (stored_in regclass, column_name name, percentage numeric);

-- What the scan saw in a place. Of an undo, the "old" ids are those that it takes back.
CREATE TYPE _timeflake.sighting AS (
  relation regclass,
  column_name name,
  stored_in regclass,
  all_rows bigint,
  all_values bigint,
  -- The values with an old id of any key or map. A sample gives an estimate, and all sought versions.
  old_values bigint,
  -- Whether one of those ids is the job's own.
  has_own_ids boolean,
  has_new_ids boolean,
  names_files boolean,
  may_lack_times boolean,
  versions integer,
  -- Why it could not be read.
  obstacle text
);

-- How a text column writes a uuid.
CREATE TYPE _timeflake.spelling AS (has_hyphens boolean, is_upper boolean);

-- A row of a sheet, as it was typed.
CREATE TYPE _timeflake.entry AS (kind text, relation text, column_name text, time_column text);

-- A blocker or a warning. The code is an error's name, and the message names the subject. The hint
-- is the way out. It names no object, since findings with the same hint are reported together.
CREATE TYPE _timeflake.finding AS (code text, subject text, message text, hint text);

CREATE TYPE _timeflake.job AS (
  -- What the caller asks for. timeflake_rekey has no stored sheet.
  sheet regclass,
  keys _timeflake.key[],
  holders _timeflake.column[],
  skipped _timeflake.column[],
  undecided _timeflake.column[],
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
  faults _timeflake.finding[],
  -- What _timeflake.scope finds.
  generator regprocedure,
  -- How an adopt writes its ids, where the key's default does not tell.
  spelling _timeflake.spelling,
  changing _timeflake.column[],
  tables oid[],
  existing_map regclass,
  other_maps regclass[],
  forced oid[],
  views oid[],
  -- Planning a query runs code of the table's owner, so only these owners' tables are read.
  owners oid[],
  -- What the scan finds. While it looks, a table that fails it is reported, and raises no error.
  is_looking boolean,
  is_running boolean,
  samples _timeflake.sample[],
  sightings _timeflake.sighting[],
  -- The changing columns in which it found something to change.
  written _timeflake.column[],
  -- The versions of the old ids that it found.
  versions integer,
  is_borrowing boolean
);

-- Every row must meet the condition. With a unique key, the rows that meet it must differ in that.
-- PostgreSQL does not enforce a rule that is set aside, and only rows that met it before must meet it.
CREATE TYPE _timeflake.rule AS (
  relation regclass,
  name text,
  is_inherited boolean,
  columns name[],
  condition text,
  unique_key text,
  is_set_aside boolean,
  may_drift boolean,
  way_out text
);

-- An UPDATE's subject is the table that its rows count towards.
CREATE TYPE _timeflake.step AS (phase text, statement text, subject regclass);
