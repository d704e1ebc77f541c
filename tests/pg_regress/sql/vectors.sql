-- Values computed by the Python libraries timeflake 0.4.3 and python-ulid.
SET timeflake.allow_timeless_ids = on;
CREATE TABLE vectors (id uuid, base62 text, hex text, number numeric, unix_ms bigint, random_part numeric, ulid text);
\copy vectors FROM 'tests/pg_regress/vectors.csv' CSV HEADER

SELECT subject, count(*) FILTER (WHERE agrees) AS agree, count(*) AS vectors
FROM vectors, LATERAL (VALUES
  ('to_base62', timeflake_to_base62(id) = base62),
  ('from_base62', timeflake_from_base62(base62) = id),
  ('to_hex', timeflake_to_hex(id) = hex),
  ('from_hex', timeflake_from_hex(hex) = id AND timeflake_from_hex(upper(hex)) = id),
  ('to_ulid', timeflake_to_ulid(id) = ulid),
  ('from_ulid', timeflake_from_ulid(ulid) = id AND timeflake_from_ulid(lower(ulid)) = id),
  ('to_numeric', timeflake_to_numeric(id)::text = number::text),
  ('from_numeric', timeflake_from_numeric(number) = id),
  ('to_bytea', timeflake_to_bytea(id) = decode(hex, 'hex')),
  ('from_bytea', timeflake_from_bytea(decode(hex, 'hex')) = id),
  ('unix_ms', timeflake_unix_ms(id) = unix_ms),
  ('random_part', timeflake_random_part(id)::text = random_part::text),
  ('from_values', timeflake_from_values(unix_ms, random_part) = id),
  ('timestamp', extract(epoch FROM timeflake_timestamp(id)) * 1000 = unix_ms),
  ('text_timestamp', timeflake_text_timestamp(base62) = timeflake_timestamp(id)),
  ('min', timeflake_min(timeflake_timestamp(id)) = rpad(left(hex, 12), 32, '0')::uuid),
  ('max', timeflake_max(timeflake_timestamp(id)) = rpad(left(hex, 12), 32, 'f')::uuid),
  ('derive', timeflake_derive(id, timeflake_timestamp(id))
               = (left(hex, 12) || left(encode(sha256(uuid_send(id)), 'hex'), 20))::uuid),
  ('parse', id = ALL (SELECT timeflake_parse(form) FROM unnest(ARRAY[base62, hex, ulid, id::text]) form)),
  ('try_parse', id = ALL (SELECT timeflake_try_parse(form) FROM unnest(ARRAY[base62, hex, ulid, id::text]) form))
) AS checks (subject, agrees)
GROUP BY subject ORDER BY subject COLLATE "C";

SELECT array_agg(id ORDER BY id) = array_agg(id ORDER BY timeflake_to_base62(id) COLLATE "C") AS base62_keeps_order
FROM vectors;
