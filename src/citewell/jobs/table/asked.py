"""A list question, taken apart without a model: a kind of thing, and what holds of each one."""

import re
from dataclasses import dataclass
from functools import cached_property

from citewell.checking import dates, figures
from citewell.checking.wording import stem, stems
from citewell.ranking.words import STOPWORDS

_OPENING = re.compile(
    r"(?:(?:please|list|find|name|show|give|me|(?:what|which|who) (?:are|were)(?= the| all)"
    r"|which|what|how many|all|every|each|of|the)\s+)*",
    re.IGNORECASE,
)
_PERIOD = r"(Q[1-4]|(?:first|second|third|fourth|1st|2nd|3rd|4th)[ -]quarter)(?: (?:of )?(\d{4}))?"
_QUARTER = re.compile(rf"\s*\b(?:in|during) (?:the )?{_PERIOD}\b(?! of\b)", re.IGNORECASE)
_SINGULAR = {"are": "is", "were": "was", "have": "has", "do": "does", "aren't": "is not"}
_SINGULAR |= {"weren't": "was not", "don't": "does not", "haven't": "has not"}
_AUXILIARIES = {
    *_SINGULAR,
    *"is was has had does did can cannot could will may must should".split(),
}
_RELATIVES = ("that", "which", "who")
_PAST = "won lost sold bought built made took got went left met paid held ran wrote became".split()
PREPOSITIONS = frozenset(
    "in on at of from by with for against under since to into during after before without".split()
)


@dataclass(frozen=True)
class Asked:
    kind: str  # one word, in the singular: "start-up"
    qualifier: str  # the words before it: "AI"
    pattern: str  # a sentence with {} in place of the subject
    quarter: tuple[int, int] | None = None  # with its year, or 0

    def claim(self, subject: str) -> str:
        return self.pattern.replace("{}", subject, 1)

    @property
    def predicate(self) -> str:
        return " ".join(self.claim("").rstrip(".").split())

    @property
    def conditions(self) -> list[str]:
        kind = f"{self.qualifier} {self.kind}".strip()
        when = [f"In Q{self.quarter[0]} {self.quarter[1] or ''}".strip()] if self.quarter else []
        return [
            *[f"Kind: {kind}"] * bool(kind),
            self.claim("it").replace("it", "It", self.pattern.startswith("{}")),
            *when,
        ]

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.predicate)

    @cached_property
    def exact(self) -> set[str]:
        """The stems of names and numbers, which have no synonyms."""
        return stems(
            " ".join(w for w in self.predicate.split() if w != w.lower() or w[0].isdigit())
        )

    def is_kind(self, word: str) -> bool:
        return bool(self.kind) and stem(singular(word)) == stem(self.kind)

    def in_period(self, text: str, published: str | None) -> bool:
        """By the dates in the text, or else by the day on which it was published."""
        if self.quarter is None:
            return True
        quarter, year = self.quarter
        days = [(day.year, day.month) for _, _, found in dates.find(text) for day in found]
        named = re.findall(rf"\b{_PERIOD}", text, re.IGNORECASE)
        days += [(int(y or 0), 3 * _quarter(q)) for q, y in named]
        if not days and (day := re.match(r"(\d{4})-(\d\d)", published or "")):
            days = [(int(day[1]), int(day[2]))]
        return any((m + 2) // 3 == quarter and (y == year or not y or not year) for y, m in days)


def _quarter(name: str) -> int:
    return int(figures.find(name.upper())[0].values[0])


def parse(question: str) -> Asked:
    text = question.strip().rstrip("?.! ")
    period = _QUARTER.search(text)
    quarter = (_quarter(period[1]), int(period[2] or 0)) if period else None
    words = _OPENING.sub("", _QUARTER.sub("", text), count=1).split() or text.split()
    if words[0].lower() == "who" and words[1:]:
        return Asked("", "", _pattern(words[1:], finite=True), quarter)
    end = _end_of_kind(words)
    rest = words[end:]
    kind, qualifier = singular(words[end - 1]), " ".join(words[: end - 1])
    if not rest:  # "deprecated modules"
        return Asked(kind, "", f"{{}} is {qualifier or f'a {kind}'}.", quarter)
    finite = bool(re.match(r"(?i)which|what|how many", text)) and " are the " not in text[:16]
    return Asked(kind, qualifier, _pattern(rest, finite), quarter)


def singular(word: str) -> str:
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")


def _is_past(word: str) -> bool:
    return word in _PAST or (word.islower() and word.endswith("ed") and len(word) > 4)


def is_verb(word: str) -> bool:
    """Whether the word may open what is said of a subject."""
    inflected = word.islower() and word.endswith(("s", "ly")) and word not in STOPWORDS
    return inflected or word in _AUXILIARIES or word in ("also", "now", "said") or _is_past(word)


def _end_of_kind(words: list[str]) -> int:
    """After the first plural, or before the first word that cannot be part of a noun phrase."""
    for at, word in enumerate(words):
        if at and (word in _AUXILIARIES or word in _RELATIVES or word in PREPOSITIONS):
            return at
        if at and _is_past(word):
            return at
        if singular(word) != word and (word.islower() or not at or word[:-1].isupper()):
            return at + 1
    return len(words)


def _pattern(rest: list[str], finite: bool) -> str:
    """`finite` says that the words hold a main verb, unlike "recalled in 2024"."""
    relative = next((at for at, word in enumerate(rest) if word in _RELATIVES), None)
    if relative is not None and rest[relative + 1 :] and (not finite or not relative):
        rest, finite = rest[:relative] + rest[relative + 1 :], True
    first, *others = rest
    if first in _AUXILIARIES and others and (others[0] == "the" or others[0].istitle()):
        turned = _turned(first, others)
        if turned:
            return turned
    if not finite and first not in _AUXILIARIES:
        rest = ["was" if _is_past(first) else "is", *rest]
    elif first in _AUXILIARIES or first in PREPOSITIONS:
        at = next((at for at, word in enumerate(rest) if word in _AUXILIARIES), 0)
        rest = [*rest[:at], _SINGULAR.get(rest[at], rest[at]), *rest[at + 1 :]]
    elif not _is_past(first) and first not in STOPWORDS and not first.endswith(("s", "ly")):
        rest = [f"{first}es" if first.endswith(("ch", "sh", "x")) else f"{first}s", *others]
    return f"{{}} {' '.join(rest)}."


def _turned(auxiliary: str, words: list[str]) -> str | None:
    """In "did the FTC fine in 2024", the thing that is asked for is the object."""
    verb = next((at for at, word in enumerate(words) if at and word.islower()), None)
    if verb is None or auxiliary in ("are", "is", "were", "was"):
        return None
    return " ".join([*words[:verb], auxiliary, words[verb], "{}", *words[verb + 1 :]]) + "."
