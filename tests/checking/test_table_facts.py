"""Figures in tables are held against their cells, by code alone."""

from random import Random

import pytest

from citewell.checking.checker import Checker
from citewell.checking.claims import Claim, Excerpt
from citewell.domain.documents import Document, Filing
from citewell.reading.readers import parse

CAPTION = "(In millions, except per share amounts)"
GRID = [
    ["", "2031", "2030"],
    ["Revenue", "$ 48,210", "$ 41,377"],
    ["Cost of revenue", "20,115", "21,040"],
    ["Research and development", "6,402", "5,118"],
    ["Operating income (loss)", "9,870", "(1,204)"],
    ["Net income", "$ 7,361", "$ 820"],
    ["Diluted earnings per share", "$ 3.17", "$ 0.35"],
]


def as_lines(grid):
    return Document(url="", title="", text="\n".join([CAPTION, *map(" ".join, grid)]))


def as_markdown(grid, caption=CAPTION):
    rows = [f"| {' | '.join(row)} |" for row in [grid[0], ["---"] * len(grid[0]), *grid[1:]]]
    return Document(url="", title="", text="\n".join([caption, "", *rows]))


def markup(grid, caption):
    tags = ["td" if at or not grid[0][0] else "th" for at in range(len(grid))]
    cells = (
        [f"<{tag}>{cell}</{tag}>" for cell in row] for tag, row in zip(tags, grid, strict=True)
    )
    rows = (f"<tr>{''.join(row)}</tr>" for row in cells)
    return f"<p>{caption}</p><table>{''.join(rows)}</table>"


def as_markup(grid, caption=CAPTION):
    return Document(url="", title="", text=markup(grid, caption))


def as_page(grid, caption=CAPTION):
    return parse(f"<html><body>{markup(grid, caption)}</body></html>".encode(), "p", "text/html")


FORMS = [as_lines, as_markdown, as_markup, as_page]


def check(claim, *documents):
    return Checker(None).check(Claim(claim), [*map(Excerpt.whole, documents)], entail=False)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "claim",
    [
        "Net income was $7,361 million.",
        "Net income was $7.4 billion in 2031.",
        "In FY2030, the company reported sales of $41,377 million.",
        "The company spent $6.4 billion on R&D in 2031.",
        "Diluted EPS was $3.17 in 2031.",
        "The operating loss was $1,204 million in 2030.",
        "Revenue rose from $41.4 billion in 2030 to $48.2 billion in 2031.",
        "Revenue was $48,210 million in 2031, up from $41,377 million.",
        "Revenue was $48.2 billion and $41.4 billion in 2031 and 2030, respectively.",
        "In 2031 revenue was $48,210 million, and cost of revenue was $20,115 million.",
        "In millions: Revenue; 2031: $48,210; 2030: $41,377",
    ],
)
def test_a_cell_settles_a_true_figure(form, claim):
    found = check(claim, form(GRID))
    assert found.verdict == "supported", found.reason


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("claim", "stated"),
    [
        ("Net income was $7,361 in 2031.", "$7,361 million"),
        ("Net income was $7,361 thousand in 2031.", "$7,361 million"),
        ("Net income was €7,361 million in 2031.", "$7,361 million"),
        ("Net income was $7,361 million in 2030.", "$820 million"),
        ("Net income was $9,870 million in 2031.", "$7,361 million"),
        ("Revenue was $20,115 million in 2031.", "$48,210 million"),
        ("Cost of revenue was $48,210 million in 2031.", "$20,115 million"),
        ("Operating income was $1,204 million in 2030.", "-$1,204 million"),
        ("The operating loss was $9,870 million in 2031.", "$9,870 million"),
        ("Diluted EPS was $3.17 million in 2031.", "$3.17"),
        ("Revenue was $41.4 billion in 2031 and $48.2 billion in 2030.", "$48,210 million"),
        ("In 2031 revenue was $7,361 million, and net income $48,210 million.", "$48,210 million"),
    ],
)
def test_another_year_row_scale_sign_or_currency_fails(form, claim, stated):
    found = check(claim, form(GRID))
    assert found.verdict in ("contradicted", "unsupported") and stated in found.reason
    assert not found.final  # the digits are there, so a judge may say which cell was meant


@pytest.mark.parametrize(
    "claim",
    [
        "Revenue fell to $48,210 million in 2031.",
        "Revenue rose by $48,210 million in 2031.",
        "Revenue was $48,210 million in 2029.",
        "Revenue was not $48,210 million in 2031.",
        "Revenue will be $48,210 million in 2031.",
        "Revenue was $48,210 million in 2031, thanks to a merger.",
        "Revenue in Europe was $48,210 million in 2031.",
    ],
)
def test_a_cell_does_not_vouch_for_more_than_it_says(claim):
    assert check(claim, as_lines(GRID)).verdict != "supported"


def test_a_figure_that_no_cell_has_is_final():
    found = check("Net income was $9,999 million in 2031.", as_lines(GRID))
    assert (found.verdict, found.final) == ("contradicted", True)


def test_a_quotation_keeps_its_scale_and_column_and_holds_alone():
    document, claim = as_lines(GRID), Claim("Net income was $7.4 billion in 2031.")
    found = check(claim.text, document)
    quoted = [document.text[start:end] for _, start, end in found.quotes]
    assert found.settled and quoted == [CAPTION, "2031 2030", "Net income $ 7,361 $ 820"]
    again = [Excerpt(document, start, end) for _, start, end in found.quotes]
    assert Checker(None).check(claim, again, entail=False).verdict == "supported"


def test_a_row_without_its_headings_bears_out_no_year():
    found = check("Revenue was $48,210 million in 2031.", as_lines(GRID[1:]))
    assert found.verdict == "unsupported" and "which column" in found.reason and not found.settled


def filing(organisation, grid):
    own = {"url": organisation, "title": f"{organisation} report", "filing": Filing(organisation)}
    return as_lines(grid).model_copy(update=own)


def test_a_table_is_its_owners_and_neither_supports_nor_contradicts_another():
    orle = filing("Orle Energy", GRID)
    brava = filing("Brava Inc.", [GRID[0], ["Revenue", "$ 5,120", "$ 4,990"]])
    assert check("Orle's revenue was $48.2 billion in 2031.", orle, brava).settled
    for figure in ("$48.2 billion", "$5.1 billion"):
        found = check(f"Brava's revenue was {figure} in 2031.", orle)
        assert found.verdict == "unsupported" and "about Orle Energy" in found.reason
    found = check("Brava's revenue was $48.2 billion in 2031.", orle, brava)
    assert found.verdict == "contradicted" and {quote.url for quote in found.quotes} == {brava.url}


@pytest.mark.parametrize("form", FORMS)
def test_in_random_tables_a_figure_passes_only_in_its_own_cell(form):
    random = Random(7)
    rows = ["Revenue", "Cost of revenue", "Other assets", "Total assets", "Interest expense"]
    for _ in range(5):
        years = [str(year) for year in random.sample(range(2020, 2030), 3)]
        values = iter(random.sample(range(1000, 99_000, 7), 15))
        grid = [["", *years], *([row, *(f"${next(values):,}" for _ in years)] for row in rows)]
        document, row, column = form(grid), random.randrange(1, 6), random.randrange(1, 4)
        for other in (value for line in grid[1:] for value in line[1:]):
            claim = f"{grid[row][0]} was {other} million in {grid[0][column]}."
            assert (check(claim, document).verdict == "supported") is (other == grid[row][column])


def bare(text, title=""):
    return Document(url="", title=title, text=text)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("row", "right", "wrong"),
    [
        ("Other current assets", "Other current assets", "Total assets"),
        ("Adjusted operating income", "Adjusted operating income", "Operating income"),
        ("Profit for the year", "Profit", "Revenue"),
        ("Net cash provided by operating activities", "Operating cash flow", "Free cash flow"),
        ("Purchases of property and equipment", "Capex", "Equity"),
        ("Cost of sales", "COGS", "Total liabilities"),
    ],
)
def test_a_row_answers_to_its_own_names_only(form, row, right, wrong):
    table = form([GRID[0], [row, "$ 1,398", "$ 1,981"], ["Equity", "$ 5,200", "$ 5,100"]])
    assert check(f"{right} was $1,398 million in 2031.", table).verdict == "supported"
    found = check(f"{wrong} was $1,398 million in 2031.", table)
    assert found.verdict in ("unsupported", "contradicted")


@pytest.mark.parametrize("form", [as_markdown, as_markup, as_page])
@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Stroke was 2.9% for Drug.", True),
        ("Stroke was 3.4% for Drug.", False),
        ("Stroke was 7.5% for Placebo.", False),
        ("Stroke was 14 for Placebo.", True),
        ("Stroke was 12 for Placebo.", False),
        ("Age was 61.2 for Drug.", True),
        ("Age was 61.2 for Placebo.", False),
        ("Latency was 41 ms for Drug.", True),
        ("Latency was 41 seconds for Drug.", False),
    ],
)
def test_a_papers_cells_may_have_a_share_a_spread_or_a_unit(form, claim, holds):
    grid = [
        ["Outcome", "Drug", "Placebo"],
        ["Death", "31 (7.5%)", "48 (11.7%)"],
        ["Stroke", "12 (2.9%)", "14 (3.4%)"],
        ["Age", "61.2 ± 4.1", "59.8 ± 3.9"],
        ["Latency (ms)", "41", "29"],
    ]
    verdict = check(claim, form(grid, "Table 2. Outcomes")).verdict
    assert verdict in (("supported",) if holds else ("unsupported", "contradicted"))


def test_a_statement_whose_headings_are_cut_off_is_presumed_to_start_with_its_own_year():
    row = bare("(In millions)\nOperating income 6,098 5,802 4,237", "Annual report 2031")
    found = check("Operating income was $5,802 million in 2030.", row)
    assert (found.verdict, found.settled) == ("supported", False)
    assert "headings are cut off" in found.reason
    assert check("Operating income was $5,802 million in 2031.", row).verdict == "unsupported"


def test_a_total_at_the_end_of_a_row_is_no_year_and_no_part():
    text = "Year ended June 30, 2031 North South Total (in millions)\nRevenue $ 1,200 $ 300 $ 1,500"
    row = bare(text, "Annual report 2031")
    assert check("Revenue was $1,500 million in 2031.", row).verdict == "supported"
    for claim in ("South revenue was $1,500 million", "Revenue was $300 million"):
        assert check(f"{claim} in 2031.", row).verdict == "unsupported"


def test_a_second_clause_has_the_years_of_the_first():
    claim = (
        "Revenue rose to $48,210 million in 2031 from $41,377 million in 2030, "
        "and net income rose to $7,361 million from $820 million."
    )
    assert check(claim, as_lines(GRID)).verdict == "supported"


def test_a_figure_that_its_cell_gives_may_not_be_denied():
    found = check("Revenue was not $48,210 million in 2031.", as_lines(GRID))
    assert found.verdict == "unsupported" and "not $48,210 million" in found.reason


def test_a_total_that_the_claim_gives_is_no_rival_of_its_part():
    grid = [GRID[0], ["Revenue:"], ["Ships", "410", "380"], ["Total revenue", "990", "870"]]
    claim = "Their revenue was $410 million, out of total revenue of $990 million."
    assert check(claim, as_lines(grid)).verdict == "unchecked"  # a model must tell whose it is


def test_a_figure_is_not_of_the_year_that_it_is_compared_with():
    claim = "Revenue was ${} million, against $41,377 million in 2030."
    assert check(claim.format("48,210"), as_page(GRID)).verdict == "supported"
    assert check(claim.format("42,810"), as_page(GRID)).correction == claim.format("48,210")


def test_an_undated_cell_has_the_year_that_another_table_gives_it():
    dated = markup([["", "2031", "2030"], ["Net loss", "(5,100)", "(4,200)"]], CAPTION)
    rolled = markup([["", "Retained", "Total"], ["Net loss", "(4,150)", "(4,200)"]], CAPTION)
    page = parse(f"<html><body>{dated}{rolled}</body></html>".encode(), "p", "text/html")
    found = check("The net loss was $4,200 million in 2031.", page)
    assert found.correction == "The net loss was $5,100 million in 2031."
