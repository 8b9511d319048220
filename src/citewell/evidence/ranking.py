"""Finds the passages that answer a query."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from citewell.domain.documents import Document, Passage
from citewell.domain.events import OnProgress
from citewell.domain.report import Problem
from citewell.evidence import relevance, words
from citewell.evidence.corpus import Corpus, embed_passages
from citewell.evidence.index import PassageIndex
from citewell.evidence.models import LocalModels
from citewell.evidence.runtime import Floats
from citewell.evidence.search import Search, sigmoid

EMBED_BATCH = 32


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

    def search(self, query: str, indexes: Sequence[PassageIndex], limit: int) -> list[Passage]:
        """The `limit` best passages, best first, however poor they are."""
        return [hit.passage for hit in islice(self._begin(query, indexes, limit).hits(), limit)]

    def evidence(self, query: str, indexes: Sequence[PassageIndex], limit: int) -> list[Passage]:
        """Like `search`, but only passages that bear on `query`, so possibly none."""
        return relevance.evidence(self._begin(query, indexes, limit), limit)

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """How well each text answers `query`, from 0 to 1."""
        if reranker := self._models.reranker():
            logits = reranker.logits([(query, text) for text in texts])
            # The model is too sure of itself: undivided, most scores would be all but 0 or 1.
            return [sigmoid(logit / 3) for logit in logits]
        return _overlap(query, texts)

    def embed(self, texts: Sequence[str]) -> Floats | None:
        """A unit vector for each text, or None when there is no embedder."""
        embedder = self._models.embedder()
        return embedder.embed(texts) if embedder else None

    def embed_missing(
        self, index: PassageIndex, seconds: float | None, on_progress: OnProgress
    ) -> None:
        """Store vectors for the passages that have none: all, or as many as `seconds` allow."""
        embedder = self._models.embedder()
        if embedder is None:
            return
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        missing = index.without_vector(embedder.key)
        for start in range(0, len(missing), EMBED_BATCH):
            if time.monotonic() >= deadline:
                break
            batch = missing[start : start + EMBED_BATCH]
            embed_passages(embedder, index, index.without_vector(embedder.key, among=batch))
            on_progress("Embedding passages", start + len(batch), len(missing))

    def _begin(self, query: str, indexes: Sequence[PassageIndex], limit: int) -> Search:
        models = self._models
        return Search(query, Corpus(indexes), models.embedder(), models.reranker(), limit)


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
