"""Several indexes seen as one, for the length of one search."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from citewell.domain.documents import Passage
from citewell.evidence.index import Entry, PassageIndex
from citewell.evidence.runtime import Embedder, Floats

Key = int  # a passage's id and the position of its index, in one number


def in_context(passage: Passage) -> str:
    """The passage as the models read it: a text often names its subject only in a heading."""
    path = dict.fromkeys([passage.title, *passage.headings[-2:]])
    return f"{' - '.join(path)}: {passage.text}"


class Corpus:
    def __init__(self, indexes: Sequence[PassageIndex]) -> None:
        self._indexes = indexes
        self._matches: dict[tuple[str, int | None], dict[Key, float]] = {}
        self._entries: dict[Key, Entry] = {}
        self.size = sum(map(len, indexes))
        self.best_polish = max((index.best_polish() for index in indexes), default=0.0)

    def matches(self, phrase: str, at_most: int | None = None) -> dict[Key, float]:
        if (phrase, at_most) not in self._matches:
            self._matches[phrase, at_most] = {
                self._key(place, number): weight
                for place, index in enumerate(self._indexes)
                for number, weight in index.matches(phrase, at_most).items()
            }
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
        return dict(scores)

    def coverage(self, key: Key, weights: Mapping[str, float]) -> float:
        return sum(weight for term, weight in weights.items() if key in self.matches(term))

    def having_all(self, terms: Sequence[str], limit: int) -> list[Key]:
        return [
            self._key(place, number)
            for place, index in enumerate(self._indexes)
            for number in index.having_all(terms, limit)
        ]

    def openings(self, limit: int) -> list[Key]:
        return [
            self._key(place, number)
            for place, index in enumerate(self._indexes)
            for number in index.openings(limit)
        ]

    def load(self, keys: Iterable[Key]) -> list[Key]:
        """Those of `keys` that still exist. `entry` and `passage` know them from then on."""
        keys = list(keys)
        for place, ids in self._by_index(key for key in keys if key not in self._entries).items():
            for number, entry in self._indexes[place].entries(ids).items():
                self._entries[self._key(place, number)] = entry
        return [key for key in keys if key in self._entries]

    def entry(self, key: Key) -> Entry:
        return self._entries[key]

    def passage(self, key: Key) -> Passage:
        return self._entries[key].passage

    def embed(self, embedder: Embedder, keys: Iterable[Key]) -> None:
        """Store a vector for each of `keys` that has none."""
        for place, ids in self._by_index(keys).items():
            index = self._indexes[place]
            embed_passages(embedder, index, index.without_vector(embedder.key, among=ids))

    def embed_all_if_few(self, embedder: Embedder, at_most: int) -> None:
        """In a small index, a passage can be found by meaning that shares no word with a query."""
        for index in self._indexes:
            if len(index) <= at_most:
                embed_passages(embedder, index, index.without_vector(embedder.key))

    def cosines(self, embedder: Embedder, vector: Floats) -> dict[Key, float]:
        """How near to `vector` each passage is that has one of its own."""
        found: dict[Key, float] = {}
        for place, index in enumerate(self._indexes):
            stored = index.vectors(embedder.key)
            if len(stored.ids):
                keys = stored.ids * len(self._indexes) + place
                # Not `@`: BLAS would leave its threads spinning on the cores that the models need.
                cosines = np.einsum("ij,j->i", stored.matrix, vector)
                found.update(zip(keys.tolist(), cosines.tolist(), strict=True))
        return found

    def _key(self, place: int, number: int) -> Key:
        return number * len(self._indexes) + place

    def _by_index(self, keys: Iterable[Key]) -> dict[int, list[int]]:
        grouped = defaultdict(list)
        for key in keys:
            number, place = divmod(key, len(self._indexes))
            grouped[place].append(number)
        return grouped


def embed_passages(embedder: Embedder, index: PassageIndex, ids: Sequence[int]) -> None:
    if ids and (entries := index.entries(ids)):
        matrix = embedder.embed([in_context(entry.passage) for entry in entries.values()])
        index.add_vectors(embedder.key, list(entries), matrix)
