"""With the real pg_partman, 5.2 or later."""

import re

from tests.harness.support import ROOT, survey


def test_the_documented_call_keeps_the_partitions(new_database, edition):
    [call] = re.findall(r"```pgsql\n(SELECT partman.*?)```", (ROOT / "docs/time-queries.md").read_text(), re.DOTALL)
    db = new_database().install(edition)
    db.run(f"""CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman;
               CREATE TABLE logs (id uuid PRIMARY KEY DEFAULT timeflake(), line text) PARTITION BY RANGE (id);
               {call}""")
    partitions = "SELECT count(*) FROM pg_inherits WHERE inhparent = 'logs'::regclass"
    made = db.value(partitions)
    db.run("""INSERT INTO logs VALUES (DEFAULT, 'new'), (timeflake(now() - interval '3 months'), 'old'),
                                      (timeflake(now() + interval '3 months'), 'ahead')""")
    assert db.value("SELECT count(DISTINCT tableoid) FROM logs") == 3
    assert db.rows("TABLE logs_default") == []

    db.run("SELECT partman.run_maintenance()")
    assert db.value(partitions) > made
    db.run("UPDATE partman.part_config SET retention = '1 month', retention_keep_table = false")
    db.run("SELECT partman.run_maintenance()")
    assert db.rows("SELECT line FROM logs ORDER BY id") == [("new",), ("ahead",)]
    assert survey(db).keys() >= {"logs.id"}
