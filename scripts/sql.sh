#!/usr/bin/env bash
# Prints a script, put together from sql/sources.txt.
# Usage: sql.sh install|update for the extension, portable|core|uninstall for the plain-SQL edition.
source "$(dirname "$0")/lib.sh"
cd sql

frame=frame.sql edition=portable folders='portable|migrate' before=() after=(install/succeed.sql)
case $1 in
install) edition=extension folders='extension|migrate' after=() ;;
update) edition=extension folders='extension|migrate' before=(install/retire.sql) ;;
portable) before=(install/{guard,retire}.sql) ;;
core) folders=portable before=(install/{guard,slim,retire}.sql) ;;
uninstall) frame=uninstall.sql ;;
*) die "There is no script named $1." ;;
esac

sources_in() { grep -E "^($1)/" sources.txt; }
as_sql_list() { LC_ALL=C sort -u | sed "s/.*/    '&',/; \$s/,$//"; }

print_names() {
  {
    echo _timeflake_schema
    grep -v '^#' install/former-names.txt
    sources_in "$edition|migrate" | xargs sed -nE 's/^CREATE (FUNCTION|TYPE) (\w+).*/\2/p'
  } | as_sql_list
}

# Each public function has a comment, which gives its signature.
print_signatures() {
  sources_in "$1" | xargs grep -hzoP 'COMMENT ON FUNCTION\s+\K\w+\([^)]*\)' | tr '\0' '\n' | as_sql_list
}

print_sources() {
  local file replaced separator='' create=CREATE
  ((${#after[@]} == 0)) || create='CREATE OR REPLACE'
  for file in $(sources_in "$folders"); do
    # An update replaces the library's functions in place, and all that users' objects can depend on.
    [[ $file == extension/* ]] && replaced='FUNCTION ' || replaced='FUNCTION timeflake'
    echo "$separator\$source\$"
    sed "s/^CREATE $replaced/$create $replaced/" "$file"
    echo "\$source\$"
    separator=,
  done
}

expand() {
  local line part
  while IFS= read -r line; do
    case $line in
    *'-- @names') print_names ;;
    *'-- @signatures '*) print_signatures "${line##* }" ;;
    *'-- @sources') print_sources ;;
    *'-- @before') for part in "${before[@]}"; do expand <"$part"; done ;;
    *'-- @after') for part in "${after[@]}"; do expand <"$part"; done ;;
    *) printf '%s\n' "$line" ;;
    esac
  done
}

echo "-- timeflake $VERSION, for PostgreSQL 14 and later. MIT licence."
expand <"install/$frame"
