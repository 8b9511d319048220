"""What was read: documents, and the passages they are cut into."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from citewell.domain.written_numbers import WrittenNumber, written_number

UPLOAD = "upload:"  # how the URL of a file that was sent to the server begins
COLLECTION = "collection:"  # and that of a file in a collection
_LONGEST_LIST = 100  # items
_LONGEST_LEAD_IN = 300  # characters

ReadDepth = Literal["full", "abstract", "snippet", "none"]
BlockKind = Literal["heading", "paragraph", "item", "code", "row"]
InlineKind = Literal["link", "code", "raised", "line"]


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def page_list(pages: list[int]) -> str:
    """Such as "page 2" or "pages 2, 3 and 7-12"."""
    named: list[str] = []
    for _, group in groupby(enumerate(pages), lambda pair: pair[1] - pair[0]):
        run = [str(page) for _, page in group]
        named += run if len(run) < 3 else [f"{run[0]}-{run[-1]}"]
    listed = " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))
    return f"{'pages' if len(pages) > 1 else 'page'} {listed}"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Block(NamedTuple):
    """One heading, paragraph, list item, code sample or table row: a span of a document's text."""

    kind: BlockKind
    start: int
    end: int
    # Of a heading, 1 being the outermost. On another block, it closes the deeper sections.
    level: int = 0


class Inline(NamedTuple):
    """A stretch of a document's text that is a link, code or raised, or where a `line` starts."""

    kind: InlineKind
    start: int
    end: int
    target: str = ""  # of a link

    def moved(self, by: int) -> "Inline":
        return self._replace(start=self.start + by, end=self.end + by)


class TableCell(NamedTuple):
    """One value of a table, with all that is needed to read it."""

    start: int  # of the value as it is written: "$ (1,204)"
    end: int
    row: str  # its row's label, after those of the groups that the row is in
    column: str  # the headings above it, outermost first
    caption: str = ""
    number: str = ""  # as a decimal with its sign, and without its scale: "-1204"
    unit: str = ""  # a currency's code, "%", or a unit as the table writes it
    scale: int = 1  # 1_000_000 under "(in millions)", unless the row is exempt
    box: tuple[float, float, float, float] | None = None  # on a PDF's page, in points


def _packed(cells: list[TableCell]) -> dict[str, Any] | list[TableCell]:
    """As they are stored: each label, heading and caption once, and its number in the cells."""
    words: dict[str, int] = {}
    rows = [
        (
            *(cell.start, cell.end - cell.start, cell.number, cell.scale),
            *(words.setdefault(word, len(words)) for word in (*cell[2:5], cell.unit)),
            *(cell.box or ()),
        )
        for cell in cells
    ]
    return {"words": list(words), "cells": rows} if rows else []


def _unpacked(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    said = stored["words"]
    return [
        (
            at,
            at + size,
            said[row],
            said[column],
            said[caption],
            number,
            said[unit],
            scale,
            box or None,
        )
        for at, size, number, scale, row, column, caption, unit, *box in stored["cells"]
    ]


_Cells = Annotated[
    list[TableCell], BeforeValidator(_unpacked), PlainSerializer(_packed, Any, when_used="json")
]


class TableColumn(NamedTuple):
    name: str  # as each row writes it before its value
    headings: str
    is_label: bool = False  # it says which row this is
    unit: str = ""
    scale: int = 1


class SourceTable(NamedTuple):
    """The rows of one table on one page: a span of a document's text."""

    start: int
    end: int
    caption: str = ""  # its title, its scale, and the headings that are over every column
    # A table can have millions of cells. Those from `unlisted` on are not in `Document.cells`,
    # and are found by the names of the columns when they are asked for.
    unlisted: int | None = None
    columns: tuple[TableColumn, ...] = ()
    decimal_comma: bool = False

    def row_cells(self, text: str, start: int, end: int) -> Iterator[TableCell]:
        """The cells of the row at `text[start:end]`."""
        row, at = f"; {text[start:end]}", 0
        places: list[tuple[TableColumn, int, int]] = []
        for column in self.columns:
            opening = f"; {column.name}: " if column.name else "; "
            if (found := row.find(opening, at)) >= 0:
                places.append((column, found, at := found + len(opening)))
        labels: list[str] = []
        ends = [*(found for _, found, _ in places), len(row)][1:]
        for (column, _, first), last in zip(places, ends, strict=True):
            value = row[first:last]
            if labels or not column.is_label:
                read = written_number(value, self.decimal_comma) or WrittenNumber("")
                unit = read.unit or (column.unit if read.number else "")
                scale = read.scale or (column.scale if read.number and unit != "%" else 1)
                place = start + first - 2, start + last - 2
                label = ": ".join(labels)
                yield TableCell(
                    *place, label, column.headings, self.caption, read.number, unit, scale
                )
            labels += [value] * column.is_label


class FinancialStatement(NamedTuple):
    """A span of a company's report."""

    kind: str  # "income statement", "balance sheet" or "cash flow statement"
    start: int
    end: int


class Filing(NamedTuple):
    """Whose report a document is, and for when, as a question may name it."""

    organisation: str
    tickers: tuple[str, ...] = ()
    year: int | None = None  # fiscal
    quarter: int | None = None
    statements: tuple[FinancialStatement, ...] = ()


class Origin(Frozen):
    """Where a text came from. It is taken from the source or its catalogue, never from a model."""

    url: str
    title: str
    authors: list[str] = []
    published: str | None = None  # ISO 8601, as precise as is known: 2024, 2024-03 or 2024-03-09
    venue: str | None = None  # a paper's journal, conference or archive
    doi: str | None = None  # bare and in lower case: 10.1000/xyz
    document_type: str | None = None  # such as "annual report" or "e-mail"
    period: str | None = None  # that it covers, such as "fiscal year 2023"
    status: str | None = None  # that it states, such as "draft", "rejected" or "superseded"
    retracted: bool = False
    ocr: bool = False  # some or all of its text was recognised in pictures, so it may hold slips
    ocr_pages: list[int] = []  # where, if it has pages
    unread: list[str] = []  # each part that was left out, with the cause and the fix
    retrieved_at: datetime = Field(default_factory=now)
    read: ReadDepth = "full"

    def by_ocr(self, page: int | None) -> bool:
        """Whether text on this page, or in a source without pages, may have been read by OCR."""
        return self.ocr and (not self.ocr_pages or page is None or page in self.ocr_pages)

    def reading_notes(self) -> list[str]:
        """What a person should know of how its text was obtained."""
        where = f" on {page_list(self.ocr_pages)}" if self.ocr_pages else ""
        where = where if len(where) < 60 else f" on {len(self.ocr_pages)} pages"
        return [f"text{where} was read by OCR"] * self.ocr + self.unread

    @property
    def is_upload(self) -> bool:
        return self.url.startswith(UPLOAD)

    def particulars(self) -> list[str]:
        """Its kind, period and status, where its title does not give them."""
        details = [self.document_type or "", *(self.period or "").split(", ")]
        unsaid = [detail for detail in details if detail.casefold() not in self.title.casefold()]
        return [*unsaid, *([f"status: {self.status}"] if self.status else [])]

    def about(self) -> str:
        """What a reader must know beside the title: whose it is, of when, and if it still holds."""
        author = "".join(name for name in self.authors[:1] if name not in self.title)[:80]
        by = author and f"by {author}{' et al.' * (len(self.authors) > 1)}"
        date = re.match(r"\d{4}(-\d\d){0,2}", self.published or "")
        details = [by, *self.particulars(), date and f"published {date[0]}"]
        details += self.reading_notes()[: self.ocr]
        return " ".join("; ".join(filter(None, details)).split())


class Document(Origin):
    """The text of one file or page. Passages and quotes are spans of `text`."""

    text: str = Field(repr=False)
    blocks: list[Block] = Field(default=[], repr=False)
    page_starts: list[int] = Field(default=[], repr=False)  # where each page begins, if it has any
    # The number that is printed on a page, by its place in the file, where the two differ.
    printed_pages: dict[int, int] = Field(default={}, repr=False)
    # Outermost first. A reader records them only when asked, as it is for a report that is checked.
    inlines: list[Inline] = Field(default=[], repr=False)
    # In the order of the text. Of a very long table only the first: `cells_in` gives them all.
    cells: _Cells = Field(default=[], repr=False)
    tables: list[SourceTable] = Field(default=[], repr=False)
    filing: Filing | None = None
    file_sha256: str | None = Field(default=None, repr=False)  # of the bytes that were read

    def cells_in(self, start: int, end: int) -> list[TableCell]:
        first = bisect_left(self.cells, start, key=lambda cell: cell.start)
        cells = self.cells[first : bisect_right(self.cells, end, key=lambda cell: cell.end)]
        for table in self.tables_in(start, end):
            if table.unlisted is not None:
                for row in _touching(self.blocks, max(start, table.unlisted), min(end, table.end)):
                    found = table.row_cells(self.text, row.start, row.end)
                    cells += (cell for cell in found if start <= cell.start and cell.end <= end)
        return sorted(cells, key=lambda cell: cell.start)

    def tables_in(self, start: int, end: int) -> list[SourceTable]:
        """The tables that the span holds, or holds a part of."""
        return _touching(self.tables, start, end)

    def caption_of(self, start: int, end: int) -> str:
        """What a span needs from above it: its table's caption, or its list's lead-in."""
        if tables := self.tables_in(start, end):
            return next((table.caption for table in tables if table.caption), "")
        at = bisect_right(self.blocks, start, key=lambda block: block.end)
        if at < len(self.blocks) and self.blocks[at].kind == "item":
            for block in reversed(self.blocks[max(at - _LONGEST_LIST, 0) : at]):
                if block.kind != "item":
                    lead_in = self.text[max(block.start, block.end - _LONGEST_LEAD_IN) : block.end]
                    is_one = block.kind == "paragraph" and lead_in.endswith((":", "："))
                    return lead_in.rpartition(". ")[2] if is_one else ""
        return ""

    def page_at(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) or None


class PackedDocument(NamedTuple):
    """For one that is only to be stored: as objects, a long table takes several times the room."""

    text_sha256: str
    json: bytes


_Span = TypeVar("_Span", Block, SourceTable)


def _touching(spans: list[_Span], start: int, end: int) -> list[_Span]:
    first = bisect_right(spans, start, key=lambda span: span.end)
    return spans[first : bisect_left(spans, end, key=lambda span: span.start)]


class Passage(Frozen):
    """A span of a document that can be read alone: `document.text[start:end] == text`."""

    url: str
    title: str
    text: str
    start: int
    end: int
    headings: tuple[str, ...] = ()  # the sections it lies in, outermost first, without the title
    caption: str = ""  # of its table, with the scale; or the lead-in of a list that it continues
    page: int | None = None
    about: str = ""  # its document's author, kind, period, date and status
    score: float = 0.0  # from 0 to 1, for the query that found it

    def with_caption(self) -> str:
        """Its text, after the caption if that is not already in it."""
        is_said = self.caption in " ".join(self.text.split())
        return self.text if is_said else f"{self.caption}\n{self.text}"
