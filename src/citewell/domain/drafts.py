"""A report before its citations are numbered. Writers produce this; code renders it."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from citewell.domain.documents import Passage
from citewell.domain.report import Verdict

TASK = "[ ] "  # after the bullet of an item that is a step to take


class Span(NamedTuple):
    url: str
    start: int
    end: int

    @classmethod
    def of(cls, passage: Passage) -> "Span":
        return cls(passage.url, passage.start, passage.end)


class Sentence(BaseModel):
    """One statement to be. A table row is one sentence, with `markdown` holding its cells."""

    markdown: str  # safe to show: no links, images, HTML or citation markers
    text: str  # the same words, without markup
    cites: list[Span] = []  # the evidence that its writer named
    invented: bool = False  # its writer also named something that was never read
    quotes: list[Span] = []
    verdict: Verdict = "unchecked"
    score: float = 0.0
    reason: str = ""


class Part(BaseModel):
    """A block of the report. `fixed` parts make no statement: table heads, labels, code."""

    kind: Literal["heading", "paragraph", "item", "quotation", "row", "fixed"]
    markdown: str = ""  # all of a heading or fixed part; what precedes the others' sentences
    sentences: list[Sentence] = []
