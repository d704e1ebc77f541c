"""What users install: the packages, and a fresh clone."""

import json
import os
import shutil
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.docs.test_pages import blocks
from tests.harness.server import run
from tests.harness.support import RELEASES, ROOT, Database, clean_server, raises

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
FILES = {"timeflake.so", "timeflake.control", f"timeflake--{VERSION}.sql"}
FILES |= {f"timeflake--{release}--{VERSION}.sql" for release in RELEASES}


@contextmanager
def installed(bindir, library, extension):
    """Copies a package's files into a server for a while."""
    libraries, shared = run(bindir / "pg_config", "--pkglibdir", "--sharedir").splitlines()
    copies = [
        shutil.copy(library, libraries),
        *(shutil.copy(file, f"{shared}/extension") for file in extension.iterdir()),
    ]
    try:
        yield
    finally:
        for copy in copies:
            os.remove(copy)


def test_both_packages_work_on_a_clean_server(tmp_path):
    run("make", "package", "DEBFULLNAME=Release Team", "DEBEMAIL=releases@example.org", cwd=ROOT)
    with clean_server() as server:
        db = Database(server)
        [deb] = ROOT.glob(f"dist/postgresql-{db.major}-timeflake_{VERSION}_*.deb")
        [tarball] = ROOT.glob(f"dist/timeflake-{VERSION}-pg{db.major}-*.tar.gz")
        assert run("dpkg-deb", "--field", deb, "Depends").startswith(f"postgresql-{db.major}, libc6 (>= ")
        assert run("dpkg-deb", "--field", deb, "Maintainer") == "Release Team <releases@example.org>\n"
        run("lintian", "--fail-on=error", deb)
        run("sha256sum", "--check", f"{tarball}.sha256", cwd=tarball.parent)
        run("dpkg-deb", "--extract", deb, tmp_path)
        run("tar", "-xf", tarball, "--strip-components=1", "-C", tmp_path)
        assert len(list(tmp_path.rglob("timeflake-portable.sql"))) == 2

        for library, extension in [
            (f"usr/lib/postgresql/{db.major}/lib", f"usr/share/postgresql/{db.major}/extension"),
            ("lib", "extension"),
        ]:
            assert {path.name for part in (library, extension) for path in (tmp_path / part).iterdir()} == FILES
            with raises("58P01" if db.major == 14 else "0A000"):
                db.install()
            with installed(server.bindir, tmp_path / library / "timeflake.so", tmp_path / extension):
                readme = "".join(code for _, code in blocks(tmp_path / "README.md"))
                output = db.psql(f"BEGIN; {readme}; ROLLBACK")
                assert "events_pkey" in output and output.endswith("users|10\nlinks|10\n")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_clone_installs_and_uninstalls(tmp_path):
    clone, root = tmp_path / "a clone", tmp_path / "a root"
    run("git", "clone", ROOT.as_uri(), clone)
    run("make", "install", f"DESTDIR={root}", cwd=clone)
    assert {path.name for path in root.rglob("timeflake*") if path.is_file()} >= FILES
    assert Path(f"{root}{run(os.environ['PG_CONFIG'], '--pkglibdir').strip()}/timeflake.so").exists()
    run("make", "uninstall", f"DESTDIR={root}", cwd=clone)
    assert [path for path in root.rglob("*") if path.is_file()] == []


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_pgxn_installs_and_loads_an_archive(tmp_path, new_database):
    archive, root, db = tmp_path / f"timeflake-{VERSION}.zip", tmp_path / "root", new_database()
    run("git", "archive", f"--prefix=timeflake-{VERSION}/", "--output", archive, "HEAD", cwd=ROOT)
    env = {**os.environ, "DESTDIR": str(root)}
    run("pgxn", "install", "--nosudo", "--pg_config", os.environ["PG_CONFIG"], archive, env=env)
    assert {path.name for path in root.rglob("timeflake*") if path.is_file()} == FILES

    # It loads only if "provides" in META.json names a file that ends in .sql.
    server = ["--pg_config", db.server.bindir / "pg_config", "--host", db.server.home, "--username", "postgres"]
    run("pgxn", "load", *server, "--dbname", db.name, "--yes", archive)
    assert db.value("SELECT extversion FROM pg_extension WHERE extname = 'timeflake'") == VERSION


def test_make_names_what_is_missing_and_installs_nothing(tmp_path):
    """The server has no headers, and sudo and apt-get would leave a trace."""
    programs = {
        "pg_config": f'case $1 in --version) echo "PostgreSQL 16.1" ;; *) echo {tmp_path}/nowhere ;; esac',
        "sudo": f"touch {tmp_path}/ran",
        "apt-get": f"touch {tmp_path}/ran",
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    for target in ["all", "install"]:
        with pytest.raises(RuntimeError, match="sudo apt-get install postgresql-server-dev-16"):
            run("make", target, f"PG_CONFIG={tmp_path}/pg_config", cwd=ROOT, env=env)
    assert not (tmp_path / "ran").exists()


def test_meta_json_has_the_version():
    meta = json.loads((ROOT / "META.json").read_text())
    assert meta["version"] == meta["provides"]["timeflake"]["version"] == VERSION
