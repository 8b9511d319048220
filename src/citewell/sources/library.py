"""Everything that one piece of work may read, behind one question: what bears on this?"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from citewell.domain.documents import Document, Passage
from citewell.domain.drafts import Span
from citewell.domain.errors import ServiceError
from citewell.domain.options import Options
from citewell.domain.report import Column, Problem, Usage
from citewell.evidence.index import PassageIndex
from citewell.evidence.ranking import Ranker
from citewell.net.urls import is_web
from citewell.reading.passages import cut
from citewell.reading.pool import ReaderPool
from citewell.sources.catchall import Found
from citewell.sources.filters import admitted
from citewell.sources.folder import Folder
from citewell.sources.providers.base import Hit
from citewell.sources.shelves import Shelves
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
        self._shelves = Shelves(record)
        self._searches: set[asyncio.Task[list[Hit]]] = set()
        self._opening: asyncio.Task[None] | None = None

    @property
    def places(self) -> list[str]:
        """Which of "web", "papers" and "files" the run has. Given URLs count as the web."""
        has = {
            "web": "web" in self._web.kinds or self._options.urls or self._options.model_search,
            "papers": "papers" in self._web.kinds,
            "files": self._folders,
        }
        return [place for place, present in has.items() if present]

    def open(self, embedding_seconds: float | None = EMBEDDING_SECONDS) -> asyncio.Task[None]:
        """Start reading the folders and the given URLs. Searches wait for this to end."""
        if self._opening is None:
            self._opening = asyncio.create_task(self._open(embedding_seconds))
        return self._opening

    async def aclose(self) -> None:
        tasks: list[asyncio.Task[Any]] = [*self._searches, *filter(None, [self._opening])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._shelves.aclose()

    async def _open(self, embedding_seconds: float | None) -> None:
        progress = self._record.progress("search")
        earlier = [page for page in self._record.documents.values() if is_web(page.url)]
        await asyncio.gather(
            asyncio.to_thread(self.ranker.warm_up),
            *(self._shelves.add(page, bool(page.venue or page.doi)) for page in earlier),
            *(self._read(Hit(url=url), given=True) for url in self._options.urls),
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
        await self._search_web(query, self.places, page=1)
        found = await self._rank(self.ranker.search, query, limit, self.places)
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

    async def evidence(
        self, query: str, limit: int, where: Collection[str] | None = None, page: int = 1
    ) -> list[Passage]:
        """Only passages that bear on the query. Their documents are kept in the record.

        `where` picks among `places`, all of which are used if it names none. `page` is the page
        of search results to read; the ranking covers whatever has been read so far.
        """
        places = [place for place in self.places if place in (where or ())] or self.places
        pages = await self._search_web(query, places, page)
        ranking = partial(self._rank, self.ranker.evidence, query, limit, places)
        return await self._journalled([query, limit, pages, places, page], ranking)

    async def records(
        self, question: str, context: str, conditions: Sequence[str], columns: Sequence[Column]
    ) -> list[tuple[Found, list[Document]]]:
        """CatchAll's records, each with those of its cited pages that could be read.

        The pages are kept in the record and shelved. There are none unless CatchAll was chosen.
        """
        return []

    async def evidence_so_far(self, query: str, limit: int) -> list[Passage]:
        """Like `evidence`, without searching any further."""
        ranking = partial(self._rank, self.ranker.evidence, query, limit, self.places)
        return await self._journalled([query, limit], ranking)

    async def within(
        self, document: Document, query: str, limit: int, seen: Collection[Span]
    ) -> list[Passage]:
        """The best passages of one kept document, other than those `seen`."""

        def rank() -> list[Passage]:
            with closing(PassageIndex(None)) as index:
                index.add(document)
                found = self.ranker.search(query, [index], limit + len(seen)) or cut(document)
            return [passage for passage in found if Span.of(passage) not in seen][:limit]

        request = [document.url, query, limit, len(seen)]
        return await self._journalled(request, partial(asyncio.to_thread, rank))

    async def _journalled(
        self, request: object, rank: Callable[[], Awaitable[list[Passage]]]
    ) -> list[Passage]:
        """Rankings shift as pages arrive and embeddings fill in. A resumed run must see the same
        passages, or its prompts would differ and be paid for again."""

        async def call() -> tuple[Any, Usage]:
            return [p.model_dump(mode="json") for p in await rank() if self._keep(p)], Usage()

        passages = map(Passage.model_validate, await self._record.once(["ranking", request], call))
        return [passage for passage in passages if not self.retracted(passage.url)]

    async def add_url(self, url: str) -> Document | None:
        """Read and index one more page. None if it is unreadable, filtered out or retracted."""
        url = url.strip()
        hit = admitted(self._options.filters, Hit(url=url)) if is_web(url) else None
        if hit is None:
            cause = "it is not among the sites asked for" if is_web(url) else "it is not a web page"
            self._record.note(Problem(kind="unreadable", message=f"{url}: {cause}"))
            return None
        document = await self._read(hit)
        return None if document is None or self.retracted(document.url) else document

    def usable_documents(self) -> list[Document]:
        """All that the run has kept, except retracted papers."""
        return [d for url, d in sorted(self._record.documents.items()) if not self.retracted(url)]

    def retracted(self, url: str) -> bool:
        """A later search can flag a paper whose passages were handed out before."""
        document = self._record.documents.get(url)
        return document is not None and self._web.retractions.cover(document)

    async def _search_web(self, query: str, places: Sequence[str], page: int) -> list[str]:
        """The URLs of the pages that the query led to."""
        if self._web.kinds.isdisjoint(places):
            return []
        search = asyncio.create_task(self._web.search(query, places, page))
        self._searches.add(search)
        search.add_done_callback(self._searches.discard)
        documents = await asyncio.gather(*(self._read(hit, query) for hit in await search))
        if "papers" in self._web.kinds and self._searches:
            # A search that is still under way may flag one of these papers as retracted.
            await asyncio.wait(self._searches)
        return [document.url for document in documents if document]

    async def _read(self, hit: Hit, query: str = "", given: bool = False) -> Document | None:
        if document := await self._web.read(hit, given=given):
            await self._shelves.add(document, hit.paper, query)
        return document

    async def _rank(
        self, ranking: Ranking, query: str, limit: int, places: Sequence[str]
    ) -> list[Passage]:
        await self.open()
        await self._shelves.withdraw(self.retracted)
        indexes = [folder.index for folder in self._folders if "files" in places]
        # An added page is on the web shelf even in a run that does not search the web.
        indexes += self._shelves.indexes(None if places == self.places else places)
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
