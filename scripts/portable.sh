#!/usr/bin/env bash
# Writes the files of the plain-SQL edition.
source "$(dirname "$0")/lib.sh"

# Writes the script $1 to the file $2, under the heading $3. Nobody sees it half written.
write() {
  { echo "-- $3" && scripts/sql.sh "$1"; } >"dist/portable.$$"
  mv "dist/portable.$$" "dist/$2"
  say "Wrote dist/$2"
}

mkdir -p dist
write portable timeflake-portable.sql \
  "The plain-SQL edition. It installs into the first schema of search_path. Run it again to update."
write core timeflake-portable-core.sql \
  "The plain-SQL edition without the migration functions, for the first schema of search_path."
write uninstall timeflake-portable-uninstall.sql \
  "Removes the plain-SQL edition from the first schema of search_path."
