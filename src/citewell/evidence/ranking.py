"""Finds the passages that answer a query."""

import heapq
import math
import time
from collections.abc import Sequence

from citewell.domain.documents import Passage
from citewell.domain.events import OnProgress
from citewell.domain.report import Problem
from citewell.evidence import copies, words
from citewell.evidence.corpus import Corpus, embed_passages, in_context
from citewell.evidence.index import PassageIndex
from citewell.evidence.models import LocalModels
from citewell.evidence.runtime import Floats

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
        corpus = Corpus(indexes)
        weights = corpus.weights(words.terms(query))
        bm25 = corpus.bm25(weights)
        keys = corpus.load(heapq.nlargest(max(40, 2 * limit), bm25, key=bm25.__getitem__))
        found = [corpus.passage(key) for key in set(copies.fold(corpus, keys, weights).values())]
        scores = self.score(query, [in_context(passage) for passage in found])
        found = [p.model_copy(update={"score": s}) for p, s in zip(found, scores, strict=True)]
        return sorted(found, key=lambda passage: -passage.score)[:limit]

    def evidence(self, query: str, indexes: Sequence[PassageIndex], limit: int) -> list[Passage]:
        return [passage for passage in self.search(query, indexes, limit) if passage.score > 0.3]

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """How well each text answers `query`, from 0 to 1."""
        if reranker := self._models.reranker():
            logits = reranker.logits([(query, text) for text in texts])
            return [1 / (1 + math.exp(-logit / 3)) for logit in logits]
        terms = set(words.terms(query))
        return [len(terms.intersection(words.split(text))) / max(len(terms), 1) for text in texts]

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
