"""Opening the database, and bringing its schema up to date."""

import sqlite3
from importlib import import_module
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from citewell.domain.errors import CitewellError, UsageError
from citewell.store import tables

BUSY_SECONDS = 60


def open_database(home: Path) -> sa.Engine:
    path = home / "citewell.db"
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)), connect_args={"timeout": BUSY_SECONDS}
    )
    sa.event.listen(engine, "connect", _configure)
    try:
        # Runs hold copies of private documents.
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "citewell.lock"), engine.connect() as connection:
            if _revision(connection) != tables.REVISION:
                _migrate(connection)
    except OSError as error:
        raise UsageError(
            f"Cannot keep runs in {home}: {error.strerror}. Set CITEWELL_HOME to a writable folder."
        ) from None
    except sa.exc.DatabaseError as error:
        raise CitewellError(
            f"Cannot open {path}: {error.orig}. Restore it, or move it aside to start afresh."
        ) from None
    return engine


def clock(engine: sa.Engine) -> sa.ColumnElement[float]:
    """The database's time in seconds, on which workers agree even if their own clocks do not."""
    if engine.dialect.name == "sqlite":
        return sa.literal_column("((julianday('now') - 2440587.5) * 86400.0)", sa.Double)
    return sa.literal_column("extract(epoch from clock_timestamp())", sa.Double)


def insert_if_absent(connection: sa.Connection, table: sa.Table, **values: object) -> bool:
    dialect = import_module(f"sqlalchemy.dialects.{connection.dialect.name}")
    adding = dialect.insert(table).values(**values).on_conflict_do_nothing()
    return connection.execute(adding.returning(*table.primary_key)).first() is not None


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA secure_delete = ON")


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision


def _migrate(connection: sa.Connection) -> None:
    # Alembic is slow to import, and most commands find the schema up to date.
    from alembic import command
    from alembic.config import Config

    if (_revision(connection) or "") > tables.REVISION:
        raise UsageError("The runs in CITEWELL_HOME were stored by a newer citewell. Upgrade it.")
    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    # The driver starts no transaction for DDL, and a migration must be all or nothing.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "citewell.store:migrations")
    command.upgrade(config, "head")
    connection.commit()
