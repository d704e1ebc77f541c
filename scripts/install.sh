#!/usr/bin/env bash
# Usage: install.sh build|install|uninstall, for the server of PG_CONFIG and below DESTDIR.
# It sets nothing up, and so never runs sudo or apt-get.
source "$(dirname "$0")/lib.sh"

use_postgres "${PG_CONFIG:-}"
case $1 in
build) build ;;
install)
  build
  install_under "${DESTDIR:-}"
  say "Installed for PostgreSQL $MAJOR. In your database, run: CREATE EXTENSION timeflake;"
  ;;
uninstall) uninstall_under "${DESTDIR:-}" ;;
esac
