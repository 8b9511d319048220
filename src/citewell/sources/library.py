"""Everything that one piece of work may read, behind one question: what bears on this?"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from citewell.domain.documents import COLLECTION, UPLOAD, Document, Origin, Passage
from citewell.domain.drafts import Span
from citewell.domain.errors import ConflictError, ServiceError
from citewell.domain.options import Options
from citewell.domain.report import Usage, unread_parts
from citewell.net.failures import PageError
from citewell.net.urls import is_web
from citewell.ranking import lookup
from citewell.ranking.index import PassageIndex, cards_of
from citewell.ranking.ranker import Ranker
from citewell.reading.passages import cut
from citewell.reading.pool import ReaderPool
from citewell.sources.collection import CollectionIndex
from citewell.sources.folder import Folder
from citewell.sources.online import Online
from citewell.sources.providers.base import Hit
from citewell.store.record import Record

Ranking = Callable[[str, Sequence[PassageIndex], int], list[Passage]]

# Each run embeds a little more of a folder, so that no answer waits for all of it.
EMBEDDING_SECONDS = 0.5


def portable(document: Document) -> bool:
    """Whether it is searched among a run's own documents, and not through a folder's index."""
    return is_web(document.url) or document.url.startswith(UPLOAD)


class Library:
    def __init__(
        self,
        options: Options,
        folders: Sequence[Folder | CollectionIndex],
        online: Online,
        ranker: Ranker,
        pool: ReaderPool,
        record: Record,
    ) -> None:
        self._ranker = ranker
        self._options = options
        self._folders = folders
        self._online = online
        self._web = online.web
        self._pool = pool
        self._record = record
        self._opening: asyncio.Task[None] | None = None
        self._warming: asyncio.Task[None] | None = None

    @property
    def places(self) -> list[str]:
        """Which of "web", "papers" and "files" the run has. Given URLs count as the web."""
        options = self._options
        has = {
            "web": "web" in self._web.kinds
            or options.urls
            or options.model_search
            or options.catchall,
            "papers": "papers" in self._web.kinds,
            "files": self._folders or self._options.uploads,
        }
        return [place for place, present in has.items() if present]

    def open(self, embedding_seconds: float | None = EMBEDDING_SECONDS) -> asyncio.Task[None]:
        """Start reading the folders and the given URLs. Searches wait for this to end."""
        if self._opening is None:
            self._opening = asyncio.create_task(self._open(embedding_seconds))
        return self._opening

    def warm_up(self) -> None:
        """Start the parsers for web pages, so that they are ready when the first search is."""
        if self._web.kinds and self._warming is None:
            self._warming = asyncio.create_task(self._pool.warm_up())

    async def aclose(self) -> None:
        tasks = list(filter(None, [self._warming, self._opening]))
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _opened(self) -> None:
        await asyncio.shield(self.open())  # one researcher's deadline must not end it for all

    async def _open(self, embedding_seconds: float | None) -> None:
        progress = self._record.progress("search")
        earlier = [page for page in self._record.documents.values() if portable(page)]
        for page in earlier:
            name = page.url if is_web(page.url) else unquote(page.url.rpartition("/")[2])
            self._record.note(*unread_parts(name, page))
        await asyncio.gather(
            asyncio.to_thread(self._ranker.warm_up),
            *(self._online.indexes.add(page, bool(page.venue or page.doi)) for page in earlier),
            *(self._online.indexes.read(Hit(url=url), given=True) for url in self._options.urls),
            self._update_folders(),
        )
        for folder in self._folders:
            await asyncio.to_thread(
                self._ranker.embed_missing, folder.index, embedding_seconds, progress
            )

    async def _update_folders(self) -> None:
        for folder in self._folders:
            self._record.note(*await folder.update(self._pool, self._record.progress("search")))

    async def search(self, query: str, limit: int) -> list[Passage]:
        """The best passages, however weak they are, once everything is embedded."""
        self.open(embedding_seconds=None)
        await self._online.pages(query)
        found = await self._rank(self._ranker.search, query, limit, self.places)
        if not found:
            self.raise_if_outage()
        return found

    async def read(self, path_or_url: str) -> Document:
        if is_web(path_or_url):
            return await self._web.download(path_or_url)
        if path_or_url.startswith(COLLECTION):
            await self._opened()
            return await asyncio.to_thread(self._indexed, path_or_url)
        return await self._pool.read_file(Path(path_or_url).expanduser().resolve())

    def raise_if_outage(self) -> None:
        """Call when nothing was found: an outage must not pass for an empty result."""
        self._web.note_outage()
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
        pages = await self._online.pages(query, page, places)
        ranking = partial(self._rank, self._ranker.evidence, query, limit, places)
        return await self._journalled([query, limit, pages, places, page], ranking)

    async def evidence_so_far(self, query: str, limit: int) -> list[Passage]:
        """Like `evidence`, without searching any further."""
        ranking = partial(self._rank, self._ranker.evidence, query, limit, self.places)
        return await self._journalled([query, limit], ranking)

    async def documents(self) -> list[Origin]:
        """The user's own: the uploads, then the folders' files. It waits until they are read."""
        await self._opened()
        indexes = [*self._online.indexes.of(["files"]), *(f.index for f in self._folders)]
        return await asyncio.to_thread(_origins, indexes)

    async def given_pages(self) -> list[str]:
        """The URLs under which the pages that the user gave are kept, if they could be read."""
        await self._opened()
        read = (self._online.indexes.read(Hit(url=url), given=True) for url in self._options.urls)
        return list(dict.fromkeys(page.url for page in await asyncio.gather(*read) if page))

    async def named(self, name: str) -> list[Origin]:
        """The files, or pages read so far, that a loose name fits best. Often one, maybe none."""
        indexes = await self.indexes()

        def find() -> list[Origin]:
            return lookup.called(name, _origins(indexes), cards_of(indexes))

        return await asyncio.to_thread(find)

    async def urls_named(self, name: str, most: int) -> list[str]:
        """The same, journalled, because the answer shifts as pages arrive."""

        async def call() -> tuple[Any, Usage]:
            return [origin.url for origin in await self.named(name)][:most], Usage()

        return list(await self._record.once(["named", name, most], call))

    async def document(self, url: str) -> Document:
        """The whole of one that `documents` or `named` gave. It is kept in the record."""
        await self._opened()
        return self._kept(url)

    async def search_in(self, urls: Collection[str], query: str, limit: int) -> list[Passage]:
        """The best passages of these documents, however weak. They are kept in the record."""
        ranking = partial(self._ranker.search, within=urls)
        request = ["in", sorted(urls), query, limit]
        rank = partial(self._rank, ranking, query, limit, self.places)
        return await self._journalled(request, rank)

    async def within(
        self, document: Document, query: str, limit: int, seen: Collection[Span]
    ) -> list[Passage]:
        """The best passages of one kept document, other than those `seen`."""

        def rank() -> list[Passage]:
            with closing(PassageIndex(None)) as index:
                index.add(document)
                found = self._ranker.search(query, [index], limit + len(seen)) or cut(document)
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
        return [p for p in passages if not self._web.retractions.cover_kept(p.url)]

    async def indexes(self) -> list[PassageIndex]:
        """Of the folders, and of all that has been read online so far."""
        await self._opened()
        await self._online.indexes.withdraw_retracted()
        return [*(folder.index for folder in self._folders), *self._online.indexes.of(None)]

    async def _rank(
        self, ranking: Ranking, query: str, limit: int, places: Sequence[str]
    ) -> list[Passage]:
        await self._opened()
        await self._online.indexes.withdraw_retracted()
        indexes = [folder.index for folder in self._folders if "files" in places]
        # An added page is among the web pages even in a run that does not search the web.
        indexes += self._online.indexes.of(None if places == self.places else places)
        found = await asyncio.to_thread(ranking, query, indexes, limit)
        self._record.note(*self._ranker.problems)
        return found

    def _keep(self, passage: Passage) -> bool:
        """Keep the passage's document. False if the file changed after the run first kept it."""
        return self._kept(passage.url).text[passage.start : passage.end] == passage.text

    def _kept(self, url: str) -> Document:
        if url in self._record.documents:
            return self._record.documents[url]
        try:
            return self._record.keep(self._indexed(url))
        except PageError:
            name = unquote(url.rpartition("/")[2])
            raise ConflictError(f"{name} was removed while the run read it. Ask again.") from None

    def _indexed(self, url: str) -> Document:
        for folder in self._folders:
            with suppress(KeyError):
                return folder.index.document(url)
        raise PageError("it is no longer in its collection", gone=True)


def _origins(indexes: Sequence[PassageIndex]) -> list[Origin]:
    return list({origin.url: origin for index in indexes for origin in index.origins()}.values())
