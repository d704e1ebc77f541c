"""Compares two runs of PostgreSQL's regression suite. Usage: python -m tests.harness.postgres_suite TREE LIBRARY."""

import contextlib
import difflib
import os
import re
import shutil
import sys
from pathlib import Path

from tests.harness.server import SERVER_USER, Server, run

BINDIR, LIBDIR, HEADERS = run(os.environ["PG_CONFIG"], "--bindir", "--pkglibdir", "--includedir-server").splitlines()
# The suite's expected files assume PostgreSQL's defaults.
SETTINGS = {"jit": "on", "max_prepared_transactions": 2}


def copy_suite(tree: Path, folder: Path) -> None:
    """With the C functions that its tests load."""
    shutil.copytree(tree / "src/test/regress", folder)
    for source in [folder / "regress.c", tree / "contrib/spi/autoinc.c", tree / "contrib/spi/refint.c"]:
        library = folder / f"{source.stem}.so"
        run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-DREFINT_VERBOSE", f"-I{HEADERS}", source, "-o", library)
    if SERVER_USER:
        run("chown", "-R", SERVER_USER, folder)


def preload(server: Server, library: Path) -> None:
    server.psql(f"ALTER SYSTEM SET shared_preload_libraries = '{shutil.copy(library, server.home)}'")
    server.stop()
    server.start()
    server.psql("SET log_min_messages = debug2; SELECT FROM pg_am")
    if "timeflake visits" not in (server.home / "log").read_text():
        sys.exit("error: the library lets queries pass its hooks by. Build it with the feature every_query.")


def run_suite(tree: Path, library: Path | None) -> tuple[int, dict[str, str]]:
    """The number of tests, and the output of each that failed."""
    with Server(BINDIR, None, None, **SETTINGS) as server:
        folder = server.home / "regress"
        copy_suite(tree, folder)
        if library:
            preload(server, library)
        options = [f"--{name}={folder}" for name in ("inputdir", "outputdir", "dlpath")]
        options += [f"--bindir={BINDIR}", f"--host={server.home}", f"--schedule={folder}/parallel_schedule"]
        with contextlib.suppress(RuntimeError):
            server.admin(f"{LIBDIR}/pgxs/src/test/regress/pg_regress", "--user=postgres", *options)
        if "terminated by signal" in (log := (server.home / "log").read_text(errors="replace")):
            sys.exit(f"error: the server crashed\n{log[log.index('terminated by signal') - 2000 :][:3000]}")

        outputs = {path.stem: path for path in folder.glob("results/*.out")}
        report = folder / "regression.out"
        lines = (
            re.findall(r"^not ok \d+ +[-+] (\S+)|(\S+) +\.\.\. FAILED", report.read_text(), re.M)
            if report.exists()
            else []
        )
        failed = ["".join(names) for names in lines]
        return len(outputs), {
            name: outputs[name].read_text(errors="replace").replace(str(server.home), "") for name in failed
        }


def main(tree: Path, library: Path) -> int:
    tests, without = run_suite(tree, None)
    if len(without) >= tests / 10:
        sys.exit(
            f"error: {len(without)} of {tests} tests fail without the library, so this server does not fit the tree"
        )
    tests_with_us, with_us = run_suite(tree, library)
    differing = [name for name in sorted(without | with_us) if without.get(name) != with_us.get(name)]
    for name in differing:
        usual = without.get(name) or (tree / f"src/test/regress/expected/{name}.out").read_text(errors="replace")
        lines = usual.splitlines(keepends=True), with_us.get(name, "").splitlines(keepends=True)
        sys.stdout.writelines(difflib.unified_diff(*lines, f"{name} without", f"{name} with the library"))
    print(f"Failing without the library: {', '.join(without) or 'none'}")
    print(f"{tests_with_us - len(differing)} passed, {len(differing)} failed")
    return 1 if differing or tests_with_us != tests else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
