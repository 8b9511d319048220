"""Runs transformer encoders on ONNX Runtime."""

import ctypes
import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from numpy.typing import NDArray

from citewell.domain.threads import cores
from citewell.onnx.session import Model, Session

Floats = NDArray[np.float32]
Text = str | tuple[str, str]

# No token is nearly this long on average, so cutting here only spares the tokenizer.
CHARACTERS_PER_TOKEN = 16


@cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(cores(), 8), thread_name_prefix="citewell-onnx")


def _release_freed_memory() -> None:
    """Loading frees about as much as it keeps, and glibc would hold on to all of that."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Network:
    """An ONNX graph and its tokenizer. Any number of threads may use it."""

    def __init__(self, model: Model, max_tokens: int) -> None:
        from tokenizers import Tokenizer, Truncation

        self.session = Session(model)
        _release_freed_memory()
        self._tokenizer = Tokenizer.from_file(str(model.folder / "tokenizer.json")).compile()
        _release_freed_memory()
        self._truncation = Truncation(max_length=max_tokens)
        self._max_characters = max_tokens * CHARACTERS_PER_TOKEN

    def run(self, texts: Sequence[Text]) -> list[Floats]:
        """The graph's first output for each text or pair.

        Each runs alone, one to a core. In a batch, int8 activations share one scale, so a
        result would depend on its neighbours, and padding would cost more than batching saves.
        """
        return list(_workers().map(self._run_one, texts))

    def tokens(self, text: str) -> list[int]:
        """Without the marks that the network expects at either end."""
        return self._tokenizer.encode(
            self._clip(text), add_special_tokens=False, padding=None, truncation=None
        ).ids

    def _run_one(self, text: Text) -> Floats:
        encoding = self._tokenizer.encode(
            self._clip(text) if isinstance(text, str) else [self._clip(part) for part in text],
            padding=None,
            truncation=self._truncation,
        )
        columns = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        feed = {name: np.array([columns[name]], dtype=np.int64) for name in self.session.inputs}
        return np.asarray(self.session.run(feed)[0])

    def _clip(self, text: str) -> str:
        # Lone surrogates, as in undecodable arguments, are not text to the tokenizer.
        return text[: self._max_characters].encode(errors="replace").decode()


class Embedder:
    """Maps texts to unit vectors. Vectors are comparable when their embedders' `key` is equal."""

    max_tokens = 256

    def __init__(self, model: Model) -> None:
        self.key = model.key
        self.network = Network(model, self.max_tokens)
        pooling = model.folder / "1_Pooling" / "config.json"
        self._first_token = pooling.exists() and json.loads(pooling.read_bytes()).get(
            "pooling_mode_cls_token"
        )
        (sample,) = self.network.run(["sample"])
        self.width = sample.shape[-1]
        if self.width < 16:
            raise ValueError("it gives scores, not vectors")

    def embed(self, texts: Sequence[str]) -> Floats:
        vectors = np.zeros((len(texts), self.width), dtype=np.float32)
        for row, output in enumerate(self.network.run(texts)):
            tokens = np.atleast_2d(output)
            vector = tokens[0] if self._first_token else tokens.mean(axis=0)
            vectors[row] = vector / max(float(np.linalg.norm(vector)), 1e-9)
        return vectors


class MultilingualEmbedder(Embedder):
    max_tokens = 128  # all that the default model was trained on


class Reranker:
    """Reads a query and a text together, and gives the log-odds that the text answers it."""

    def __init__(self, model: Model) -> None:
        self.key = model.key
        self.network = Network(model, max_tokens=320)
        (sample,) = self.network.run([("sample", "sample")])
        if sample.shape not in ((), (1,), (2,)):
            raise ValueError("it does not give one score for a pair of texts")

    def logits(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        outputs = self.network.run(pairs)
        return [float(out[1] - out[0] if out.size == 2 else out.item()) for out in outputs]


class Entailment:
    """Reads a premise and a claim, and says how likely the one entails or contradicts the other."""

    def __init__(self, model: Model) -> None:
        self.key = model.key
        self.network = Network(model, max_tokens=512)
        labels = json.loads((model.folder / "config.json").read_bytes())["id2label"]
        places = {name.lower()[:6]: int(number) for number, name in labels.items()}
        # Checkers with two outputs seldom name them. By custom the second means support.
        self._entails = places.get("entail", places.get("suppor", 1 if len(labels) == 2 else -1))
        self._contradicts = places.get("contra", places.get("refute"))
        (sample,) = self.network.run([("sample", "sample")])
        if sample.shape != (len(labels),) or self._entails < 0:
            raise ValueError("its config.json names no output as entailment")

    def chances(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        """For each premise and claim: the probability of entailment, and of contradiction."""
        found = []
        for logits in self.network.run(pairs):
            odds = np.exp(logits - logits.max())
            odds /= odds.sum()
            against = 0.0 if self._contradicts is None else float(odds[self._contradicts])
            found.append((float(odds[self._entails]), against))
        return found
