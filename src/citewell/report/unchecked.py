"""Saying where a report's code comes from, since code is no statement and gets no verdict."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from citewell.domain.body import Code, Paragraph, Run, label
from citewell.domain.documents import Document, Passage
from citewell.domain.drafts import Part

OWN_CODE = label(Run("(⚠ The code above is the model's own, and is not checked.)", "mark"))
ADAPTED_CODE = label(
    Run("The code above is adapted from the sources, and is not checked.", "italic")
)
# Adapted code has at least this share of its pairs of neighbouring words in the sources.
ADAPTED = 0.4

_COMMENT = re.compile(r"(?:^|\s)(?:#|--|//) .*")
_PROMPT = re.compile(r"^\s*(?:\$|>>>|\.\.\.|\w*=[#>]) ", re.MULTILINE)
_LAYOUT = re.compile(r"\\\s*\n|\s")


def mark_own_code(
    parts: Sequence[Part], evidence: Sequence[Passage], documents: Mapping[str, Document]
) -> list[Part]:
    """Add one note: below the one block that is not a copy, or for several among the checks."""
    code = {at: part.block for at, part in enumerate(parts) if isinstance(part.block, Code)}
    if not code:
        return list(parts)
    read = "\n".join(documents[url].text for url in dict.fromkeys(p.url for p in evidence))
    squeezed, pairs = _squeezed(read), set(pairwise(_words(read)))
    notes = {at: note for at, block in code.items() if (note := _note(block, squeezed, pairs))}
    if not notes:
        return list(parts)
    if len(notes) > 1:
        tally = _tally(len(code), list(notes.values()))
        return [*parts, Part(kind="fixed", block=tally, role="checks")]
    [(at, note)] = notes.items()
    return [
        *parts[: at + 1],
        Part(kind="fixed", block=note, depth=parts[at].depth),
        *parts[at + 1 :],
    ]


def _note(code: Code, squeezed: str, pairs: set[tuple[str, str]]) -> Paragraph | None:
    """Code is a copy if the sources have each of its lines, apart from comments and layout."""
    lines = [_COMMENT.sub("", line).rstrip("\\; ") for line in code.text.splitlines()]
    if all(_squeezed(line) in squeezed for line in lines):
        return None
    own = list(pairwise(_words(" ".join(lines))))
    adapted = own and sum(pair in pairs for pair in own) >= ADAPTED * len(own)
    return ADAPTED_CODE if adapted else OWN_CODE


def _tally(blocks: int, notes: list[Paragraph]) -> Paragraph:
    kinds = {
        "copied from the sources": blocks - len(notes),
        "adapted from the sources": notes.count(ADAPTED_CODE),
        "written by the model": notes.count(OWN_CODE),
    }
    counted = ", ".join(f"{number} {kind}" for kind, number in kinds.items() if number)
    note = f"The code has not been run, so try it first. Its blocks: {counted}."
    return label(Run(note, "italic"))


def _squeezed(code: str) -> str:
    return _LAYOUT.sub("", _PROMPT.sub("", code))


def _words(code: str) -> list[str]:
    return re.findall(r"\w+", code.lower())
