"""Opening the database, SQLite or Postgres, and working in it through a restart."""

import copy
import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any, Self, TypeVar

import sqlalchemy as sa
from filelock import FileLock

from citewell.domain.errors import (
    CitewellError,
    DiskFullError,
    StorageError,
    UsageError,
    is_disk_full,
)
from citewell.store import tables
from citewell.store.compacting import compact
from citewell.store.reserve import Reserve

T = TypeVar("T")

BUSY_SECONDS = 60
# How long a request waits for Postgres, and how long a run does, with its replies in memory.
OUTAGE_SECONDS = 30
RUN_OUTAGE_SECONDS = 3600
# Postgres ends a transaction that stands idle for this long, so a frozen process frees its locks.
IDLE_SECONDS = 8
_MIGRATION_LOCK = 0x63697465
_POSTGRES_FULL = "53100"

logger = logging.getLogger(__name__)

_VERSION = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


class DatabaseDownError(StorageError):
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
        self.reserve = Reserve(home)
        self._home = home
        self._patience: float = OUTAGE_SECONDS
        self._away = threading.Event()
        self._path = path = home / "citewell.db"
        self.engine = _postgres(url) if url else _sqlite(path)
        try:
            self._with_reserve(self._open)
        except OSError as error:
            raise UsageError(
                f"Cannot keep runs in {home}: {error.strerror}. "
                "Set CITEWELL_HOME to a writable folder."
            ) from None
        except sa.exc.DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            if url:
                raise CitewellError(f"Cannot use CITEWELL_DATABASE_URL: {cause}") from None
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            fix = (
                "Restore it, or move it aside to start afresh."
                if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
                else "Check that its folder is writable, and that no other program has locked it."
            )
            raise CitewellError(f"Cannot open {path}: {cause}. {fix}") from None

    def _open(self) -> None:
        # Runs hold copies of private documents.
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._home / "citewell.lock"), self.engine.connect() as connection:
            if (found := _revision(connection)) != tables.REVISION:
                _migrate(connection)
                if found:  # earlier releases never gave space back, and a migration leaves more
                    self.compact()

    def compact(self) -> None:
        """After a deletion. Postgres frees the space in its own time, when it vacuums."""
        if not self.shared:
            with closing(sqlite3.connect(self._path, BUSY_SECONDS, isolation_level=None)) as own:
                _configure(own, None)
                compact(own, self._path)

    def _with_reserve(self, work: Callable[[], T]) -> T:
        """On a full disk, `work` is tried once more in the space that was held back."""
        for last in (False, True):
            try:
                return work()
            except (OSError, sa.exc.DBAPIError) as error:
                if not is_disk_full(getattr(error, "orig", error)):
                    raise
                if not last:
                    self.reserve.release()
        raise DiskFullError(self._home)

    def patient(self) -> Self:
        """The same database, for a run. To give up on a write would lose what it has paid for."""
        patient = copy.copy(self)
        patient._patience = RUN_OUTAGE_SECONDS
        return patient

    @property
    def clock(self) -> sa.ColumnElement[float]:
        """The database's time in seconds, on which workers agree even if their clocks do not."""
        if self.shared:
            return sa.literal_column("extract(epoch from clock_timestamp())::float8", sa.Double)
        return sa.literal_column("((julianday('now') - 2440587.5) * 86400.0)", sa.Double)

    def run(self, work: Callable[[sa.Connection], T], patience: float | None = None) -> T:
        """`work` in a transaction. It is done again if the connection drops, perhaps after it
        was committed, so it must bear repeating."""

        def transact() -> T:
            with self.engine.begin() as connection:
                return work(connection)

        deadline, pause = time.monotonic() + (self._patience if patience is None else patience), 0.0
        while True:
            try:
                result = self._with_reserve(transact)
            except sa.exc.DBAPIError as error:
                lost = error.connection_invalidated or isinstance(error, sa.exc.OperationalError)
                if not (self.shared and lost):
                    raise
                full = getattr(error.orig, "sqlstate", None) == _POSTGRES_FULL
                cause = "The database's disk is full." if full else "The database does not answer."
                if pause and time.monotonic() > deadline:
                    raise DatabaseDownError(cause) from error
                if pause and not self._away.is_set():
                    self._away.set()
                    logger.warning("%s Work waits for it, and keeps what it has.", cause)
            else:
                if pause and self._away.is_set():
                    self._away.clear()
                    logger.warning("The database is back.")
                return result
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


def take_turn(connection: sa.Connection, name: str) -> None:
    """Wait for the other transactions that have asked for `name`. It must come first in its own."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(name))))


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
    if ((found := _revision(connection)) or "") > tables.REVISION:
        raise UsageError("The runs were stored by a newer citewell. Upgrade it.")
    connection.rollback()
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # The driver starts no transaction for DDL, and a migration must be all or nothing.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    if found is None and connection.dialect.name == "sqlite":
        tables.metadata.create_all(connection)
        _VERSION.create(connection, checkfirst=True)
        connection.execute(_VERSION.insert().values(version_num=tables.REVISION))
    else:
        # Alembic is slow to import, and a first answer should not wait for it.
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "citewell.store:migrations")
        command.upgrade(config, "head")
    connection.commit()
