"""A sentence as the checker reads it: its words, their stems, and what stands near what."""

import re
import unicodedata
from functools import cached_property, lru_cache
from typing import NamedTuple

from citewell.checking import figures
from citewell.ranking import words

_TOKEN = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|(?:[A-Z]\.){2,}|"
    r"[^\W\d_\u3040-\u30ff\u3400-\u9fff]+(?:['’][a-z]{1,2}\b)?|[,;:()—]"
)
_ENDING = re.compile(
    r"(?<=...)(?:ations?|ings?|ments?|ers?|ors?|ions?|ied|ies|ed|es|ly|al|(?<!s)s|e|y)$"
)
# "Suspension", "expansion" and "extension" have the stems of their verbs.
_NOUN_OF_VERB_IN_ND = re.compile(r"(?<=...[ae]n)sions?$")
_BREAKS = frozenset((*",;:()—", "and", "but", "while", "whereas", "although", "though", "or"))
_FILLERS = words.STOPWORDS | {"according", "said", "says", "including", "however", "one", "known"}
# Between figures these carry the meaning: "from 10 to 20" is not "to 10 from 20".
_ROLES = frozenset(("from", "to", "by", "since", "until"))
STEM_LETTERS = 7


class Word(NamedTuple):
    text: str
    start: int
    end: int
    stem: str  # empty for punctuation and for words that carry no subject
    place: float  # how far into the sentence it is, in words that do


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    folded = fold(without_possessive(word))
    if (folded in _FILLERS and not (word.isupper() and len(word) > 1)) or not folded:
        return ""
    if folded[0].isdecimal():
        return word.replace(",", "")
    folded = _NOUN_OF_VERB_IN_ND.sub("d", folded)
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", folded))[:STEM_LETTERS]


def without_possessive(text: str) -> str:
    return re.sub("['’]s$", "", text)


def fold(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def stems(text: str) -> set[str]:
    return set(map(stem, set(_TOKEN.findall(text)))) - {""}


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def words(self) -> list[Word]:
        found, place = [], 0.0
        for match in _TOKEN.finditer(self.text):
            own = stem(match[0])
            place += 1 if own else 2 if match[0].lower() in _BREAKS else 0
            found.append(Word(match[0], *match.span(), own, place))
        return found

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.text)

    @cached_property
    def figures(self) -> list[figures.Figure]:
        return figures.find(self.text)

    def around(self, start: int, end: int) -> dict[str, float]:
        """The stems outside a span, weighted from 1 downward by their distance from it."""
        before = [word for word in self.words if word.end <= start]
        after = [word for word in self.words if word.start >= end]
        inside = self.words[len(before) : len(self.words) - len(after)]
        left = before[-1].place + 1 if before else 0
        right = inside[-1].place if inside else left
        near: dict[str, float] = {}
        for word in (*before, *after):
            distance = left - word.place if word.end <= start else word.place - right
            if word.stem:
                weight = 1 / (1 + 0.4 * max(distance - 1, 0))
                near[word.stem] = max(near.get(word.stem, 0), weight)
        if before and before[-1].text.lower() in _ROLES:
            near[f"<{before[-1].text.lower()}"] = 0.8
        return near


def likeness(one: dict[str, float], other: dict[str, float]) -> float:
    """How alike two results of `around` are: about the number of close neighbours they share."""
    return sum(weight * other[term] for term, weight in one.items() if term in other)
