"""Whether a table shows the values that its statements and quotes give."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from citewell.checking import figures
from citewell.checking.wording import fold, stems
from citewell.domain.body import Datum, GridCell, Value, text_of
from citewell.domain.documents import Document
from citewell.domain.drafts import Sentence
from citewell.domain.negations import denies
from citewell.domain.report import Cell, Column, Report, Row, Statement, Table
from citewell.report.bundle.shown import Place, bare
from citewell.report.redrafting import words
from citewell.report.tables import totals, values
from citewell.report.tables.names import spelling
from citewell.report.tables.rows import DraftCell, DraftRow, Tabulated


def row_faults(
    statement: Statement, place: Place, documents: Mapping[int, Document], row: Row | None
) -> Iterator[str]:
    """`row` is what the JSON holds for it. It holds nothing for a table inside a written report."""
    names = [text_of(name) for name in (place.grid.head if place.grid else [])]
    if not 1 < len(place.cells) == len(names):
        yield "Its row does not fit the head of its table."
        return
    own = [q.text for q in statement.quotes if q.source == statement.quotes[0].source]
    quotation = _bare(text_of(words(place.cells[-1].runs)))[1:-1].removesuffix("…")
    if not _bare(" … ".join(own)).startswith(quotation):
        yield "The quotation in its row is not its quote."
    label = text_of(place.cells[0].runs)
    subject = row.subject if row else label.partition(" (")[0]
    cited = [documents[n] for n in {q.source for q in statement.quotes} if n in documents]
    if not _bare(label).startswith(_bare(subject)) or not _is_about(statement, subject):
        yield f"It is not about “{label}”, the subject of its row."
    for name, cell in zip(names[1:-1], place.cells[1:-1], strict=True):
        if row:
            held = next((c for column, c in row.cells.items() if _bare(column) == _bare(name)), [])
            holds = _are(cell, held)
        else:
            holds = all(_is_in_evidence(datum, statement, cited) for datum in cell.data)
        if not (holds and _shows_its_data(cell)):
            yield f"Its row shows “{text_of(cell.runs)}” for {name}, which its evidence does not."


def _bare(text: str) -> str:
    return bare(text).replace("%7C", "|")  # format 1 wrote a bar in an address so


def _is_about(statement: Statement, subject: str) -> bool:
    """A row has the longest of its subject's spellings, and its statement may have a short one."""
    if fold(spelling(subject)) in fold(statement.text.replace("&", "and")):
        return True
    parts = subject.split()
    shorter = [*(" ".join(parts[:n]) for n in range(1, len(parts))), subject.rpartition(".")[2]]
    # "Kelby" may stand for Kelby Sound, but not where it is the start of "Kelby Point".
    names = (re.escape(name) for name in shorter[:20] if name)
    return any(re.search(rf"\b{name}\b(?! [A-Z])", statement.text) for name in names)


def _shown(value: Value, unit: str | None, scale: int = 1) -> str:
    return _bare(values.shown(value, unit, scale))


def _shows_its_data(cell: GridCell) -> bool:
    plain = text_of(run for run in cell.runs if run.style in ("", "code"))
    marks = [run.target for run in cell.runs if run.style == "mark"]
    data = "".join(_shown(d.value, d.unit, d.scale) for d in cell.data)
    doubts = [datum.standing for datum in cell.data if datum.standing != "supported"]
    return _bare(plain) == data and marks == doubts


def _are(cell: GridCell, held: Sequence[Cell]) -> bool:
    cited = {run.text for run in cell.runs if run.style == "citation"}
    periods = _bare(text_of(run for run in cell.runs if run.style == "italic" and run.statement))
    return (
        cited == {f"[{q.source}]" for each in held for q in each.statement.quotes}
        and periods == _bare("".join(f"({each.period})" for each in held if each.period))
        and [(_shown(datum.value, datum.unit), datum.standing) for datum in cell.data]
        == [(_shown(each.value, each.unit), each.statement.standing) for each in held]
    )


def _is_in_evidence(datum: Datum, statement: Statement, cited: Sequence[Document]) -> bool:
    if datum.verdict != "supported" or _shown(datum.value, None) in ("yes", "no"):
        return True
    results = statement.calculation.results if statement.calculation else ()
    quoted = " ".join([*(quote.text for quote in statement.quotes), *(r.shown for r in results)])
    if isinstance(datum.value, str) and values.kind_of(datum.value) == "text":
        whole = " ".join(f"{document.title} {document.text}" for document in cited)
        return fold(datum.value) in fold(whole) or stems(datum.value) <= stems(whole)
    # A year or a unit may come from a title or from the head of the source's own table.
    around = " ".join([quoted, *(f"{d.title} {d.published or ''}" for d in cited)])
    printed = datum.value if isinstance(datum.value, str) else abs(datum.value) / datum.scale
    return _gives(around, datum.value, None) or _gives(around, printed, None)


def cell_fault(cell: Cell, column: str) -> str:
    """Checking a cell's statement checks its value only if the statement gives that value."""
    text, value = cell.statement.text, cell.value
    if isinstance(value, bool):
        plain = text.endswith(values.answered(column, "\0", value).rpartition("\0")[2])
        holds = plain or denies(text) != value
    else:
        holds = _gives(text, value, cell.unit)
    return "" if holds else f"It does not give its cell's value, {values.shown(value, cell.unit)}."


def _gives(text: str, value: Value, unit: str | None) -> bool:
    written = [figure.text for figure in figures.find(text)]
    if isinstance(value, str):
        dates = filter(None, (values.typed(each, "date") for each in written))
        is_date = values.kind_of(value) == "date"
        return values.stated(value, "text", text) or (
            is_date and any(str(date).startswith(value) for date, _ in dates)
        )
    numbers = filter(None, (values.typed(each, "number") for each in written))
    return any(
        math.isclose(float(number), value) and (unit is None or own in (unit, None))
        for number, own in numbers
    ) or values.stated(values.shown(value, unit), "number", text)


def cells(table: Table | None) -> Iterator[tuple[str, Cell]]:
    for row in table.rows if table else []:
        yield from ((column, cell) for column, held in row.cells.items() for cell in held)


def recomputed(report: Report, places: Mapping[str, Place]) -> set[str]:
    """Every count, sum and ranking that follows from the tables inside a written report."""
    tables: dict[int, Tabulated] = {}
    for statement in report.statements if report.table is None else ():
        place = places.get(statement.id)
        if not (place and place.grid and place.is_record and place.cells):
            continue
        names = [text_of(name) for name in place.grid.head[1:]]
        numbers = {
            name: [
                DraftCell(**dict(d), sentence=Sentence(text="", verdict=d.verdict))
                for d in cell.data
            ]
            for name, cell in zip(names, place.cells[1:], strict=False)
            if not any(isinstance(datum.value, str) for datum in cell.data)
        }
        columns = [Column(name=name, type="number") for name in names]
        sentence = Sentence(text="", verdict=statement.verdict)
        row = DraftRow(subject=text_of(place.cells[0].runs), sentence=sentence, cells=numbers)
        tables.setdefault(id(place.grid), Tabulated(columns=columns)).rows.append(row)
    return {bare(sentence.text) for table in tables.values() for sentence in totals.totals(table)}
