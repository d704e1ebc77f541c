"""The shape of the SQL sources."""

import re

from tests.harness.support import ROOT

FOLDERS = ["base", "map", "job", "survey", "check", "update", "run", "migrate"]
LISTED = [ROOT / "sql" / name for name in re.findall(r"^\w+/.*", (ROOT / "sql/sources.txt").read_text(), re.M)]
SOURCES = [path for path in LISTED if path.is_relative_to(ROOT / "sql/migrate")]


def defined_in(text):
    return set(re.findall(r"CREATE (?:FUNCTION|TYPE) _timeflake\.(\w+)", text))


def named_in(text):
    return set(re.findall(r"(?<!CREATE FUNCTION )(?<!CREATE TYPE )\b_timeflake\.(\w+)", re.sub("--.*", "", text)))


def test_every_file_is_installed_in_the_order_of_its_folder():
    assert set(SOURCES) == set(ROOT.glob("sql/migrate/**/*.sql"))
    places = [FOLDERS.index(path.parent.name) for path in SOURCES]
    assert places == sorted(places)


def test_a_file_calls_only_those_above_it():
    defined = set()
    for path in LISTED:
        defined |= defined_in(path.read_text())
        assert named_in(path.read_text()) - defined == set(), path


def test_every_internal_is_used():
    text = "".join(path.read_text() for path in LISTED if path.name != "planner.sql")
    assert defined_in(text) - named_in(text) == set()
