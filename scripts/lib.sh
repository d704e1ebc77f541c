# shellcheck shell=bash
# Shared by the other scripts: the cache, set-up, the release build and private servers.
set -euo pipefail
shopt -s inherit_errexit
umask 022
cd "$(dirname "${BASH_SOURCE[0]}")/.."

VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PGRX_VERSION=$(sed -n 's/^pgrx = "=\(.*\)"/\1/p' Cargo.toml)
export VERSION

# PostgreSQL refuses to run as root, so root's servers run as nobody, who cannot read /root.
if ((EUID == 0)); then
  CACHE=${TIMEFLAKE_CACHE:-/var/cache/timeflake}
else
  CACHE=${TIMEFLAKE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/timeflake}
fi
PATH=$CACHE/tools/bin:$PATH

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2 && exit 1; }

# Prints those of the named Debian packages that are not installed.
missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  local missing sudo=()
  if ! command -v apt-get >/dev/null; then
    say "Without apt-get, install your system's equivalents of these yourself: $*"
    return
  fi
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  say "Installing system packages: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq >&2
  # Left to itself, apt upgrades the server along with its headers, which restarts the user's clusters.
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o APT::Get::Upgrade-By-Source-Package=false "${missing[@]}" >&2
}

# Prints the Debian package of each thing that a build needs and does not find.
missing_build_packages() {
  command -v cc >/dev/null || echo build-essential
  [[ -n ${LIBCLANG_PATH:-} || $(PATH=$PATH:/sbin ldconfig -p) == *libclang[.-][0-9s]* ]] || echo libclang-dev
  [[ -f $("$PG_CONFIG" --includedir-server)/postgres.h ]] || echo "postgresql-server-dev-$MAJOR"
}

# Installs nothing: it stops with the names of what is missing.
check_toolchain() {
  local missing
  missing=$(missing_build_packages | xargs)
  [[ -z $missing ]] || die "The build needs $missing. On Debian or Ubuntu, run: sudo apt-get install $missing"
  command -v cargo >/dev/null ||
    die "cargo is not on PATH. Install Rust from https://rustup.rs, or run make before sudo make install."
  # .cargo/config.toml sets this too, but its path differs by checkout, and each change rebuilds pgrx.
  export CPATH=$CACHE/include
  install -C -D -m 644 -t "$CPATH" .cargo/include/*
}

need_toolchain() {
  local missing
  mapfile -t missing < <(missing_build_packages)
  ((${#missing[@]} == 0)) || need_packages "${missing[@]}"
  check_toolchain
}

# Only the #[pg_test] tests need this.
need_cargo_pgrx() {
  [[ $(cargo-pgrx pgrx --version 2>/dev/null) != "cargo-pgrx $PGRX_VERSION" ]] || return 0
  need_packages pkg-config libssl-dev
  say "Building cargo-pgrx $PGRX_VERSION into $CACHE (once; a few minutes)"
  # It mostly waits for cargo, so optimizing it would only lengthen its own build.
  env -u CARGO_TARGET_DIR CARGO_PROFILE_RELEASE_OPT_LEVEL=0 \
    cargo install cargo-pgrx --version "$PGRX_VERSION" --locked --root "$CACHE/tools" >&2
}

# A virtual environment with the tests' Python packages, first on PATH.
need_python() {
  need_packages python3-venv
  if ! cmp -s tests/requirements.txt "$CACHE/venv/requirements.txt"; then
    say "Installing Python packages into $CACHE"
    python3 -m venv "$CACHE/venv"
    "$CACHE/venv/bin/pip" install -q -r tests/requirements.txt >&2
    cp tests/requirements.txt "$CACHE/venv/"
  fi
  PATH=$CACHE/venv/bin:$PATH
}

# The tests' Node.js packages, on NODE_PATH.
need_node() {
  command -v npm >/dev/null || need_packages nodejs npm
  if ! cmp -s tests/package.json "$CACHE/node/installed.json"; then
    say "Installing Node.js packages into $CACHE"
    install -D -m 644 -t "$CACHE/node" tests/package.json
    npm install --silent --prefix "$CACHE/node" >&2
    cp tests/package.json "$CACHE/node/installed.json"
  fi
  export NODE_PATH=$CACHE/node/node_modules
}

conda_create() {
  command -v micromamba >/dev/null || die "$2 comes from conda-forge: install micromamba first."
  say "Installing $2 from conda-forge into $1"
  micromamba create -q -y -p "$1" --override-channels -c conda-forge "$2" >&2
}

# Prints the pg_config of conda-forge's build of a major version, installing it if need be.
conda_postgres() {
  [[ -x $CACHE/conda/$1/bin/pg_config ]] || conda_create "$CACHE/conda/$1" "postgresql=$1"
  echo "$CACHE/conda/$1/bin/pg_config"
}

major_of() { "$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'; }

# Installs the system's server where it is missing, unless PG_CONFIG names one.
need_postgres() { [[ -n ${PG_CONFIG:-} || -x $(pg_config --bindir 2>/dev/null)/initdb ]] || need_packages postgresql; }

# Points everything below, and cargo, at one server's pg_config.
use_postgres() {
  PG_CONFIG=$(command -v "${1:-pg_config}") ||
    die "${1:-pg_config} not found. Set PG_CONFIG, or on Debian or Ubuntu run: sudo apt-get install postgresql"
  PG_CONFIG=$(realpath -s "$PG_CONFIG")
  # A wrapper and the program behind it are one server, and share one build.
  [[ ! -x $("$PG_CONFIG" --bindir)/pg_config ]] || PG_CONFIG=$("$PG_CONFIG" --bindir)/pg_config
  MAJOR=$(major_of "$PG_CONFIG")
  [[ $MAJOR =~ ^1[4-8]$ ]] || die "timeflake supports PostgreSQL 14 to 18, but $PG_CONFIG is version $MAJOR."
  BUILD_ID=pg$MAJOR-$({ "$PG_CONFIG" --bindir && "$PG_CONFIG" --version; } | cksum | cut -d' ' -f1)
  STAGE=$PWD/target/stage/$BUILD_ID
  export PGRX_PG_CONFIG_PATH=$PG_CONFIG CARGO_TARGET_DIR=$CACHE/target/pg$MAJOR
}

# Checkouts share the build cache, and cargo tells their sources apart by age alone.
forget_own_build() { cargo clean -q -p timeflake "${@:---profile=dev}"; }

# Builds the release files into $STAGE. A current stage needs no Rust, so that sudo make install works.
build() {
  local inputs=(src sql build.rs scripts/sql.sh Cargo.toml Cargo.lock timeflake.control)
  if [[ -d $STAGE && -z $(find "${inputs[@]}" -newer "$STAGE" -print -quit) ]]; then
    return
  fi
  check_toolchain
  say "Building timeflake $VERSION for PostgreSQL $MAJOR"
  rm -rf "$STAGE" "$STAGE.partial"
  forget_own_build --release
  cargo build --release --locked --no-default-features --features "pg$MAJOR" >&2
  install -D "$CARGO_TARGET_DIR/release/libtimeflake.so" "$STAGE.partial/timeflake.so"
  cp sql/timeflake.sql "$STAGE.partial/timeflake--$VERSION.sql"
  cp sql/timeflake--*--"$VERSION".sql "$STAGE.partial"
  sed "s/@CARGO_VERSION@/$VERSION/" timeflake.control >"$STAGE.partial/timeflake.control"
  mv "$STAGE.partial" "$STAGE"
}

# Copies the build to where the server looks for it, below the root $1.
install_under() {
  install -D -m 755 -t "$1$("$PG_CONFIG" --pkglibdir)" "$STAGE/timeflake.so"
  install -D -m 644 -t "$1$("$PG_CONFIG" --sharedir)/extension" "$STAGE/timeflake.control" "$STAGE"/timeflake--*.sql
}

uninstall_under() {
  rm -f "$1$("$PG_CONFIG" --pkglibdir)/timeflake.so" \
    "$1$("$PG_CONFIG" --sharedir)"/extension/{timeflake.control,timeflake--*.sql}
}

# Prints the root of a copy of the server, kept for the purpose $1, so that the user's own stays untouched.
private_root() {
  local root=$CACHE/servers/$BUILD_ID-$1 bindir part
  bindir=$("$PG_CONFIG" --bindir)
  if [[ ! -f $root/complete ]]; then
    say "Copying PostgreSQL $MAJOR to $root"
    rm -rf "$root"
    # PostgreSQL finds its files relative to its programs, but conda writes the place into them.
    if [[ -d $bindir/../conda-meta ]]; then
      conda_create "$root${bindir%/*}" "postgresql=$("$PG_CONFIG" --version | cut -d' ' -f2)"
    else
      for part in bindir pkglibdir sharedir includedir-server; do
        part=$("$PG_CONFIG" "--$part")
        mkdir -p "$root$part"
        cp -RT "$part/." "$root$part"
      done
    fi
    [[ $("$root$bindir/pg_config" --sharedir) == "$root"/* ]] || die "A copy of $bindir would still use the original's files."
    chmod -R a+rX "$root"
    uninstall_under "$root"
    touch "$root/complete"
  fi
  echo "$root"
}

# Prints the bin directory of a private server that has the release build installed.
private_server() {
  local root
  need_toolchain
  build
  root=$(private_root "$1")
  install_under "$root"
  echo "$root$("$PG_CONFIG" --bindir)"
}
