-- @include extension_refuse_pg_catalog.sql

-- @sources as statements
