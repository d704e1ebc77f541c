"""An adopt behind a long transaction holds nobody up."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.harness.support import KEYED, raises, wait_until

DEFAULT = "SELECT pg_get_expr(adbin, 0) FROM pg_attrdef WHERE adrelid = 't'::regclass AND adnum = 1"
ADOPT = "SELECT timeflake_adopt('t')"


@pytest.fixture
def report(owner):
    """A connection whose transaction has read the table t."""
    owner.run(f"CREATE TABLE t ({KEYED}); CREATE TABLE other ({KEYED})")
    with owner.connect() as connection:
        connection.execute("BEGIN; TABLE t")
        yield connection


@pytest.fixture
def pool(owner):
    with ThreadPoolExecutor() as pool:
        yield pool
        owner.connection.cancel()


def wait_for_a_try(report):
    waiting = "SELECT FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"
    wait_until(lambda: report.execute(waiting).rowcount)


def test_queries_pass_while_it_keeps_trying(owner, report, pool):
    adopting = pool.submit(owner.run, ADOPT)
    with owner.connect() as application:
        application.execute("SET lock_timeout = '20 s'")
        for _ in range(3):
            wait_for_a_try(report)
            application.execute("INSERT INTO t DEFAULT VALUES")
    assert not adopting.done()
    report.execute("COMMIT")
    adopting.result()
    assert owner.value(DEFAULT) == "timeflake_uuidv7()"


def test_it_honours_lock_timeout(owner, report):
    owner.run("SET lock_timeout = '300 ms'; SET statement_timeout = '20 s'")
    with raises("55P03", "within lock_timeout"):
        owner.run(ADOPT)
    assert owner.value(DEFAULT) == "gen_random_uuid()"


def test_it_can_be_cancelled(owner, report, pool):
    adopting = pool.submit(owner.run, ADOPT)
    wait_for_a_try(report)
    owner.connection.cancel()
    assert isinstance(adopting.exception(), psycopg.errors.QueryCanceled)


def test_it_gives_up_when_its_transaction_holds_up_another_table(owner, report, pool):
    adopting = pool.submit(owner.run, f"SELECT timeflake_adopt('other'); {ADOPT}")
    wait_for_a_try(report)
    with owner.connect() as application:
        application.execute("SET lock_timeout = '20 s'; TABLE other")
    with raises("55P03", "a transaction of its own"):
        adopting.result()


def test_the_transaction_in_its_way_can_still_change_the_table(owner, report, pool):
    adopting = pool.submit(owner.run, ADOPT)
    wait_for_a_try(report)
    report.execute("SET lock_timeout = '20 s'; TRUNCATE t; COMMIT")
    adopting.result()
    assert owner.value(DEFAULT) == "timeflake_uuidv7()"
