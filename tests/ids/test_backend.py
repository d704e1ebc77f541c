"""What one backend must stand: any encoding, and any number of calls."""

from pathlib import Path

import pytest

from tests.harness.support import raises


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII", "EUC_JP", "UTF8"])
def test_accented_text_is_bad_input_in_every_encoding(new_database, edition, encoding):
    db = new_database(f"ENCODING {encoding} TEMPLATE template0").install(edition)
    db.run("SET client_encoding = UTF8")
    for text in ["é", "02i1KoFfY3auBS745gImbé", "é" * 13, "é" * 16, "é" * 26, "é" * 200]:
        assert db.value("SELECT timeflake_try_parse(%s)", text) is None
        with raises("22P02", "invalid input syntax"):
            db.run("SELECT timeflake_parse(%s)", text)


def test_memory_stays_flat_over_30_million_calls(db):
    def peak_kb_after(calls):
        db.run("SELECT count(timeflake()) FROM (SELECT generate_series(1, %s)) g", calls)
        status = Path(f"/proc/{db.connection.info.backend_pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    before = peak_kb_after(100_000)
    assert peak_kb_after(30_000_000) - before < 2048
