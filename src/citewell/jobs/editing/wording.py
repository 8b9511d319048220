"""Putting a person's words in the place of a statement's. They are text, never markup."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

from citewell.domain.body import Grid, Line, Run, text_of
from citewell.domain.drafts import Sentence
from citewell.domain.errors import UsageError
from citewell.domain.report import Source
from citewell.report import reply_tables

_CITATION = re.compile(r"(?:^|\s+|(?<=\]))\[(\d{1,5})\]")


def without_citations(text: str, old: str, sources: Sequence[Source]) -> tuple[str, list[Source]]:
    """And the sources that it names as "[2]". Brackets that the old text had are its own words."""
    cited = []

    def taken(found: re.Match[str]) -> str:
        if found[0].strip() in old:
            return found[0]
        number = int(found[1])
        if not 1 <= number <= len(sources) or sources[number - 1].read == "none":
            raise UsageError(f"The report has no source {number} that was read.")
        cited.append(sources[number - 1])
        return ""

    if not (text := _CITATION.sub(taken, text).strip()):
        raise UsageError("The text is empty. To take the statement out, remove it.")
    return text, cited


def restyled(runs: Line, text: str) -> Line:
    """`text`, in which what was code or bold stays so."""
    styles = [run.style for run in runs for _ in run.text] or [""]
    matcher, new = SequenceMatcher(None, text_of(runs), text, autojunk=False), []
    for kind, start, end, first, last in matcher.get_opcodes():
        if kind == "equal":
            new += styles[start:end]
        else:
            around = set(styles[start:end] or styles[max(start - 1, 0) : start + 1])
            new += [around.pop() if len(around) == 1 else ""] * (last - first)
    styled = groupby(zip(text, new, strict=True), lambda pair: pair[1])
    return [Run("".join(character for character, _ in own), style) for style, own in styled]


def reword_cells(sentence: Sentence, head: Grid, text: str) -> None:
    """`text` is the statement as it reads ("Year: 2024; Sales: 12"), or its last cell alone."""
    names, old = map(text_of, head.head), [text_of(cell.runs) for cell in sentence.cells]
    openings = [re.escape(f"{n}: " if n else "") for n in (" ".join(n.split()) for n in names)]
    cells = [f"(?:{opening}(.*?)(?:; |$))?" for opening in openings]
    whole = re.fullmatch("".join(cells), text)
    new = [cell or "" for cell in whole.groups()] if whole else []
    if sum(map(bool, new)) < min(2, len(old)):
        new = [*old[:-1], new[-1] if new and new[-1] else text]
    if sentence.columns and new[:-1] != old[:-1]:
        raise UsageError("Only this cell can change, and not its row's name. Give its value alone.")
    sentence.cells = [
        cell.model_copy(update={"runs": restyled(cell.runs, own)})
        for cell, own in zip(sentence.cells, new, strict=True)
    ]
    sentence.text = reply_tables.stated(head, [Sentence(text=own) for own in new]).text
