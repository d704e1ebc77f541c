\set SHOW_CONTEXT never
\pset format unaligned
\set key '\'\\x000102030405060708090a0b0c0d0e0f\''

-- A version 7 id becomes one of version 4. A plain timeflake loses no bit.
SELECT id, concealed, timeflake_reveal(concealed, :key) = id AS back
FROM unnest('{0194a2b3-c4d5-7e6f-8a1b-2c3d4e5f6071, 016fa936-bff0-997a-0a3c-428548fee8c9}'::uuid[]) AS id,
     timeflake_conceal(id, :key) AS concealed;

SELECT timeflake_conceal(NULL, 'bad') IS NULL AND timeflake_reveal(timeflake(), NULL) IS NULL AS strict;

-- No message shows the key. This one has lost its \x.
SELECT timeflake_conceal(timeflake(), '000102030405060708090a0b0c0d0e0f');
\set VERBOSITY sqlstate
SELECT timeflake_conceal(timeflake(), '');
SELECT timeflake_conceal(timeflake(), 'fifteen letters');
SELECT timeflake_reveal(timeflake(), 'seventeen letters');
CREATE TABLE compressed AS SELECT repeat('k', 1000000)::bytea AS key;
SELECT timeflake_reveal(timeflake(), key) FROM compressed;
