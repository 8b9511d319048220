"""Chooses by titles and headings which passages of a large folder are worth embedding."""

from collections import defaultdict
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from citewell.domain.events import OnProgress
from citewell.onnx.runtime import Embedder, Floats
from citewell.onnx.sketching import ScreeningEmbedder
from citewell.ranking.corpus import Corpus
from citewell.ranking.index import IndexedSection, PassageIndex

LABELS = 2500  # the outline goes as deep as this many allow, and always has the titles
OPENED = 24  # how many of its best entries are looked into
# Passages. To list the sections of more takes seconds, so the titles choose among documents first.
OUTLINED_WHOLE = 50_000
SCREENED = 4000  # of the headings under those
INNER_LABELS = 128
PER_SECTION = 4
DEEPEST = 6
BATCH = 64

Member = TypeVar("Member")


def promising(
    corpus: Corpus,
    place: int,
    embedder: Embedder,
    query: str,
    vector: Floats,
    on_progress: OnProgress,
) -> list[int]:
    """The ids of passages, from the sections whose headings are nearest to `query` downwards."""

    def nearest_first(groups: dict[str, list[Member]]) -> list[list[Member]]:
        index, labels = corpus.indexes[place], list(groups)
        cosines = np.einsum("ij,j->i", _vectors(index, embedder, labels, on_progress), vector)
        return [groups[labels[row]] for row in np.argsort(-cosines, kind="stable")]

    titled = defaultdict(list)
    for url, title in corpus.titles(place).items():
        titled[title].append(url)
    by_titles = corpus.sizes[place] > OUTLINED_WHOLE and len(titled) > OPENED
    documents = nearest_first(titled)[:OPENED] if by_titles else list(titled.values())
    sections = corpus.sections(place, chain.from_iterable(documents))
    outline = _grouped(sections, 0)
    for depth in range(1, DEEPEST):
        if by_titles or len(deeper := _grouped(sections, depth)) > LABELS:
            break
        outline = deeper
    ranked = nearest_first(outline)
    inner = _grouped([section for group in ranked[:OPENED] for section in group], DEEPEST)
    labels = list(islice(inner, SCREENED))
    if isinstance(embedder, ScreeningEmbedder):
        labels = embedder.screen(query, labels, INNER_LABELS)
    groups = [*nearest_first({label: inner[label] for label in labels[:INNER_LABELS]}), *ranked]
    chosen = ([number for section in group for number in section.ids] for group in groups)
    return list(dict.fromkeys(number for ids in chosen for number in ids[:PER_SECTION]))


def _grouped(sections: list[IndexedSection], depth: int) -> dict[str, list[IndexedSection]]:
    groups = defaultdict(list)
    for section in sections:
        # A function's parameters are long, and say little about its purpose.
        headings = [heading.partition("(")[0] for heading in section.headings[:depth][-1:]]
        groups[" - ".join(dict.fromkeys([section.title, *headings]))].append(section)
    return groups


def _vectors(
    index: PassageIndex, embedder: Embedder, labels: list[str], on_progress: OnProgress
) -> Floats:
    known = index.label_vectors(embedder.key, labels)
    missing = [label for label in labels if label not in known]
    for start in range(0, len(missing), BATCH):
        batch = missing[start : start + BATCH]
        index.add_label_vectors(embedder.key, batch, embedder.embed(batch))
        on_progress("Embedding headings", start + len(batch), len(missing))
    known |= index.label_vectors(embedder.key, missing)
    return np.stack([known[label] for label in labels])
