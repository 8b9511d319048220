"""Whether a table shows the values that its statements and quotes give."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from citewell.audit.bundle.page import Place
from citewell.audit.bundle.shown import bare, cells_of, taken_apart
from citewell.checking import figures
from citewell.checking.wording import fold, stems
from citewell.domain.documents import Document
from citewell.domain.drafts import Sentence
from citewell.domain.report import Cell, Column, Report, Row, Statement, Table
from citewell.tabulating import totals, values
from citewell.tabulating.merging import spelling
from citewell.tabulating.rows import DraftCell, DraftRow, Tabulated, Value
from citewell.writing.citations import DOUBTS

COMPUTED = "Computed by code from the rows that it cites."

_NUMBER = re.compile(r"(-?[0-9][0-9,]{0,30}(?:\.[0-9]+)?(?:e[+-][0-9]{1,2})?)(?:(%)| (\S{1,20}))?")
_DENIAL = re.compile(
    r"\b(?:not?|never|neither|nor|without|cannot|(?:non|un)-?\w+)\b|n['’]t\b", re.IGNORECASE
)


def is_tabulated(place: Place) -> bool:
    """True of a row that code made from records, as opposed to one that a writer wrote."""
    names = cells_of(place.head)
    quoted = cells_of(place.markdown)[-1].startswith("“")
    return quoted and names[0] == "Subject" and names[-1] == "Quotation"


def row_faults(
    statement: Statement, place: Place, documents: Mapping[int, Document], row: Row | None
) -> Iterator[str]:
    """`row` is what the JSON holds for it. It holds nothing for a table inside a written report."""
    names, cells = cells_of(place.head), cells_of(taken_apart(place.markdown).markdown)
    if len(cells) != len(names):
        yield "Its row does not fit the head of its table."
        return
    own = [q.text for q in statement.quotes if q.source == statement.quotes[0].source]
    quotation = bare(cells[-1])[1:-1].removesuffix("…").replace("%7C", "|")
    if not bare(" … ".join(" ".join(text.split()) for text in own)).startswith(quotation):
        yield "The quotation in its row is not its quote."
    subject = row.subject if row else _unescaped(cells[0]).partition(" (")[0]
    cited = [documents[n] for n in {q.source for q in statement.quotes} if n in documents]
    if not bare(cells[0]).startswith(bare(subject)) or not _is_about(statement, subject):
        yield f"It is not about “{_unescaped(cells[0])}”, the subject of its row."
    for name, markdown in zip(names[1:-1], cells[1:-1], strict=True):
        if row:
            held = next((c for column, c in row.cells.items() if bare(column) == bare(name)), [])
            holds = _shows(markdown, held)
        else:
            holds = all(_is_in_evidence(v, statement, cited) for v in _values(markdown))
        if not holds:
            yield f"Its row shows “{_unescaped(markdown)}” for {name}, which its evidence does not."


def _is_about(statement: Statement, subject: str) -> bool:
    """A row has the longest of its subject's spellings, and its statement may have a short one."""
    if fold(spelling(subject)) in fold(statement.text.replace("&", "and")):
        return True
    words = subject.split()
    shorter = [*(" ".join(words[:n]) for n in range(1, len(words))), subject.rpartition(".")[2]]
    # "Kelby" may stand for Kelby Sound, but not where it is the start of "Kelby Point".
    names = (re.escape(name) for name in shorter[:20] if name)
    return any(re.search(rf"\b{name}\b(?! [A-Z])", statement.text) for name in names)


def _shows(markdown: str, cells: Sequence[Cell]) -> bool:
    shown = [] if markdown == "*not found*" else map(taken_apart, markdown.split(" **or** "))
    return [(bare(s.markdown).replace("%7C", "|"), s.sources, s.doubt) for s in shown] == [
        (
            bare(values.shown(cell.value, cell.unit)).replace("%7C", "|"),
            {quote.source for quote in cell.statement.quotes},
            DOUBTS.get(cell.statement.verdict, ""),
        )
        for cell in cells
    ]


def _values(markdown: str) -> list[DraftCell]:
    cells = []
    for shown in [] if markdown == "*not found*" else map(taken_apart, markdown.split(" **or** ")):
        text = _unescaped(shown.markdown)
        sentence = Sentence(markdown="", text="", verdict="partial" if shown.doubt else "supported")
        value: Value = text
        if number := _NUMBER.fullmatch(text):
            value = float(number[1].replace(",", ""))
            value = int(value) if value.is_integer() else value
        unit = number and (number[2] or number[3])
        cells.append(DraftCell(value=value, unit=unit, sentence=sentence))
    return cells


def _is_in_evidence(cell: DraftCell, statement: Statement, cited: Sequence[Document]) -> bool:
    if cell.sentence.verdict != "supported" or cell.value in ("yes", "no"):
        return True
    quoted = " ".join(quote.text for quote in statement.quotes)
    if isinstance(cell.value, str) and values.kind_of(cell.value) == "text":
        whole = " ".join(f"{document.title} {document.text}" for document in cited)
        return fold(cell.value) in fold(whole) or stems(cell.value) <= stems(whole)
    # A year or a unit may come from a title or from the head of the source's own table.
    around = " ".join([quoted, *(f"{d.title} {d.published or ''}" for d in cited)])
    return _gives(around, cell.value, None)


def cell_fault(cell: Cell, column: str) -> str:
    """Checking a cell's statement checks its value only if the statement gives that value."""
    text, value = cell.statement.text, cell.value
    if isinstance(value, bool):
        plain = text.endswith(f" is {'' if value else 'not '}{column}.")
        holds = plain or bool(_DENIAL.search(text)) != value
    else:
        holds = _gives(text, value, cell.unit)
    return "" if holds else f"It does not give its cell's value, {values.shown(value, cell.unit)}."


def _gives(text: str, value: Value, unit: str | None) -> bool:
    written = [figure.text for figure in figures.find(text)]
    if isinstance(value, str):
        dates = filter(None, (values.typed(words, "date") for words in written))
        is_date = values.kind_of(value) == "date"
        return values.stated(value, "text", text) or (
            is_date and any(str(date).startswith(value) for date, _ in dates)
        )
    numbers = filter(None, (values.typed(words, "number") for words in written))
    return any(
        math.isclose(float(number), value) and (unit is None or own in (unit, None))
        for number, own in numbers
    ) or values.stated(values.shown(value, unit), "number", text)


def cells(table: Table | None) -> Iterator[tuple[str, Cell]]:
    for row in table.rows if table else []:
        yield from ((column, cell) for column, held in row.cells.items() for cell in held)


def recomputed(report: Report, places: Mapping[int, Place]) -> set[str]:
    """Every count, sum and ranking that follows from the tables inside a written report."""
    found: dict[tuple[str, str], list[DraftRow]] = {}
    for index, place in places.items() if report.table is None else ():
        if is_tabulated(place):
            subject, *shown = cells_of(place.markdown)[:-1] or [""]
            named = zip(
                map(_unescaped, cells_of(place.head)[1:]), map(_values, shown), strict=False
            )
            row = DraftRow(
                subject=_unescaped(subject),
                sentence=Sentence(markdown="", text="", verdict=report.statements[index].verdict),
                cells={n: held for n, held in named if not any(_is_text(c) for c in held)},
            )
            found.setdefault((place.heading, place.head), []).append(row)
    return {
        bare(sentence.text)
        for rows in found.values()
        for sentence in totals.totals(Tabulated(columns=_number_columns(rows), rows=rows))
    }


def _is_text(cell: DraftCell) -> bool:
    return isinstance(cell.value, str)


def _number_columns(rows: Sequence[DraftRow]) -> list[Column]:
    return [Column(name=name, type="number") for name in {n for row in rows for n in row.cells}]


def _unescaped(markdown: str) -> str:
    return re.sub(r"\\(.)|`", r"\1", markdown)
