"""The text that a source has gained since it was last read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from citewell.checking.wording import stems
from citewell.domain.documents import Block, Document
from citewell.domain.drafts import Span
from citewell.jobs.refresh.readings import TableReading
from citewell.reading import sentences

# An edited sentence has at least this share of its words in common with what it was.
SAME_SENTENCE = 0.3
MOST_SENTENCES = 3  # in one addition. A correction often takes two: what was said, and what is so
NEIGHBOURS = 3


class Line(NamedTuple):
    span: Span
    text: str
    stems: set[str]


@dataclass(frozen=True)
class Addition:
    """An edited sentence, or new sentences that stand together."""

    span: Span
    text: str
    was: str = ""  # the sentence that it replaces, if it is an edit
    heading: str = ""  # that came with it, such as "Corrections"

    @property
    def with_heading(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


class Difference:
    """Between two texts of one source, sentence by sentence. Its properties block."""

    def __init__(self, old: Document, new: Document) -> None:
        self.old, self.new = old, new

    @cached_property
    def gained(self) -> list[Line]:
        known = {line.text for line in self._before}
        return [line for line in self._now if line.text not in known]

    @cached_property
    def additions(self) -> list[Addition]:
        if self.old.text == self.new.text:
            return []
        standing = {line.text for line in self._now}
        lost = [line for line in self._before if line.text not in standing]
        waiting, heading = self._unheard()[::-1], ""
        found: list[Addition] = []
        for block in _blocks(self.new):
            own = []
            while waiting and waiting[-1].span.start < block.end:
                own.append(waiting.pop())
            if block.kind == "heading":
                heading = " ".join(line.text for line in own)
            # A heading may be all that was added, as "Withdrawn" is.
            found += self._grouped(own, lost, "" if block.kind == "heading" else heading)
        return found

    def neighbours(self, addition: Addition) -> list[str]:
        """The sentences of the old text that have most of its words."""
        own = stems(addition.text)
        closest = nlargest(NEIGHBOURS, self._before, key=lambda line: len(own & line.stems))
        return [line.text for line in closest if len(own & line.stems) > 1]

    def _unheard(self) -> list[Line]:
        if not TableReading.applies(self.old, self.new):
            return self.gained
        # A row now repeats its headings, so it is like no one line of the stored text.
        stored = stems(self.old.text)
        return [
            line
            for line in self.gained
            if not (self.new.tables_in(*line.span[1:]) and line.stems <= stored)
        ]

    def _grouped(
        self, gained: Sequence[Line], lost: Sequence[Line], heading: str
    ) -> Iterator[Addition]:
        runs: list[tuple[list[Line], str]] = []
        for line in gained:
            was = closest(line.stems, lost)
            run, edit = runs[-1] if runs else ([], "")
            follows = run and not self.new.text[run[-1].span.end : line.span.start].strip()
            if follows and not was and not edit and len(run) < MOST_SENTENCES:
                run.append(line)
            else:
                runs.append(([line], was.text if was else ""))
        for run, edit in runs:
            span = run[0].span._replace(end=run[-1].span.end)
            yield Addition(span, " ".join(line.text for line in run), edit, heading)

    @cached_property
    def _before(self) -> list[Line]:
        return _all_lines(self.old)

    @cached_property
    def _now(self) -> list[Line]:
        return _all_lines(self.new)


def closest(own: set[str], others: Sequence[Line]) -> Line | None:
    """The one that is an edit of the sentence with these stems, if any is."""

    def share(other: Line) -> float:
        return len(own & other.stems) / max(len(own | other.stems), 1)

    best = max(others, key=share, default=None)
    return best if best and share(best) >= SAME_SENTENCE else None


def lines(document: Document, within: Span) -> list[Span]:
    """The sentences, items and rows in a span."""
    found = []
    for block in _blocks(document):
        first, last = max(block.start, within.start), min(block.end, within.end)
        for start, end in sentences.spans(document.text[first:last]) if first < last else []:
            found.append(Span(within.url, first + start, first + end))
    return found


def _all_lines(document: Document) -> list[Line]:
    spans = lines(document, Span(document.url, 0, len(document.text)))
    texts = (" ".join(document.text[span.start : span.end].split()) for span in spans)
    return [Line(span, text, stems(text)) for span, text in zip(spans, texts, strict=True)]


def _blocks(document: Document) -> list[Block]:
    return document.blocks or [Block("paragraph", 0, len(document.text))]
