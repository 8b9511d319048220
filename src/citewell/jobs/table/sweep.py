"""Going through every passage of the run's folders and pages for those that may hold a row."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from citewell.checking.wording import fold
from citewell.domain.documents import Document, Passage
from citewell.domain.drafts import Span
from citewell.jobs.table import catalogued
from citewell.jobs.table.asked import Asked
from citewell.ranking import words
from citewell.ranking.index import IndexedPassage, PassageIndex
from citewell.ranking.near_copies import Fingerprint
from citewell.ranking.ranker import Ranker
from citewell.store.record import Record

SOME_WORDS = 0.45  # of a query's words, weighted by rarity, which make a passage a candidate
MOST_WORDS = 0.75  # with which it needs no second look
RANKED = 20  # for each query, by meaning
SMALL = 200  # passages; with no more than these, the reranker reads them all
RELATED = 0.04  # the reranker gives unrelated text about 0.025
SAME_TEXT = 0.9


class Candidate(NamedTuple):
    passage: Passage  # its score is the largest share of a query's words that it has
    queries: list[str]  # that found it
    close: bool  # in meaning, whatever its words


class Sweep:
    """Every method blocks."""

    def __init__(
        self,
        indexes: Sequence[PassageIndex],
        ranker: Ranker,
        record: Record,
        skip: Callable[[Document], bool],
    ) -> None:
        self._indexes = indexes
        self._ranker = ranker
        self._record = record
        self._skip = skip
        self._documents: dict[str, Document] = {}
        self._homes: dict[str, PassageIndex] = {}
        self._prints: dict[str, Fingerprint] = {}

    def document_count(self) -> int:
        return sum(index.document_count() for index in self._indexes)

    def document(self, url: str) -> Document:
        """Of a candidate. The text that the run has kept comes first."""
        if url not in self._documents:
            kept = self._record.documents.get(url)
            homes = [self._homes[url]] if url in self._homes else self._indexes
            self._documents[url] = kept or next(filter(None, (_held(i, url) for i in homes)))
        return self._documents[url]

    def of_kind(self, asked: Asked) -> list[Document] | None:
        """The documents that are of the kind asked for and not skipped. None unless most are."""
        origins = [origin for index in self._indexes for origin in index.origins()]
        own = [origin.url for origin in origins if catalogued.is_of_kind(origin, asked)]
        if 2 * len(own) <= len(origins):
            return None
        return [document for url in own if not self._skip(document := self.document(url))]

    def has_phrase(self, phrase: str) -> list[str]:
        """Some of the passages that have these words in a row, in any of their forms."""
        return [
            entry.passage.text
            for index in self._indexes
            for entry in index.entries(index.having_all([phrase], 30)).values()
        ]

    def candidates(self, queries: Sequence[str], seen: set[Span]) -> list[Candidate]:
        """Those not yet `seen`, the likeliest first."""
        entries: dict[Span, IndexedPassage] = {}
        shares: dict[Span, float] = defaultdict(float)
        found_by: dict[Span, list[str]] = defaultdict(list)
        close: set[Span] = set()
        small = sum(map(len, self._indexes)) <= SMALL
        for query in queries:
            own = set()
            for entry, share in self._by_words(query):
                own.add(span := Span.of(entry.passage))
                entries[span], shares[span] = entry, max(shares[span], share)
            for entry in self._by_meaning(query, small and query == queries[0], seen):
                own.add(span := Span.of(entry.passage))
                entries.setdefault(span, entry)
                close.add(span)
            for span in own:
                found_by[span].append(query)
        usable = self._without_twins([e for e in entries.values() if self._usable(e.passage)])
        spans = sorted(
            {Span.of(entry.passage) for entry in usable} - seen,
            key=lambda span: (-round(shares[span], 2), -entries[span].cleanness, span),
        )
        return [
            Candidate(
                entries[span].passage.model_copy(update={"score": shares[span]}),
                found_by[span],
                span in close,
            )
            for span in spans
        ]

    def screened(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Those that are worth a language model's time."""
        return [
            candidate
            for candidate in candidates
            if candidate.close
            or candidate.passage.score >= MOST_WORDS
            or self._related(candidate.queries[0], [candidate.passage])[0]
        ]

    def _by_words(self, query: str) -> Iterable[tuple[IndexedPassage, float]]:
        size = sum(map(len, self._indexes))
        terms = [part for word in query.split() if (part := " ".join(_terms(word)))]
        if words.has_uncased_letters(query) or not terms:
            terms = words.terms(query)
        weights: Counter[tuple[int, int]] = Counter()
        total = 0.0
        for term in dict.fromkeys(terms[: words.MAX_TERMS]):
            having = [
                (place, number)
                for place, index in enumerate(self._indexes)
                for number in index.having_all([term], -1)
            ]
            # In a folder about one subject, the words of the question are in every passage.
            weight = 1 + math.log(1 + size / (len(having) + 1)) if having else 1
            total += weight
            weights.update(dict.fromkeys(having, weight))
        for place, index in enumerate(self._indexes):
            ids = [n for (at, n), w in weights.items() if at == place and w >= SOME_WORDS * total]
            for number, entry in index.entries(ids).items():
                self._homes[entry.passage.url] = index
                yield entry, weights[place, number] / total

    def _by_meaning(self, query: str, everything: bool, seen: set[Span]) -> list[IndexedPassage]:
        if everything:
            entries = [e for i in self._indexes for e in i.entries(i.openings(SMALL)).values()]
        else:
            entries = [
                IndexedPassage(p, 0) for p in self._ranker.search(query, self._indexes, RANKED)
            ]
        entries = [entry for entry in entries if Span.of(entry.passage) not in seen]
        related = self._related(query, [entry.passage for entry in entries])
        return [entry for entry, keep in zip(entries, related, strict=True) if keep]

    def _related(self, query: str, passages: Sequence[Passage]) -> list[bool]:
        texts = [f"{' '.join([p.title, *p.headings[-1:]])}: {p.text}" for p in passages]
        return [score >= RELATED for score in self._ranker.score(query, texts)] if texts else []

    def _usable(self, passage: Passage) -> bool:
        document = self.document(passage.url)
        unchanged = document.text[passage.start : passage.end] == passage.text
        return unchanged and not self._skip(document)

    def _without_twins(self, entries: Sequence[IndexedPassage]) -> list[IndexedPassage]:
        """Of a page that is there in two formats, the passages of the cleaner one."""
        best: dict[tuple[str, str], IndexedPassage] = {}
        for entry in sorted(entries, key=lambda entry: (-entry.cleanness, entry.passage.url)):
            best.setdefault(_page(entry.passage), entry)
        return [e for e in entries if not self._copies(e.passage, best[_page(e.passage)].passage)]

    def _copies(self, passage: Passage, original: Passage) -> bool:
        if PurePosixPath(passage.url).suffix == PurePosixPath(original.url).suffix:
            return False
        if original.url not in self._prints:
            self._prints[original.url] = Fingerprint(self.document(original.url).text, 1)
        own, whole = Fingerprint(passage.text, 1), self._prints[original.url]
        return own.copies(whole, SAME_TEXT) and own.figures <= whole.figures


def _terms(word: str) -> list[str]:
    """Of one written word, so that "3.11" and "start-up" are looked up as phrases."""
    parts = words.split(word)
    return parts if set(parts) - words.STOPWORDS else []


def _held(index: PassageIndex, url: str) -> Document | None:
    try:
        return index.document(url)
    except KeyError:
        return None


def _page(passage: Passage) -> tuple[str, str]:
    return fold(passage.title), PurePosixPath(passage.url).name.partition(".")[0]
