"""Intervals as people type them: 7d, 12h, "2 weeks", 1h30m, daily."""

import re
from fractions import Fraction

from citewell.domain.errors import UsageError

MINUTE, HOUR, DAY = 60, 3600, 86_400
SHORTEST, LONGEST = MINUTE, 366 * DAY

_UNITS = {
    name: seconds
    for seconds, names in {
        1: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours hourly",
        DAY: "d day days daily",
        7 * DAY: "w wk wks week weeks weekly",
        30 * DAY: "mo month months monthly",
        365 * DAY: "y yr year years yearly",
    }.items()
    for name in names.split()
}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([a-z]+)"


def parse_interval(text: str) -> int:
    """In whole seconds."""
    words = " ".join(text.lower().split()).removeprefix("every ")
    words = f"1 {words}" if len(words) > 2 and words in _UNITS else words
    parts = re.findall(_PART, words)
    if not re.fullmatch(rf"{_PART}(?:,? ?{_PART})*", words) or any(
        unit not in _UNITS for _, unit in parts
    ):
        raise UsageError(
            f"{text!r} is not an interval. Give a number and a unit, such as 30m, 12h, 7d or 2w."
        )
    # Some programs write months so, and to take them for minutes would be costly.
    if re.search(r"[0-9]\s*M\b", text):
        raise UsageError(f"{text!r} could mean minutes or months. Write min or mo.")
    seconds = sum(Fraction(number) * _UNITS[unit] for number, unit in parts)
    if not SHORTEST <= seconds <= LONGEST:
        raise UsageError(f"The interval must be from 1 minute to 366 days, and {text!r} is not.")
    return round(seconds)


def written(seconds: int) -> str:
    """In the largest of days, hours, minutes and seconds that gives a whole number."""
    unit = next(unit for unit in "dhms" if seconds % _UNITS[unit] == 0)
    return f"{seconds // _UNITS[unit]}{unit}"
