"""Opening the database, SQLite or Postgres, and working in it through a restart."""

import logging
import sqlite3
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from filelock import FileLock

from citewell.domain.errors import CitewellError, UsageError
from citewell.store import tables

T = TypeVar("T")

BUSY_SECONDS = 60
OUTAGE_SECONDS = 30
# Postgres ends a transaction that stands idle for this long, so a frozen process frees its locks.
IDLE_SECONDS = 8
_MIGRATION_LOCK = 0x63697465

logger = logging.getLogger(__name__)


class DatabaseDownError(CitewellError):
    """The database did not answer for a long time."""


def postgres_url(written: str) -> sa.URL:
    try:
        url = sa.make_url(written)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or not url.drivername.startswith("postgres"):
        raise UsageError("CITEWELL_DATABASE_URL must look like postgresql://USER:PASS@HOST/NAME.")
    return url.set(drivername="postgresql+psycopg")


class Database:
    def __init__(self, home: Path, url: str | None) -> None:
        self.shared = url is not None  # between machines
        path = home / "citewell.db"
        self.engine = _postgres(url) if url else _sqlite(path)
        try:
            # Runs hold copies of private documents.
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(home / "citewell.lock"), self.engine.connect() as connection:
                if _revision(connection) != tables.REVISION:
                    _migrate(connection)
        except OSError as error:
            raise UsageError(
                f"Cannot keep runs in {home}: {error.strerror}. "
                "Set CITEWELL_HOME to a writable folder."
            ) from None
        except sa.exc.DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            if url:
                raise CitewellError(f"Cannot use CITEWELL_DATABASE_URL: {cause}") from None
            raise CitewellError(
                f"Cannot open {path}: {cause}. Restore it, or move it aside to start afresh."
            ) from None

    @property
    def clock(self) -> sa.ColumnElement[float]:
        """The database's time in seconds, on which workers agree even if their clocks do not."""
        if self.shared:
            return sa.literal_column("extract(epoch from clock_timestamp())::float8", sa.Double)
        return sa.literal_column("((julianday('now') - 2440587.5) * 86400.0)", sa.Double)

    def run(self, work: Callable[[sa.Connection], T], patience: float = OUTAGE_SECONDS) -> T:
        """`work` in a transaction. It is done again if the connection drops, perhaps after it
        was committed, so it must bear repeating."""
        deadline, pause = time.monotonic() + patience, 0.0
        while True:
            try:
                with self.engine.begin() as connection:
                    return work(connection)
            except sa.exc.DBAPIError as error:
                lost = error.connection_invalidated or isinstance(error, sa.exc.OperationalError)
                if not (self.shared and lost):
                    raise
                if pause and time.monotonic() > deadline:
                    raise DatabaseDownError("The database does not answer.") from error
                logger.warning("The database did not answer: %s", type(error.orig).__name__)
            time.sleep(pause)
            pause = min(pause + 0.1, 1)

    def rows(self, statement: sa.Executable) -> list[Any]:
        return self.run(lambda connection: list(connection.execute(statement)))

    def value(self, statement: sa.Executable) -> Any:
        """The first column of the first row, or None."""
        return self.run(lambda connection: connection.scalar(statement))

    def change(self, statement: sa.Executable) -> int:
        """The number of rows that it touched."""
        return self.run(lambda connection: connection.execute(statement).rowcount)


def insert_if_absent(connection: sa.Connection, table: sa.Table, **values: object) -> bool:
    dialect = import_module(f"sqlalchemy.dialects.{connection.dialect.name}")
    adding = dialect.insert(table).on_conflict_do_nothing().returning(*table.primary_key)
    return connection.execute(adding, values).first() is not None


def _postgres(url: str) -> sa.Engine:
    address = postgres_url(url)
    own = f"-c timezone=UTC -c idle_in_transaction_session_timeout={IDLE_SECONDS}s"
    options = {"connect_timeout": 5, "options": f"{own} {address.query.get('options', '')}"}
    return sa.create_engine(address, connect_args=options, max_overflow=5, hide_parameters=True)


def _sqlite(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path))
    engine = sa.create_engine(
        url, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1, hide_parameters=True
    )
    sa.event.listen(engine, "connect", _configure)
    return engine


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
    if (_revision(connection) or "") > tables.REVISION:
        raise UsageError("The runs were stored by a newer citewell. Upgrade it.")
    connection.rollback()
    # Alembic is slow to import, and most commands find the schema up to date.
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # The driver starts no transaction for DDL, and a migration must be all or nothing.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "citewell.store:migrations")
    command.upgrade(config, "head")
    connection.commit()
