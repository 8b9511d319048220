"""Several indexes seen as one, for the length of one search."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, zip_longest

import numpy as np
from numpy.typing import NDArray

from citewell.domain.documents import Passage
from citewell.domain.events import OnProgress
from citewell.onnx.runtime import Embedder, Floats
from citewell.onnx.sketching import SketchingEmbedder
from citewell.ranking.index import IndexedPassage, IndexedSection, PassageIndex
from citewell.ranking.vectors import Ids

Key = int  # a passage's id and the position of its index, in one number

EMBED_BATCH = 32
HURRIED_BATCH = 8  # a deadline is only looked at between batches


def in_context(passage: Passage) -> str:
    """The passage as the models read it: a text often names its subject only in a heading."""
    path = dict.fromkeys([passage.title, *passage.headings[-2:]])
    return f"{' - '.join(path)}: {passage.with_caption()}"


class Corpus:
    """With `english` set, only the documents that are in English, or only those that are not.

    With `fits`, only the documents that it has, each as far as it is the one meant, up to 1. With
    a `span` too, only that part of them.
    """

    def __init__(
        self,
        indexes: Sequence[PassageIndex],
        english: bool | None = None,
        fits: Mapping[str, float] | None = None,
        span: tuple[int, int] | None = None,
    ) -> None:
        self.indexes, self._english, self.fits = indexes, english, fits
        self._foreign = [] if english is None else [index.not_english() for index in indexes]
        self._matches: dict[tuple[str, int | None], dict[Key, float]] = {}
        self._entries: dict[Key, IndexedPassage] = {}
        self._chosen: list[Ids] = []
        self._documents: list[tuple[float, list[Key]]] = []
        self.sizes = [len(index) for index in indexes]
        for place, foreign in enumerate(self._foreign):
            self.sizes[place] = self.sizes[place] - len(foreign) if english else len(foreign)
        for place, index in enumerate(indexes if fits is not None else ()):
            self._choose(place, index.passages_of(fits or (), span), fits or {})
        self._fit = {key: fit for fit, keys in self._documents if fit < 1 for key in keys}
        self.size = sum(self.sizes)
        self.best_cleanness = max((index.best_cleanness() for index in indexes), default=0.0)

    def _choose(self, place: int, found: Mapping[str, Ids], fits: Mapping[str, float]) -> None:
        found = {url: ids[self._in_language(place, ids)] for url, ids in found.items()}
        self._documents += [(fits[u], self.keys(place, ids).tolist()) for u, ids in found.items()]
        self._chosen.append(np.concatenate([np.zeros(0, np.int64), *found.values()]))
        self.sizes[place] = len(self._chosen[place])

    def fit(self, key: Key) -> float:
        return self._fit.get(key, 1.0)

    def in_scope(self, place: int, ids: Ids) -> NDArray[np.bool_]:
        return np.isin(ids, self._chosen[place]) if self._chosen else self._in_language(place, ids)

    def _in_language(self, place: int, ids: Ids) -> NDArray[np.bool_]:
        if self._english is None:
            return np.ones(len(ids), np.bool_)
        return np.isin(ids, self._foreign[place], invert=self._english)

    def keys(self, place: int, ids: Ids) -> Ids:
        return ids * len(self.indexes) + place

    def matches(self, phrase: str, at_most: int | None = None) -> dict[Key, float]:
        if (phrase, at_most) not in self._matches:
            found: dict[Key, float] = {}
            for place, index in enumerate(self.indexes):
                weights = index.matches(phrase, at_most)
                ids = np.fromiter(weights, np.int64, len(weights))
                pairs = zip(self.keys(place, ids).tolist(), weights.values(), strict=True)
                found.update(compress(pairs, self.in_scope(place, ids).tolist()))
            self._matches[phrase, at_most] = found
        return self._matches[phrase, at_most]

    def rarity(self, count: int) -> float:
        """The inverse document frequency of a word that `count` passages have."""
        return math.log(1 + (max(self.size - count, 0) + 0.5) / (count + 0.5))

    def weights(self, terms: Iterable[str]) -> dict[str, float]:
        """Each term's share of the query, by its rarity."""
        rarities = {term: self.rarity(len(self.matches(term))) for term in terms}
        total = sum(rarities.values())
        return {term: rarity / total for term, rarity in rarities.items()}

    def bm25(self, weights: Mapping[str, float]) -> dict[Key, float]:
        """About 1 for a passage of usual length that has each of a query's terms once."""
        scores: dict[Key, float] = defaultdict(float)
        for term, weight in weights.items():
            for key, frequency in self.matches(term).items():
                scores[key] += weight * frequency
        return {key: score * self.fit(key) for key, score in scores.items()}

    def coverage(self, key: Key, weights: Mapping[str, float]) -> float:
        return sum(weight for term, weight in weights.items() if key in self.matches(term))

    def having_all(self, terms: Sequence[str], limit: int) -> list[Key]:
        return [
            self._key(place, number)
            for place, index in enumerate(self.indexes)
            for number in self._inside(place, index.having_all(terms, limit))
        ]

    def openings(self, limit: int) -> list[Key]:
        if self._chosen:
            surest = [keys[:limit] for fit, keys in self._documents if fit == 1]
            return [key for row in zip_longest(*surest) for key in row if key is not None][:limit]
        return [
            self._key(place, number)
            for place, index in enumerate(self.indexes)
            for number in self._inside(place, index.openings(limit))
        ]

    def load(self, keys: Iterable[Key]) -> list[Key]:
        """Those of `keys` that still exist. `entry` and `passage` know them from then on."""
        keys = list(keys)
        for place, ids in self._by_index(key for key in keys if key not in self._entries).items():
            for number, entry in self.indexes[place].entries(ids).items():
                self._entries[self._key(place, number)] = entry
        return [key for key in keys if key in self._entries]

    def entry(self, key: Key) -> IndexedPassage:
        return self._entries[key]

    def passage(self, key: Key) -> Passage:
        return self._entries[key].passage

    def embed(self, embedder: Embedder, keys: Iterable[Key]) -> dict[Key, Floats]:
        """The vector of each of `keys`. Those that were lacking are stored."""
        found = {}
        for place, ids in self._by_index(keys).items():
            index = self.indexes[place]
            embed_passages(embedder, index, index.without_vector(embedder.key, among=ids))
            for number, vector in index.vectors_of(embedder.key, ids).items():
                found[self._key(place, number)] = vector
        return found

    def embed_all_if_few(self, embedder: Embedder, at_most: int) -> None:
        """In a small index, a passage can be found by meaning that shares no word with a query."""
        for place, index in enumerate(self.indexes):
            if 0 < self.sizes[place] <= at_most:
                embed_passages(embedder, index, self.without_vector(place, embedder))

    def without_vector(self, place: int, embedder: Embedder) -> list[int]:
        among = self._foreign[place].tolist() if self._english is False else None
        return self._inside(place, self.indexes[place].without_vector(embedder.key, among))

    def titles(self, place: int) -> dict[str, str]:
        titles = self.indexes[place].titles(self._english)
        return {url: title for url, title in titles.items() if url in (self.fits or titles)}

    def sections(self, place: int, urls: Iterable[str]) -> list[IndexedSection]:
        sections = self.indexes[place].sections(urls)
        firsts = np.array([section.ids[0] for section in sections], np.int64)
        return list(compress(sections, self.in_scope(place, firsts)))

    def _inside(self, place: int, ids: list[int]) -> list[int]:
        return list(compress(ids, self.in_scope(place, np.array(ids, np.int64)).tolist()))

    def _key(self, place: int, number: int) -> Key:
        return number * len(self.indexes) + place

    def _by_index(self, keys: Iterable[Key]) -> dict[int, list[int]]:
        grouped = defaultdict(list)
        for key in keys:
            number, place = divmod(key, len(self.indexes))
            grouped[place].append(number)
        return grouped


def embed_in_batches(
    embedder: Embedder,
    index: PassageIndex,
    ids: Sequence[int],
    on_progress: OnProgress,
    deadline: float = math.inf,
) -> None:
    step = EMBED_BATCH if deadline == math.inf else HURRIED_BATCH
    for start in range(0, len(ids), step):
        if time.monotonic() >= deadline:
            break
        batch = ids[start : start + step]
        embed_passages(embedder, index, index.without_vector(embedder.key, among=batch))
        on_progress("Embedding passages", start + len(batch), len(ids))


def sketch_in_blocks(
    embedder: SketchingEmbedder,
    index: PassageIndex,
    blocks: Sequence[range],
    on_progress: OnProgress,
    deadline: float,
) -> None:
    done, total = 0, sum(map(len, blocks))
    for block in blocks:
        if time.monotonic() >= deadline:
            break
        entries = index.entries(block)
        if len(entries) == len(block):  # or another process has replaced the document
            texts = [in_context(entries[number].passage) for number in block]
            index.sketches.add(embedder.key, block, embedder.sketch(texts))
        done += len(block)
        on_progress("Embedding passages", done, total)


def embed_passages(embedder: Embedder, index: PassageIndex, ids: Sequence[int]) -> None:
    if ids and (entries := index.entries(ids)):
        matrix = embedder.embed([in_context(entry.passage) for entry in entries.values()])
        index.add_vectors(embedder.key, list(entries), matrix)
