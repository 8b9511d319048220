"""Finding the passages for a row's cells, within that row's documents alone."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from itertools import chain, zip_longest
from typing import Any

from citewell.domain.documents import Document, Passage
from citewell.domain.drafts import Span
from citewell.domain.report import Usage
from citewell.jobs.table.matrix import accounts
from citewell.jobs.table.matrix.subjects import Subject
from citewell.jobs.table.proposals import names
from citewell.ranking import accounting
from citewell.ranking.index import PassageIndex
from citewell.reading.passages import MAX_CHARS, cut
from citewell.session.context import Context, reference

PER_CELL = 3  # passages
OPENING = 2  # passages, in which a document says what it is
# Sources of this many characters for each cell are read whole, which is quicker and misses nothing.
READ_WHOLE = 2 * MAX_CHARS


class CellSearch:
    def __init__(self, context: Context) -> None:
        self._context = context
        # The local models use every core, and each row's index takes memory.
        self._turn = asyncio.Lock()

    async def passages(
        self, subject: Subject, queries: Sequence[str], seen: Collection[Span]
    ) -> list[Passage]:
        """Those not yet `seen`: each query's best, then each one's second best, and so on."""
        context = self._context
        documents = [context.record.documents[url] for url in (*subject.own, *subject.others)]

        async def call() -> tuple[Any, Usage]:
            async with self._turn:
                found = await asyncio.to_thread(self._find, subject, documents, queries, seen)
            context.record.note(*context.ranker.problems)
            return [reference(passage) for passage in found], Usage()

        request = ["cells", subject.name, subject.own, subject.others, queries, sorted(seen)]
        return context.passages([await context.record.once(request, call)])

    def _find(
        self,
        subject: Subject,
        documents: Sequence[Document],
        queries: Sequence[str],
        seen: Collection[Span],
    ) -> list[Passage]:
        def unseen(passages: Iterable[Passage]) -> list[Passage]:
            return [passage for passage in passages if Span.of(passage) not in seen]

        if sum(len(document.text) for document in documents) <= READ_WHOLE * len(queries):
            return unseen(passage for document in documents for passage in cut(document))
        # An index of its own keeps a search's cost apart from the size of the whole folder.
        with closing(PassageIndex(None)) as index:
            for document in documents:
                index.add(document)
            rankings = [unseen(self._ranked(subject, q, index, len(seen))) for q in queries]
        first = [d for d in documents[:1] if d.url in subject.own and not d.filing]
        opening = unseen(passage for document in first for passage in cut(document)[:OPENING])
        filed = [(d, cut(d)) for d in documents if d.url in subject.own and d.filing]
        exact = (unseen(p for pair in filed for p in _in_statements(q, *pair)) for q in queries)
        in_turn = zip_longest(opening, *exact, *(ranking[:PER_CELL] for ranking in rankings))
        return list(filter(None, chain.from_iterable(in_turn)))

    def _ranked(
        self, subject: Subject, query: str, index: PassageIndex, seen: int
    ) -> list[Passage]:
        search, limit = self._context.ranker.search, PER_CELL + min(seen, 2 * PER_CELL)
        own = search(query, [index], limit, subject.own) if subject.own else []
        about = f"{subject.name} {query}"
        others = search(about, [index], 3 * limit, subject.others) if subject.others else []
        named = [p for p in others if names(f"{p.title} {p.headings} {p.text}", subject.name)]
        return list(filter(None, chain.from_iterable(zip_longest(own, named))))


def _in_statements(query: str, filing: Document, passages: Sequence[Passage]) -> list[Passage]:
    """The lines that the query names. Ranking prefers the prose about them, which rounds."""
    places = {
        cell.start
        for line in accounting.lines_named(query)[0]
        for cell in accounts.statement_cells(filing, line)
        if accounts.is_labelled(cell.row, line)
    }
    return [p for p in passages if any(p.start <= at < p.end for at in places)][:PER_CELL]
