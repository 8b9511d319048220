"""One provider in one run: its results made uniform, and when to stop asking it."""

import asyncio
import re
import time
from collections.abc import Callable
from urllib.parse import unquote

from citewell.domain.errors import CitewellError, KeyRejectedError, ServiceError
from citewell.net.retry import TransientError
from citewell.net.urls import host_of, is_web
from citewell.settings import Settings
from citewell.sources import dates
from citewell.sources.filters import admitted
from citewell.sources.providers.base import Hit, Query
from citewell.sources.providers.connection import Connection, Endpoint, without_keys
from citewell.sources.retractions import marked_retracted
from citewell.store.leases import Leases

FAILURES_BEFORE_SUSPENSION = 3
SUSPENSION_SECONDS = 120.0
# Once another provider has answered, how long this one may go on failing, or stay silent.
FAILING_SECONDS = 4.0
SILENT_SECONDS = 12.0
TICK_SECONDS = 0.1


class Service:
    def __init__(
        self,
        name: str,
        settings: Settings,
        say: Callable[[str], None],
        leases: Leases | None = None,
    ) -> None:
        self._endpoint = Endpoint(name, settings, say, leases)
        self.name = name
        self.kind = self._endpoint.provider.kind
        self.rejection: str | None = None  # why its key is of no more use
        self._failures = 0
        self._suspended_until = 0.0

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    async def search(self, query: Query, answered: asyncio.Event | None = None) -> list[Hit]:
        """`answered` is set when the run has other results, and need not wait long for these."""
        self._raise_if_stopped()
        self._endpoint.say(f"Searching {self.name}: {query.text}")
        connection = Connection(self._endpoint)
        asking = asyncio.create_task(self._ask(query, connection))
        failing = silent = 0.0
        try:
            while not (await asyncio.wait([asking], timeout=TICK_SECONDS))[0]:
                # A request that is on its way may be paid for, so it is left to arrive.
                if not connection.waiting:
                    self._raise_if_stopped()
                if answered and answered.is_set():
                    failing += TICK_SECONDS if connection.trouble else 0
                    silent += TICK_SECONDS if connection.waiting else 0
                if failing > FAILING_SECONDS or silent > SILENT_SECONDS:
                    self._suspend(SUSPENSION_SECONDS)
                    slow = f"{self.name} was much slower than the other providers."
                    raise ServiceError(str(connection.trouble or slow))
            return asking.result()
        finally:
            asking.cancel()
            await asyncio.gather(asking, return_exceptions=True)

    async def _ask(self, query: Query, connection: Connection) -> list[Hit]:
        try:
            hits = await self._results(query, connection)
        except KeyRejectedError as error:
            self.rejection = str(error)
            raise
        except ServiceError as error:
            self._failures += 1
            if isinstance(error, TransientError) and error.retry_after:
                self._suspend(error.retry_after)
            if self._failures >= FAILURES_BEFORE_SUSPENSION:
                self._suspend(SUSPENSION_SECONDS)
            raise
        self._failures = 0
        return hits

    async def _results(self, query: Query, connection: Connection) -> list[Hit]:
        try:
            found = await self._endpoint.provider.search(query, connection)
            hits = [self._tidy(hit) for hit in found if is_web(hit.url) and host_of(hit.url)]
        except (ServiceError, KeyRejectedError):
            raise
        except ValueError:
            raise ServiceError(f"{self.name} sent a reply that is not a search result.") from None
        except Exception as error:  # noqa: BLE001 - a plug-in's fault costs only its own results
            kind = "" if isinstance(error, CitewellError) else f"{type(error).__name__}: "
            raise ServiceError(without_keys(f"{self.name} failed: {kind}{error}")) from None
        # A service that cannot filter may send more than was asked, of which some will pass.
        return sorted(hits, key=lambda hit: admitted(query, hit) is None)[: query.limit]

    def _tidy(self, hit: Hit) -> Hit:
        doi = re.search(r"10\.\d{4,9}/\S+", unquote(hit.doi or "").lower())
        return hit.model_copy(
            update={
                "title": " ".join(hit.title.split()),
                "published": dates.iso(hit.published),
                "doi": doi and doi.group(),
                "full_text": list(dict.fromkeys(filter(is_web, hit.full_text))),
                "retracted": hit.retracted or marked_retracted(hit.title),
                "paper": self.kind == "papers",
            }
        )

    def _suspend(self, seconds: float) -> None:
        self._suspended_until = max(self._suspended_until, time.monotonic() + seconds)

    def _raise_if_stopped(self) -> None:
        if self.rejection:
            raise KeyRejectedError(self.rejection)
        if time.monotonic() < self._suspended_until:
            raise ServiceError(f"{self.name} kept failing, so later searches went without it.")
