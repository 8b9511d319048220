"""Tying a cell's number to the figure in its source, which knows its scale and its unit."""

import math
from collections.abc import Iterable
from decimal import Decimal

from citewell.checking import cells, figures, units
from citewell.checking.calculations import naming, operands
from citewell.checking.claims import Excerpt
from citewell.checking.figures import Figure
from citewell.domain.documents import TableCell
from citewell.domain.report import Operand


def only_figure(written: str) -> Figure | None:
    """The number, if the words are one number with its sign, scale and unit and nothing more."""
    found = figures.find(written, bracketed=True)
    if len(found) != 1 or found[0].kind != "number":
        return None
    rest = written[: found[0].start] + written[found[0].end :]
    return None if any(map(str.isalnum, rest)) else found[0]


def source_of(figure: Figure, claim: str, excerpts: Iterable[Excerpt]) -> Operand | None:
    """The place that has this figure, exactly or else rounded, and that `claim` means."""
    places = [operand for excerpt in excerpts for operand in operands.in_excerpt(excerpt)]
    equal = [place for place in places if operands.is_written_as(figure, place)]
    equal = equal or [place for place in places if operands.gives(place, figure)]
    return naming.likeliest(equal, claim, []) if equal else None


def completed(figure: Figure, source: Operand) -> str:
    """With what its source says only above or beside it: "3,991" becomes "$3,991 million"."""
    printed = abs(Decimal(source.value)) / source.scale
    lacks_scale = source.scale > 1 and math.isclose(abs(figure.values[0]), printed)
    lacks_unit = figure.unit is None and bool(units.named(source.unit))
    is_exact = operands.is_written_as(figure, source)
    if not is_exact or not (lacks_scale or lacks_unit or "(" in figure.text):
        return figure.text
    unit = source.unit or (figure.unit.code if figure.unit else "")
    return spelled(printed.copy_sign(Decimal(figure.values[0])), unit, source.scale)


def spelled(printed: Decimal, unit: str, scale: int) -> str:
    return cells.figure_of(TableCell(0, 0, "", "", "", f"{printed:f}", unit, scale)).text
