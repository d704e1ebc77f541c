"""A run gets its locks although autovacuum is at work, as it is after a restore."""

from tests.harness.server import Server
from tests.harness.support import ALL, DATED, SHEET, Database, rekey, wait_until

# The throttle stands in for large tables, on which autovacuum takes minutes.
SLOWLY = "WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1)"


def test_autovacuum_yields(edition):
    with Server(autovacuum_naptime=1) as server:
        db = Database(server).install(edition)
        db.ensure_role("shop_owner")
        db.run("GRANT CREATE ON SCHEMA public TO shop_owner")
        with db.connect("shop_owner") as loader:
            for n in range(6):
                loader.execute(f"CREATE TABLE t{n} ({DATED}) {SLOWLY}")
                loader.execute(f"INSERT INTO t{n} SELECT FROM generate_series(1, 5000)")
            loader.execute(SHEET)
        wait_until(lambda: db.value("SELECT count(*) FROM pg_stat_progress_vacuum") >= 2)
        db.run("SET ROLE shop_owner")
        assert len(rekey(db, ALL.replace(")", ", lock_wait => '500 ms')"))) == 6
        db.close()
