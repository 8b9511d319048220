"""Finds the passages that answer a query."""

import heapq
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from itertools import islice

from citewell.domain.documents import UPLOAD, Document, Passage
from citewell.domain.events import OnProgress
from citewell.domain.report import Problem
from citewell.onnx.models import LocalModels
from citewell.onnx.runtime import Floats
from citewell.onnx.sketching import SketchingEmbedder
from citewell.ranking import language, naming, relevance, words
from citewell.ranking.corpus import Corpus, embed_in_batches, sketch_in_blocks
from citewell.ranking.index import PassageIndex, cards_of
from citewell.ranking.multilingual import MultilingualSearch
from citewell.ranking.naming import Card, Scope
from citewell.ranking.search import Search, sigmoid

FOREIGN_SHARE = 1 / 3  # of some texts; less may be a quotation, and is not worth a download
OTHERS_SHARE = 0.5  # of the places that an upload or a named report gets
PER_STATEMENT = 2  # passages
# Passages for each second allowed. With more to do, hundreds of such turns would not finish them.
WITHIN_REACH = 20_000
# Passages that lack a vector. The transformer takes about half a minute over this many.
SKETCHED_ABOVE = 2500

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]")

Finding = Callable[[Scope, Sequence[PassageIndex], int], list[Passage]]


class Ranker:
    """Every method blocks, and may be called from any number of threads."""

    def __init__(self, models: LocalModels) -> None:
        self._models = models

    @property
    def problems(self) -> list[Problem]:
        return list(self._models.problems)

    def warm_up(self) -> None:
        self._models.embedder()
        self._models.reranker()

    def search(
        self,
        query: str,
        indexes: Sequence[PassageIndex],
        limit: int,
        within: Collection[str] | None = None,
    ) -> list[Passage]:
        """The `limit` best passages, best first, however poor they are.

        `within` are the URLs of the only documents to search. Without it, those that the query
        names come first.
        """
        if within is not None:
            return self._within(self._best, query, within, indexes, limit)
        found = self._named_first(self._best, query, indexes, limit)
        if len(found) < limit:
            found = _in_turns([(found + self._best(Scope(query), indexes, limit), 1)], limit)
        return found

    def evidence(
        self,
        query: str,
        indexes: Sequence[PassageIndex],
        limit: int,
        within: Collection[str] | None = None,
    ) -> list[Passage]:
        """Like `search`, but only passages that bear on `query`, so possibly none."""
        if within is not None:
            return self._within(self._bearing, query, within, indexes, limit)
        found = self._named_first(self._bearing, query, indexes, limit)
        return found or self._bearing(Scope(query), indexes, limit)

    def _named_first(
        self, find: Finding, query: str, indexes: Sequence[PassageIndex], limit: int
    ) -> list[Passage]:
        """Uploads and named reports take turns with what else bears on the query.

        Empty if the query names no report, and no upload bears on it.
        """
        uploads = dict.fromkeys((url for index in indexes for url in index.urls(UPLOAD)), 1.0)
        if uploads and (rest := naming.about_attachments(query)):
            scope = Scope(rest, uploads)
            own = self._bearing(scope, indexes, limit) or self._best(scope, indexes, limit)
            own = own or self._bearing(Scope(relevance.REQUESTS[0], uploads), indexes, limit)
            if relevance.is_request(rest):
                return own
        else:
            own = self._bearing(Scope(query, uploads), indexes, limit) if uploads else []
            if own and relevance.is_request(query):
                return own
        cards = cards_of(indexes)
        alone = bool(cards) and len(cards) == sum(index.document_count() for index in indexes)
        scopes = naming.scopes(query, cards, alone)
        named = [(self._in_reports(find, query, s, cards, indexes, limit), s.share) for s in scopes]
        if not own and not any(found for found, _ in named):
            return []
        # Another company's report is no evidence, but a memo or a page may be on the same matter.
        searched = {*uploads, *(cards if scopes else ())}
        others = {url: 1.0 for index in indexes for url in index.urls() if url not in searched}
        more = self._bearing(Scope(query, others), indexes, limit) if others else []
        if more and not own and not any(self._bearing(scope, indexes, 1) for scope in scopes):
            return _in_turns([(more, 1.0), *named], limit)
        return _in_turns([(own, 1.0), *named, (more, OTHERS_SHARE)], limit)

    def _within(
        self,
        find: Finding,
        query: str,
        urls: Collection[str],
        indexes: Sequence[PassageIndex],
        limit: int,
    ) -> list[Passage]:
        cards = cards_of(indexes)
        scope = naming.within(query, urls, cards)
        return self._in_reports(find, query, scope, cards, indexes, limit)

    def _in_reports(
        self,
        find: Finding,
        query: str,
        scope: Scope,
        cards: Mapping[str, Card],
        indexes: Sequence[PassageIndex],
        limit: int,
    ) -> list[Passage]:
        """The scope's best passages, in turns with the financial statements that are needed."""
        found = find(scope, indexes, limit)
        if not found and _NAME.search(scope.query):
            return []  # the figures are asked of something that the reports do not mention
        statements = naming.statements(query, scope, cards)
        figures = [(self._best(part, indexes, PER_STATEMENT), 1.0) for part in statements]
        return _in_turns([(found, 1.0), *figures], limit)

    def _best(self, scope: Scope, indexes: Sequence[PassageIndex], limit: int) -> list[Passage]:
        searches = self._begin(scope, indexes, limit)
        return _merged([[h.passage for h in islice(s.hits(), limit)] for s in searches], limit)

    def _bearing(self, scope: Scope, indexes: Sequence[PassageIndex], limit: int) -> list[Passage]:
        query, searches = scope.query, self._begin(scope, indexes, limit)
        found = _merged([relevance.evidence(search, limit) for search in searches], limit)
        if not found and language.is_english(query) and language.may_be_foreign(query):
            # To the English models, a short question in another language is off the topic.
            english = Corpus(indexes, True, scope.fits)
            if english.size and self._models.embedder(multilingual=True):
                return relevance.evidence(self._across_languages(query, english, limit), limit)
        return found

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """How well each text answers `query`, from 0 to 1."""
        multilingual = not language.is_english(query) or self._are_foreign(texts)
        if reranker := self._models.reranker(multilingual):
            logits = reranker.logits([(query, text) for text in texts])
            # The model is too sure of itself: undivided, most scores would be all but 0 or 1.
            return [sigmoid(logit / 3) for logit in logits]
        return _overlap(query, texts)

    def embed(self, texts: Sequence[str], foreign: bool = False) -> Floats | None:
        """A unit vector for each text, or None when there is no embedder.

        The model depends on the texts' language, so only vectors of one call are comparable.
        """
        embedder = self._models.embedder(foreign or self._are_foreign(texts))
        return embedder.embed(texts) if embedder else None

    def embed_missing(
        self, index: PassageIndex, seconds: float | None, on_progress: OnProgress
    ) -> None:
        """Store vectors for the passages that have none: all, or as many as `seconds` allow.

        Those of a large index are sketches, which only choose what a search embeds in full.
        """
        left = math.inf if seconds is None else seconds
        for english in (True, False):
            corpus = Corpus([index], english)
            if corpus.size and left > 0 and (embedder := self._models.embedder(not english)):
                deadline = time.monotonic() + left
                if isinstance(embedder, SketchingEmbedder) and _needs_sketches(corpus, embedder):
                    blocks = index.sketches.missing(embedder.key)
                    if sum(map(len, blocks)) <= WITHIN_REACH * left:
                        sketch_in_blocks(embedder, index, blocks, on_progress, deadline)
                elif len(missing := corpus.without_vector(0, embedder)) <= WITHIN_REACH * left:
                    embed_in_batches(embedder, index, missing, on_progress, deadline)
                left = deadline - time.monotonic()

    def _are_foreign(self, texts: Sequence[str]) -> bool:
        foreign = sum(len(text) for text in texts if not language.is_english(text))
        share = 0 if self._models.multilingual_in_use else FOREIGN_SHARE
        return foreign > share * sum(map(len, texts))

    def _begin(self, scope: Scope, indexes: Sequence[PassageIndex], limit: int) -> list[Search]:
        """English documents keep the English models, which are better and quicker, if they can."""
        models, query, part = self._models, scope.query, (scope.fits, scope.span)
        searches = []
        if language.is_english(query):
            english, rest = Corpus(indexes, True, *part), Corpus(indexes, False, *part)
            if english.size:
                searches.append(Search(query, english, models.embedder(), models.reranker(), limit))
        else:
            rest = Corpus(indexes, None, *part)
        if rest.size:
            searches.append(self._across_languages(query, rest, limit))
        return searches

    def _across_languages(self, query: str, corpus: Corpus, limit: int) -> Search:
        models = self._models
        embedder, reranker = models.embedder(multilingual=True), models.reranker(multilingual=True)
        return MultilingualSearch(query, corpus, embedder, reranker, limit, models.on_progress)


def _needs_sketches(corpus: Corpus, embedder: SketchingEmbedder) -> bool:
    """An index that has nearly all its full vectors keeps to those, which are better."""
    return (
        corpus.indexes[0].sketches.exist(embedder.key)
        or len(corpus.without_vector(0, embedder)) > SKETCHED_ABOVE
    )


def _in_turns(rankings: Sequence[tuple[list[Passage], float]], limit: int) -> list[Passage]:
    """Each ranking gets places by its share, and its best an early one. Scores never rise."""
    turns = sorted(
        (min(1 / share - 1, 1) + rank / share, order, rank)
        for order, (passages, share) in enumerate(rankings)
        for rank in range(len(passages))
    )
    found: dict[tuple[str, int], Passage] = {}
    score = 1.0
    for _, order, rank in turns:
        passage = rankings[order][0][rank]
        if (passage.url, passage.start) not in found:
            score = min(score, passage.score)
            found[passage.url, passage.start] = passage.model_copy(update={"score": score})
    return list(found.values())[:limit]


def _merged(rankings: list[list[Passage]], limit: int) -> list[Passage]:
    return list(islice(heapq.merge(*rankings, key=lambda passage: -passage.score), limit))


def _overlap(query: str, texts: Sequence[str]) -> list[float]:
    """The share of the query's terms that each text has. An index supplies the stemming."""
    terms = words.terms(query)
    with closing(PassageIndex(None)) as index:
        for number, text in enumerate(texts):
            index.add(Document(url=str(number), title="", text=text))
        found = Counter(
            url
            for term in terms
            for url in {entry.passage.url for entry in index.entries(index.matches(term)).values()}
        )
    return [found[str(number)] / max(len(terms), 1) for number in range(len(texts))]
