"""Folds near-copies of a passage, such as a page and its source, into the cleanest of them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from citewell.evidence import words
from citewell.evidence.corpus import Corpus, Key

SHARED = 0.6  # of a passage's word triples; copies are seldom cut at the same places
OVERLAP = 0.2  # less than this in common is a coincidence
PROBE_WORDS = 4

_ROLE_OR_TARGET = re.compile(r":[\w:]+:(?=`)|\.\. [\w:-]+::|\]\([^)\s]*\)|<[^<>\s]+>")
_NEGATIONS = frozenset(("not", "no", "never", "cannot", "t"))


class _Print(NamedTuple):
    words: list[str]
    triples: set[tuple[str, ...]]


def fold(corpus: Corpus, keys: Sequence[Key], weights: Mapping[str, float]) -> dict[Key, Key]:
    """Maps each of `keys` to the passage that stands for it, which need not be among them.

    Which copy is kept depends on the documents alone, so it is the same for every query.
    """
    prints = {key: _print(corpus.passage(key).text) for key in keys}
    for key in keys:
        for other in corpus.load(_lookalikes(corpus, prints[key])):
            if other not in prints and corpus.entry(other).polish > corpus.entry(key).polish:
                prints[other] = _print(corpus.passage(other).text)

    def preference(key: Key) -> tuple[float, int, str, int]:
        passage, polish = corpus.entry(key)
        return -polish, len(passage.url), passage.url, passage.start

    kept: list[Key] = []
    standing = {}
    for key in sorted(prints, key=preference):
        own = prints[key]
        shared = {
            other: common
            for other in kept
            if len(common := own.triples & prints[other].triples)
            > OVERLAP * min(len(own.triples), len(prints[other].triples))
            and not _disagree(own, prints[other])
        }
        covered = len(set().union(*shared.values())) > SHARED * len(own.triples)
        if covered and not _adds_a_term(corpus, key, own, list(shared), weights):
            standing[key] = max(
                shared, key=lambda other: (corpus.coverage(other, weights), len(shared[other]))
            )
        else:
            kept.append(key)
            standing[key] = key
    return {key: standing[key] for key in keys}


def _print(text: str) -> _Print:
    found = words.split(_ROLE_OR_TARGET.sub(" ", text))
    return _Print(found, set(zip(found, found[1:], found[2:], strict=False)) or {tuple(found)})


def _lookalikes(corpus: Corpus, own: _Print) -> list[Key]:
    """Passages that have the longest words of either half of this one."""
    middle = len(own.words) // 2
    found = []
    for half in (own.words[:middle], own.words[middle:]):
        longest = sorted(dict.fromkeys(half), key=len, reverse=True)[:PROBE_WORDS]
        if len(longest) == PROBE_WORDS:
            found += corpus.having_all(longest, limit=6)
    return found


def _adds_a_term(
    corpus: Corpus, key: Key, own: _Print, others: list[Key], weights: Mapping[str, float]
) -> bool:
    """Letters from one template differ in little but the name, which may be what was asked."""
    said = {*own.words, *words.split(corpus.passage(key).title)}
    return any(
        term in said and not any(other in corpus.matches(term) for other in others)
        for term in weights
    )


def _disagree(one: _Print, other: _Print) -> bool:
    """Whether the same words stand around a different figure, or around a "not" in only one."""
    return _departs(one, other) or _departs(other, one)


def _departs(one: _Print, other: _Print) -> bool:
    for at, word in enumerate(one.words):
        if word not in _NEGATIONS and not word[0].isdigit():
            continue
        before = tuple(one.words[max(at - 2, 0) : at])
        following = {triple[2] for triple in other.triples if triple[:2] == before and triple[2:]}
        if following and word not in following:
            changed = any(each[0].isdigit() for each in following)
            if changed or word in _NEGATIONS:
                return True
    return False
