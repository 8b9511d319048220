"""Taking what was deleted out of a SQLite file and its log, and giving the space back."""

import logging
import sqlite3
import time
from pathlib import Path

from citewell.domain.errors import is_disk_full

# A file is written anew up to this size. Writers wait meanwhile, so a larger one only drops its
# free pages.
MOST_REWRITTEN_BYTES = 256 * 2**20
READERS_SECONDS = 10

logger = logging.getLogger(__name__)


def compact(connection: sqlite3.Connection, path: Path) -> None:
    """`secure_delete` alone misses the copies that rows leave behind when pages are split."""
    pages, free, size, shrinks, patience = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size", "auto_vacuum", "busy_timeout")
    )
    try:
        # A file from an earlier release can drop pages only once it has been written anew.
        if not shrinks or (pages - free) * size <= MOST_REWRITTEN_BYTES:
            _rewrite(connection, path)
        connection.executescript("PRAGMA incremental_vacuum")
    except sqlite3.OperationalError as error:
        if not is_disk_full(error):
            raise
        logger.warning("There is no room to shrink %s. The next deletion tries again.", path)
    connection.execute(f"PRAGMA busy_timeout = {READERS_SECONDS * 1000}")
    try:
        _empty_log(connection, path)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {patience}")


def _rewrite(connection: sqlite3.Connection, path: Path) -> None:
    try:
        connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    except sqlite3.OperationalError as error:
        if not is_disk_full(error):
            raise
        logger.warning("There is no room to rewrite %s. The next deletion tries again.", path)


def _empty_log(connection: sqlite3.Connection, path: Path) -> None:
    deadline = time.monotonic() + READERS_SECONDS
    # SQLite waits for readers by itself, but not for another checkpoint.
    while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        if time.monotonic() > deadline:
            logger.warning(
                "Another program is reading %s, so deleted text stays there until the next "
                "deletion, or until all have closed it.",
                path,
            )
            return
        time.sleep(0.05)
