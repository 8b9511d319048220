"""Searching the web and reading what is found, each search and each page once."""

import asyncio
from collections.abc import Sequence
from typing import Any

from citewell.domain.documents import Document
from citewell.domain.errors import ServiceError, UnreadableError
from citewell.domain.report import Problem, Usage
from citewell.net.fetch import Fetcher
from citewell.net.guard import RefusedAddressError
from citewell.net.urls import canonical
from citewell.reading.pool import ReaderPool
from citewell.settings import Settings
from citewell.sources.providers.base import Hit, Query
from citewell.sources.providers.service import Service
from citewell.sources.walls import refuse_wall
from citewell.store.record import Record

MIN_SNIPPET_CHARACTERS = 80


class Web:
    def __init__(
        self, providers: Sequence[str], settings: Settings, pool: ReaderPool, record: Record
    ) -> None:
        self._pool = pool
        self._record = record
        self._fetcher = Fetcher(settings)
        self._services = [
            Service(name, settings, lambda message: record.say("search", message))
            for name in providers
        ]

    async def aclose(self) -> None:
        for service in self._services:
            await service.aclose()

    async def search(self, query: Query) -> list[Hit]:
        """What every provider finds. One that fails is noted as a problem."""
        found = await asyncio.gather(*(self._ask(service, query) for service in self._services))
        return [hit for hits in found for hit in hits]

    async def _ask(self, service: Service, query: Query) -> list[Hit]:
        async def call() -> tuple[Any, Usage]:
            self._record.say("search", f"Searching {service.name}: {query.text}")
            hits = await service.search(query)
            return [hit.model_dump(mode="json") for hit in hits], Usage(searches=1)

        try:
            request = ["search", service.name, query.model_dump(mode="json")]
            return [Hit.model_validate(hit) for hit in await self._record.once(request, call)]
        except ServiceError as error:
            self._record.note(Problem(kind="search_failed", message=str(error)))
            return []

    async def read(self, hit: Hit) -> Document | None:
        """The page behind a hit, kept in the record. One that cannot be read is noted."""

        async def call() -> tuple[Any, Usage]:
            try:
                document = await self.download(hit.url)
            except UnreadableError as error:
                self._record.note(Problem(kind="unreadable", message=f"{hit.url}: {error}"))
                if (
                    isinstance(error, RefusedAddressError)
                    or len(hit.snippet) < MIN_SNIPPET_CHARACTERS
                ):
                    return None, Usage()
                return self._record.keep(await self._snippet(hit)).url, Usage()
            self._record.say("search", f"Read {document.url}")
            return self._record.keep(document).url, Usage(pages=1)

        url = await self._record.once(["page", canonical(hit.url)], call)
        return self._record.documents[url] if url else None

    async def download(self, url: str) -> Document:
        page = await self._fetcher.fetch(url)
        document = await self._pool.read_bytes(page.body, page.url, page.content_type)
        try:
            refuse_wall(document)
        except UnreadableError:
            await self._fetcher.forget(url)
            raise
        return document.model_copy(update={"retrieved_at": page.retrieved_at})

    async def _snippet(self, hit: Hit) -> Document:
        text = hit.snippet.encode(errors="replace")
        document = await self._pool.read_bytes(text, hit.url, "text/plain; charset=utf-8")
        details = {"title": hit.title or hit.url, "published": hit.published, "read": "snippet"}
        return document.model_copy(update=details)
