  SELECT array_agg(d.objid) FILTER (WHERE d.classid = 'pg_proc'::regclass),
         array_agg(d.objid) FILTER (WHERE d.classid = 'pg_type'::regclass)
  INTO own_functions, own_types
  FROM pg_depend d
  JOIN pg_extension e ON (d.refclassid, d.refobjid) = ('pg_extension'::regclass, e.oid)
  WHERE e.extname = 'timeflake' AND d.deptype = 'e';
