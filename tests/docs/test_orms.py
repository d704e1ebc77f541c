"""What the docs say of Django and SQLAlchemy, on the real ORMs."""

import os
import sys
import uuid

import django
import sqlalchemy as sa
import timeflake
from django.conf import settings
from django.db import connection, models
from sqlalchemy import orm

from tests.docs.test_pages import blocks
from tests.harness.server import run
from tests.harness.support import ROOT


def made_just_now(db, table):
    last_minute = "timeflake_min(now() - interval '1 min') AND timeflake_max(now())"
    return db.value(f"SELECT count(*) FROM {table} WHERE id BETWEEN {last_minute}")


def test_django(db):
    database = {"ENGINE": "django.db.backends.postgresql", "HOST": str(db.server.home), "USER": "postgres"}
    settings.configure(DATABASES={"default": {**database, "NAME": db.name}})
    django.setup()

    def model(name, **options):
        key = models.UUIDField(primary_key=True, db_default=models.Func(function="timeflake"), **options)
        made = type(
            name, (models.Model,), {"id": key, "__module__": __name__, "Meta": type("Meta", (), {"app_label": "app"})}
        )
        with connection.schema_editor() as editor:
            editor.create_model(made)
        return made

    plain = model("plain")
    assert isinstance(plain.objects.create().pk, uuid.UUID)
    assert not isinstance(plain.objects.bulk_create([plain(), plain()])[0].pk, uuid.UUID)
    assert made_just_now(db, "app_plain") == 3

    model("leftover", default=uuid.uuid4).objects.create()
    assert made_just_now(db, "app_leftover") == 0

    both = model("both", default=lambda: timeflake.random().uuid)
    assert isinstance(both.objects.bulk_create([both(), both()])[0].pk, uuid.UUID)
    assert made_just_now(db, "app_both") == 2
    connection.close()


def test_sqlalchemy(db):
    engine = sa.create_engine("postgresql+psycopg://", creator=lambda: db.connect())
    statements = []
    sa.event.listen(engine, "before_cursor_execute", lambda *event: statements.append(event[2]))

    def inserts_for_1000(name, columns, **options):
        base = orm.declarative_base()
        key = orm.mapped_column(sa.Uuid, primary_key=True, server_default=sa.func.timeflake(), **options)
        model = type(name, (base,), {"__tablename__": name, "id": key, "n": orm.mapped_column(sa.Integer), **columns})
        base.metadata.create_all(engine)
        with orm.Session(engine) as session, session.begin():
            session.add_all(model(n=n) for n in range(1000))
        return sum(statement.startswith(f"INSERT INTO {name}") for statement in statements)

    assert inserts_for_1000("plain", {}) == 1000
    sentinel = {"_sentinel": orm.orm_insert_sentinel(), "__annotations__": {"_sentinel": orm.Mapped[int]}}
    assert inserts_for_1000("batched", sentinel) == 1
    assert made_just_now(db, "plain") == made_just_now(db, "batched") == 1000
    inserts_for_1000("leftover", {}, default=uuid.uuid4)
    assert made_just_now(db, "leftover") == 0
    engine.dispose()


def test_the_created_at_examples_scan_no_whole_table(db):
    env = {**os.environ, "PGHOST": str(db.server.home), "PGUSER": "postgres", "PGDATABASE": db.name}
    plans = "-c session_preload_libraries=auto_explain -c auto_explain.log_min_duration=0"
    log = db.server.home / "log"
    for language, code in blocks(ROOT / "docs/created-at.md"):
        if language == "sql":
            db.psql(code)
            continue
        start = log.stat().st_size
        run(sys.executable, "-", input=code, env={**env, "PGOPTIONS": plans})
        logged = log.read_bytes()[start:].decode(errors="replace")
        assert logged.count("orders_pkey") >= 3 and "Seq Scan on orders" not in logged
