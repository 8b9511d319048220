"""How near each stored vector is to one query's."""

from collections.abc import Sequence

import numpy as np

from citewell.onnx.runtime import Embedder, Floats
from citewell.onnx.sketching import SketchingEmbedder
from citewell.ranking.corpus import Corpus, Key
from citewell.ranking.vectors import Ids


class Cosines:
    """Kept in one array by key: a dictionary of a large folder would take longer than the sums."""

    def __init__(self, corpus: Corpus, embedder: Embedder | None, query: str) -> None:
        self._corpus, self._embedder = corpus, embedder
        self._values = np.zeros(0, np.float32)  # NaN where there is no vector
        self._read: dict[int, tuple[int, int]] = {}
        self.vector = embedder.embed([query])[0] if embedder else np.zeros(0, np.float32)
        self._query = query
        # Of a sketched index only the candidates count, so that no result depends on which
        # passages earlier searches happened to embed.
        self._sketched = [
            place
            for place, index in enumerate(corpus.indexes)
            if isinstance(embedder, SketchingEmbedder) and index.sketches.exist(embedder.key)
        ]
        self.refresh()

    def __bool__(self) -> bool:
        return bool(len(self._values))

    def __contains__(self, key: Key) -> bool:
        return key < len(self._values) and not np.isnan(self._values[key])

    def get(self, key: Key) -> float:
        return float(self._values[key]) if key in self else 0.0

    def nearest(self, count: int) -> list[Key]:
        keys = np.flatnonzero(~np.isnan(self._values))
        return _highest(keys, self._values[keys], count)

    def roughly_nearest(self, count: int) -> list[Key]:
        """Of each index that has sketches."""
        corpus, embedder = self._corpus, self._embedder
        if not self._sketched or not isinstance(embedder, SketchingEmbedder):
            return []
        (sketch,) = embedder.sketch([self._query])
        found = []
        for place in self._sketched:
            ids, near = corpus.indexes[place].sketches.nearness(embedder.key, sketch, corpus.fits)
            inside = corpus.in_scope(place, ids)
            found += _highest(corpus.keys(place, ids[inside]), near[inside], count)
        return found

    def ensure(self, keys: Sequence[Key]) -> None:
        """Embed those of `keys` that have no vector yet."""
        if self._embedder and (unknown := [key for key in keys if key not in self]):
            vectors = self._corpus.embed(self._embedder, unknown)
            self.refresh()
            for key, vector in vectors.items():
                if key not in self:
                    self._make_room(key)
                    self._values[key] = np.dot(vector, self.vector)

    def refresh(self) -> None:
        """Take in the vectors that were stored since the last call."""
        if self._embedder is None:
            return
        for place, index in enumerate(self._corpus.indexes):
            if place in self._sketched:
                continue
            stored = index.vectors(self._embedder.key)
            removals, done = self._read.get(place, (stored.removals, 0))
            done = done if removals == stored.removals else 0
            self._read[place] = (stored.removals, len(stored.ids))
            inside = self._corpus.in_scope(place, stored.ids[done:])
            if not inside.any():
                continue
            keys = self._corpus.keys(place, stored.ids[done:][inside])
            self._make_room(int(keys.max()))
            self._values[keys] = stored.cosines(self.vector, done)[inside]

    def _make_room(self, key: Key) -> None:
        if (lacking := key + 1 - len(self._values)) > 0:
            self._values = np.pad(self._values, (0, lacking), constant_values=np.nan)


def _highest(keys: Ids, values: Floats, count: int) -> list[Key]:
    places = np.arange(len(keys))
    if len(keys) > count:
        places = np.sort(np.argpartition(-values, count)[:count])
    return [int(key) for key in keys[places[np.argsort(-values[places], kind="stable")]]]
