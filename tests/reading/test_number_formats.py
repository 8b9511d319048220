import random

import pytest

from citewell.reading.number_formats import BUILT_IN, show

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.125, "0%", "13%"),
        (2.675, "0.00", "2.68"),
        (-1234.5, "#,##0.00\\ [$€-407]", "-1,234.50 €"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0, ACCOUNTING, "$-"),
        (-5, "0;[Red]0", "-5"),
        (1_250_000, '0.0,,"M"', "1.3M"),
        (1500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "1.5K"),
        (12345, "0.00E+00", "1.23E+04"),
        (501, "00000", "00501"),
        (5551234, "000-0000", "555-1234"),
        (1.5, "# ?/?", "1 1/2"),
        (45352, BUILT_IN[14], "2024-03-01"),
        (45352.5625, "dd/mm/yyyy h:mm AM/PM", "01/03/2024 1:30 PM"),
        (45352, "[$-409]dddd, mmmm d;@", "Friday, March 1"),
        (45352, 'yyyy"年"m"月"', "2024年3月"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (-1, "yyyy", "-1"),
    ],
)
def test_shown_as_in_excel(value, code, shown):
    assert show(value, code) == shown


def test_the_1904_calendar():
    assert show(43890, "yyyy-mm-dd", from_1904=True) == "2024-03-01"


def test_any_code_gives_text():
    chance = random.Random(1)
    pieces = [*'0#?.,%/;@"\\_*[] ymdhs-5', "E+", "AM/PM", "[h]", "[>1]", "[$€]", "General"]
    for _ in range(5000):
        code = "".join(chance.choices(pieces, k=chance.randint(1, 8)))
        value = chance.choice([0, -1, 1]) * 10 ** chance.uniform(-12, 20)
        assert isinstance(show(value, code), str)
