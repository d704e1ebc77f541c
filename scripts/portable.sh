#!/usr/bin/env bash
# Writes the plain-SQL edition.
source "$(dirname "$0")/lib.sh"

mkdir -p dist
{
  echo "-- The plain-SQL edition. It installs into the first schema of search_path. Run it again to update."
  scripts/sql.sh portable
} >"dist/portable.$$"
mv "dist/portable.$$" dist/timeflake-portable.sql
say "Wrote dist/timeflake-portable.sql"
