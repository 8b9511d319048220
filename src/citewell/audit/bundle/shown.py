"""Taking apart the Markdown in which a statement is shown."""

import re
from typing import NamedTuple

from citewell.writing.markup import printable

_MARK = re.compile(r" ?\*\*\(⚠ ([a-z ]{1,20})\)\*\*\Z")
_CITATIONS = re.compile(r"(?:^|\s)((?:\[[0-9]{1,5}\])++)(?: p\. [0-9]{1,6})?(?=[.!?。！？:;]*+\Z)")
_FENCE = re.compile(r"^(?:> ?)?`{3,}+$", re.MULTILINE)
_QUOTED = re.compile(r"^> ?", re.MULTILINE)
_BULLET = re.compile(r"^(?:\\?- )+", re.MULTILINE)
_MARKUP = re.compile(r"[\s\\*`]")


class Shown(NamedTuple):
    markdown: str  # without the citations and the mark that end it
    sources: set[int]
    doubt: str


def taken_apart(markdown: str) -> Shown:
    mark = _MARK.search(markdown)
    words = markdown[: mark.start()] if mark else markdown
    numbers: set[int] = set()
    if cited := _CITATIONS.search(words):
        numbers = set(map(int, re.findall("[0-9]+", cited[1])))
        words = words[: cited.start()] + words[cited.end() :]
    return Shown(words, numbers, mark[1] if mark else "")


def bare(text: str) -> str:
    """The same for a text and for its Markdown, whether as a sentence or as a quotation."""
    return _MARKUP.sub("", _BULLET.sub("", _QUOTED.sub("", _FENCE.sub("", printable(text)))))


def same_words(markdown: str, text: str) -> bool:
    # In a quotation, each of the text's own lines follows a ">" that is not the text's.
    quoted = "\n".join(f"> {line}" for line in text.split("\n"))
    return bare(markdown) in (bare(text), bare(quoted), _MARKUP.sub("", printable(text)))


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<= )\|(?= )", row)]
