"""The body's text as safe HTML, with each statement marked as one."""

from collections.abc import Callable, Iterable

from markupsafe import Markup, escape

from citewell.domain import body
from citewell.domain.body import Element, Line, Run
from citewell.domain.report import Report, Statement
from citewell.net.urls import is_web
from citewell.report.escaping import printable
from citewell.report.formats.chart_svg import svg
from citewell.report.formats.charts import charts_of

_STYLES = {
    "bold": Markup("<strong>{}</strong>"),
    "italic": Markup("<em>{}</em>"),
    "bold italic": Markup("<strong><em>{}</em></strong>"),
    "code": Markup("<code>{}</code>"),
    "citation": Markup('<span class="cite">{}</span>'),
    "mark": Markup('<strong class="flag">{}</strong>'),
}
_LINK = Markup('<a href="{}" target="_blank" rel="noopener noreferrer">{}</a>')
_CHART = Markup(
    '<details class="chart" open><summary>Chart: {}</summary>{}<p><small>{}</small></p></details>'
)


class Html:
    def __init__(self, report: Report, number: Callable[[Statement], int] | None = None) -> None:
        """Tables get charts if there is a `number`, which gives the index of a bar's statement."""
        self._report, self._number = report, number
        self._claims = {
            s.id: Markup(' class="claim {}" data-s="{}" tabindex="0"').format(s.standing, index)
            for index, s in enumerate(report.statements)
        }

    def blocks(self, blocks: Iterable[Element]) -> Markup:
        return Markup("\n").join(map(self.block, blocks))

    def block(self, block: Element) -> Markup:
        match block:
            case body.Section():
                return _tag(f"h{block.level}", self.line(block.heading)) + self.blocks(block.blocks)
            case body.Paragraph():
                return _tag("p", self.line(block.runs))
            case body.Items(start=None):
                return _tag("ul", *map(self._item, block.items))
            case body.Items():
                start = Markup(' start="{}"').format(block.start) * (block.start != 1)
                return _tag("ol", *map(self._item, block.items), having=start)
            case body.Grid():
                head = _tag("tr", *(_tag("th", self.line(runs)) for runs in block.head))
                table = _tag(
                    "table", _tag("thead", head), _tag("tbody", *map(self._row, block.rows))
                )
                scroller = _tag("div", table, having=Markup(' class="scroller" tabindex="0"'))
                return scroller + self.charts(block)
            case body.Code():
                return _tag("pre", _tag("code", escape(printable(block.text))))
            case body.Quotation():
                claim = self._claims.get(block.statement, "")
                return _tag("blockquote", self.blocks(block.blocks), having=claim)
            case body.Dispute():
                return _tag("div", *map(self._side, block.sides), having=Markup(' class="sides"'))
        return Markup("<hr>")

    def charts(self, grid: body.Grid) -> Markup:
        return Markup().join(
            _CHART.format(printable(chart.title), svg(chart, self._number), chart.note)
            for chart in (charts_of(grid, self._report) if self._number else [])
        )

    def line(self, runs: Line) -> Markup:
        pieces = []
        for statement, own in body.by_statement(runs):
            words, claim = Markup().join(map(_run, own)), self._claims.get(statement)
            pieces.append(
                _tag("span", words, having=claim + Markup(' role="button"')) if claim else words
            )
        return Markup().join(pieces)

    def _item(self, item: body.Item) -> Markup:
        match item.blocks:
            case [body.Paragraph() as first, *rest]:
                return _tag(
                    "li", Markup("☐ " * item.task), self.line(first.runs), self.blocks(rest)
                )
        return _tag("li", self.blocks(item.blocks))

    def _row(self, row: body.GridRow) -> Markup:
        cells = (_tag("td", self.line(cell.runs)) for cell in row.cells)
        return _tag("tr", *cells, having=self._claims.get(row.statement, ""))

    def _side(self, side: body.Side) -> Markup:
        label = _tag("p", self.line(side.label), having=Markup(' class="eyebrow"'))
        return _tag("div", label, self.block(side.quotation))


def _tag(name: str, *content: Markup, having: str = "") -> Markup:
    return Markup(f"<{name}{escape(having)}>{''.join(content)}</{name}>")


def _run(run: Run) -> Markup:
    text = printable(run.text)
    if not run.style and is_web(run.target):
        return _LINK.format(run.target, text)
    text = text.strip("()") if run.style == "mark" else text
    return _STYLES.get(run.style, Markup("{}")).format(text)
