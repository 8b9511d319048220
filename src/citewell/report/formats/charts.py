"""Which figures of a table make a chart. Only supported cells are drawn, in one unit to a chart."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from citewell.checking import figures
from citewell.domain.body import Grid, Line, Value, text_of
from citewell.domain.report import Report, Statement, Table
from citewell.report.citations import DOUBTS
from citewell.report.formats.cells import without_value
from citewell.report.formats.magnitudes import Ruler, amount_in, signed
from citewell.report.redrafting import words
from citewell.report.tables.values import shown

MOST_CHARTS = 4  # of one table
MOST_BARS = 24
MOST_SERIES = 4
YEARS = range(1800, 2101)

_BRACKETED = re.compile(r"\(([^()]*)\)")
_PER_SHARE = re.compile(r"\bper \w+|\bEPS\b", re.IGNORECASE)


class Point(NamedTuple):
    row: int
    label: str  # of its row
    series: str  # its column
    value: float  # in the unit of its chart
    text: str  # as its cell has it
    statement: Statement
    unit: Hashable
    period: str | None = None


class Chart(NamedTuple):
    title: str
    points: list[Point]
    note: str  # which of the table's figures it has

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(point.series for point in self.points))

    @property
    def description(self) -> str:
        several = len(self.series) > 1
        bars = (f"{p.label}{f', {p.series}' * several}: {p.text}" for p in self.points)
        return f"Bar chart. {self.title}. {'; '.join(bars)}."


def charts_of(grid: Grid, report: Report) -> list[Chart]:
    statements = {statement.id: statement for statement in report.statements}
    if report.table and grid.records:
        points = _of_table(report.table)
    else:
        points = _of_records(grid, statements) if grid.records else _written(grid, statements)
    by_unit = defaultdict(list)
    for point in points:
        by_unit[point.unit].append(point)
    groups = (group for own in by_unit.values() for group in _fitting(own))
    charts = [chart for group in groups if (chart := _chart(group))][:MOST_CHARTS]
    return (
        [_explained(c, report.table) for c in charts] if report.table and grid.records else charts
    )


def _fitting(points: list[Point]) -> list[list[Point]]:
    series = dict.fromkeys(point.series for point in points)
    one_row = len({point.row for point in points}) == 1
    if one_row or (len(series) <= MOST_SERIES and len(points) <= MOST_BARS):
        return [points]
    return [[point for point in points if point.series == name] for name in series]


def _chart(points: list[Point]) -> Chart | None:
    drawn = [point for point in points if point.statement.standing == "supported"]
    if len(drawn) < 2 or not any(point.value for point in drawn):
        return None
    if len({point.row for point in drawn}) == 1:  # then its columns are what is compared
        drawn = [p._replace(row=at, label=p.series, series=p.label) for at, p in enumerate(drawn)]
    notes = ["Drawn from the table’s supported cells."]
    if doubtful := len(points) - len(drawn):
        notes.append(f"Left out as not supported: {doubtful}.")
    if len(drawn) > MOST_BARS:
        notes.append(f"The largest {MOST_BARS} of {len(drawn)}.")
        drawn = sorted(drawn, key=lambda point: -abs(point.value))[:MOST_BARS]
    series, labels = (
        [*dict.fromkeys(own)] for own in zip(*((p.series, p.label) for p in drawn), strict=True)
    )
    by_period = len(series) > 1 and len(labels) <= MOST_SERIES and all(map(_is_period, series))
    return Chart(", ".join(labels if by_period else series), drawn, " ".join(notes))


def _of_table(table: Table) -> Iterator[Point]:
    rulers: defaultdict[str, Ruler] = defaultdict(Ruler)
    for at, row in enumerate(table.rows):
        for name, cells in row.cells.items():
            if len(cells) == 1 and _is_amount(cells[0].value, cells[0].unit):
                cell = cells[0]
                # A sound value in a doubtful row may not belong in the table at all.
                proof = row.statement if row.statement.standing in DOUBTS else cell.statement
                group, size = rulers[name].measure(float(cell.value), cell.unit)
                text = shown(cell.value, cell.unit, cell.scale)
                yield Point(at, row.label, name, size, text, proof, (name, group), cell.period)


def _of_records(grid: Grid, statements: Mapping[str, Statement]) -> Iterator[Point]:
    """Inside a written report, such a row has one statement, which quotes for all its cells."""
    rulers: defaultdict[str, Ruler] = defaultdict(Ruler)
    for at, row in enumerate(grid.rows):
        for name, cell in zip(map(_words, grid.head), row.cells, strict=False):
            if len(cell.data) != 1 or row.statement not in statements:
                continue
            datum, proof = cell.data[0], statements[row.statement]
            if datum.verdict != "supported":
                proof = proof.model_copy(update={"verdict": datum.verdict})
            if _is_amount(datum.value, datum.unit):
                label, text = _words(row.cells[0].runs), shown(datum.value, datum.unit, datum.scale)
                group, size = rulers[name].measure(float(datum.value), datum.unit)
                yield Point(at, label, name, size, text, proof, (name, group))


def _explained(chart: Chart, table: Table) -> Chart:
    """With the periods of its figures, and with what else its column holds."""
    name, group = cast(tuple[str, str], chart.points[0].unit)
    title, points, notes = chart.title, chart.points, [chart.note]
    if caution := table.cautions.get(name):
        title += f" ({group})" * bool(group)
        notes.append(f"⚠ This is only a part of the column. {caution}")
    if len(periods := {point.period for point in points}) > 1:
        points = [p._replace(label=f"{p.label}, {p.period}") if p.period else p for p in points]
    elif period := periods.pop():
        title += f", {period}"
    blanks = Counter(without_value(row, name) for row in table.rows if not row.cells.get(name))
    if told := ", ".join(f"{count} {why}" for why, count in blanks.items()):
        notes.append(f"Without a bar: {told}.")
    return Chart(title, points, " ".join(notes))


def _is_amount(value: Value, unit: str | None) -> bool:
    return not isinstance(value, (bool, str)) and bool(unit or value not in YEARS)


def _written(grid: Grid, statements: Mapping[str, Statement]) -> Iterator[Point]:
    names = [*map(_words, grid.head)]
    for at, row in enumerate(grid.rows):
        keys = row.cells[:-1] if row.statement else [cell for cell in row.cells if cell.key]
        label = ", ".join(filter(None, (_words(cell.runs) for cell in keys)))
        for name, cell in [*zip(names, row.cells, strict=False)][len(keys) :]:
            text = _words(cell.runs)
            proof, figure = statements.get(row.statement or cell.statement), amount_in(text)
            if not (label and proof and figure):
                continue
            # Bare numbers share a unit only along one measure: a column, or a row over periods.
            measure = "" if figure.unit else label if _is_period(name) else name
            unit = figure.unit, figure.per, measure, _stated_unit([name, label])
            yield Point(at, label, name, signed(figure, text), text, proof, unit)


def _is_period(name: str) -> bool:
    return any(figure.days for figure in figures.find(name))


def _stated_unit(labels: Sequence[str]) -> Hashable:
    """What a heading says of the unit, as "Revenue ($m)" and "Earnings per share" do."""
    text = " ".join(labels)
    bracketed = (own for own in _BRACKETED.findall(text) if figures.find(f"1 {own}")[0].unit)
    per = bool(_PER_SHARE.search(text))
    return figures.stated_scale(text), figures.stated_currency(text), per, tuple(bracketed)


def _words(runs: Line) -> str:
    return " ".join(text_of(words(runs)).split())
