\set SHOW_CONTEXT never
\pset format unaligned
\set id '\'0194a2b3-c4d5-7e6f-8a1b-2c3d4e5f6071\''

SELECT typeid, timeflake_from_typeid(typeid, prefix) = :id AS back
FROM unnest(ARRAY['user', '', 'a', 'line__item', repeat('a', 63)]) AS prefix,
     timeflake_to_typeid(:id, prefix) AS typeid;

SELECT timeflake_from_typeid(U&' \00A0user_01jjhb7h6nfsqrm6sc7n75yr3h\000A', 'user');
SELECT timeflake_from_typeid('7zzzzzzzzzzzzzzzzzzzzzzzzz', '');
SELECT timeflake_to_typeid(NULL, 'BAD') IS NULL AND timeflake_from_typeid('bad', NULL) IS NULL AS strict;

-- An order's id never finds a user.
SELECT timeflake_from_typeid('order_01jjhb7h6nfsqrm6sc7n75yr3h', 'user');
\echo :SQLSTATE
SELECT timeflake_from_typeid('super_user_01jjhb7h6nfsqrm6sc7n75yr3h', 'user');
SELECT timeflake_from_typeid('01jjhb7h6nfsqrm6sc7n75yr3h', 'user');
SELECT timeflake_from_typeid('user_01jjhb7h6nfsqrm6sc7n75yr3h', '');

-- As strict as the specification.
SELECT timeflake_from_typeid('user_01JJHB7H6NFSQRM6SC7N75YR3H', 'user');
SELECT timeflake_from_typeid('_01jjhb7h6nfsqrm6sc7n75yr3h', '');
SELECT timeflake_from_typeid('user_01jjhb7h6nfsqrm6sc7n75yr3', 'user');
SELECT timeflake_from_typeid('user_81jjhb7h6nfsqrm6sc7n75yr3h', 'user');
SELECT timeflake_from_typeid('"user_01jjhb7h6nfsqrm6sc7n75yr3h"', 'user');

-- Bad prefixes.
SELECT timeflake_to_typeid(:id, 'user_');
\set VERBOSITY sqlstate
SELECT timeflake_to_typeid(:id, '_user');
SELECT timeflake_to_typeid(:id, 'User');
SELECT timeflake_to_typeid(:id, 'v2');
SELECT timeflake_to_typeid(:id, repeat('a', 64));
SELECT timeflake_from_typeid('é_01jjhb7h6nfsqrm6sc7n75yr3h', 'é');
