#!/usr/bin/env bash
# Runs every test on private copies of the server that PG_CONFIG names.
# With arguments, runs only pytest and passes them on.
source "$(dirname "$0")/lib.sh"

need_postgres
use_postgres "${PG_CONFIG:-}"
need_python
need_packages busybox libfaketime git dpkg-dev lintian xz-utils
need_node

rust_tests() {
  local as_nobody=() copy
  need_toolchain
  need_cargo_pgrx
  if ((EUID == 0)); then
    need_packages sudo
    as_nobody=(--runas nobody)
  fi
  # pgrx installs a debug build with test functions, so it gets a copy of its own.
  copy=$(private_root pgrx)$("$PG_CONFIG" --bindir)
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  ((EUID != 0)) || chown nobody "$scratch"
  forget_own_build
  PGRX_PG_CONFIG_PATH=$copy/pg_config USER=$(id -un) cargo pgrx test "pg$MAJOR" --pgdata "$scratch" "${as_nobody[@]}"
  same_sql_as_make "$("$copy/pg_config" --sharedir)/extension"
}

# cargo pgrx has installed into the folder $1. It adds comments and the tests' functions to our script.
same_sql_as_make() {
  local install update=timeflake--0.1.0--$VERSION.sql
  install=$(scripts/sql.sh install)
  [[ $(<"$1/timeflake--$VERSION.sql") == *"${install//MODULE_PATHNAME/\$libdir/timeflake}"* ||
    $(<"$1/timeflake--$VERSION.sql") == *"$install"* ]] || die "cargo pgrx installed another script than make does."
  scripts/sql.sh update | cmp - "$1/$update"
}

(($#)) || rust_tests
scripts/portable.sh
TIMEFLAKE_BINDIR=$(private_server test)
for release in tests/releases/*/timeflake--*.sql.xz; do
  xz --decompress --stdout "$release" >"$("$TIMEFLAKE_BINDIR/pg_config" --sharedir)/extension/$(basename "$release" .xz)"
done
TIMEFLAKE_CLEAN_BINDIR=$(private_root clean)$("$PG_CONFIG" --bindir)
TIMEFLAKE_UPGRADE_BINDIR=$TIMEFLAKE_BINDIR
if ((MAJOR < 18)) && command -v micromamba >/dev/null; then
  TIMEFLAKE_UPGRADE_BINDIR=$(
    use_postgres "$(conda_postgres 18)"
    private_server test
  )
fi
export PG_CONFIG TIMEFLAKE_BINDIR TIMEFLAKE_CLEAN_BINDIR TIMEFLAKE_UPGRADE_BINDIR
pytest -q --numprocesses auto --maxprocesses 4 "$@"
