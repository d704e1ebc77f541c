"""Runs tests/pg_regress. Both editions answer to the same expected files."""

import pytest

from tests.harness.support import SUITE, regress


@pytest.mark.parametrize("name", sorted(path.stem for path in SUITE.glob("sql/*.sql")))
def test_regress(name, edition, new_database):
    regress(new_database().install(edition), edition, name)
