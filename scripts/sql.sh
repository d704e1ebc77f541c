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
  local file replaced separator='' create=CREATE
  ((${#after[@]} == 0)) || create='CREATE OR REPLACE'
  for file in "${sources[@]}"; do
    # An update replaces the library's functions in place, and all that users' objects can depend on.
    [[ $file == extension/* ]] && replaced='FUNCTION ' || replaced='FUNCTION timeflake'
    echo "$separator\$source\$"
    sed "s/^CREATE $replaced/$create $replaced/" "$file"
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
