"""What every reader fills in: blocks of clean text, and the source's own metadata."""

import re
import textwrap
from collections.abc import Sequence
from datetime import date
from itertools import zip_longest

from citewell.domain.documents import Block, BlockKind, Document, Inline
from citewell.domain.errors import UnreadableError
from citewell.reading.cells import Collector, RowText
from citewell.reading.inline import carried, inlines_of, joined

MAX_TITLE = 300
MAX_TEXT = 300_000_000  # characters; names and shared cells repeat, so text can outgrow its file
MAX_COLUMN_NAME = 100  # it is repeated in every row

_UNPRINTABLE = re.compile(
    r"\x1b\[[0-9;]{0,40}[A-Za-z]"  # a terminal's colour code, as found in logs
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufeff\ufffe\uffff]"
)
_UNSPACED = r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_WRAP_IN_UNSPACED_SCRIPT = re.compile(rf"\n(?<={_UNSPACED}\n)[ \t]*(?={_UNSPACED})")
_ISO_DATE = re.compile(r"([12]\d{3})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?(?=$|[T ])", re.ASCII)


def one_line(text: str) -> str:
    """Printable text with its wrapped lines joined and its spaces single."""
    if text.isprintable():  # most text is, and this is several times as fast
        return carried(text, " ".join(text.split()))
    printable = _WRAP_IN_UNSPACED_SCRIPT.sub("", _UNPRINTABLE.sub("", text))
    return carried(text, " ".join(printable.split()))


def iso_date(value: str) -> str | None:
    """The date that opens an ISO-like time stamp, as precise as it is there."""
    match = _ISO_DATE.match(value.strip())
    if not match:
        return None
    year, month, day = match.groups()
    try:
        whole = date(int(year), int(month or 1), int(day or 1)).isoformat()
    except ValueError:
        return None
    return whole[: 10 if day else 7 if month else 4]


def row_text(names: Sequence[str], cells: Sequence[str]) -> str:
    """A table row that can be quoted alone: "Name: x; Price: y"."""
    named = (
        (one_line(name[:MAX_COLUMN_NAME]).rstrip(":"), one_line(cell))
        for name, cell in zip_longest(names[: len(cells)], cells, fillvalue="")
    )
    said = ((name, cell) for name, cell in named if cell or inlines_of(cell))
    return joined("; ", (joined(": ", pair) if pair[0] else pair[1] for pair in said))


def check_outlook(length: float) -> None:
    """Refuse a file by the length that its opening foretells: to build the text takes minutes."""
    if length > MAX_TEXT:
        raise UnreadableError(
            f"its text would be about {length / 10**6:,.0f} million characters, "
            f"over the limit of {MAX_TEXT:,}; split it up"
        )


class Draft:
    """A document under construction."""

    def __init__(self) -> None:
        self.title = ""
        self.authors: list[str] = []
        self.published: str | None = None
        self.document_type: str | None = None
        self.is_page = False  # HTML, which declares what it is
        self.ocr = False
        self.ocr_pages: list[int] = []
        self.unread: list[str] = []
        self.printed_pages: dict[int, int] = {}
        self._pieces: list[str] = []
        self._length = 0
        self._blocks: list[Block] = []
        self._inlines: list[Inline] = []
        self._page_starts: list[int] = []
        self._pages = 0
        self._tables = Collector()

    @property
    def has_prose(self) -> bool:
        return any(block.kind != "heading" for block in self._blocks)

    def add(self, kind: BlockKind, text: str, level: int = 0) -> None:
        """Add a block, unless it is blank.

        On a block that is not a heading, a `level` ends the sections deeper than that level.
        """
        given = text
        if isinstance(given, RowText) and given and self._tables.is_new(given.header):
            self.add("paragraph", given.header.note, level)  # no row repeats it
        if kind == "code":
            lines = (line.rstrip() for line in _UNPRINTABLE.sub("", text).splitlines())
            text = textwrap.dedent("\n".join(lines)).strip("\n")
        else:
            text = one_line(text)
        start = self._length + 1  # a link on a picture has no block, and stands between two
        if text:
            start = self._append("\n\n" if self._blocks else "", text)
            self._blocks.append(Block(kind, start, self._length, level))
            if isinstance(given, RowText):
                self._tables.add(given, len(self._blocks) - 1)
        self._inlines += (each.moved(start) for each in inlines_of(text))

    def extend(self, drop: int, joint: str, text: str) -> None:
        """Continue the last block over a page break, less its last `drop` characters."""
        if text := one_line(text):
            self._pieces[-1] = self._pieces[-1][: len(self._pieces[-1]) - drop]
            self._length -= drop
            self._append(" " if joint else "", text)
            self._blocks[-1] = self._blocks[-1]._replace(end=self._length)

    def include(self, other: "Draft", level: int) -> None:
        """Add the blocks of an attachment, under a heading of this level."""
        text = "".join(other._pieces)
        self._tables.include(other._tables, len(self._blocks))
        for kind, start, end, own in other._blocks:
            at = self._append("\n\n" if self._blocks else "", text[start:end])
            self._blocks.append(Block(kind, at, self._length, own and own + level))
        self.ocr = self.ocr or other.ocr

    def start_page(self) -> None:
        self._pages += 1

    def finish(self, url: str, file_name: str) -> Document:
        text = "".join(self._pieces)
        title = one_line(self.title) or self._opening_heading(text) or one_line(file_name)
        tables, cells = self._tables.finish(text, self._blocks)
        return Document(
            url=url,
            title=title[:MAX_TITLE],
            authors=list(dict.fromkeys(filter(None, map(one_line, self.authors)))),
            published=self.published,
            document_type=self.document_type,
            ocr=self.ocr,
            ocr_pages=self.ocr_pages,
            unread=self.unread,
            text=text,
            blocks=self._blocks,
            inlines=self._inlines,
            tables=tables,
            cells=cells,
            printed_pages=self.printed_pages,
            page_starts=self._page_starts + [len(text)] * (self._pages - len(self._page_starts)),
        )

    def _append(self, joint: str, text: str) -> int:
        start = self._length + len(joint)
        if start + len(text) > MAX_TEXT:
            raise UnreadableError(
                f"its text is over the limit of {MAX_TEXT:,} characters; split it up"
            )
        self._page_starts += [start] * (self._pages - len(self._page_starts))
        self._pieces += (joint, text)
        self._length = start + len(text)
        return start

    def _opening_heading(self, text: str) -> str:
        first = next(iter(self._blocks), Block("paragraph", 0, 0))
        return text[first.start : first.end] if (first.kind, first.level) == ("heading", 1) else ""
