"""Figures in someone else's text that its sources lack."""

import random

import pytest

from citewell.checking.calculations.verdicts import judged
from citewell.checking.checker import Checker
from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.domain.documents import Document

INCOME = """(In millions)

| | 2021 | 2020 | 2019 |
|---|---|---|---|
| Pumps | $ 5,300 | $ 4,689 | $ 4,400 |
| Valves | 2,200 | 1,800 | 1,700 |
| Total revenue | 7,500 | 6,489 | 6,100 |
| Cost of revenue | 4,100 | 3,900 | 3,700 |
| Operating income | 900 | 950 | 700 |
"""
CASH = """(In thousands)

| | 2021 | 2020 |
|---|---|---|
| Depreciation and amortization | $ 315,000 | $ 290,000 |

The plant shipped 1,200 turbines in 2021 and 800 turbines in 2020.
"""
ASSETS = """| | 2021 €m | 2020 €m |
|---|---|---|
| Software | 164 | 119 |
| Leasehold improvements | 75 | 63 |
| | 239 | 182 |

The permit was granted on January 3, 2021. The plant opened on March 3, 2021.
"""
SOURCES = [
    Excerpt.whole(Document(url=str(at), title="Alder annual report", text=text))
    for at, text in enumerate([INCOME, CASH, ASSETS])
]


def check(text):
    lacking = Judgement("unsupported", 0, "The source does not give it.", final=True)
    return judged(Claim(text), SOURCES, lambda *_: lacking)


@pytest.mark.parametrize(
    "text",
    [
        "Revenue rose by $1,011 million in 2021.",
        "Alder's revenue grew 15.6% in 2021, from $6,489 million to $7.5 billion.",
        "Revenue was up about 16% in 2021.",
        "Operating income fell 5.3% between 2020 and 2021.",
        "Revenue grew at a compound annual rate of 10.9% from 2019 to 2021.",
        "Cost of revenue averaged $3,900 million over 2019-2021.",
        "Cost of revenue was 54.7% of total revenue in 2021.",
        "D&A was 4.2% of revenue in 2021.",
        "The operating margin was 12.0% in 2021.",
        "Operating margin fell 2.6 percentage points from 2020 to 2021.",
        "Pumps brought in $3,100 million more than valves in 2021.",
        "Operating income totalled $1,850 million in 2020 and 2021.",
        "Shipments of turbines rose 50% in 2021.",
        "Gross profit was $3,400 million in 2021.",
        "The gross margin was 45.3% in 2021.",
        "Leasehold improvements averaged €69 million in 2020 and 2021.",
        "Software rose by €45 million in 2021.",
        "Software was 68.6% of the total in 2021.",
        "The plant opened 59 days after the permit was granted.",
    ],
)
def test_the_calculation_that_a_sentence_describes_passes(text):
    found = check(text)
    assert found.verdict == "supported", found.reason
    assert found.calculation.shown in text and found.quotes


@pytest.mark.parametrize(
    "text",
    [
        "Revenue rose by $1,011 million in 2020.",
        "Revenue fell by $1,011 million in 2021.",
        "Revenue rose to $1,011 million in 2021.",
        "Revenue rose by $1,011 in 2021.",
        "Revenue rose by €1,011 million in 2021.",
        "Revenue was $1,011 million in 2021.",
        "Revenue grew 13.5% in 2021.",
        "Operating income grew 15.6% in 2021.",
        "Cost of revenue grew 15.6% in 2021.",
        "Birch's revenue grew 15.6% in 2021.",
        "D&A was 4.9% of revenue in 2021.",
        "The operating margin was 14.6% in 2021.",
        "Valves brought in $3,100 million more than pumps in 2021.",
        "Revenue grew 15.6% in 2021, to $7,900 million.",
        "Headcount grew 15.6% in 2021.",
        "The gross margin was 39.9% in 2021.",
        "Adjusted revenue grew 15.6% in 2021.",
        "Revenue will grow 15.6% in 2021.",
        "Revenue in Japan grew 15.6% in 2021.",
        "Software rose by €45 million in 2020.",
        "The permit was granted 59 days after the plant opened.",
    ],
)
def test_another_calculation_does_not(text):
    assert check(text).verdict != "supported"


def test_a_figure_that_some_sum_gives_is_left_to_a_judge():
    found = check("The spread changed by $3,400 million in 2021.")
    assert (found.verdict, found.final) == ("unsupported", False)
    assert found.calculation.formula == "7,500 [a] - 4,100 [b]"


def test_random_figures_do_not_pass():
    dice = random.Random(0)
    shares = {round(dice.uniform(1, 99), 1) for _ in range(60)} - {15.6}
    assert not [s for s in shares if check(f"Revenue grew {s}% in 2021.").verdict == "supported"]


def test_a_bound_that_the_source_gives_is_not_taken_for_a_calculation():
    text = "The first delay is one second, and the delay doubles up to a maximum of 30 seconds."
    source = Excerpt.whole(Document(url="u", title="Handlers", text=text))
    claim = Claim("Records are dropped during reconnection delays of up to 30 seconds.")
    assert Checker(None).check(claim, [source], entail=False).calculation is None


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("It upgrades from 9.6 up to 15.", "On average, users go back to 12."),
        (
            "Plains cover 65 percent of the surface, and dunes cover 17 percent of the surface.",
            "Plains cover 65 percent of the surface, and dunes cover 26 percent of the surface.",
        ),
    ],
)
def test_numbers_that_happen_to_give_a_figure_do_not_explain_it(source, claim):
    lacking = Judgement("unsupported", 0, "The source does not give it.", final=True)
    excerpt = Excerpt.whole(Document(url="a", title="", text=source))
    assert judged(Claim(claim), [excerpt], lambda *_: lacking).verdict == "unsupported"
    assert "avg" not in judged(Claim(claim), [excerpt], lambda *_: lacking).reason


def test_a_hedged_change_is_worked_out_although_a_source_has_the_figure_for_something_else():
    text = f"{INCOME}| Revenue from abroad | 16% | 12% | 9% |\n"
    sources = [Excerpt.whole(Document(url="a", title="Alder annual report", text=text))]
    lacking = Judgement("unsupported", 0, "The source does not give it.", final=True)
    found = judged(Claim("Total revenue grew about 16% in 2021."), sources, lambda *_: lacking)
    assert found.verdict == "supported"
