"""Following runs' events in the database. However many clients watch, it is asked once a tick."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field

from citewell.domain.errors import CitewellError
from citewell.store import credentials, log
from citewell.store.database import Database, DatabaseDownError

TICK_SECONDS = 0.1
RETRY_SECONDS = 1.0

logger = logging.getLogger(__name__)


class AccessEndedError(CitewellError):
    def __init__(self) -> None:
        super().__init__("The key or the session is no longer valid. The run itself goes on.")


@dataclass
class _Run:
    entries: list[log.LoggedEvent] = field(default_factory=list)  # the nth is number n
    watchers: Counter[str | None] = field(default_factory=Counter)  # by their credentials
    lapsed: set[str] = field(default_factory=set)  # of those, at the last reading
    gone: bool = False
    read_at: int = 0  # the last tick in which it was read
    news: asyncio.Event = field(default_factory=asyncio.Event)
    awaited: bool = False  # someone waits for the next reading, even if it brings nothing


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._runs: dict[str, _Run] = {}
        self._tick = 0
        self._polling: asyncio.Task[None] | None = None
        self._closed = False

    @property
    def watchers(self) -> int:
        return sum(run.watchers.total() for run in self._runs.values())

    def close(self) -> None:
        """End every stream. Its client can go on at another server."""
        self._closed = True
        for run in self._runs.values():
            run.news.set()

    async def follow(
        self, run_id: str, after: int, idle_seconds: float, credential: str | None = None
    ) -> AsyncGenerator[list[log.LoggedEvent], None]:
        """The events after that number, in batches, until the run has ended or is paused.

        An empty batch means that `idle_seconds` have passed. Once the `credential` lapses,
        `AccessEndedError` comes in place of any later event.
        """
        run = self._runs.setdefault(run_id, _Run())
        run.watchers[credential] += 1
        joined = self._tick
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            while not (self._closed or run.gone):
                # What was read before this client came may end in a pause that is now over.
                if run.read_at <= joined:
                    run.awaited = True
                elif credential in run.lapsed:
                    raise AccessEndedError
                elif batch := run.entries[after:]:
                    after += len(batch)
                    yield batch
                    continue
                elif run.entries and run.entries[-1].data["kind"] == "finished":
                    return
                try:
                    await asyncio.wait_for(run.news.wait(), idle_seconds)
                except TimeoutError:
                    yield []
        finally:
            run.watchers -= Counter([credential])
            if not run.watchers:
                del self._runs[run_id]

    async def _poll(self) -> None:
        while watched := dict(self._runs):
            self._tick += 1
            after = {run_id: len(run.entries) for run_id, run in watched.items()}
            used = {each for run in watched.values() for each in run.watchers if each is not None}
            try:
                found, lapsed = await asyncio.to_thread(self._read, after, used)
            except DatabaseDownError:  # the database has logged it
                continue
            except Exception:
                logger.exception("Events could not be read")
                await asyncio.sleep(RETRY_SECONDS)
                continue
            for run_id, run in watched.items():
                run.read_at, run.gone = self._tick, run_id not in found
                run.entries += found.get(run_id, [])
                run.lapsed = lapsed.intersection(run.watchers)
                if run.awaited or run.gone or run.lapsed or found[run_id]:
                    news, run.news, run.awaited = run.news, asyncio.Event(), False
                    news.set()
            await asyncio.sleep(TICK_SECONDS)

    def _read(
        self, after: dict[str, int], used: set[str]
    ) -> tuple[dict[str, list[log.LoggedEvent]], set[str]]:
        """In this order, so that nobody is sent an event that is newer than their revocation."""
        return log.read(self._database, after), credentials.lapsed(self._database, used)
