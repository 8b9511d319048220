"""Putting one query to several providers, and going on without those that fail."""

import asyncio
from collections.abc import Collection
from typing import Any

from citewell.domain.errors import KeyRejectedError, ServiceError
from citewell.domain.options import Options
from citewell.domain.report import Problem, Usage
from citewell.settings import Settings
from citewell.sources.providers.base import Hit, Query
from citewell.sources.providers.service import Service
from citewell.store.record import Record


class _NothingFoundError(Exception):
    """Keeps an outage out of the journal, so that a resumed run tries again."""


class Providers:
    def __init__(self, options: Options, settings: Settings, record: Record) -> None:
        self._record = record
        self._alone = not (options.docs or options.uploads or options.urls or options.catchall)
        # On one machine, the providers' own pacing covers every process.
        leases = record.leases if settings.database_url else None
        self._services = [
            Service(name, settings, lambda message: record.say("search", message), leases)
            for name in options.search
        ]
        self.kinds: set[str] = {service.kind for service in self._services}

    async def aclose(self) -> None:
        for service in self._services:
            await service.aclose()

    async def search(self, query: Query, kinds: Collection[str]) -> list[list[Hit]]:
        """The ranking of each provider that found something. One that fails is noted."""
        services = {service.name: service for service in self._services if service.kind in kinds}
        answered = asyncio.Event()

        async def call() -> tuple[Any, Usage]:
            async with asyncio.TaskGroup() as group:
                tasks = {
                    name: group.create_task(self._ask(service, query, answered))
                    for name, service in services.items()
                }
            if names := [name for name, task in tasks.items() if task.result()]:
                return names, Usage()
            raise _NothingFoundError

        # A provider that was down may be back when the run resumes. Its results would change the
        # prompts, which would be paid for again, so who answered is journalled too.
        request = ["answered", list(services), query.model_dump(mode="json")]
        try:
            names = await self._record.once(request, call)
        except _NothingFoundError:
            rejections = [s.rejection for s in self._services if s.rejection]
            if self._alone and rejections and len(rejections) == len(self._services):
                raise KeyRejectedError(" ".join(rejections)) from None
            return []
        return [await self._ask(services[name], query, answered) for name in names]

    async def _ask(self, service: Service, query: Query, answered: asyncio.Event) -> list[Hit]:
        async def call() -> tuple[Any, Usage]:
            hits = await service.search(query, answered)
            return [hit.model_dump(mode="json") for hit in hits], Usage(searches=1)

        request = ["search", service.name, query.model_dump(mode="json")]
        try:
            hits = [Hit.model_validate(hit) for hit in await self._record.once(request, call)]
        except (ServiceError, KeyRejectedError) as error:
            # A lone provider's rejected key ends the run, and is reported as that.
            if not (service.rejection and self._alone and len(self._services) == 1):
                self._record.note(Problem(kind="search_failed", message=str(error)))
            return []
        if hits:
            answered.set()
        return hits
