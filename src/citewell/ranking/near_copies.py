"""Telling copies of one text, such as a press release on ten sites, from texts of their own."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from citewell.domain.documents import Document
from citewell.domain.negations import negates
from citewell.ranking import words

Phrase = tuple[str, ...]

# Sites put a headline, a byline and a footer of their own around the text they carry.
SHARED = 0.7


class Fingerprint:
    """A text's phrases of `length` words. Short texts need short phrases to show a likeness."""

    def __init__(self, text: str, length: int = 4) -> None:
        self.words = found = words.split(text)
        starts = range(max(len(found) - length + 1, 1))
        self.phrases = {tuple(found[at : at + length]) for at in starts}

    def copies(self, other: "Fingerprint", share: float = SHARED) -> bool:
        """Whether most of this text is in the other."""
        return len(self.phrases & other.phrases) >= share * len(self.phrases)

    def disagrees(self, other: "Fingerprint") -> bool:
        """Whether the same words lead to a different figure, or to a "not" in only one."""
        return self._departs_from(other) or other._departs_from(self)

    def adds(self, other: "Fingerprint", query: str) -> bool:
        """Pages from one template differ in little but a name, which may be what was asked."""
        return bool(set(words.terms(query)).intersection(self.words).difference(other.words))

    @cached_property
    def figures(self) -> set[str]:
        return {word for word in self.words if word[0].isdigit()}

    def _departs_from(self, other: "Fingerprint") -> bool:
        for *before, word in filter(None, self.phrases - other.phrases):
            instead = other._following.get(tuple(before), ())
            another_figure = word[0].isdigit() and any(each[0].isdigit() for each in instead)
            if another_figure or (instead and negates(word)):
                return True
        return False

    @cached_property
    def _following(self) -> dict[Phrase, list[str]]:
        following = defaultdict(list)
        for phrase in filter(None, self.phrases):
            following[phrase[:-1]].append(phrase[-1])
        return following


def independent_origins(documents: Iterable[Document]) -> list[list[Document]]:
    """The documents in groups that each count as one source, in order of first appearance."""
    listed = list(documents)
    if len(listed) == 1:  # a long document's fingerprint is slow to take
        return [listed]
    prints = [Fingerprint(document.text) for document in listed]
    groups: list[list[int]] = []

    def same(one: int, other: int) -> bool:
        if listed[one].doi and listed[one].doi == listed[other].doi:
            return True
        return prints[one].copies(prints[other]) or prints[other].copies(prints[one])

    for number in range(len(listed)):
        joined = [group for group in groups if any(same(number, other) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append(sorted([number, *(other for group in joined for other in group)]))
    return [[listed[number] for number in group] for group in sorted(groups)]
