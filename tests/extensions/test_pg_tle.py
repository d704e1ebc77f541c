"""With the real pg_tle, on a server without our files."""

import re
import shutil
from pathlib import Path

from tests.harness.server import Server, run
from tests.harness.support import DATED, OLD, PORTABLE, ROOT, Database, raises, rekey

TO_THE_WHOLE_AND_BACK = """
    \\set script `cat timeflake-portable.sql`
    SELECT pgtle.install_update_path('timeflake', '{0}', 'whole', :'script');
    \\set script `cat timeflake-portable-core.sql`
    SELECT pgtle.install_update_path('timeflake', 'whole', 'core', :'script');"""


def test_the_documented_steps_install_update_and_drop(tmp_path):
    page = (ROOT / "docs/managed-hosts.md").read_text()
    [steps] = re.findall(r"```pgsql\n(CREATE EXTENSION pg_tle.*?)```", page, re.DOTALL)
    with Server(shared_preload_libraries="pg_tle") as server:
        # pg_tle refuses the name of an extension that the server has.
        control = Path(run(server.bindir / "pg_config", "--sharedir").strip()) / "extension/timeflake.control"
        aside = shutil.move(control, tmp_path)
        try:
            db = Database(server)
            db.psql(f"\\cd {PORTABLE.parent}\n{steps}")
            version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'timeflake'")
            db.psql(f"\\cd {PORTABLE.parent}\n{TO_THE_WHOLE_AND_BACK.format(version)}")
            db.run(f"SET search_path = public, extensions; CREATE TABLE t ({DATED}); INSERT INTO t DEFAULT VALUES")

            db.run("ALTER EXTENSION timeflake UPDATE TO whole")
            assert rekey(db, "timeflake_rekey('t', 'created_at')") == {"t": 1}
            db.run("SELECT timeflake_guard('t'); ALTER EXTENSION timeflake UPDATE TO core")
            assert db.value("INSERT INTO t DEFAULT VALUES RETURNING id").version == 7
            with raises("23514"):
                db.run(f"INSERT INTO t VALUES ('{OLD}')")

            db.run("DROP TABLE t; DROP EXTENSION timeflake")
            assert db.rows("SELECT proname FROM pg_proc WHERE pronamespace = 'extensions'::regnamespace") == []
        finally:
            shutil.move(aside, control)
