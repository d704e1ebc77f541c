#!/usr/bin/env bash
# Tests with those of TimescaleDB, Citus, pg_partman and pg_tle that the server of PG_CONFIG has.
source "$(dirname "$0")/lib.sh"

need_postgres
use_postgres "${PG_CONFIG:-}"
tests=() absent=()
for name in timescaledb citus pg_partman pg_tle; do
  if [[ -f $("$PG_CONFIG" --sharedir)/extension/$name.control ]]; then
    tests+=("tests/extensions/test_$name.py")
  else
    absent+=("$name")
  fi
done
((${#absent[@]} == 0)) || say "Not installed in this server, and so not tested: ${absent[*]}"
((${#tests[@]})) || die "There is nothing to test. Set PG_CONFIG to a server that has one of these."

need_python
scripts/portable.sh
# An earlier copy of the server may lack what was installed since.
rm -rf "$CACHE/servers/$BUILD_ID-extensions"
TIMEFLAKE_BINDIR=$(private_server extensions)
export TIMEFLAKE_BINDIR
pytest -q "${tests[@]}" "$@"
