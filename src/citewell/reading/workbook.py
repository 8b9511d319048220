"""Excel: the visible sheets, with each value as Excel last calculated and showed it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lxml.etree import _Element as Element

from citewell.domain.errors import UnreadableError
from citewell.reading import number_formats, office, tables
from citewell.reading.draft import Draft, check_outlook
from citewell.reading.office import Package, attribute, name_of
from citewell.reading.tables import Across, Down, Row

MAX_MERGED_CELLS = 10_000_000
_SAMPLE = 10_000  # cells

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_RANGE = re.compile(r"([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)")
_TRUE = ("1", "true")


class _Style(NamedTuple):
    code: str = "General"
    is_bold: bool = False


class _Size(NamedTuple):
    rows: int
    cells: int


_PLAIN = _Style()


def read(data: bytes) -> Draft:
    with office.opened(data) as package:
        draft = package.draft()
        root = package.tree(package.main)
        links = package.links(package.main)
        sheets = [
            (sheet.get("name", ""), link.part)
            for sheet in root.iterfind("{*}sheets/{*}sheet")
            if sheet.get("state", "visible") == "visible"
            and (link := links.get(attribute(sheet, "id") or ""))
            and link.kind == "worksheet"
        ]
        sizes = _sizes(package, [part for _, part in sheets])
        book = _Book(package, root)
        outlook = 0.0
        for part, size in sizes.items():
            outlook += book.outlook(part, size)
            check_outlook(outlook)
        for name, part in sheets:
            if rows := book.rows(part):
                draft.add("heading", name, 2)
                for kind, text in tables.blocks(_with_gaps(rows)):
                    draft.add(kind, text)
    if book.has_uncalculated and not draft.has_prose:
        raise UnreadableError("its formulas were never calculated; open it in Excel and save it")
    return draft


def _sizes(package: Package, parts: list[str]) -> dict[str, _Size]:
    """Counted without parsing, so that a refusal is quick."""
    sizes: dict[str, _Size] = {}
    earlier = 0
    for part in dict.fromkeys(parts):
        rows = cells = 0
        with package.open(part) as file:
            tail = b""  # a tag can lie across two chunks
            while chunk := file.read(1 << 20):
                rows += (tail + chunk).count(b"row>")
                cells += chunk.count(b"c>")
                tail = chunk[-3:]
                tables.check_rows(earlier + rows)
        sizes[part] = _Size(rows, cells)
        earlier += rows
    return sizes


class _Book:
    def __init__(self, package: Package, root: Element) -> None:
        self._package = package
        settings = root.find("{*}workbookPr")
        self._from_1904 = settings is not None and settings.get("date1904") in _TRUE
        part = package.linked(package.main, "sharedStrings")
        self._strings = [_string(item) for item in package.stream(part, "si")] if part else []
        part = package.linked(package.main, "styles")
        self._styles = _styles(package.tree(part)) if part else {}
        self._merged = 0
        self.has_uncalculated = False

    def outlook(self, part: str, size: _Size) -> float:
        """How long the sheet's text will be if it goes on as it begins."""
        rows: list[Row] = []
        cells = 0
        for element in self._package.stream(part, "row", counted=False):
            rows.append(self._row(element))
            cells += len(element)
            if cells >= _SAMPLE or len(rows) >= _SAMPLE:
                times = min(size.rows / len(rows), size.cells / max(cells, 1))
                return times * tables.text_length(rows)
        return sum(len(text) for row in rows for text in row.cells.values())

    def rows(self, part: str) -> dict[int, Row]:
        rows: dict[int, Row] = {}
        merges = []
        number = 0
        for element in self._package.stream(part, "row", "mergeCell"):
            if name_of(element) == "mergeCell":
                merges.append(element.get("ref", ""))
                continue
            number = int(element.get("r") or number + 1)
            if (row := self._row(element)).cells:
                rows[number] = row
        for merge in merges:
            self._merge(rows, merge)
        if merges:
            return {n: Row(dict(sorted(r.cells.items())), r.is_marked) for n, r in rows.items()}
        return rows

    def _row(self, row: Element) -> Row:
        cells: dict[int, str] = {}
        column, is_bold = 0, True
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            if len(cell):
                style = self._styles.get(cell.get("s", "0"), _PLAIN)
                if text := self._value(cell, style.code):
                    cells[column] = text
                    is_bold = is_bold and style.is_bold
        return Row(cells, is_bold)

    def _value(self, cell: Element, code: str) -> str:
        kind = cell.get("t")
        if kind == "inlineStr":
            return _string(cell)
        last = cell[-1]
        value = last.text if str(last.tag).endswith("}v") else cell.findtext("{*}v")
        if not value:
            if kind != "str" and (formula := cell.findtext("{*}f")) is not None:
                self.has_uncalculated = self.has_uncalculated or bool(formula)
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value in _TRUE else "FALSE"
        if kind in (None, "n"):
            return number_formats.show(float(value), code, self._from_1904)
        return value.removesuffix("T00:00:00") if kind == "d" else _unescaped(value)

    def _merge(self, rows: dict[int, Row], merge: str) -> None:
        if not (match := _RANGE.fullmatch(merge)):
            return
        left, right, top, bottom = (
            _column(match[1]),
            _column(match[3]),
            int(match[2]),
            int(match[4]),
        )
        if top not in rows or not (text := rows[top].cells.get(left)):
            return
        self._merged += max(0, right - left + 1) * max(0, bottom - top + 1)
        if self._merged > MAX_MERGED_CELLS:
            raise UnreadableError(
                f"it is over the limit of {MAX_MERGED_CELLS:,} merged cells; unmerge them"
            )
        text = text[: tables.MAX_MERGED]
        for number in range(top, bottom + 1):
            if row := rows.get(number):
                row.cells.update(dict.fromkeys(range(left + 1, right + 1), Across(text)))
                if number > top:
                    row.cells[left] = Down(text)


def _with_gaps(rows: dict[int, Row]) -> Iterator[Row]:
    for number, row in rows.items():
        if number - 1 not in rows:
            yield Row({})
        yield row


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(letters[:3].upper()[::-1]))


def _string(item: Element) -> str:
    # "rPh" holds the reading that Japanese input leaves behind, which the cell does not show.
    runs = (t for t in item.iter("{*}t") if next(t.iterancestors("{*}rPh"), None) is None)
    return _unescaped("".join(run.text or "" for run in runs))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text).strip()


def _styles(root: Element) -> dict[str, _Style]:
    codes = number_formats.BUILT_IN | {
        int(entry.get("numFmtId", "")): entry.get("formatCode", "")
        for entry in root.iterfind("{*}numFmts/{*}numFmt")
    }
    bold = {
        str(at)
        for at, font in enumerate(root.iterfind("{*}fonts/{*}font"))
        if (weight := font.find("{*}b")) is not None and weight.get("val", "1") in _TRUE
    }
    return {
        str(at): _Style(codes.get(int(style.get("numFmtId", 0)), ""), style.get("fontId") in bold)
        for at, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
    }
