"""Searching the web and the literature and reading what is found, each page or paper once."""

import re
from collections.abc import Collection
from typing import Any

from citewell.domain.documents import Document, Origin
from citewell.domain.errors import UnreadableError
from citewell.domain.options import Filters, Options
from citewell.domain.report import Problem, Usage, unread_parts
from citewell.net.guard import RefusedAddressError
from citewell.net.urls import canonical, is_grounding_link, is_web
from citewell.reading.pool import ReaderPool
from citewell.reading.readers import NoTextError
from citewell.settings import Settings
from citewell.sources.downloads import Downloads
from citewell.sources.filters import admitted, allows_date, allows_site
from citewell.sources.fusion import fuse, identities
from citewell.sources.provider_search import Classify, Providers
from citewell.sources.providers.base import CitationQuery, Direction, Hit, Query
from citewell.sources.retractions import Retractions, marked_retracted
from citewell.store.record import Record

MIN_SNIPPET_CHARACTERS = 80
# For each query: pages, as a multiple of the results asked of one provider, and whole papers.
PAGES_PER_RESULT = 2
FULL_PAPERS = 3
LINKS_TRIED_PER_PAPER = 2
# An open-access link may lead to a page that holds little more than the abstract.
MIN_TIMES_ABSTRACT = 2

_ABSTRACT_PAGE = re.compile(r"arxiv\.org/abs/|pubmed\.ncbi\.nlm\.nih\.gov/\d")
_UNDATED = Problem(
    kind="undated",
    message="Some results carry no date. They were kept, and may lie outside the dates asked for.",
)


class Web:
    def __init__(
        self, options: Options, settings: Settings, pool: ReaderPool, record: Record
    ) -> None:
        self._options = options
        self._pool = pool
        self._record = record
        leases = record.leases if settings.database_url else None
        self._downloads = Downloads(settings, pool, lambda text: record.say("search", text), leases)
        self._providers = Providers(options, settings, record)
        self.kinds = self._providers.kinds
        self.follows_citations = self._providers.follow_citations
        self.retractions = Retractions(record)
        self._first_names: dict[str, str] = {}  # for each name of a work, the one it was read under
        self._kept: dict[str, Document] = {}  # by each of its names
        for document in record.documents.values():
            if is_web(document.url):
                self._keep(document)

    async def aclose(self) -> None:
        await self._providers.aclose()
        await self._downloads.aclose()

    def note_outage(self) -> None:
        self._providers.note_outage()

    async def search(
        self, text: str, kinds: Collection[str], page: int = 1, classify: Classify | None = None
    ) -> list[Hit]:
        """What is worth reading, best first. Only the best papers keep their full-text links."""
        filters, limit = self._options.filters, self._options.results_per_query
        query = Query(text=text, limit=limit, page=page, **dict(filters))
        return self._worth_reading(await self._providers.search(query, kinds, classify))

    async def linked(self, paper: Origin, direction: Direction, text: str) -> list[Hit]:
        """The same, of the works that `paper` cites or that cite it."""
        named = dict(name.partition(":")[::2] for name in identities(Hit(url=paper.url)))
        preprint = f"10.48550/arxiv.{named['arxiv']}" if "arxiv" in named else None
        query = CitationQuery(
            text=text,
            limit=self._options.results_per_query,
            direction=direction,
            doi=paper.doi or named.get("doi") or preprint,
            title=paper.title,
            **dict(self._options.filters),
        )
        return self._worth_reading(await self._providers.search(query, ["papers"]))

    def _worth_reading(self, rankings: list[list[Hit]]) -> list[Hit]:
        filters, limit = self._options.filters, self._options.results_per_query
        # Fusing first lets a result that the filters drop still pass on its retraction flag.
        for hit in fuse(rankings):
            self.retractions.screen(hit)
        allowed = [[kept for hit in hits if (kept := admitted(filters, hit))] for hits in rankings]
        chosen, pages, papers = [], PAGES_PER_RESULT * limit, FULL_PAPERS
        for hit in fuse(allowed):
            if self.retractions.screen(hit):
                continue
            if not hit.paper:
                pages -= 1
                chosen += [hit] if pages >= 0 else []
            elif hit.full_text and papers:
                papers -= 1
                chosen.append(hit)
            elif hit.abstract or not hit.full_text:
                chosen.append(hit.model_copy(update={"full_text": []}))
        return chosen

    async def read(self, hit: Hit, *, given: bool = False) -> Document | None:
        """The text behind a hit, kept in the record. One that cannot be read is noted.

        A page that the user has `given` is read as it is, whatever the filters say.
        """
        filters = Filters() if given else self._options.filters
        names = [canonical(hit.url)] if given else identities(hit)
        first = next((self._first_names[n] for n in names if n in self._first_names), names[0])
        for name in names:
            self._first_names.setdefault(name, first)

        async def call() -> tuple[Any, Usage]:
            if kept := next((self._kept[name] for name in names if name in self._kept), None):
                return kept.url, Usage()
            document = await (self._paper(hit, filters) if hit.paper else self._page(hit))
            if document is None:
                return None, Usage()
            described = document.read != "full" and (hit.paper or document.read == "snippet")
            usage = Usage(pages=0 if described else 1)
            if not self._admits(filters, document, hit):
                return None, usage
            self._record.say("search", f"Read {document.url}")
            return self._keep(document).url, usage

        url = await self._record.once(["page", first], call)
        if url is None and hit.abstract:
            # A web search came upon the paper first, and its page could not be read.
            url = await self._record.once(["paper", first], call)
        return self._record.documents[url] if url else None

    async def resolve(self, url: str) -> str | None:
        """The address that a search's own link stands for. One that leads nowhere is noted."""

        async def call() -> tuple[Any, Usage]:
            try:
                return await self._downloads.resolve(url), Usage()
            except UnreadableError as error:
                self._unread(url, error)
                return None, Usage()

        return await self._record.once(["link", url], call) if is_grounding_link(url) else url

    async def download(self, url: str) -> Document:
        """A refresh or a check is about how things stand now, so it passes the cache by."""
        fresh = bool(self._options.refreshes or self._options.audit)
        return await self._downloads.read(url, fresh)

    def _keep(self, document: Document) -> Document:
        names = identities(Hit(url=document.url, doi=document.doi))
        # Two links may redirect to one page.
        kept = self._kept.get(names[0]) or self._record.keep(document)
        self._record.note(*unread_parts(kept.url, kept))
        for name in names:
            self._kept.setdefault(name, kept)
        return kept

    def _admits(self, filters: Filters, document: Document, hit: Hit) -> bool:
        """A redirect, or the page's own date or title, may show what the result did not."""
        if not (allows_site(filters, document.url) and allows_date(filters, document.published)):
            self._record.say("search", f"Left out {hit.url}: it is outside the dates or sites")
            return False
        if (filters.since or filters.until) and not document.published:
            self._record.note(_UNDATED)
        seen = {"url": document.url, "title": document.title, "retracted": document.retracted}
        return not self.retractions.screen(hit.model_copy(update=seen))

    async def _page(self, hit: Hit) -> Document | None:
        if hit.text:
            return await self._from_text(hit, hit.text, "full")
        if hit.snippet and self._providers.tried(hit.url):
            enough = len(hit.snippet) >= MIN_SNIPPET_CHARACTERS
            return await self._from_text(hit, hit.snippet, "snippet") if enough else None
        try:
            document = await self.download(hit.url)
        except UnreadableError as error:
            was_named = hit == Hit(url=hit.url)
            if isinstance(error, NoTextError) and not was_named:  # such as a table of contents
                self._record.say("search", f"Left out {hit.url}: {error}")
                return None
            self._unread(hit.url, error)
            if isinstance(error, RefusedAddressError) or len(hit.snippet) < MIN_SNIPPET_CHARACTERS:
                return None
            return await self._from_text(hit, hit.snippet, "snippet")
        details = {
            "published": document.published or hit.published,
            "retracted": document.retracted or marked_retracted(document.title),
            "read": "abstract" if _ABSTRACT_PAGE.match(canonical(document.url)) else document.read,
        }
        return document.model_copy(update=details)

    async def _paper(self, hit: Hit, filters: Filters) -> Document | None:
        if hit.text:
            return await self._from_text(hit, hit.text, "full")
        for url in hit.full_text[:LINKS_TRIED_PER_PAPER]:
            try:
                document = await self.download(url)
            except UnreadableError as error:
                self._unread(url, error)
                continue
            whole = len(document.text) >= MIN_TIMES_ABSTRACT * len(hit.abstract)
            whole = whole and document.read == "full"
            if (whole or document.page_starts) and allows_site(filters, document.url):
                stamped = document.retracted or marked_retracted(document.title)
                return document.model_copy(update=_details(hit) | {"retracted": stamped})
        if abstract := hit.abstract or hit.snippet:
            return await self._from_text(hit, abstract, "abstract" if hit.abstract else "snippet")
        if not hit.full_text:
            self._unread(hit.url, "the paper has neither an abstract nor an open-access text")
        return None

    async def _from_text(self, hit: Hit, text: str, read: str) -> Document | None:
        """A document of what the provider itself sent."""
        name, kind = ("text.md", "text/markdown") if read == "full" else ("text.txt", "text/plain")
        try:
            document = await self._pool.read_bytes(text.encode(), name, f"{kind}; charset=utf-8")
        except UnreadableError as error:
            self._unread(hit.url, error)
            return None
        details = {"url": hit.url, "title": hit.url, "read": read} | _details(hit)
        return document.model_copy(update=details)

    def _unread(self, url: str, cause: object) -> None:
        self._record.note(Problem(kind="unreadable", message=f"{url}: {cause}"))


def _details(hit: Hit) -> dict[str, Any]:
    """What the provider's catalogue knows, which is more reliable than a file's own metadata."""
    known = hit.model_dump(include={"title", "authors", "published", "venue", "doi"})
    return {name: value for name, value in known.items() if value}
