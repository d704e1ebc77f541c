"""The shape of the SQL sources."""

import re

from tests.harness.support import ROOT

FOLDERS = ["base", "map", "job", "survey", "check", "update", "run", "migrate"]
SOURCES = [
    ROOT / "sql" / name for name in re.findall(r"^(?:maps|migrate)/.*", (ROOT / "sql/sources.txt").read_text(), re.M)
]


def test_every_file_is_installed_in_the_order_of_its_folder():
    assert set(SOURCES) == {*ROOT.glob("sql/maps/*.sql"), *ROOT.glob("sql/migrate/**/*.sql")}
    places = [FOLDERS.index(path.parent.name) for path in SOURCES if path.parent.name != "maps"]
    assert places == sorted(places)


def test_a_file_calls_only_those_above_it_and_every_internal_is_used():
    earlier = [
        "extension/generate",
        "extension/inspect",
        "common/spellings",
        "scanner/pieces",
        "scanner/extension",
        "memo/extension",
    ]
    shared = "".join((ROOT / f"sql/{name}.sql").read_text() for name in earlier)
    defined = {"_timeflake_schema", *re.findall(r"CREATE FUNCTION (_\w+)", shared)}
    used = {"_timeflake_close_maps", "_timeflake_ids_in_text"}
    for path in SOURCES:
        text = path.read_text()
        defined |= set(re.findall(r"CREATE (?:FUNCTION|TYPE) (_\w+)", text))
        named = set(re.findall(r"(?<!CREATE FUNCTION )(?<!CREATE TYPE )\b(_timeflake_\w+)", re.sub("--.*", "", text)))
        assert named - defined - {"_timeflake_map"} == set(), path
        used |= named
    assert defined - used == set()
