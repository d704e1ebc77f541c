"""The calls that pg_partman 5.2 and later make for the documented create_parent. pg_partman itself is not run."""


def test_encoder_and_decoder(new_database, edition):
    db = new_database().install(edition)
    db.run("SET search_path = ''")
    encoded = db.value("SELECT public.timeflake_min('2025-01-01 00:00:00+00')")
    assert str(encoded) == "01941f29-7c00-0000-0000-000000000000"
    decoded = "SELECT public.timeflake_text_timestamp(id::text) = '2025-01-01Z' FROM unnest(%s::uuid[]) AS id"
    assert db.rows(decoded, [encoded, None]) == [(True,), (None,)]
    assert db.value("SELECT public.timeflake_text_timestamp(NULL)") is None
