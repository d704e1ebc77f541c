"""Runs plpgsql_check on all our PL/pgSQL. Usage: python -m tests.harness.lint_sql BINDIR, with dist/ up to date."""

import re
import sys
from pathlib import Path

from tests.harness.server import Server, run

FINDINGS = """
    SELECT format('%s, line %s: %s: %s', p.proname, finding.lineno, finding.level, finding.message)
    FROM pg_proc p
    JOIN pg_language l ON l.oid = p.prolang,
    plpgsql_check_function_tb(p.oid, CASE p.prorettype WHEN 'trigger'::regtype THEN 'any_table'::regclass ELSE 0 END,
                              fatal_errors => false, extra_warnings => true) AS finding
    WHERE l.lanname = 'plpgsql' AND p.proname ~ 'timeflake'
      -- It cannot see what RETURN QUERY EXECUTE returns, and dislikes composite result columns.
      AND finding.message !~ 'is maybe unmodified|is not single argument'"""


def install_blocks() -> list[str]:
    """The bodies of the DO statements in both editions' scripts."""
    scripts = [path.read_text() for path in Path("dist").glob("timeflake-portable*.sql")]
    scripts.append(run("scripts/sql.sh", "update").replace("_timeflake.", "_timeflake_"))
    blocks = re.findall(r"DO (\$timeflake\$.*?\$timeflake\$)", "".join(scripts), re.DOTALL)
    return [*blocks, *re.findall(r"DO (\$maps\$.*?\$maps\$)", scripts[-1], re.DOTALL)]


def main(bindir: str) -> int:
    portable = Path("dist/timeflake-portable.sql").read_text()
    with Server(bindir) as server, server.connect() as db:
        db.execute("CREATE EXTENSION plpgsql_check; CREATE TABLE any_table ()")
        db.execute(portable.encode())
        for number, block in enumerate(install_blocks()):
            db.execute(f"CREATE FUNCTION timeflake_script{number}() RETURNS void LANGUAGE plpgsql AS {block}".encode())
        for name in ["casts", "schema"]:
            db.execute(Path(f"sql/extension/{name}.sql").read_bytes().replace(b"_timeflake.", b"timeflake_"))
        findings = [finding for (finding,) in db.execute(FINDINGS)]
    print(*findings, sep="\n", end="\n" if findings else "")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
