#!/usr/bin/env bash
# Writes a .deb and a tarball for the major version of PG_CONFIG into dist/.
source "$(dirname "$0")/lib.sh"

need_postgres
use_postgres "${PG_CONFIG:-}"
need_packages dpkg-dev
need_toolchain
build
scripts/portable.sh
dist=$PWD/dist
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Fills the root $1: the library goes in $2, the extension's other files in $3, the rest in $4.
lay_out() {
  install -D -s -m 755 -t "$1/$2" "$STAGE/timeflake.so"
  install -D -m 644 -t "$1/$3" "$STAGE/timeflake.control" "$STAGE"/timeflake--*.sql
  install -D -m 644 -t "$1/$4" dist/timeflake-portable*.sql README.md
}

name=timeflake-$VERSION-pg$MAJOR-linux-$(uname -m)
lay_out "$scratch/$name" lib extension .
cp LICENSE "$scratch/$name"
tar -czf "$dist/$name.tar.gz" --owner=0 --group=0 -C "$scratch" "$name"
(cd "$dist" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
say "Wrote dist/$name.tar.gz and its checksum"

package=postgresql-$MAJOR-timeflake
root=$scratch/debian/$package
lay_out "$root" "usr/lib/postgresql/$MAJOR/lib" "usr/share/postgresql/$MAJOR/extension" "usr/share/$package"
install -D -m 644 LICENSE "$root/usr/share/doc/$package/copyright"
maintainer="${DEBFULLNAME:-The timeflake contributors} <${DEBEMAIL:-timeflake@example.org}>"
[[ -n ${DEBEMAIL:-} ]] || say "The .deb names no real maintainer. To publish it, set DEBFULLNAME and DEBEMAIL."
gzip -9n <CHANGELOG.md >"$root/usr/share/doc/$package/NEWS.gz"
gzip -9n >"$root/usr/share/doc/$package/changelog.gz" <<EOF
$package ($VERSION) unstable; urgency=medium

  * Release $VERSION. NEWS.gz lists the changes.

 -- $maintainer  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
EOF
mkdir "$root/DEBIAN"
# dpkg-shlibdeps insists on a source package's control file, though it may be empty.
touch "$scratch/debian/control"
libraries=$(cd "$scratch" && dpkg-shlibdeps --warnings=0 -O "$root/usr/lib/postgresql/$MAJOR/lib/timeflake.so")
cat >"$root/DEBIAN/control" <<EOF
Package: $package
Version: $VERSION
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Section: database
Priority: optional
Depends: postgresql-$MAJOR, ${libraries#shlibs:Depends=}
Description: time-ordered 128-bit ids for PostgreSQL $MAJOR
 Makes ids of 48 bits of time and 80 random bits in the native uuid type,
 serves time queries from the primary key, and migrates tables off UUIDv4.
EOF
dpkg-deb --root-owner-group --build "$root" "$dist" >&2
