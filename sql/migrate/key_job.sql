-- What an adopt and a guard start from.

-- A job in which only the key changes, in its table and that one's partitions or children.
CREATE FUNCTION _timeflake.key_job(relation regclass, id_column name, search_path text)
  RETURNS _timeflake.job
  LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  job _timeflake.job := _timeflake.survey_job(search_path);
  key _timeflake.key;
BEGIN
  PERFORM _timeflake.check_table(relation);
  job.tables := _timeflake.family(relation::oid);
  PERFORM _timeflake.refuse(ARRAY(SELECT _timeflake.ownership_blockers(job.tables)));
  key := (relation, _timeflake.key_column(relation, id_column), NULL::name);
  job.keys := ARRAY[key];
  job.changing := ARRAY(SELECT (member::regclass, key.column_name)::_timeflake.column
                        FROM unnest(job.tables) AS member);
  job.written := job.changing;
  job.access.owners := (job.access).owners || _timeflake.owners(job.tables);
  RETURN job;
END $$;
