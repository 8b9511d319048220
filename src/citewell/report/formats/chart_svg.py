"""A chart as SVG. It has no styles, which the app's content security policy would refuse.

Places along the width are percentages, so that the type keeps its size on a narrow screen.
"""

from collections.abc import Callable, Iterator
from itertools import groupby

from markupsafe import Markup

from citewell.domain.report import Statement
from citewell.report.escaping import plain
from citewell.report.formats.charts import Chart, Point
from citewell.report.formats.pages import clean

COLOURS = ("#3b7dbf", "#d9822b", "#3a9a78", "#9a6fc0")  # which show on white and on black
LINE, BAR, GAP = 20, 16, 8  # heights, in pixels
LONGEST_LABEL = 70
CHARACTER = 2.7  # percent of a phone's width

_TEXT = Markup('<text x="{}" y="{}" fill="currentColor" {}>{}</text>')
_RECT = Markup('<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>')
_POINT = Markup(
    '<g class="point" data-s="{}" tabindex="0" role="button" cursor="pointer"'
    ' aria-label="{}">{}</g>'
)


def svg(
    chart: Chart, number: Callable[[Statement], int] | None = None, width: str = "100%"
) -> Markup:
    """With `number`, which gives a statement's index, each bar opens its proof."""
    shapes, y = [], 0
    series = chart.series
    for name, colour in zip(series if len(series) > 1 else [], COLOURS, strict=False):
        shapes += [_RECT.format(0, y + 3, 11, 11, colour), _text(17, y + 13, name)]
        y += LINE
    y += GAP * bool(y)
    for _, own in groupby(chart.points, lambda point: point.row):
        points = list(own)
        shapes.append(_text(0, y + 14, points[0].label))
        y += LINE
        for point in points:
            bar = Markup().join(_bar(chart, point, y, COLOURS[series.index(point.series)]))
            said = f"{point.label}, {point.series}: {point.text}"
            shapes.append(_POINT.format(number(point.statement), said, bar) if number else bar)
            y += BAR + 6
        y += GAP
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-size="13" role="group"'
        ' font-family="Liberation Sans, Arial, sans-serif, Libertinus Serif"'
        ' aria-label="{}">{}</svg>'
    ).format(width, y, clean(f"Bar chart of {chart.title}"), Markup().join(shapes))


def _bar(chart: Chart, point: Point, y: int, colour: str) -> Iterator[Markup]:
    """Every bar starts at zero, and its figure stands to the right of it."""
    values = [0, *(each.value for each in chart.points)]
    room = max(94 - CHARACTER * max(len(each.text) for each in chart.points), 40)
    scale = room / (max(values) - min(values))
    zero, end = -min(values) * scale, (point.value - min(values)) * scale
    yield _RECT.format(0, y, "100%", BAR, "transparent")  # a short bar is as easy to select
    yield _RECT.format(f"{min(zero, end):.2f}%", y, f"{abs(end - zero):.2f}%", BAR, colour)
    yield _RECT.format(f"{zero:.2f}%", y - 2, 1, BAR + 4, "currentColor")
    yield _text(f"{max(zero, end):.2f}%", y + 13, point.text, Markup('dx="6" font-weight="bold"'))


def _text(x: int | str, y: int, words: str, more: str = "") -> Markup:
    return _TEXT.format(x, y, more, plain(clean(words), LONGEST_LABEL, keep_urls=True))
