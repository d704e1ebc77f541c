"""Runs each page's sql, python and js blocks in order, in a new database.

What follows `-- => ` in a block must be a line of its output. Blocks that need more than one
server or another extension are marked pgsql, and tested elsewhere.
"""

import contextlib
import os
import re
import sys

import psycopg
import pytest

from tests.harness.server import run
from tests.harness.support import OLD, ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(sql|python|js)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def uploads(folder, uuid):
    """Files that are named after an id, in each of its spellings."""
    names = [uuid, uuid.upper().replace("-", "_"), f"{uuid.replace('-', '')}/copy of {uuid}"]
    return {folder / f"uploads/{name}.png" for name in names}


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples(new_database, page, tmp_path):
    db = new_database()
    for upload in uploads(tmp_path, OLD):
        upload.parent.mkdir(parents=True, exist_ok=True)
        upload.touch()
    if not blocks(page)[0][1].startswith("CREATE EXTENSION"):
        db.install("portable" if page.name == "portable.md" else "extension")
    env = {**os.environ, "PGHOST": str(db.server.home), "PGUSER": "postgres", "PGDATABASE": db.name}
    for language, code in blocks(page):
        if code.startswith("-- On PostgreSQL 18") and db.major < 18:
            continue
        if language == "sql":
            output = db.psql(code)
        else:
            output = run(sys.executable if language == "python" else "node", "-", input=code, env=env, cwd=tmp_path)
        for expected in re.findall(r"(?:--|#|//) => (.*)", code):
            assert expected in output.splitlines(), code
    if page.name == "migrating.md":
        assert set(tmp_path.rglob("*.png")) == uploads(tmp_path, db.value("SELECT id::text FROM users"))


def anchors(page):
    """As GitHub makes them from headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_messages_name_sections_that_exist():
    sql = "".join(path.read_text() for path in ROOT.glob("sql/*/**/*.sql"))
    sections = re.findall(r'"([A-Z][^"\n]+)" in\s[\s\']*([\w/-]+\.md)', sql)
    assert len(sections) > 2
    for heading, page in sections:
        assert f"# {heading}\n" in (ROOT / page).read_text(), heading


def test_the_reference_names_every_function(db):
    reference = (ROOT / "docs/reference.md").read_text()
    names = db.rows("SELECT proname FROM pg_proc WHERE proname ~ '^timeflake'")
    assert names and [name for (name,) in names if f"{name}(" not in reference] == []


def test_the_demo(db):
    db.run("DROP EXTENSION timeflake")
    output = db.psql((ROOT / "scripts/demo.sql").read_text())
    assert "events_pkey" in output and output.endswith("|2025-06-01 00:00:00+00\n")


def test_the_reference_lists_every_sqlstate():
    sql = "".join(path.read_text() for path in ROOT.glob("sql/*/**/*.sql"))
    rust = "".join(path.read_text() for path in ROOT.glob("src/**/*.rs"))
    names = re.findall(r"RAISE (\w+) USING", sql) + re.findall(r"'([a-z]+(?:_[a-z]+)+)'", sql)
    codes = set()
    for name in names + re.findall(r"ERRCODE_(\w+)", rust):
        with contextlib.suppress(KeyError):
            codes.add(psycopg.errors.lookup(name.upper()).sqlstate)
    # Two codes are named null_value_not_allowed. PL/pgSQL takes the first, and psycopg the last.
    codes = codes - {"39004"} | {"22004"}
    reference = (ROOT / "docs/reference.md").read_text()
    assert len(codes) > 25 and sorted(code for code in codes if f"| `{code}` |" not in reference) == []
