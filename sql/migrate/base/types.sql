-- What the migration functions pass around.

CREATE TYPE _timeflake.column AS (relation regclass, column_name name);

-- A column whose rows get new ids. Without a time column, they take the job's fallback time.
CREATE TYPE _timeflake.key AS (relation regclass, column_name name, time_column name);

-- What one pass over a key's rows shows.
CREATE TYPE _timeflake.key_count AS (
  relation regclass,
  column_name name,
  -- Text is no key if its values are something else than whole ids.
  is_usable boolean,
  ids bigint,
  versions integer,
  -- The far misfits, which are old whatever else is known.
  far_ids bigint,
  far_versions integer,
  may_lack_times boolean,
  -- The versions of all misfits, with bit 16 for none, and whether any of their rows has a future time.
  misfit_versions integer,
  has_future_times boolean,
  -- The ids of version 7 that are kept, although their row has another time.
  differing_ids bigint
);

-- A column that is in a primary key, is unique alone, or has a default that makes new values.
CREATE TYPE _timeflake.keylike AS (
  relation regclass,
  column_name name,
  time_column name,
  -- It is the primary key, alone or with the partition columns.
  is_primary boolean,
  is_unique boolean,
  makes_ids boolean
);

-- What speaks for a column as the source of the ids that it shares.
CREATE TYPE _timeflake.claim AS (has_each_once boolean, is_primary boolean, makes_ids boolean, ids bigint);

-- Why the survey cannot decide a column.
CREATE TYPE _timeflake.question AS (relation regclass, column_name name, evidence text);

-- Which tables may be read. Planning a query runs code of the table's owner, so only these owners'
-- are, and of those none that another session keeps locked.
CREATE TYPE _timeflake.access AS (owners oid[], busy oid[]);

-- A column as one table stores it. For a partition or a child, relation is the parent that defines it.
CREATE TYPE _timeflake.place AS (
  relation regclass,
  column_name name,
  stored_in regclass,
  type_class text,
  -- The percentage of its pages to read, if not all.
  sample numeric
);

-- What the scan saw in a place. Of an undo, the "old" ids are those that it takes back.
CREATE TYPE _timeflake.sighting AS (
  relation regclass,
  column_name name,
  stored_in regclass,
  all_rows bigint,
  all_values bigint,
  -- The values with an old id of any key or map. A sample gives an estimate, and all sought versions.
  old_values bigint,
  -- The UUIDs without a time that come from no key or map. A run does not count them.
  strangers bigint,
  -- Whether one of the old ids is the job's own.
  has_own_ids boolean,
  has_new_ids boolean,
  -- Whether an old id is written in base62, as a ULID or with a prefix.
  has_encoded_ids boolean,
  -- A value in which an old id does not stand alone.
  longer_text_at tid,
  may_lack_times boolean,
  versions integer,
  -- Why it could not be read.
  obstacle text
);

-- How a text column writes a uuid.
CREATE TYPE _timeflake.spelling AS (has_hyphens boolean, is_upper boolean);

-- A row of a sheet, as the survey writes it.
CREATE TYPE _timeflake.sheet_row AS (
  kind text,
  relation regclass,
  column_name name,
  time_column name,
  estimated_rows bigint,
  old_share real,
  note text
);

-- A row of a sheet, as it was typed.
CREATE TYPE _timeflake.entry AS (kind text, relation text, column_name text, time_column text);

-- A blocker or a warning. The code is an error's name, and the message names the subject. The hint
-- is the way out. It names no object, since findings with the same hint are reported together.
CREATE TYPE _timeflake.finding AS (code text, subject text, message text, hint text);

-- What the caller asks for. timeflake_rekey has no stored sheet.
CREATE TYPE _timeflake.request AS (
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
  -- What is wrong with all that. A request with faults goes no further.
  faults _timeflake.finding[]
);

-- What follows from a request, by the catalogs.
CREATE TYPE _timeflake.scope AS (
  generator regprocedure,
  -- How an adopt writes its ids, where the key's default does not tell.
  spelling _timeflake.spelling,
  changing _timeflake.column[],
  tables oid[],
  existing_map regclass,
  other_maps regclass[],
  forced oid[],
  views oid[],
  access _timeflake.access
);

-- What the scan finds in the rows.
CREATE TYPE _timeflake.scanned AS (
  key_counts _timeflake.key_count[],
  sightings _timeflake.sighting[],
  -- The changing columns in which it found something to change.
  written _timeflake.column[],
  -- The versions of the old ids that it found.
  versions integer,
  is_borrowing boolean,
  -- Whether another session kept it from a table.
  is_blind boolean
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
