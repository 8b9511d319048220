from contextlib import closing
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from citewell.store.database import postgres_url
from citewell.store.runs import Store
from citewell.store.watches import Watches


def test_refreshes_from_before_watches_join_their_chains(new_database, tmp_path):
    url = new_database()
    engine = sa.create_engine(postgres_url(url) if url else f"sqlite:///{tmp_path}/citewell.db")
    gone = {"change": "source_gone", "before": {"cause": "source_gone"}}
    stored = [
        ("first", None, []),
        ("second", "first", [{"change": "confirmed"}, {"change": "new", "before": None}, gone]),
        ("third", "second", []),
        ("orphan", "deleted", []),
    ]
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "citewell.store:migrations")
        command.upgrade(config, "0002")
        runs = sa.Table("runs", sa.MetaData(), autoload_with=connection)
        for day, (run_id, previous, changes) in enumerate(stored, 1):
            row = {"id": run_id, "question": "Why?", "status": "done"}
            row |= {"options": {"refreshes": previous}, "report": {"changes": changes}}
            connection.execute(
                runs.insert().values(created_at=datetime(2025, 1, day, tzinfo=UTC), **row)
            )
    engine.dispose()

    with closing(Store(tmp_path, url or None)) as store:
        Watches(store.database).put("third", "third", 60, None, 1000)
        assert [(s.id, s.previous, s.watched, s.changed) for s in store.summaries()] == [
            ("orphan", "deleted", False, 0),
            ("third", "second", True, 0),
            ("second", "first", True, 1),
            ("first", None, True, None),
        ]


def test_a_new_store_is_what_the_migrations_would_make(tmp_path):
    def schema(engine):
        found = sa.inspect(engine)
        return {
            table: (
                {
                    c["name"]: (str(c["type"]), c["nullable"], c["default"])
                    for c in found.get_columns(table)
                },
                found.get_pk_constraint(table)["constrained_columns"],
                sorted(
                    (i["column_names"], i["unique"])
                    for i in found.get_indexes(table, include_auto_indexes=True)
                ),
                sorted(
                    (key["constrained_columns"], key["referred_table"], str(key["options"]))
                    for key in found.get_foreign_keys(table)
                ),
            )
            for table in found.get_table_names()
        }

    migrated = sa.create_engine(f"sqlite:///{tmp_path}/migrated.db")
    with migrated.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "citewell.store:migrations")
        command.upgrade(config, "head")
        revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    with closing(Store(tmp_path)) as store:
        assert schema(store.database.engine) == schema(migrated)
        assert store.database.value(sa.text("SELECT version_num FROM alembic_version")) == revision
    migrated.dispose()
