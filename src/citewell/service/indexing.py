"""Keeping this machine's caches in step with the database, in the background.

A collection is indexed and embedded before it is asked, and text that was deleted through
another machine's server leaves the indexes here too.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from citewell.domain.errors import StorageError
from citewell.net.cache import sweep_pages
from citewell.onnx.models import LocalModels
from citewell.ranking.ranker import Ranker
from citewell.researcher.wiring import Wiring
from citewell.store.collections import Collections
from citewell.store.runs import Store

POLL_SECONDS = 2
RETRY_SECONDS = 30
SWEEP_SECONDS = 3600
STOP_SECONDS = 5

logger = logging.getLogger(__name__)


class _StoppedError(Exception):
    """The process is ending. The next one goes on from what is stored."""


@contextmanager
def indexing(wiring: Wiring, store: Store, ahead: bool) -> Iterator[None]:
    """Without `ahead`, for a process that does no runs, it only erases."""
    stopping, indexes, settings = (
        threading.Event(),
        wiring.collections(store.database),
        wiring.settings,
    )
    pruned: dict[str, int] = {}
    built: dict[str, int] = {}

    def check(doing: str, done: int, total: int) -> None:
        if stopping.is_set():
            raise _StoppedError

    def build() -> None:
        for own, revision in Collections(store.database).revisions().items():
            if built.get(own) != revision:
                # Noted first, so that one which fails does not hold up the rest. A run that
                # searches it tries again, and reports the cause.
                built[own] = revision
                collection = indexes.open(own)
                collection.fill(check)
                Ranker(LocalModels(settings, check)).embed_missing(collection.index, None, check)
                logger.info("Collection %s is indexed", own)

    def repeat(work: Callable[[], None], seconds: float) -> None:
        pause = 0.0
        while not stopping.wait(pause):
            try:
                work()
                pause = seconds
            except _StoppedError:
                return
            except StorageError as error:
                logger.warning("The indexes wait. %s", error)
                pause = POLL_SECONDS
            except Exception:
                logger.exception("The caches could not be brought up to date")
                pause = RETRY_SECONDS

    # Each has a thread, so that erasing never waits for a long indexing.
    chores: list[tuple[Callable[[], None], float]] = [
        (lambda: indexes.prune(pruned), POLL_SECONDS),
        (lambda: sweep_pages(settings.home, 3600 * settings.page_cache_hours), SWEEP_SECONDS),
        *[(build, POLL_SECONDS)] * ahead,
    ]
    threads = [
        threading.Thread(target=repeat, args=chore, name="citewell-caches", daemon=True)
        for chore in chores
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join(STOP_SECONDS)
