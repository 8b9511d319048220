"""Showing passages to a model: labelled, and no more of them than fit."""

from collections.abc import Iterable, Mapping

from citewell.domain.documents import Passage
from citewell.llm.prompts import tokens


def labelled(passages: Iterable[Passage], room: int) -> dict[str, Passage]:
    """The first passages that fit in `room` tokens, as E1, E2 and so on."""
    evidence: dict[str, Passage] = {}
    for passage in passages:
        label = f"E{len(evidence) + 1}"
        if (size := tokens(shown({label: passage}))) <= room:
            evidence[label] = passage
            room -= size
    return evidence


def shown(evidence: Mapping[str, Passage]) -> str:
    entries = []
    for label, passage in evidence.items():
        place = " ".join(" > ".join((passage.title, *passage.headings[-2:])).split())
        # Indented, so that no line of a page can pass for a label or for the question.
        body = "\n".join(f"  {line}" for line in passage.text.splitlines() if line.strip())
        entries.append(f"[{label}] {place[:200]}\n{body}\n\n")
    return "".join(entries)
