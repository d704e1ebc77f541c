-- The public interface.
\pset format unaligned
CREATE VIEW members AS
SELECT classid, objid FROM pg_depend JOIN pg_extension e ON e.oid = refobjid WHERE extname = 'timeflake' AND deptype = 'e';

SELECT format('%s(%s) -> %s', proname, pg_get_function_arguments(oid), pg_get_function_result(oid)) COLLATE "C" AS signature,
       concat_ws(' ', CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
                 CASE WHEN proisstrict THEN 'strict' END, CASE WHEN proleakproof THEN 'leakproof' END,
                 CASE proparallel WHEN 's' THEN 'safe' WHEN 'r' THEN 'restricted' ELSE 'unsafe' END) AS markings
FROM pg_proc JOIN members ON objid = oid WHERE pronamespace = 'public'::regnamespace ORDER BY 1;

-- pg_upgrade carries these symbols over.
SELECT probin, prosrc FROM pg_proc JOIN members ON objid = oid WHERE probin IS NOT NULL ORDER BY prosrc COLLATE "C";

SELECT DISTINCT classid::regclass AS kinds_of_member FROM members ORDER BY 1;
SELECT count(*) FILTER (WHERE pronamespace = 'public'::regnamespace AND obj_description(oid, 'pg_proc') IS NULL) AS uncommented,
       count(*) FILTER (WHERE prosecdef) AS security_definers,
       count(*) FILTER (WHERE probin IS NULL AND prosqlbody IS NULL
                          AND NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false)) AS unpinned
FROM pg_proc JOIN members ON objid = oid;
SELECT version, trusted, relocatable, schema FROM pg_available_extension_versions WHERE name = 'timeflake' AND installed;
