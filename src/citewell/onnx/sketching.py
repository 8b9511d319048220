"""Rough vectors without the transformer: a weighted sum of the embedder's vectors for tokens."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from citewell.onnx import mapping
from citewell.onnx.runtime import Embedder, Floats
from citewell.onnx.session import Model

# BERT's vocabulary has its signs and single letters first, and then its words by frequency.
COMMONEST_WORD = "the"


class SketchingEmbedder(Embedder):
    """The default English model, whose largest tensor has a row of bytes for each token."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._table = _table(model.graph, self.width)
        self._centre = self._table[::16].mean(axis=0, dtype=np.float32)
        (commonest,) = self.network.tokens(COMMONEST_WORD)
        ranks = np.maximum(np.arange(len(self._table)) - commonest + 1, 0)
        # By Zipf's law this is about a word's rarity, and it does not change as a folder grows.
        self._weights = np.log(2 + ranks).astype(np.float32)

    def sketch(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, or zeros for no tokens. They are comparable only with other sketches."""
        sums = np.zeros((len(texts), self.width), np.float32)
        for row, text in enumerate(texts):
            tokens, counts = np.unique(np.array(self.network.tokens(text), int), return_counts=True)
            weights = self._weights[tokens] * np.sqrt(counts, dtype=np.float32)
            sums[row] = np.einsum("i,ij->j", weights, self._table[tokens])
            sums[row] -= weights.sum() * self._centre
        return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9))


def _table(graph: Path, width: int) -> np.typing.NDArray[np.uint8]:
    place = max(mapping.places(graph), key=len)
    return np.asarray(np.memmap(graph, np.uint8, "r", place.start, (len(place) // width, width)))
