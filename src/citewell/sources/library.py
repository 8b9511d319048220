"""Everything that one piece of work may read, behind one question: what bears on this?"""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from citewell.domain.documents import Document, Passage
from citewell.domain.errors import ServiceError
from citewell.domain.options import Options
from citewell.domain.report import Usage
from citewell.evidence.index import PassageIndex
from citewell.evidence.ranking import Ranker
from citewell.net.urls import is_web
from citewell.reading.pool import ReaderPool
from citewell.sources.folder import Folder
from citewell.sources.providers.base import Hit, Query
from citewell.sources.web import Web
from citewell.store.record import Record

Ranking = Callable[[str, Sequence[PassageIndex], int], list[Passage]]

# Each run embeds a little more of a large folder, so that no answer waits for all of it.
EMBEDDING_SECONDS = 0.5


class Library:
    def __init__(
        self,
        options: Options,
        folders: Sequence[Folder],
        web: Web,
        ranker: Ranker,
        pool: ReaderPool,
        record: Record,
    ) -> None:
        self.ranker = ranker
        self._options = options
        self._folders = folders
        self._web = web
        self._pool = pool
        self._record = record
        self._pages = PassageIndex(None)
        self._indexing: dict[str, asyncio.Future[None]] = {}
        self._opening: asyncio.Task[None] | None = None

    def open(self, embedding_seconds: float | None = EMBEDDING_SECONDS) -> asyncio.Task[None]:
        """Start reading the folders and the given URLs. Searches wait for this to end."""
        if self._opening is None:
            self._opening = asyncio.create_task(self._open(embedding_seconds))
        return self._opening

    async def aclose(self) -> None:
        if self._opening:
            self._opening.cancel()
            await asyncio.gather(self._opening, *self._indexing.values(), return_exceptions=True)

    async def _open(self, embedding_seconds: float | None) -> None:
        progress = self._record.progress("search")
        earlier = [page for page in self._record.documents.values() if is_web(page.url)]
        await asyncio.gather(
            asyncio.to_thread(self.ranker.warm_up),
            *(self._index(page) for page in earlier),
            *(self._read(Hit(url=url)) for url in self._options.urls),
            self._update_folders(),
        )
        for folder in self._folders:
            await asyncio.to_thread(
                self.ranker.embed_missing, folder.index, embedding_seconds, progress
            )

    async def _update_folders(self) -> None:
        for folder in self._folders:
            self._record.note(*await folder.update(self._pool, self._record.progress("search")))

    async def search(self, query: str, limit: int) -> list[Passage]:
        """The best passages, however weak they are, once everything is embedded."""
        self.open(embedding_seconds=None)
        await self._search_web(query)
        found = await self._rank(self.ranker.search, query, limit)
        if not found:
            self.raise_if_outage()
        return found

    async def read(self, path_or_url: str) -> Document:
        if is_web(path_or_url):
            return await self._web.download(path_or_url)
        return await self._pool.read_file(Path(path_or_url).expanduser().resolve())

    def raise_if_outage(self) -> None:
        """Call when nothing was found: an outage must not pass for an empty result."""
        for problem in self._record.problems:
            if problem.kind == "search_failed":
                raise ServiceError(problem.message)
        unread = [p.message for p in self._record.problems if p.kind == "unreadable"]
        if unread and not self._record.documents and not any(len(f.index) for f in self._folders):
            raise ServiceError(f"Nothing could be read. {unread[0].rstrip('.')}.")

    async def evidence(self, query: str, limit: int) -> list[Passage]:
        """Only passages that bear on the query. Their documents are kept in the record."""

        async def call() -> tuple[Any, Usage]:
            found = await self._rank(self.ranker.evidence, query, limit)
            return [p.model_dump(mode="json") for p in found if self._keep(p)], Usage()

        pages = await self._search_web(query)
        # Rankings shift as pages arrive and embeddings fill in. A resumed run must see the same
        # passages, or its prompts would differ and be paid for again.
        request = ["ranking", query, limit, pages]
        return [Passage.model_validate(p) for p in await self._record.once(request, call)]

    async def _search_web(self, query: str) -> list[str]:
        """The URLs of the pages that the query led to."""
        if not self._options.search:
            return []
        hits = await self._web.search(Query(text=query, limit=self._options.results_per_query))
        return [page.url for page in await asyncio.gather(*map(self._read, hits)) if page]

    async def _read(self, hit: Hit) -> Document | None:
        if page := await self._web.read(hit):
            await self._index(page)
        return page

    async def _index(self, page: Document) -> None:
        if page.url not in self._indexing:
            adding = asyncio.to_thread(self._pages.add, page)
            self._indexing[page.url] = asyncio.ensure_future(adding)
        await self._indexing[page.url]

    async def _rank(self, ranking: Ranking, query: str, limit: int) -> list[Passage]:
        await self.open()
        indexes = [*(folder.index for folder in self._folders), self._pages]
        found = await asyncio.to_thread(ranking, query, indexes, limit)
        self._record.note(*self.ranker.problems)
        return found

    def _keep(self, passage: Passage) -> bool:
        """Keep the passage's document. False if the file changed after the run first kept it."""
        document = self._record.documents.get(passage.url)
        if document is None:
            index = next(f.index for f in self._folders if f.index.receipt(passage.url))
            document = self._record.keep(index.document(passage.url))
        return document.text[passage.start : passage.end] == passage.text
