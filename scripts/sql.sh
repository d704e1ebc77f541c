#!/usr/bin/env bash
# Prints a script: a frame from sql/install/, filled from sql/sources.txt. BusyBox's tools suffice.
# Usage: sql.sh install|update for the extension, portable|core|uninstall for the plain-SQL edition.
source "$(dirname "$0")/lib.sh"
cd sql

script=$1
case $script in
install | update) frame=extension_$script.sql folders='extension|common|scanner/pieces|(scanner|memo)/extension|migrate' ;;
portable) frame=portable.sql folders='portable|common|scanner/pieces|(scanner|memo)/portable|migrate' ;;
core) frame=portable.sql folders='portable|common|migrate/base/maps' ;;
uninstall) frame=uninstall.sql ;;
*) die "There is no script named $script." ;;
esac

sources_in() { grep -E "^($1)[/.]" sources.txt; }
as_sql_list() { LC_ALL=C sort -u | sed "s/.*/    '&',/; \$s/,$//"; }

print_internal_names() {
  sources_in "$1" | xargs sed -nE 's/^CREATE (FUNCTION|TYPE) _timeflake[.]([a-z0-9_]+).*/_timeflake_\2/p' | as_sql_list
}

# Each public function has a comment, which gives its signature.
print_signatures() {
  sources_in "$1" | xargs cat | tr '\n' ' ' | grep -oE 'COMMENT ON FUNCTION +[a-z0-9_]+\([^)]*\)' |
    sed -E 's/^COMMENT ON FUNCTION +//' | as_sql_list
}

# Users' objects can depend on the public functions, so an update replaces those in place.
print_source() {
  local create='CREATE OR REPLACE'
  [[ $script != install ]] || create=CREATE
  sed "s/^CREATE FUNCTION timeflake/$create FUNCTION timeflake/" "$1"
}

print_statements() {
  local file
  for file in $(sources_in "$folders"); do
    print_source "$file"
    echo
  done
}

print_strings() {
  local file separator=''
  for file in $(sources_in "$folders"); do
    echo "$separator\$source\$"
    print_source "$file"
    echo "\$source\$"
    separator=,
  done
}

expand() {
  local line
  while IFS= read -r line; do
    case $line in
    *'-- @internal_names '*) print_internal_names "${line##* }" ;;
    *'-- @signatures '*) print_signatures "${line##* }" ;;
    *'-- @sources as statements') print_statements ;;
    *'-- @sources as strings') print_strings ;;
    *'-- @include '*) expand "${line##* }" ;;
    *'-- @include_in_core '*) [[ $script != core ]] || expand "${line##* }" ;;
    *) printf '%s\n' "$line" ;;
    esac
  done <"install/$1"
}

echo "-- timeflake $VERSION, for PostgreSQL 14 and later. MIT licence."
expand "$frame"
