#!/usr/bin/env bash
# Runs the formatters' checks, the linters and the type checker.
source "$(dirname "$0")/lib.sh"

need_postgres
use_postgres "${PG_CONFIG:-}"
need_toolchain
need_python
need_packages shellcheck

cargo fmt --check
cargo fmt --check --manifest-path fuzz/Cargo.toml
forget_own_build
cargo clippy --locked --all-targets --no-default-features --features "pg$MAJOR" -- -D warnings
cargo clippy --manifest-path fuzz/Cargo.toml -- -D warnings
shellcheck --external-sources --source-path=SCRIPTDIR scripts/*.sh .ci/run
ruff format --check
ruff check
mypy

# Debian has plpgsql_check for its own server, so that one reads the SQL, whatever PG_CONFIG says.
need_packages postgresql
debian_config=$(printf '%s\n' /usr/lib/postgresql/*/bin/pg_config | sort -V | tail -n 1)
need_packages "postgresql-$(major_of "$debian_config")-plpgsql-check"
scripts/portable.sh
python -m tests.harness.lint_sql "$(dirname "$debian_config")"
