"""Of columns that share ids with no foreign key between them, one is the source."""

import pytest

from tests.harness.support import ALL, DATED, SHEET, questions, rekey, survey

BARE = "id uuid PRIMARY KEY, created_at timestamptz DEFAULT '2024-01-01Z'"
TIMES = "SELECT DISTINCT extract(year FROM timeflake_timestamp(id)) FROM {}"


def share(db, source, side, rows):
    """The side table is made first, and its rows are older."""
    db.run(f"""CREATE TABLE side {side}; CREATE TABLE source {source};
        INSERT INTO source SELECT gen_random_uuid(), '2024-01-01Z' FROM generate_series(1, 20);
        INSERT INTO side SELECT id, '1999-01-01Z' FROM source ORDER BY id DESC LIMIT {rows}; {SHEET}""")


@pytest.mark.parametrize(
    ("source", "side", "rows"),
    [
        (f"({DATED})", f"({BARE})", 20),
        (f"({BARE})", f"({BARE})", 19),
        (f"({DATED})", f"({DATED})", 1),
        (f"({BARE})", "(id uuid, created_at timestamptz, PRIMARY KEY (id, created_at))", 20),
        (f"({BARE})", "(id uuid UNIQUE, created_at timestamptz)", 20),
        (
            """(id uuid, created_at timestamptz, PRIMARY KEY (id, created_at)) PARTITION BY RANGE (created_at);
               CREATE TABLE part PARTITION OF source DEFAULT""",
            f"({BARE})",
            1,
        ),
    ],
    ids=["by its default", "by all rows", "both with defaults", "a wider key", "a unique column", "partitioned"],
)
def test_the_others_are_holders_and_give_no_time(owner, source, side, rows):
    share(owner, source, side, rows)
    assert survey(owner) == {"source.id": ("key", 1), "side.id": ("holder", 1)}
    assert rekey(owner, ALL) == {"source": 20, "side": rows}
    assert owner.rows(TIMES.format("source")) == owner.rows(TIMES.format("side")) == [(2024,)]


@pytest.mark.parametrize("columns", [BARE, DATED])
def test_it_asks_if_none_is_plainly_the_source(owner, columns):
    share(owner, f"({columns})", f"({columns})", 20)
    asked = questions(owner)
    assert "shares ids with public.side.id" in asked["source.id"]
    assert "shares ids with public.source.id" in asked["side.id"]


def test_a_side_table_keeps_its_default(owner):
    owner.run("CREATE FUNCTION signed_in() RETURNS uuid LANGUAGE sql AS $$ SELECT current_setting('app.user')::uuid $$")
    share(owner, f"({DATED})", "(id uuid PRIMARY KEY DEFAULT signed_in(), created_at timestamptz)", 5)
    rekey(owner, ALL)
    default = "SELECT column_default FROM information_schema.columns WHERE (table_name, column_name) = ('side', 'id')"
    assert owner.value(default) == "signed_in()"
