#!/usr/bin/env bash
# Runs the regression suite of a PostgreSQL source tree without the library, and then through its hooks.
# The tree's major version is that of PG_CONFIG.
source "$(dirname "$0")/lib.sh"

[[ $# == 1 && -f $1/src/test/regress/parallel_schedule ]] || die "Usage: make test-postgres ARGS=<a PostgreSQL source tree>"
need_postgres
use_postgres "${PG_CONFIG:-}"
grep -q "^PACKAGE_VERSION='${MAJOR}[.a-z]" "$1/configure" || die "$1 is not PostgreSQL $MAJOR. Set PG_CONFIG to match it."
need_toolchain
need_python
forget_own_build
cargo build --locked --no-default-features --features "pg$MAJOR every_query" >&2
python -m tests.harness.postgres_suite "$1" "$CARGO_TARGET_DIR/debug/libtimeflake.so"
