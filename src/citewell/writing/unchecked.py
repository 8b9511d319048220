"""Marking what a model can slip into the parts of a report that are not statements."""

import re
from collections.abc import Sequence

from citewell.checking import figures
from citewell.domain.documents import Passage
from citewell.domain.drafts import Part

_HASHES_AND_NUMBER = re.compile(r"^#+ (\d{1,2}(\.\d)*[.)、]? )?")
OWN_CODE = "**(⚠ The code above is the model's own, and is not checked.)**"
OWN_FIGURE = " (⚠ figure not in the sources)"


def mark_unsourced(parts: Sequence[Part], evidence: Sequence[Passage], question: str) -> list[Part]:
    """Mark code that no passage holds, and headings with a figure that no passage has."""
    texts = [question, *(f"{p.title} {' '.join(p.headings)} {p.text}" for p in evidence)]
    squeezed = "".join("".join(texts).split())
    stated = [figure for text in texts for figure in figures.find(text)]
    marked = []
    for part in parts:
        if part.kind == "heading":
            title = _HASHES_AND_NUMBER.sub("", part.markdown)
            claimed = [
                figure for figure in figures.find(title) if any(map(str.isdigit, figure.text))
            ]
            if any(not any(figures.agrees(one, other) for other in stated) for one in claimed):
                part = Part(kind="heading", markdown=part.markdown + OWN_FIGURE)
        elif part.kind == "fixed" and part.markdown.startswith("```"):
            lines = part.markdown.splitlines()[1:-1]
            if any("".join(line.split()) not in squeezed for line in lines):
                part = Part(kind="fixed", markdown=f"{part.markdown}\n\n{OWN_CODE}")
        marked.append(part)
    return marked
