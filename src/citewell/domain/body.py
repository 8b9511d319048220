"""A report as it is read, from which every format is rendered. Nothing in it is markup.

It holds its own labels and headings, so it means the same whatever a later release calls them.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from citewell.domain.documents import Frozen

Verdict = Literal["supported", "partial", "contradicted", "unsupported", "uncited", "unchecked"]
ACCEPTED = "accepted"  # what a reader is told in place of a verdict
Value = bool | int | float | str
Style = Literal["", "bold", "italic", "bold italic", "code", "break", "citation", "mark", "count"]
# The sections that code writes about the report. The others are its text.
Role = Literal["", "checks", "problems", "sources", "coverage", "changes"]


class Run(NamedTuple):
    """Text in one style."""

    text: str
    style: Style = ""
    # A link's address, a citation's source, a mark's verdict, or what a count is of.
    target: str = ""
    statement: str = ""  # the id of the statement that it is a part of


Line = list[Run]


class Section(Frozen):
    kind: Literal["section"] = "section"
    heading: Line
    level: int = 2  # the title is 1
    role: Role = ""
    blocks: list["Element"] = []


class Paragraph(Frozen):
    kind: Literal["paragraph"] = "paragraph"
    runs: Line
    label: bool = False  # it holds code's own words, which state nothing about the subject


class Item(Frozen):
    blocks: list["Element"]
    task: bool = False  # a step to take, with a box to tick


class Items(Frozen):
    kind: Literal["list"] = "list"
    start: int | None = None  # of a numbered list
    items: list[Item]


class Datum(Frozen):
    value: Value
    unit: str | None = None
    scale: int = 1  # in which it is shown
    verdict: Verdict
    accepted: bool = False  # by a person

    @property
    def standing(self) -> str:
        return ACCEPTED if self.accepted else self.verdict


class GridCell(Frozen):
    runs: Line
    data: list[Datum] = []  # that it shows, in a table of records
    key: bool = False  # it says what the statements in its row's other cells are about

    @property
    def statement(self) -> str:
        return next((run.statement for run in self.runs if run.statement), "")


class GridRow(Frozen):
    cells: list[GridCell]
    statement: str = ""  # empty if its cells have one each

    def stating(self, at: int) -> list[int]:
        """The columns that make up the statement in a cell: the keys, and its own."""
        return [*(column for column, cell in enumerate(self.cells) if cell.key), at]


class Grid(Frozen):
    """A table. One of `records` has a subject, the values and a quotation in each row."""

    kind: Literal["table"] = "table"
    head: list[Line]
    rows: list[GridRow] = []
    records: bool = False

    def narrowed(self, columns: Sequence[int]) -> "Grid":
        """The head of these columns, or of all if none is given."""
        return Grid(head=[self.head[at] for at in columns]) if columns else self


class Code(Frozen):
    kind: Literal["code"] = "code"
    text: str
    language: str = ""


class Quotation(Frozen):
    kind: Literal["quotation"] = "quotation"
    blocks: list["Element"]
    statement: str = ""


class Side(Frozen):
    label: Line
    quotation: Quotation


class Dispute(Frozen):
    kind: Literal["dispute"] = "dispute"
    sides: list[Side]


class Rule(Frozen):
    kind: Literal["rule"] = "rule"


Element = Annotated[
    Section | Paragraph | Items | Grid | Code | Quotation | Dispute | Rule,
    Field(discriminator="kind"),
]


class Body(Frozen):
    title: Line = []
    blocks: list[Element] = []
    from_markdown: bool = False  # it was read from a report of format 1, which had no body


def text_of(runs: Iterable[Run]) -> str:
    return "".join(run.text for run in runs)


def by_statement(runs: Line) -> list[tuple[str, Line]]:
    return [(name, [*own]) for name, own in groupby(runs, lambda run: run.statement)]


def label(*runs: Run | str) -> Paragraph:
    return Paragraph(runs=[Run(r) if isinstance(r, str) else r for r in runs], label=True)


def bullets(paragraphs: Iterable[Paragraph], start: int | None = None) -> Items:
    return Items(start=start, items=[Item(blocks=[paragraph]) for paragraph in paragraphs])


def children(block: Element) -> Sequence[Element]:
    match block:
        case Section() | Quotation():
            return block.blocks
        case Items():
            return [inner for item in block.items for inner in item.blocks]
        case Dispute():
            return [inner for side in block.sides for inner in (label(*side.label), side.quotation)]
    return ()


def walk(blocks: Iterable[Element]) -> Iterator[Element]:
    """Every block, in reading order."""
    for block in blocks:
        yield block
        yield from walk(children(block))


def in_sections(blocks: Iterable[Element]) -> list[Element]:
    """Puts each block under the heading before it. A rule ends every section."""
    top: list[Element] = []
    open_: list[Section] = []
    for block in blocks:
        level = block.level if isinstance(block, Section) else 0 if block.kind == "rule" else 99
        open_ = [section for section in open_ if section.level < level]
        (open_[-1].blocks if open_ else top).append(block)
        open_ += [block] if isinstance(block, Section) else []
    return top
