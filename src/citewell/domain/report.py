"""The result of a run. Its JSON form is format 1, which later releases must keep opening."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from citewell.domain.body import ACCEPTED, Body, Value, Verdict
from citewell.domain.documents import Frozen, Origin

Status = Literal[
    "queued", "running", "paused", "done", "partial", "no_evidence", "failed", "cancelled"
]
ENDED = ("done", "partial", "no_evidence")  # the run has a result
RunKind = Literal["research", "table", "check", "refresh"]
# Why a statement has its verdict, where that is not what its source says.
Cause = Literal["no_checker", "retracted", "source_gone", "unreachable"]
FAILING = ("contradicted", "unsupported", "partial")  # the worst first
StatementKind = Literal["fact", "calculation", "judgement"]
UNREAD_SHOWN = 5
Confidence = Literal["high", "medium", "low"]
ColumnType = Literal["text", "number", "date", "boolean"]
# A list has the rows that a sweep found. The others are matrices, whose rows were given.
TableKind = Literal["list", "documents", "subjects"]
Blank = Literal["not_stated", "not_looked_for", "not_calculated"]
ChangeKind = Literal[
    "confirmed", "changed", "contradicted", "retracted", "source_gone", "unreachable", "new"
]


class Source(Origin):
    """A stored text that the report cites as `[number]`."""

    number: int
    sha256: str


class Quote(Frozen):
    """An exact span of a source: `stored_text[start:end] == text`."""

    source: int
    text: str
    start: int
    end: int
    page: int | None = None
    ocr: bool = False  # read by OCR, so the page itself may differ


class Operand(Frozen):
    """A figure that a formula takes. One from a source is a span of it, like a quote."""

    name: str = ""  # the letter that follows it in the formula
    text: str  # as its source writes it: "$ (1,204)"
    origin: Literal["source", "question"] = "source"
    value: str = ""  # a decimal with its sign and scale applied, or a date in ISO 8601
    unit: str = ""  # as its source spells it, or "date"
    scale: int = 1  # in which its source gives it
    row: str = ""  # of its cell; empty for a figure in a sentence
    column: str = ""  # of its cell, or the year that its sentence gives it
    url: str = ""
    source: int | None = None  # its number, once the report has numbered its sources
    start: int = 0
    end: int = 0
    page: int | None = None

    @property
    def label(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.row, self.column))))


class Calculation(Frozen):
    """A result that code worked out."""

    formula: str  # "(7,500 [a] - 6,489 [b]) / 6,489 [b]"
    value: Value | None = None  # None if it could not be worked out. 15.6% is 15.58...
    unit: str = ""
    shown: str = ""  # the result as the sentence gives it: "15.6%"
    form: str = ""  # the unit and decimals that were asked for: "%, 1"
    unsigned: bool = False  # the sentence has a word, such as "fell", for the minus sign
    operands: tuple[Operand, ...] = ()
    fault: str = ""  # why it fails, for a reader
    others: tuple["Calculation", ...] = ()  # the further results of the same sentence

    @property
    def results(self) -> tuple["Calculation", ...]:
        return (self, *self.others)

    @staticmethod
    def joined(results: Iterable["Calculation"]) -> "Calculation | None":
        each = [result.model_copy(update={"others": ()}) for result in results]
        return each[0].model_copy(update={"others": tuple(each[1:])}) if each else None


class Statement(Frozen):
    """A sentence, heading, table row or cell, with the quotations it rests on."""

    id: str = ""  # unique in its report
    text: str
    kind: StatementKind = "fact"
    verdict: Verdict
    score: float = 0.0
    reason: str = ""
    cause: Cause | None = None
    judge: str | None = None  # the language model that gave the verdict, if one did
    quotes: list[Quote] = []
    calculation: Calculation | None = None
    rests_on: list[str] = []  # the ids of a judgement's premises
    correction: str | None = None  # the text with what its source says instead, if code can tell
    accepted: str | None = None  # the note of a person who stands by it, whatever its verdict
    at: tuple[int, int] | None = None  # in `Report.statements`: its span of the report's Markdown

    @property
    def standing(self) -> str:
        """What a reader is told: its verdict, unless a person has accepted it."""
        return self.verdict if self.accepted is None else ACCEPTED


class Cap(Frozen):
    name: Literal["max_cost", "max_tokens", "timeout"]
    value: float


class Problem(Frozen):
    """Something that was blocked, skipped, cut off or broken."""

    kind: str
    message: str
    cap: Cap | None = None  # that ran out
    addresses: tuple[str, ...] = ()  # of a retracted paper


def unread_parts(name: str, source: Origin) -> list[Problem]:
    """The problem that a source was read only in part, if it was."""
    if not source.unread:
        return []
    shown, rest = source.unread[:UNREAD_SHOWN], len(source.unread) - UNREAD_SHOWN
    notes = "; ".join(shown + [f"and {rest} more parts"] * (rest > 0))
    return [Problem(kind="partly_read", message=f"{name}: {notes}")]


class Usage(Frozen):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None when a model's price is unknown
    searches: int = 0
    pages: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        known = self.cost_usd is not None and other.cost_usd is not None
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=round((self.cost_usd or 0) + (other.cost_usd or 0), 8) if known else None,
            searches=self.searches + other.searches,
            pages=self.pages + other.pages,
        )


class Brief(Frozen):
    summary: str = ""
    key_insights: list[str] = []
    action_items: list[str] = []
    sources: list[str] = []


class Finding(Frozen):
    claim: str
    quotes: list[Quote]
    confidence: Confidence
    doubt: str = ""  # why its quotes do not bear it out, if they do not


class Contradiction(Frozen):
    description: str
    quotes: list[Quote]


class Column(Frozen):
    name: str
    type: ColumnType = "text"
    formula: str = ""  # over other columns: "[net income] / [revenue] | %, 1"


class Cell(Frozen):
    value: Value  # a date is ISO 8601, as precise as the source is
    unit: str | None = None  # of a number, such as USD or %
    scale: int = 1  # in which its source gives a number. It is already applied to `value`
    period: str | None = None  # that a number is for, such as "fiscal 2022"
    statement: Statement


class Row(Frozen):
    """A column with two cells has a conflict. One with none, and none `failed`, was not found."""

    subject: str
    event: str = ""  # what tells two rows of one subject apart, such as "Series B"
    statement: Statement
    cells: dict[str, list[Cell]] = {}
    failed: dict[str, list[Cell]] = {}  # values that were read, and failed their check
    blanks: dict[str, Blank] = {}  # why a column has no value, where that is known

    @property
    def label(self) -> str:
        return f"{self.subject} ({self.event})" if self.event else self.subject


class Estimate(Frozen):
    """How many rows are still missing, judged by the overlap between searches."""

    missing: int
    low: int
    high: int


class Coverage(Frozen):
    queries: list[str] = []
    documents: int = 0  # that were considered
    screened: int = 0  # candidate passages
    rejected: int = 0
    unreadable: int = 0
    new_rows: list[int] = []  # in each round
    stopped: str = ""  # why the sweep ended
    estimate: Estimate | None = None
    bias: str = ""  # what the estimate cannot see, or why there is none


class Table(Frozen):
    kind: TableKind = "list"
    conditions: list[str] = []
    columns: list[Column] = []
    rows: list[Row] = []
    coverage: Coverage = Coverage()
    cautions: dict[str, str] = {}  # by column, such as that it mixes currencies

    def cell_statements(self) -> list[Statement]:
        """Of the values that held, and of those that failed."""
        columns = (own for row in self.rows for own in (*row.cells.values(), *row.failed.values()))
        return [cell.statement for own in columns for cell in own]


class Change(Frozen):
    """What became of one statement, row or cell. The two quote the sources of their own runs."""

    change: ChangeKind
    before: Statement | None = None
    after: Statement | None = None
    subject: str | None = None  # of the row, in a table
    column: str | None = None

    @property
    def real(self) -> bool:
        """Not so for a source that may be back tomorrow, or that was already gone or retracted."""
        known = self.before is not None and self.before.cause == self.change
        return self.change not in ("confirmed", "unreachable") and not known


class Pause(Frozen):
    """What a paused run waits for: answers to `questions`, or a verdict on `critique`."""

    kind: Literal["clarification", "review"]
    questions: list[str] = []
    critique: str = ""
    id: str = ""  # an answer that names it is refused at any other pause


class AnswerField(Frozen):
    path: str  # a JSON Pointer into the answer's `data`
    value: Any
    statement: Statement | None = None
    doubt: str = ""  # why the value cannot be relied on, if it cannot


class Answer(Frozen):
    """The answer in the shape of the caller's schema."""

    data: Any
    fields: list[AnswerField] = []


class Edit(Frozen):
    """A person's change, which made a revision."""

    revision: int
    action: Literal["text", "remove", "accept", "title", "undo"]
    by: str
    at: datetime
    statement: str = ""  # its id
    before: str = ""  # the statement's text, or the title
    after: str = ""  # the new one, or the note
    restores: int | None = None  # the revision that an undo goes back to


class Report(Frozen):
    format: int = 1
    revision: int = 1
    id: str
    question: str
    status: Status
    kind: RunKind = "research"
    title: str = ""  # the writer's; a report without one is headed by its question
    markdown: str = ""
    statements: list[Statement] = []
    sources: list[Source] = []
    problems: list[Problem] = []
    usage: Usage = Usage()
    brief: Brief = Brief()
    findings: list[Finding] = []
    contradictions: list[Contradiction] = []
    gaps: list[str] = []
    scope: str = ""  # what the research set out to establish
    answer: Answer | None = None
    pause: Pause | None = None
    table: Table | None = None
    changes: list[Change] = []
    previous: str | None = None  # the run that this one refreshes
    edits: list[Edit] = []
    body: Body | None = Field(
        default=None, repr=False
    )  # from which `markdown` and every export are made

    def all_statements(self) -> list[Statement]:
        """Its own, then those of its table's cells, whether they held or failed."""
        return [*self.statements, *(self.table.cell_statements() if self.table else ())]

    def counted_statements(self) -> list[Statement]:
        """Those that its account of the checks is about. A matrix states things only in cells."""
        is_matrix = self.table and self.table.kind != "list"
        return self.table.cell_statements() if self.table and is_matrix else self.statements
