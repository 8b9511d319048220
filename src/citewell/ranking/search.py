"""One search: a shortlist by words and meaning, reranked, then extended by following names."""

import heapq
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from citewell.domain.documents import Passage
from citewell.onnx.runtime import Embedder, Reranker
from citewell.ranking import words
from citewell.ranking.copies import Copies
from citewell.ranking.corpus import Corpus, Key, in_context
from citewell.ranking.cosines import Cosines

BY_WORDS = 40
BY_MEANING = 24
BY_SKETCH = 40
EMBEDDED_WHOLE = 64  # an index of up to this many passages
RERANKED = 16
SEEDS = 3  # how many of the best passages have their names followed
PER_SEED = 6
NAMES_PER_SEED = 40
COMMON_NAME = 100  # a name in more passages than this links nothing

# What each sign is worth, in log-odds that a passage is needed for the answer. These are rounded
# from a logistic fit on multi-hop questions, with the reranker raised for single-hop ones.
WORDS, WORDS_ALONE = 1.0, 4.0  # BM25 as a share of the best, with and without embeddings
MEANING = 9.0  # cosine
RERANKER, ANSWERS = 0.15, 0.6  # its logit, and again the part above zero
TITLE_ASKED = 8.0  # the share of the query that spells the title
HEADING_ASKED = 4.0  # the share of the query that is in the nearest heading
DEFINES = 4.0  # the nearest heading is that of an identifier in the query
NAME_ASKED = 1.2  # the rarity of each of the query's names that the passage has whole
NEW_TERMS = 8.0  # BM25 on the terms that no better passage has
LINK, LINK_TO_TITLE = 9.0, 1.5  # the rarity of a name shared with a better passage
FIT = 8.0  # how surely its document is the one that the query names
LAPSED = 1.5  # its document says that it is not in force, and the query does not ask for such
LINK_DECAY = 0.8  # from one seed to the next

_QUALIFIER = re.compile(r"\s*\(.*\)$|,.*")


def sigmoid(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)


class Ranked(NamedTuple):
    key: Key
    passage: Passage
    linked: bool  # it continues a better passage, for a query that no passage answers alone


class Search:
    """Making one builds and reranks the shortlist; `hits` follows names as far as it is read."""

    by_words = BY_WORDS
    by_meaning = BY_MEANING
    reranked = RERANKED
    reranker_weight = RERANKER

    def __init__(
        self,
        query: str,
        corpus: Corpus,
        embedder: Embedder | None,
        reranker: Reranker | None,
        limit: int,
    ) -> None:
        self.query, self.corpus = query, corpus
        self.weights = corpus.weights(self._terms())
        self.logits: dict[Key, float] = {}
        self._reranker = reranker
        self._floor: float | None = None  # the logit that a passage which was not read stands at
        self.embedder = embedder if self.weights else None
        self.cosines = Cosines(corpus, self.embedder, query)
        self._words = set(words.split(query))
        self._bm25 = corpus.bm25(self.weights)
        self._best_bm25 = max(self._bm25.values(), default=1.0)
        self._names = [corpus.matches(name) for name in words.names(query)[:NAMES_PER_SEED]]
        self._identifiers = words.identifiers(query)[:NAMES_PER_SEED]
        self.copies = Copies(corpus, self.weights)
        self._values: dict[Key, float] = {}  # of each candidate, taken alone

        if self.embedder:
            self._embed_first(self.embedder)
            self.cosines.refresh()
        self._admit(_best(self._bm25, max(self.by_words, 2 * limit)))
        self._admit(self.cosines.roughly_nearest(max(BY_SKETCH, limit)))
        self._admit(self.cosines.nearest(max(self.by_meaning, limit)))
        self._rerank(_best(self._values, max(self.reranked, min(limit, 100))))
        # A chain of facts starts from something that the query names.
        self._chain = (1 - self._answered()) * (1.0 if self._names_something() else 0.4)

    def hits(self) -> Iterator[Ranked]:
        """Best first. Each next passage is valued for what it adds to those before it."""
        taken: set[Key] = set()
        links: dict[Key, float] = {}
        missing = dict(self.weights)
        score = 1.0
        while values := {
            key: value + self._chain * (links.get(key, 0) + self._news(key, missing, taken))
            for key, value in self._values.items()
            if key not in taken
        }:
            key = max(values, key=values.__getitem__)
            score = min(score, sigmoid((values[key] - 6) / 3))
            passage = self.corpus.passage(key).model_copy(update={"score": round(score, 4)})
            yield Ranked(key, passage, linked=key in links and self._chain > 0.5)

            if len(taken) < SEEDS and self._chain > 0.25:
                for other, link in self._follow(key).items():
                    links[other] = max(links.get(other, 0), link * LINK_DECAY ** len(taken))
            taken.add(key)
            missing = self._without_terms_of(key, missing)

    def _terms(self) -> list[str]:
        return words.terms(self.query)

    def _embed_first(self, embedder: Embedder) -> None:
        self.corpus.embed_all_if_few(embedder, at_most=EMBEDDED_WHOLE)

    def _names_something(self) -> bool:
        return bool(self._names)

    def _rerank(self, keys: list[Key]) -> None:
        if self._reranker is None:
            return
        pairs = [(self.query, in_context(self.corpus.passage(key))) for key in keys]
        logits = self._reranker.logits(pairs)
        if self._floor is None:
            self._floor = min([*logits, 0.0])
        for key, logit in zip(keys, logits, strict=True):
            self.logits[key] = logit
            self._values[key] += self.reranker_weight * max(logit - self._floor, 0)
            self._values[key] += ANSWERS * max(logit, 0)

    def _answered(self) -> float:
        """How likely it is that one passage answers the whole query, so that no hop is needed."""
        chances = [
            sigmoid((self.logits[key] - 2) if self.logits else 3)
            * sigmoid((self.corpus.coverage(key, self.weights) - 0.65) * 15)
            for key in _best(self.logits or self._values, 3)
        ]
        return max(chances, default=0.0)

    def _admit(self, keys: Iterable[Key]) -> None:
        new = [key for key in self.copies.fold(keys) if key not in self._values]
        self.cosines.ensure(new)
        for key in new:
            self._values[key] = self._value(key)

    def _value(self, key: Key) -> float:
        value = (WORDS if self.embedder else WORDS_ALONE) * self._bm25.get(key, 0) / self._best_bm25
        value += MEANING * self.cosines.get(key) - FIT * (1 - self.corpus.fit(key))
        value += NAME_ASKED * sum(self._rarity(len(found)) for found in self._names if key in found)
        if (title := self._title(key)) <= self._words:
            value += TITLE_ASKED * sum(self.weights.get(term, 0) for term in sorted(title))
        if (lapse := self.corpus.entry(key).lapse) and lapse not in self._words:
            value -= LAPSED
        nearest = "".join(self.corpus.passage(key).headings[-1:])
        value += DEFINES * any(words.defines(nearest, name) for name in self._identifiers)
        return value + HEADING_ASKED * self._in_heading(key)

    def _in_heading(self, key: Key) -> float:
        """Another form of a word counts half: stemming cannot tell `import` from `important`."""
        nearest = "".join(self.corpus.passage(key).headings[-1:])
        heading = words.split(nearest.partition("(")[0])
        return sum(
            share if term in heading else share / 2
            for term, share in self.weights.items()
            if any(word.startswith(term) if len(term) > 3 else word == term for word in heading)
        )

    def _news(self, key: Key, missing: Mapping[str, float], taken: set[Key]) -> float:
        if not taken:
            return 0.0
        matches = self.corpus.matches
        return NEW_TERMS * sum(share * matches(term).get(key, 0) for term, share in missing.items())

    def _follow(self, seed: Key) -> dict[Key, float]:
        """Admit passages that share a rare name with `seed`, and say what each link is worth."""
        passage = self.corpus.passage(seed)
        names = words.names(f"{passage.title}\n{passage.text}")[:NAMES_PER_SEED]
        strengths: dict[Key, float] = {}
        named: dict[frozenset[str], float] = {}
        for name in names:
            terms = frozenset(words.terms(name))
            if terms <= self._words:
                continue
            found = self.corpus.matches(name, at_most=COMMON_NAME)
            named[terms] = rarity = self._rarity(max(len(found) - 1, 1))
            for key, frequency in found.items():
                strengths[key] = max(strengths.get(key, 0), rarity * min(frequency, 2) / 2)

        rest = self._without_terms_of(seed, self.weights)
        promise = {
            key: LINK * strength + self._news(key, rest, {seed}) + MEANING * self.cosines.get(key)
            for key, strength in strengths.items()
        }
        self._admit(_best(promise, PER_SEED + 1))
        # Within one document every passage shares the title, and that is no link.
        return {
            key: LINK * strength + LINK_TO_TITLE * named.get(self._title(key), 0)
            for key, strength in strengths.items()
            if key in self._values and self.corpus.passage(key).url != passage.url
        }

    def _without_terms_of(self, key: Key, weights: Mapping[str, float]) -> dict[str, float]:
        return {term: w for term, w in weights.items() if key not in self.corpus.matches(term)}

    def _title(self, key: Key) -> frozenset[str]:
        return frozenset(words.terms(_QUALIFIER.sub("", self.corpus.passage(key).title)))

    def _rarity(self, count: int) -> float:
        """1 for what a single passage has, falling towards 0."""
        return self.corpus.rarity(count) / self.corpus.rarity(1)


def _best(scores: Mapping[Key, float], count: int) -> list[Key]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)
