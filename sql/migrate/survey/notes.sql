-- What a sheet's notes say.

-- A sheet is a table like any other, so a note must not hold a whole id.
CREATE FUNCTION _timeflake.with_ids_cut(note text) RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN regexp_replace(note COLLATE "C", '([0-9A-Fa-f]{8})[0-9A-Fa-f_-]{3,}[0-9A-Fa-f]'::text,
                        E'\\1...'::text, 'g'::text);

CREATE FUNCTION _timeflake.application_note() RETURNS text
  IMMUTABLE PARALLEL SAFE
  RETURN 'Change that to make time-ordered ones.'::text;

CREATE FUNCTION _timeflake.key_note(key _timeflake.key, differing_ids bigint) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN nullif(concat_ws(
    ' ',
    CASE WHEN key.time_column IS NULL
           THEN concat('No time column was found: name one',
                       ' (it has ' || _timeflake.unused_times(key.relation) || ')',
                       ', or pass fallback_time.')
         WHEN _timeflake.needs_zone(_timeflake.column_type(key.relation, key.time_column))
           THEN 'Its time has no zone: pass time_zone.' END,
    CASE WHEN differing_ids > 0
           THEN format('Ids of version 7 that stay, although they differ from %I by more than 24 hours: %s.',
                       key.time_column, differing_ids) END,
    CASE WHEN _timeflake.default(key.relation, key.column_name) IS NULL
           THEN 'It has no default, so the application makes its ids. '
                || _timeflake.application_note() END), '');
END $$;

-- What each answer to a column's question would do.
CREATE FUNCTION _timeflake.answers(relation regclass, column_name name, is_source boolean, has_key_ids boolean,
                                   has_strangers boolean, has_encoded_ids boolean)
  RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN CASE
    WHEN (SELECT c.relkind FROM pg_class c WHERE c.oid = relation) = 'm'
      THEN 'Make it holder to refresh it, or skip to keep its rows and their ids.'
    WHEN has_encoded_ids OR has_key_ids AND NOT _timeflake.is_changeable(_timeflake.column_class(relation, column_name))
      THEN 'Make it skip, and update it from the map yourself.'
    WHEN is_source
      THEN 'Make it key to give its rows new ids, skip to keep the old ones, or holder if they come from another key.'
    WHEN has_strangers AND has_key_ids
      THEN 'Make it holder to replace the ids of keys, key to give the others new ids too, or skip to keep all.'
    WHEN has_strangers
      THEN 'Make it skip: a key must be a plain uuid or text column of whole ids, and text must have version 4 or 1.'
    ELSE 'Make it holder to replace the ids, or skip to keep them.'
  END;
END $$;

CREATE FUNCTION _timeflake.unread_note(relation regclass, obstacle text) RETURNS text
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN concat(
    format('It could not be read: %s. Remove the cause, and survey again. ', obstacle),
    'Make it skip to leave it unread, with any old ids that it has',
    CASE WHEN NOT EXISTS (SELECT FROM _timeflake.ownership_blockers(ARRAY[relation::oid]))
         THEN ', holder to replace those in all its columns, or key to give its rows new ids' END,
    '.');
END $$;
