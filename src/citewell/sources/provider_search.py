"""Putting one query to several providers, and going on without those that fail."""

import asyncio
from collections.abc import Callable, Collection
from typing import Any

from citewell.domain.errors import KeyRejectedError, ServiceError
from citewell.domain.options import Options
from citewell.domain.report import Problem, Usage
from citewell.settings import Settings
from citewell.sources.providers.base import CitationQuery, Hit, Query, ThrottledError
from citewell.sources.providers.service import SearchService
from citewell.store.record import Record

# The subjects that a query may belong to. It blocks.
Classify = Callable[[str], set[str]]

THROTTLED = "throttled"


class _NothingFoundError(Exception):
    """Keeps an outage out of the journal, so that a resumed run tries again."""


class Providers:
    def __init__(self, options: Options, settings: Settings, record: Record) -> None:
        self._record = record
        self._alone = not (options.has_files or options.urls or options.catchall)
        # On one machine, the providers' own pacing covers every process.
        leases = record.leases if settings.database_url else None
        self._services = [
            SearchService(name, settings, lambda message: record.say("search", message), leases)
            for name in options.search
        ]
        self.kinds: set[str] = {service.kind for service in self._services}
        if len(self._services) > 1 or not self._alone or options.model_search:
            for service in self._services:
                service.share_the_work()
        self.follow_citations = any(service.follows_citations for service in self._services)
        self._tried: set[str] = set()
        self._replied = False  # to any query, even with nothing
        self._unanswered: set[str] = set()  # queries to which nobody has replied

    async def aclose(self) -> None:
        for service in self._services:
            await service.aclose()

    def tried(self, url: str) -> bool:
        """Whether a provider that counts its requests has asked for the page itself."""
        return url in self._tried

    def note_outage(self) -> None:
        """Call when nothing was found. Throttling that left a query without any reply is why."""
        notes = [p.message for p in self._record.problems if p.kind == THROTTLED]
        if notes and (self._unanswered or not self._replied):
            self._record.note(Problem(kind="search_failed", message=" ".join(notes)))

    async def search(
        self, query: Query, kinds: Collection[str], classify: Classify | None = None
    ) -> list[list[Hit]]:
        """The ranking of each provider that found something. One that fails is noted."""
        services = {service.name: service for service in self._services if service.kind in kinds}
        if isinstance(query, CitationQuery):
            services = {name: each for name, each in services.items() if each.follows_citations}
        answered = asyncio.Event()

        async def call() -> tuple[Any, Usage]:
            suited = await _suited(list(services.values()), query.text, classify)
            self._unanswered.add(query.text)
            async with asyncio.TaskGroup() as group:
                tasks = {s.name: group.create_task(self._ask(s, query, answered)) for s in suited}
            found = {name: task.result() for name, task in tasks.items()}
            if _need_screening(suited, found):
                for service in services.values():
                    if service.reports_retractions:
                        found[service.name] = await self._ask(service, query, answered)
            if names := [name for name in services if found.get(name)]:
                return names, Usage()
            raise _NothingFoundError

        # A provider that was down may be back when the run resumes. Its results would change the
        # prompts, which would be paid for again, so who answered is journalled too.
        request: list[Any] = ["answered", list(services), query.model_dump(mode="json")]
        # Unless the run was resumed in order to try the failed ones again.
        request += [retries] if (retries := self._record.search_retries) else []
        try:
            names = await self._record.once(request, call)
        except _NothingFoundError:
            rejections = [s.rejection for s in self._services if s.rejection]
            if self._alone and rejections and len(rejections) == len(self._services):
                raise KeyRejectedError(" ".join(rejections)) from None
            return []
        return [await self._ask(services[name], query, answered) for name in names]

    async def _ask(
        self, service: SearchService, query: Query, answered: asyncio.Event
    ) -> list[Hit]:
        async def call() -> tuple[Any, Usage]:
            self._record.admit_search()
            hits = await service.search(query, answered)
            return [hit.model_dump(mode="json") for hit in hits], Usage(searches=1)

        request = ["search", service.name, query.model_dump(mode="json")]
        try:
            hits = [Hit.model_validate(hit) for hit in await self._record.once(request, call)]
        except (ServiceError, KeyRejectedError) as error:
            # A lone provider's rejected key ends the run, and is reported as that.
            if not (service.rejection and self._alone and len(self._services) == 1):
                self._note(service, error)
            return []
        self._replied = True
        self._unanswered.discard(query.text)
        if service.reads_pages:
            self._tried.update(hit.url for hit in hits)
        while service.setbacks:
            self._note(service, service.setbacks.pop(0), otherwise="unreadable")
        if hits:
            answered.set()
        return hits

    def _note(
        self, service: SearchService, error: Exception, otherwise: str = "search_failed"
    ) -> None:
        # With no key to reject, a rejection is the end of what the service gives away.
        throttled = isinstance(error, ThrottledError | KeyRejectedError)
        is_note = throttled and (service.optional or otherwise != "search_failed")
        self._record.note(Problem(kind=THROTTLED if is_note else otherwise, message=str(error)))


def _need_screening(asked: list[SearchService], found: dict[str, list[Hit]]) -> bool:
    """Whether a general catalogue gave papers, and nobody was asked who knows of retractions."""
    general = (hit for service in asked if not service.subjects for hit in found[service.name])
    return any(hit.doi for hit in general) and not any(s.reports_retractions for s in asked)


async def _suited(
    services: list[SearchService], text: str, classify: Classify | None
) -> list[SearchService]:
    """Without the catalogues of other subjects, unless that would leave nobody to ask."""
    if classify is None or len(services) == 1 or not any(s.subjects for s in services):
        return services
    subjects = await asyncio.to_thread(classify, text)
    return [s for s in services if not s.subjects or s.subjects & subjects] or services
