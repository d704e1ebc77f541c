#!/usr/bin/env bash
# Usage: sql.sh install|update|portable. Prints that script, put together from sql/sources.txt.
source "$(dirname "$0")/lib.sh"
cd sql

case $1 in
install) folders='extension|migrate' before=() after=() ;;
update) folders='extension|migrate' before=(install/retire.sql) after=(install/succeed.sql) ;;
portable) folders='portable|migrate' before=(install/{guard,retire}.sql) after=(install/succeed.sql) ;;
*) die "There is no script named $1." ;;
esac
mapfile -t sources < <(grep -E "^($folders)/" sources.txt)

print_names() {
  echo "    '_timeflake_schema'"
  sed -nE "s/^CREATE (FUNCTION|TYPE) (\w+).*/    , '\2'/p" "${sources[@]}" | LC_ALL=C sort -u
}

print_sources() {
  local file separator='' replaced=''
  # Users' objects depend on the public functions, so an update replaces those in place.
  ((${#after[@]} == 0)) || replaced='s/^CREATE (FUNCTION (timeflake|_timeflake_(bound|support)\())/CREATE OR REPLACE \1/'
  for file in "${sources[@]}"; do
    echo "$separator\$source\$"
    sed -E "$replaced" "$file"
    echo "\$source\$"
    separator=,
  done
}

echo "-- timeflake $VERSION, for PostgreSQL 14 and later. MIT licence."
while IFS= read -r line; do
  case $line in
  *'-- @names') print_names ;;
  *'-- @sources') print_sources ;;
  *'-- @before') cat /dev/null "${before[@]}" ;;
  *'-- @after') cat /dev/null "${after[@]}" ;;
  *) printf '%s\n' "$line" ;;
  esac
done <install/frame.sql
