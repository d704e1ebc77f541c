#!/usr/bin/env bash
# Fuzzes the text parsers and the scanner, for a minute each. Arguments go to libFuzzer.
source "$(dirname "$0")/lib.sh"

need_packages build-essential
command -v cargo-fuzz >/dev/null || cargo install cargo-fuzz --locked --root "$CACHE/tools"
# They have no unsafe code, and a sanitizer would need a nightly compiler.
cargo fuzz run --sanitizer none parse -- -max_total_time=60 -max_len=140 "$@"
cargo fuzz run --sanitizer none scan -- -max_total_time=60 -max_len=400 -dict=fuzz/scan.dict "$@"
