import itertools

import pytest

from tests.harness.server import Server
from tests.harness.support import RELEASES, Database, load_shop

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def server():
    """Shared by the tests that leave the server as they found it."""
    with Server(wal_level="logical", autovacuum="off") as server:
        yield server


@pytest.fixture
def new_database(server):
    """Makes empty databases on the shared server."""
    databases = []

    def create(options=""):
        name = f"test{next(database_numbers)}"
        server.psql(f"CREATE DATABASE {name} {options}")
        databases.append(Database(server, name))
        return databases[-1]

    yield create
    for database in databases:
        database.close()
        server.psql(f"DROP DATABASE {database.name} (FORCE)")


@pytest.fixture
def db(new_database):
    """A database with the extension."""
    return new_database().install()


@pytest.fixture(params=["extension", "portable"])
def edition(request):
    return request.param


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def owner(new_database, edition):
    """A database with either edition, used by an ordinary role that may create tables."""
    db = new_database().install(edition)
    db.ensure_role("shop_owner")
    db.run("GRANT CREATE ON SCHEMA public TO shop_owner; SET ROLE shop_owner")
    return db


@pytest.fixture
def shop(owner):
    """The same, with the tables of uuidv4-schema.sql."""
    load_shop(owner)
    return owner
