"""A SQLite file that is only a cache: threads and processes share it, and damage empties it."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from citewell.domain.errors import CitewellError, DiskFullError, is_disk_full
from citewell.store.compacting import compact

BUSY_SECONDS = 120
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CONDEMNED = "damaged"
# Each document's commit rewrites the same pages, so a longer log saves copying them many times.
_TUNING = (
    "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000; PRAGMA cache_size = -16000"
)


class CacheDatabase:
    """`discarded` says why an existing file was replaced by an empty one, if it was.

    A full check takes time in proportion to the file, so a seal beside it records the file's
    size and time after each write, and the check runs only when something else has changed them.
    """

    def __init__(self, path: Path | None, schema: str, version: int) -> None:
        self.discarded: str | None = None
        self._path, self._schema, self._version = path, schema, version
        self._lock = threading.RLock()
        self._sealed: str | None = None
        if path is None:
            self._connection = self._connect(":memory:")
            self._create()
            self._close = weakref.finalize(self, _close, self._connection, self._lock, None)
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock"):
                self._open(path)
        except (OSError, sqlite3.Error) as error:
            if is_disk_full(error):
                raise DiskFullError(path.parent) from None
            raise CitewellError(
                f"Cannot open the index {path} ({error}). Point CITEWELL_HOME at a writable folder."
            ) from None
        # Closing moves the log into the file, so it must be sealed even if nobody calls `close`.
        self._close = weakref.finalize(self, _close, self._connection, self._lock, path)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._connection
            except (OSError, sqlite3.DatabaseError) as error:
                if is_disk_full(error):
                    raise DiskFullError(self._path or "temporary files") from None
                if isinstance(error, OSError):
                    raise
                if self._path and _is_damage(error):
                    _seal_of(self._path).write_text(_CONDEMNED)
                    raise CitewellError(
                        f"The index {self._path} is damaged. Run the command again to rebuild it."
                    ) from None
                raise CitewellError(f"Cannot use the index {self._path}: {error}") from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.reading() as connection:
            with connection:
                # A transaction that began as a reader could not wait for another process's write.
                connection.execute("BEGIN IMMEDIATE")
                yield connection
            if self._path:
                self._sealed = _seal(self._path, unless=self._sealed)

    def compact(self) -> None:
        """Take what was deleted out of the file and its log."""
        if self._path:
            with self.reading() as connection:
                compact(connection, self._path)
                self._sealed = _seal(self._path, unless=self._sealed)

    def extend(self, schema: str) -> None:
        """Run statements with IF NOT EXISTS, for what files of the same version may lack."""
        with self.reading() as connection:
            connection.executescript(schema)

    def close(self) -> None:
        self._close()

    def _open(self, path: Path) -> None:
        if path.exists():
            self._connection = self._connect(path)
            self.discarded = self._fault(path)
            if not self.discarded:
                self._connection.executescript(_TUNING)
                return
            self._connection.close()
        for suffix in ("", "-wal", "-shm", ".seal"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        self._connection = self._connect(path)
        self._create()
        self._connection.executescript(f"PRAGMA journal_mode = WAL; {_TUNING}")

    def _fault(self, path: Path) -> str | None:
        seal = _seal_of(path)
        sealed = seal.read_text(errors="replace") if seal.exists() else None
        try:
            (version,) = self._connection.execute("PRAGMA user_version").fetchone()
            if sealed == _CONDEMNED or not version:
                return "was damaged"
            if version != self._version:
                return "was made by another version of citewell"
            if sealed != (signature := _signature(path)):
                if self._connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    return "was damaged"
                seal.write_text(signature)
        except sqlite3.DatabaseError as error:
            if _is_damage(error) or error.sqlite_errorcode == sqlite3.SQLITE_ERROR:
                return "was damaged"
            raise
        return None

    def _create(self) -> None:
        self._connection.executescript(
            f"BEGIN; {self._schema}; PRAGMA user_version = {self._version}; COMMIT"
        )

    @staticmethod
    def _connect(path: Path | str) -> sqlite3.Connection:
        return sqlite3.connect(
            path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )


def _close(connection: sqlite3.Connection, lock: "threading.RLock", path: Path | None) -> None:
    with lock:
        connection.close()
        if path:
            with suppress(OSError):  # without a seal, the file is checked when it is next opened
                _seal(path)


def _seal(path: Path, unless: str | None = None) -> str | None:
    """Record the file's signature and return it. A deleted or condemned file gets no seal."""
    if not path.exists():
        return None
    seal, signature = _seal_of(path), _signature(path)
    if signature != unless and not (seal.exists() and seal.read_bytes() == _CONDEMNED.encode()):
        seal.write_text(signature)
    return signature


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE


def _seal_of(path: Path) -> Path:
    return Path(f"{path}.seal")


def _signature(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
