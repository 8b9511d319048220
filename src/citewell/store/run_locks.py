"""The files by which one process at a time works on a run. Each is there only while it is held."""

from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import BaseFileLock

from citewell.store.database import Database
from citewell.store.tables import runs


def release(lock: BaseFileLock) -> None:
    """Unlinked first: whoever waits on the file then sees that, and makes a new one."""
    with suppress(PermissionError):  # on Windows, where releasing it removes the file
        Path(lock.lock_file).unlink(missing_ok=True)
    lock.release()


def sweep(home: Path, database: Database) -> None:
    """Remove those of deleted runs, which a killed process or an earlier release has left."""
    # Listed first, so that the lock of a run that begins meanwhile is not among them.
    if found := list((home / "locks").glob("*")):
        kept = {run_id for (run_id,) in database.rows(sa.select(runs.c.id))}
        for path in found:
            if path.name.partition(".")[0] not in kept:
                path.unlink(missing_ok=True)
