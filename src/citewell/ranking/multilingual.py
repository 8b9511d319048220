"""A search in which the query and the passages need not share a language, or a single word."""

from citewell.domain.events import OnProgress
from citewell.onnx.runtime import Embedder, Reranker
from citewell.ranking import embedding_order, language, words
from citewell.ranking.corpus import Corpus, Key, embed_in_batches
from citewell.ranking.search import PER_SEED, Search, sigmoid

EMBEDDED_WHOLE = 2500  # an index of up to this many passages, which takes about half a minute
CHOSEN = 48  # passages of a larger one, for each query
SHORTENED = 20  # candidates by words, and reranked ones, when time has gone on choosing those
WEAK_LINK = 3


class MultilingualSearch(Search):
    """Leans on the models, because the words that match may be few or none."""

    by_meaning = 48
    reranked = 32
    reranker_weight = 0.6

    def __init__(
        self,
        query: str,
        corpus: Corpus,
        embedder: Embedder | None,
        reranker: Reranker | None,
        limit: int,
        on_progress: OnProgress,
    ) -> None:
        self._on_progress = on_progress
        super().__init__(query, corpus, embedder, reranker, limit)

    def _terms(self) -> list[str]:
        terms = words.terms(self.query)
        if language.is_english(self.query):
            return terms
        return [term for term in terms if not language.is_function_word(term)] or terms

    def _embed_first(self, embedder: Embedder) -> None:
        for place, index in enumerate(self.corpus.indexes):
            size, stored = self.corpus.sizes[place], index.vectors(embedder.key).ids
            if self.corpus.in_scope(place, stored).sum() >= size:
                continue
            if size > EMBEDDED_WHOLE:
                self.by_words = self.reranked = SHORTENED
                chosen = embedding_order.promising(
                    self.corpus, place, embedder, self.query, self.cosines.vector, self._on_progress
                )
                missing = index.without_vector(embedder.key, among=chosen[:CHOSEN])
            else:
                missing = self.corpus.without_vector(place, embedder)
            embed_in_batches(embedder, index, missing, self._on_progress)

    def _names_something(self) -> bool:
        return super()._names_something() or words.has_uncased_letters(self.query)

    def _follow(self, seed: Key) -> dict[Key, float]:
        """The reranker counts for so much here that a passage it has not read has no chance."""
        links = super()._follow(seed)
        unread = [key for key, link in links.items() if link > WEAK_LINK and key not in self.logits]
        unread.sort(key=lambda key: -links[key] - self._values[key])
        self._rerank(unread[: PER_SEED + 1])
        return links

    def _answered(self) -> float:
        if not self.logits:
            return super()._answered()
        return sigmoid(max(self.logits.values()) - 6)
