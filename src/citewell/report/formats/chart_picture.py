"""A chart as a picture for PDF and Word, with its title and its note."""

from functools import cache
from tempfile import TemporaryDirectory

import typst

from citewell.report.formats.chart_svg import svg
from citewell.report.formats.charts import Chart
from citewell.report.formats.pages import clean

WIDTH_MM = 160
PIXELS_PER_INCH = 240

_PAGE = f"""
#set page(width: {WIDTH_MM}mm, height: auto, margin: (x: 0pt, y: 3pt))
#set text(font: ("Liberation Sans", "Arial", "Libertinus Serif"), fill: rgb("1c2430"))
#set block(spacing: 7pt)
#block(text(size: 10pt, weight: "bold", sys.inputs.title))
#image(bytes(sys.inputs.svg), format: "svg", width: 100%)
#block(text(size: 8pt, fill: rgb("5a6472"), sys.inputs.note))
""".encode()


@cache
def installed_fonts() -> typst.Fonts:
    return typst.Fonts()


def png(chart: Chart) -> bytes:
    inputs = {"title": clean(chart.title), "svg": str(svg(chart, width="680")), "note": chart.note}
    with TemporaryDirectory() as empty:
        compiler = typst.Compiler(_PAGE, empty, installed_fonts(), sys_inputs=inputs)
        made = compiler.compile(format="png", ppi=PIXELS_PER_INCH)
    assert isinstance(made, bytes)
    return made
