"""A report before its citations are numbered. Writers produce this; code makes the body of it."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from citewell.domain.body import Element, GridCell, Line, Role, Run, Verdict
from citewell.domain.documents import Passage
from citewell.domain.report import Calculation, Cause, StatementKind

Form = Literal["sentence", "step", "row", "heading"]  # in which a statement stands


class Span(NamedTuple):
    url: str
    start: int
    end: int

    @classmethod
    def of(cls, passage: Passage) -> "Span":
        return cls(passage.url, passage.start, passage.end)

    def overlaps(self, other: "Span") -> bool:
        return self.url == other.url and self.start < other.end and other.start < self.end


class Sentence(BaseModel):
    """One statement to be. Without `runs`, `cells` or `blocks`, its text is shown as it is."""

    id: str = ""  # that it keeps, in a report that is edited
    text: str
    runs: Line = []
    cells: list[GridCell] = []  # if it is a table's row, or one cell after its row's keys
    columns: list[int] = []  # of those cells, if it is not the whole row
    blocks: list[Element] = []  # if it is a quotation
    kind: StatementKind = "fact"  # that its writer means, until the checker says otherwise
    calculation: Calculation | None = None
    cites: list[Span] = []  # the evidence that its writer named, for it or for its premises
    rests_on: list[str] = []  # the texts of a judgement's premises, since ids come later
    invented: bool = False  # its writer also named something that was never read
    computed: bool = False  # by code, from other statements
    quotes: list[Span] = []
    verdict: Verdict = "unchecked"
    score: float = 0.0
    reason: str = ""
    cause: Cause | None = None
    judge: str | None = None
    correction: str | None = None
    accepted: str | None = None


class Part(BaseModel):
    """A block of the report, in a flat list. A `fixed` one makes no statement."""

    kind: Literal["heading", "paragraph", "item", "quotation", "row", "fixed"]
    sentences: list[Sentence] = []
    runs: Line = []  # of a heading that is no statement, or the label of a side
    cells: list[GridCell] = []  # of a row with a sentence for each value: what is in the others
    block: Element | None = None  # of a fixed part. The rows after a table's head go into it
    depth: int = 0  # how many lists it is in
    level: int = 2  # of a heading
    role: Role = ""  # of a heading, or of the section that a fixed part belongs in
    number: int | None = None  # of an item in a numbered list
    task: bool = False  # the item is a step to take
    side: int = 0  # 1 or 2, of a quotation in a dispute


def heading(text: str, role: Role = "") -> Part:
    return Part(kind="heading", runs=[Run(text)], role=role)


def fixed(block: Element) -> Part:
    return Part(kind="fixed", block=block)
