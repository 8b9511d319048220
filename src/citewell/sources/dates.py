"""Reading dates as people and services write them."""

import re
from calendar import monthrange
from datetime import date

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+")
_TIME = re.compile(r"(?<=\d)(?:t|,? (?:at )?)\d\d?:\d\d.*$")
_QUARTER = re.compile(r"q([1-4])[ -]([12]\d{3})|([12]\d{3})[ -]?q([1-4])")


class AmbiguousDateError(ValueError):
    """The day and the month could be swapped."""


def span(text: str) -> tuple[date, date]:
    """The first and last day of the period or day that `text` names. Raises ValueError."""
    if quarter := _QUARTER.fullmatch(text.strip().lower()):
        year, month = int(quarter[2] or quarter[3]), 3 * int(quarter[1] or quarter[4])
        return date(year, month - 2, 1), date(year, month, monthrange(year, month)[1])
    match _fields(text):
        case [year]:
            return date(year, 1, 1), date(year, 12, 31)
        case [year, month]:
            return date(year, month, 1), date(year, month, monthrange(year, month)[1])
        case [year, month, day]:
            return date(year, month, day), date(year, month, day)
    raise ValueError(text)


def iso(text: str | None) -> str | None:
    """`text` as YYYY, YYYY-MM or YYYY-MM-DD. What is not a date leaves a result undated."""
    try:
        first, last = span(text or "")
    except ValueError:
        return None
    return first.isoformat()[: 10 if first == last else 7 if first.month == last.month else 4]


def _fields(text: str) -> list[int]:
    """The year, then the month and the day as far as they are given."""
    text = _TIME.sub("", _WEEKDAY.sub("", text.strip().lower()))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b( of\b)?", "", text)
    parts = re.split(r"[-–/.,\s年月日]+", text.rstrip(".年月日"))
    years = [part for part in parts if re.fullmatch(r"[12]\d{3}", part)]
    numbers = [int(part) for part in parts if re.fullmatch(r"\d\d?", part)]
    named = [
        number
        for part in parts
        for number, month in enumerate(_MONTHS.split(), 1)
        if len(part) >= 3 and month.startswith(part)
    ]
    if len(years) != 1 or len(named) > 1 or len(years + numbers + named) != len(parts):
        raise ValueError(text)
    if len(numbers) == 2 and parts[0] != years[0]:
        if max(numbers) <= 12 and numbers[0] != numbers[1]:
            raise AmbiguousDateError(text)
        numbers.sort()
    return [int(years[0]), *named, *numbers]
