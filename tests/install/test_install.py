"""What installing and updating leave behind, print and refuse."""

import os
import re
import shutil

import psycopg
import pytest

from tests.harness.server import run
from tests.harness.support import RELEASES, ROOT, raises
from tests.install.test_operations import RICH, ROWS, assert_works
from tests.install.test_trust import ODD_SCHEMA
from tests.install.test_update import DEFINITIONS, install_released, update

SETTINGS = "SELECT name, setting FROM pg_settings WHERE name !~ '[.]'"
SETTING = "timeflake.enable_time_rewrite"


def test_no_setting_outlives_an_install_or_an_update(new_database, edition, release):
    fresh, old = new_database(), install_released(new_database(), edition, release)
    for db, change in [(fresh, lambda: fresh.install(edition)), (old, lambda: update(old, edition))]:
        with db.connection.transaction():
            before = db.rows(SETTINGS)
            change()
            assert db.rows(SETTINGS) == before


def test_an_error_in_the_extensions_script_is_short(new_database):
    db = new_database()
    db.run("CREATE FUNCTION timeflake() RETURNS uuid RETURN gen_random_uuid()")
    with pytest.raises(psycopg.errors.DuplicateFunction) as caught:
        db.install()
    assert str(caught.value).count("\n") < 10


def test_pg_catalog_is_refused(new_database, edition):
    db = new_database()
    db.run("SET search_path = pg_catalog")
    with raises("0A000", "pg_catalog", "another schema"):
        db.install(edition)


@pytest.fixture(params=RELEASES[:2])
def in_pg_catalog(new_database, request):
    db = new_database()
    db.run(f"CREATE EXTENSION timeflake SCHEMA pg_catalog VERSION '{request.param}'; {RICH}")
    return db


def test_the_update_tells_how_to_move_out_of_pg_catalog(in_pg_catalog, db):
    rows = in_pg_catalog.psql(ROWS)
    with pytest.raises(psycopg.errors.FeatureNotSupported) as caught:
        update(in_pg_catalog, "extension")
    in_pg_catalog.run(caught.value.diag.message_hint.split("superuser: ")[1])
    assert in_pg_catalog.psql(ROWS) == rows
    assert in_pg_catalog.rows(DEFINITIONS) == db.rows(DEFINITIONS)
    assert in_pg_catalog.value("SELECT NOT extrelocatable FROM pg_extension WHERE extname = 'timeflake'")
    assert_works(in_pg_catalog)


def test_a_dump_from_pg_catalog_restores_as_the_docs_say(in_pg_catalog, db):
    [script] = re.findall(r"sed '(.*)' app.sql", (ROOT / "CHANGELOG.md").read_text())
    db.psql(run("sed", script, input=in_pg_catalog.dump()))
    assert db.psql(ROWS) == in_pg_catalog.psql(ROWS)
    assert_works(db)


@pytest.mark.parametrize("release", RELEASES[:2])
def test_a_schema_with_an_odd_name_updates(new_database, release):
    db = new_database()
    db.run(f"CREATE SCHEMA {ODD_SCHEMA}; SET search_path = {ODD_SCHEMA}")
    install_released(db, "extension", release).run(f"SET search_path = public, {ODD_SCHEMA}; {RICH}")
    update(db, "extension")
    assert_works(db)


@pytest.mark.parametrize("script", ["install", "update", "portable", "core", "uninstall"])
def test_busybox_assembles_the_same_scripts(tmp_path, script):
    for name in run("busybox", "--list").split():
        (tmp_path / name).symlink_to(shutil.which("busybox"))
    (tmp_path / "bash").symlink_to(shutil.which("bash"))
    command = ROOT / "scripts/sql.sh", script
    assert run(*command, env={**os.environ, "PATH": str(tmp_path)}) == run(*command)


def test_an_ordinary_role_stores_the_setting_as_the_docs_say(db):
    db.ensure_role("tuner")
    db.run(f"ALTER DATABASE {db.name} OWNER TO tuner; CREATE SCHEMA app AUTHORIZATION tuner")
    db.psql(
        f"""SELECT timeflake();
            ALTER ROLE tuner SET {SETTING} = off;
            ALTER DATABASE {db.name} SET {SETTING} = off;
            CREATE FUNCTION app.report() RETURNS text SET {SETTING} = on RETURN current_setting('{SETTING}')""",
        "tuner",
    )
    assert db.psql(f"SELECT app.report(); SHOW {SETTING}", "tuner") == "on\noff\n"
