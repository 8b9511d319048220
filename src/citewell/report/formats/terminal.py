"""A report for a terminal."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from citewell.domain import body
from citewell.domain.body import Body, Element, Line, text_of
from citewell.report.escaping import printable

LEAST_COLUMN, COLUMN_GAP = 14, 3  # characters
_STYLES = {"code": "cyan", "citation": "dim", "mark": "bold yellow", "count": "", "break": ""}


def for_terminal(whole: Body) -> Group:
    title = body.Section(heading=whole.title, level=1)
    return _group([*[title] * bool(whole.title), *whole.blocks])


def _group(blocks: Sequence[Element], gap: bool = True) -> Group:
    spaced = (each for block in blocks for shown in _shown(block) for each in (*[""] * gap, shown))
    return Group(*list(spaced)[gap:])


def _shown(block: Element) -> Iterator[RenderableType]:
    match block:
        case body.Section():
            yield _line(block.heading, "bold underline" if block.level < 3 else "bold")
            yield from [_group(block.blocks)] * bool(block.blocks)
        case body.Paragraph():
            yield _line(block.runs)
        case body.Items():
            items = Table.grid(padding=(0, 1))
            for index, item in enumerate(block.items):
                bullet = "•" if block.start is None else f"{block.start + index}."
                items.add_row("☐" if item.task else bullet, _group(item.blocks, gap=False))
            yield _folding(items)
        case body.Grid():
            yield _Records(block) if block.records else _table(block)
        case body.Code():
            yield Padding(Text(printable(block.text), "cyan"), (0, 2), expand=False)
        case body.Quotation():
            yield Padding(_group(block.blocks), (0, 2), style="magenta", expand=False)
        case body.Dispute():
            yield _group(body.children(block))
        case body.Rule():
            yield Rule(style="dim")


class _Records:
    """Side by side where the columns fit. Otherwise each row is a list of its values."""

    def __init__(self, grid: body.Grid) -> None:
        self._grid = grid

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        head, rows = self._grid.head, [[cell.runs for cell in row.cells] for row in self._grid.rows]
        longest = (max(len(text_of(runs)) for runs in own) for own in zip(head, *rows, strict=True))
        if sum(min(size, LEAST_COLUMN) + COLUMN_GAP for size in longest) <= options.max_width:
            yield _table(self._grid)
            return
        for at, (subject, *values) in enumerate(rows):
            listed = Table.grid(padding=(0, 2))
            listed.add_column(style="dim", max_width=options.max_width // 3)
            for name, runs in zip(head[1:], values, strict=True):
                listed.add_row(_line(name), _line(runs))
            yield from [""] * bool(at)
            yield _line(subject, "bold")
            yield Padding(_folding(listed), (0, 2), expand=False)


def _table(grid: body.Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for runs in grid.head:
        table.add_column(_line(runs))
    for row in grid.rows:
        table.add_row(*(_line(cell.runs) for cell in row.cells))
    return _folding(table)


def _folding(table: Table) -> Table:
    for column in table.columns:
        column.overflow = "fold"  # an address must not lose its end
    return table


def _line(runs: Line, style: str = "") -> Text:
    line = Text(style=style)
    for run in runs:
        address = f" ({run.target})" if run.target and not run.style else ""
        line.append(printable(run.text + address), _STYLES.get(run.style, run.style))
    return line
