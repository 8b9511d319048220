"""Typed values: reading them from a source's words, comparing them and showing them."""

import math
import re
from decimal import Decimal

from citewell.checking import figures, units
from citewell.checking.calculations.results import SCALES
from citewell.checking.units import HALF_YEAR, ORDINAL, PERCENT, QUARTER, Unit
from citewell.checking.wording import fold, stems
from citewell.domain.body import Value
from citewell.domain.report import Blank, ColumnType
from citewell.report.tables.rows import DraftCell

FAILED = "failed its check"  # in place of such a value, which is not the same as "not found"
BLANKS: dict[Blank | None, str] = {
    "not_stated": "not stated",
    "not_looked_for": "not looked for",
    "not_calculated": "cannot be calculated",
    None: "not found",
}

_SCALE_WORDS = {size: word for word, size in SCALES.items()}
_NOT_FOUND = {"", "unknown", "notfound", "na", "null", "none", "notstated", "notgiven"}
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def typed(written: str, kind: ColumnType) -> tuple[Value, str | None] | None:
    """The value and its unit, or None if the words hold no single value of that type."""
    if fold(written) in _NOT_FOUND:
        return None
    if kind == "text":
        return written, None
    if kind == "boolean":
        return (_TRUTH[fold(written)], None) if fold(written) in _TRUTH else None
    if kind == "date":
        return (day, None) if (day := _date(written)) else None
    numbers = [figure for figure in figures.find(written) if figure.kind == "number"]
    numbers = [figure for figure in numbers if figure.unit not in (QUARTER, HALF_YEAR)]
    if len(numbers) != 1:
        return None
    number = float(f"{numbers[0].values[0]:.15g}")
    return int(number) if number.is_integer() else number, _unit(numbers[0].unit, numbers[0].text)


def _date(written: str) -> str | None:
    if re.fullmatch(r"\d{4}-(?:0[1-9]|1[0-2])", written):
        return written
    days = next((figure.days for figure in figures.find(written) if figure.days), ())
    # Of 03/04/2020, only the year is certain.
    year, month, day = days[0] if len(set(days)) == 1 else (days[0].year if days else 0, 0, 0)
    return "-".join(f"{part:02}" for part in (year, month, day) if part) if year else None


def _unit(unit: Unit | None, written: str) -> str | None:
    if unit is None or unit == ORDINAL:
        return None
    is_code = unit.dimension == "money" and unit.size == 1 and not re.search("¥|yen|yuan", written)
    if is_code or unit == PERCENT:
        return unit.code
    written = " ".join(written.split())
    for start in range(len(written)):
        if (found := units.at(written, start)) and found[0] == unit:
            return written[start : found[1]]
    return unit.dimension


def stated(written: str, kind: ColumnType, claim: str) -> bool:
    """Whether checking `claim` also checks the value."""
    if kind == "boolean":
        return bool(claim)
    if kind == "text":
        return fold(written) in fold(claim) or set() < stems(written) <= stems(claim)
    own = typed(written, kind)
    others = (typed(figure.text, kind) for figure in figures.find(claim))
    return own in others or (
        bool(own)
        and re.search(rf"(?<![\d.,]){re.escape(written)}(?![.,]?\d| [mb]illion)", claim) is not None
    )


def said(column: str, subject: str, written: str, period: str = "") -> str:
    """A sentence that gives a cell's value, for a cell that has none of its own."""
    when = f" for {period}" * bool(period)
    if column.endswith("?"):
        return f"For {subject}, the answer to “{column}”{when} is {written.rstrip('.')}."
    return f"The {column} of {subject}{when} is {written.rstrip('.')}."


def answered(column: str, subject: str, value: bool) -> str:
    if column.endswith("?"):
        return said(column, subject, shown(value, None))
    return f"{subject} is {'' if value else 'not '}{column}."


def covers(fuller: DraftCell, other: DraftCell) -> bool:
    """Whether `other` says the same as `fuller`, or a part of it."""
    one, two = fuller.value, other.value
    if isinstance(one, str) and isinstance(two, str):
        if kind_of(one) == kind_of(two) == "date":
            return one.startswith(two)
        return set(_words(two)) <= set(_words(one))
    if isinstance(one, str) or isinstance(two, str):
        return False
    return other.unit in (None, fuller.unit) and math.isclose(one, two)


def _words(text: str) -> list[str]:
    return [fold(word) for word in re.findall(r"\w+", text) if word != "and"]


def kind_of(value: Value) -> ColumnType:
    if isinstance(value, str):
        return "date" if re.fullmatch(r"\d{4}(-\d\d){0,2}", value) else "text"
    return "boolean" if isinstance(value, bool) else "number"


def shown(value: Value, unit: str | None, scale: int = 1) -> str:
    """A number that its source gives in thousands is shown in millions, or else in full."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if scale > 1 and (size := max(scale, 10**6)) <= abs(value) and size in _SCALE_WORDS:
        digits = (Decimal(str(value)) / size).normalize()
        return f"{digits:,f} {_SCALE_WORDS[size]} {unit or ''}".strip()
    bare_year = isinstance(value, int) and not unit and abs(value) < 10_000
    return f"{value if bare_year else format(value, ',')} {unit or ''}".strip().replace(" %", "%")
