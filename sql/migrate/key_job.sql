-- What an adopt and a guard start from.

-- A job in which only the key changes, in its table and that one's partitions or children.
CREATE FUNCTION _timeflake_key_job(relation regclass, id_column name, search_path text)
  RETURNS _timeflake_job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  job @extschema@._timeflake_job := @extschema@._timeflake_survey_job(search_path);
  key @extschema@._timeflake_key;
BEGIN
  PERFORM @extschema@._timeflake_check_table(relation);
  job.tables := @extschema@._timeflake_family(relation::oid);
  PERFORM @extschema@._timeflake_refuse(ARRAY(SELECT @extschema@._timeflake_ownership_blockers(job.tables)));
  key := (relation, @extschema@._timeflake_key_column(relation, id_column), NULL::name);
  job.keys := ARRAY[key];
  job.changing := ARRAY(SELECT (member::regclass, key.column_name)::@extschema@._timeflake_column
                        FROM unnest(job.tables) AS member);
  job.written := job.changing;
  job.owners := job.owners || @extschema@._timeflake_owners(job.tables);
  RETURN job;
END $$;
