"""Rough vectors without the transformer: a weighted sum of the embedder's vectors for tokens."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from citewell.onnx import mapping
from citewell.onnx.runtime import Embedder, Floats, MultilingualEmbedder, Network
from citewell.onnx.session import Model


class _Sketcher:
    """`table` has a row of bytes for each token, and words by frequency from row `commonest`."""

    def __init__(
        self, network: Network, table: NDArray[np.integer], scales: Floats, commonest: int
    ) -> None:
        self._network, self._table, self._scales = network, table, scales
        # Not from all of a large table, because each page of the file that is read takes memory.
        usual = slice(0, 32_000, 16)
        self._centre = np.einsum("i,ij->j", scales[usual], table[usual]) / len(table[usual])
        ranks = np.maximum(np.arange(len(table)) - commonest + 1, 0)
        # By Zipf's law this is about a word's rarity, and it does not change as a folder grows.
        self._weights = np.log(2 + ranks).astype(np.float32)

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, or zeros for no tokens. They are comparable only with other sketches."""
        sums = np.zeros((len(texts), len(self._centre)), np.float32)
        for row, text in enumerate(texts):
            ids, counts = np.unique(np.array(self._network.tokens(text), int), return_counts=True)
            weights = self._weights[ids] * np.sqrt(counts, dtype=np.float32)
            sums[row] = np.einsum("i,ij->j", weights * self._scales[ids], self._table[ids])
            sums[row] -= weights.sum() * self._centre
        return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9))


class SketchingEmbedder(Embedder):
    """The default English model. BERT's vocabulary has its signs and single letters first."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        table = _mapped(model, max(mapping.places(model.graph), key=len)).reshape(-1, self.width)
        (commonest,) = self.network.tokens("the")
        self.sketch = _Sketcher(self.network, table, np.ones(len(table), np.float32), commonest)


class ScreeningEmbedder(MultilingualEmbedder):
    """The default multilingual model. Its sketches miss too much to stand for whole passages."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        # The two largest tensors, as `weights.quantise` writes them.
        *_, scales, rows = sorted(mapping.places(model.graph), key=len)
        table = _mapped(model, rows).view(np.int8).reshape(-1, self.width)
        self._sketch = _Sketcher(self.network, table, _mapped(model, scales).view(np.float32), 0)

    def screen(self, query: str, texts: Sequence[str], count: int) -> list[str]:
        """The `count` texts that are most worth embedding for `query`."""
        cosines = np.einsum("ij,j->i", self._sketch(texts), self._sketch([query])[0])
        return [texts[row] for row in np.argsort(-cosines, kind="stable")[:count]]


def _mapped(model: Model, place: range) -> NDArray[np.uint8]:
    return np.asarray(np.memmap(model.graph, np.uint8, "r", place.start, len(place)))
