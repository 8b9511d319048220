"""Numbers on a common footing, to sort or draw them. Two currencies never have one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from citewell.checking import figures, units
from citewell.checking.units import Unit

LONGEST_AMOUNT = 40  # characters


class Magnitude(NamedTuple):
    group: str  # only sizes of one group can be compared. It names the unit that they are in
    size: float


class Ruler:
    """Measures each number in the first unit that it has met and can convert the number to."""

    def __init__(self) -> None:
        self._bases: dict[Unit, str] = {}

    def measure(self, value: float, spelling: str | None) -> Magnitude:
        unit = units.named(spelling) if spelling else None
        return self._measure(value, unit, spelling or "")

    def measure_texts(self, texts: Iterable[str]) -> list[Magnitude] | None:
        """None unless each is an amount, such as "3 miles". "3.9" and "3.10" may be versions."""
        found = []
        for text in texts:
            if len(text) > LONGEST_AMOUNT or not (figure := amount_in(text)):
                return None
            found.append((text, figure))
        if all(re.fullmatch(r"[\d.]+", text) for text, _ in found):
            return None
        return [
            self._measure(
                signed(figure, text), figure.unit, figure.unit.code if figure.unit else ""
            )
            for text, figure in found
        ]

    def _measure(self, value: float, unit: Unit | None, name: str) -> Magnitude:
        if unit is None:
            return Magnitude(name, value)
        if unit.dimension == "money":
            return Magnitude(unit.code, value * unit.size)
        for base, group in self._bases.items():
            if (size := units.converted(value, unit, base)) is not None:
                return Magnitude(group, size)
        self._bases[unit] = name
        return Magnitude(name, value)


def amount_in(text: str) -> figures.Figure | None:
    """The amount that is all of the text, if it is one and can be read in one way."""
    found = figures.find(re.sub("[()]", " ", text))
    if len(found) != 1 or found[0].kind != "number" or found[0].is_year or not found[0].in_digits:
        return None
    rest = text[: found[0].start] + text[found[0].end :]
    return None if re.search(r"[^\s()+−–-]", rest) else found[0]


def signed(figure: figures.Figure, text: str) -> float:
    """Accounts put a loss in brackets."""
    is_negative = re.match(r"\D*?(?:[-−–]\D{0,3}\d|\(.*\d.*\))", text)
    return -abs(figure.values[0]) if is_negative else figure.values[0]
