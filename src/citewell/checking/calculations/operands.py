"""The figures of a source that a calculation may take: its cells, and those in its sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from citewell.checking import cells, figures, units
from citewell.checking.calculations.amounts import decimal
from citewell.checking.claims import Excerpt
from citewell.checking.figures import Figure
from citewell.domain.documents import TableCell
from citewell.domain.report import Operand
from citewell.reading import sentences

LONGEST_QUOTE = 500  # characters on either side of an operand

_SCALES = (10**12, 10**9, 10**6, 10**3)
_SCALED = re.compile(r"[\d)] ?(?:thousand|[mb]illion|trillion|[kmb]n?\b|mm\b)", re.IGNORECASE)
_THEN_ITS_YEAR = re.compile(
    r"(?: (?!and|from|to|over|than|since|versus)[a-z]+){0,2}? ?\(?"
    r"(?:(?:in|for|during|at|as|of|the|end|fiscal|financial|years?|ended|FY) ?){0,6}",
    re.IGNORECASE,
)
_LIST = re.compile(r",? (?:and )?(?:fiscal |FY ?)?")
_COLUMN_HEAD = re.compile(r"[^;:]{0,12}: ")


def in_excerpt(excerpt: Excerpt) -> list[Operand]:
    document, start, end = excerpt
    found = [_of_cell(cell, excerpt) for cell in cells.cells_of(excerpt)]
    starts = [operand.start for operand in found]
    for operand in in_prose(document.text[start:end]):
        first, last = start + operand.start, start + operand.end
        before = bisect_right(starts, last - 1)
        if not before or found[before - 1].end <= first:
            place = {"start": first, "end": last, "page": document.page_at(first)}
            found.append(operand.model_copy(update={"url": document.url, **place}))
    return found


def _of_cell(cell: TableCell, excerpt: Excerpt) -> Operand:
    document = excerpt.document
    return Operand(
        text=document.text[cell.start : cell.end],
        value=f"{Decimal(cell.number) * cell.scale:f}",
        unit=cell.unit or "%" * (cell.scale == 1 and cell.column.endswith(("%", "(%)"))),
        scale=cell.scale,
        row=cell.row or cell.column,
        column=cell.column,
        url=document.url,
        start=cell.start,
        end=cell.end,
        page=document.page_at(cell.start),
    )


def in_prose(text: str) -> Iterator[Operand]:
    """A figure's `column` is its year, where its sentence says which that is."""
    for start, end in sentences.spans(text):
        sentence = text[start:end]
        found = figures.find(sentence)
        years = _years(sentence, found)
        for figure in found:
            if operand := of_figure(figure):
                place = {"start": start + figure.start, "end": start + figure.end}
                yield operand.model_copy(update={"column": years.get(figure.start, ""), **place})


def of_figure(figure: Figure) -> Operand | None:
    if figure.kind == "date" and all(figure.days[0]):
        return Operand(text=figure.text, value=date(*figure.days[0]).isoformat(), unit="date")
    if figure.kind != "number" or figure.in_name or (figure.unit and not figure.unit.name):
        return None
    value, scale = decimal(figure.values[0]), 1
    if _SCALED.search(figure.text):
        scale = next((size for size in _SCALES if size <= abs(value)), 10**6)
        scale = next((size for size in reversed(_SCALES) if size >= figure.step), scale)
    unit = _spelling(figure.unit, figure.text) if figure.unit else ""
    if figure.unit and figure.unit.dimension == "money":
        value *= decimal(figure.unit.size)
    unit += f"/{_spelling(figure.per, '')}" if figure.per else ""
    return Operand(text=figure.text, value=f"{value:f}", unit=unit, scale=scale)


def _spelling(unit: units.Unit, written: str) -> str:
    if unit.dimension == "money":
        return figures.stated_currency(written) or unit.code
    if unit == units.PERCENT:
        return "%"
    own = re.split(r"[\d)]", written)[-1].strip(" -")
    return own if units.named(own) == unit else unit.name.replace("_", " ")


def _years(sentence: str, found: Sequence[Figure]) -> dict[int, str]:
    """By where a figure starts: "$5m in 2020", or "$5m and $4m in 2020 and 2019, respectively"."""
    dated = [figure for figure in found if figure.days and figure.days[0].year]
    others = [figure for figure in found if not figure.days and figure.in_digits]
    if "respectively" in sentence and len(dated) > 1:
        years: dict[int, str] = {}
        lists = [[figure] for figure in others[:1]]
        for figure in others[1:]:
            if _LIST.fullmatch(sentence, lists[-1][-1].end, figure.start):
                lists[-1].append(figure)
            else:
                lists.append([figure])
        for listed in (listed for listed in lists if len(listed) == len(dated)):
            years |= {one.start: year.text for one, year in zip(listed, dated, strict=True)}
        return years
    if len(dated) == len(others) == 1:
        return {others[0].start: dated[0].text}
    return {
        figure.start: year.text
        for figure in others
        for year in dated
        if (figure.end <= year.start and _THEN_ITS_YEAR.fullmatch(sentence, figure.end, year.start))
        or (year.end <= figure.start and _COLUMN_HEAD.fullmatch(sentence, year.end, figure.start))
    }


def is_written_as(figure: Figure, operand: Operand) -> bool:
    """Whether a formula's figure is this one. It may leave out the sign, the scale and the unit."""
    if "date" in (figure.kind, operand.unit):
        return any(f"{y:04}-{m:02}-{d:02}" == operand.value for y, m, d in figure.days)
    own = units.named(operand.unit.partition("/")[0])
    if figure.unit and own and units.converted(1, figure.unit, own) is None:
        return False
    size = abs(float(operand.value))
    sizes = [size] if _SCALED.search(figure.text) else [size, size / operand.scale]
    factor = figure.unit.size if figure.unit and figure.unit.dimension == "money" else 1
    return any(abs(abs(figure.values[0]) * factor - each) <= 1e-9 * each for each in sizes)


def line_of(operand: Operand, text: str) -> tuple[int, int]:
    """The span of the row or sentence in which it stands."""
    low, high = max(operand.start - LONGEST_QUOTE, 0), operand.end + LONGEST_QUOTE
    start = max(text.rfind("\n", low, operand.start) + 1, low)
    end = min(high, len(text)) if (at := text.find("\n", operand.end, high)) < 0 else at
    if not operand.row:
        around = sentences.spans(text[low:high])
        own = [(low + a, low + b) for a, b in around if low + a <= operand.start < low + b]
        start, end = own[0] if own else (start, end)
    return sentences.trim(text, start, max(end, operand.end))


def gives(operand: Operand, figure: Figure) -> bool:
    """Whether a sentence's figure is this one, with its scale and perhaps rounded."""
    if operand.unit == "date":
        return False
    unit = units.named(operand.unit.partition("/")[0])
    stated = Figure(0, 0, operand.text, "number", (float(operand.value),), unit, operand.scale)
    return figures.agrees(figure, stated)
