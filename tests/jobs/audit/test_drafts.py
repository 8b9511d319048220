"""Drafts as people write them: authors and years, short notes, pages, bylines."""

import pytest
from standins import files, world
from standins.server import Reply
from standins.tavily import site

from citewell import Researcher
from citewell.jobs.audit.parsing import parse

TRUE = "The Marlow Point tidal plant produced 412 gigawatt-hours of electricity in 2024"
LIST = """

## References

Lee, A. (2024). Tidal output. https://e.test/lee

Lee, A., Kim, B., & Park, C. (2024). Fish and tides. https://e.test/three

van Dijk, P. (2021a). Dikes. https://e.test/a

van Dijk, P. (2021b). More dikes. https://e.test/b

World Energy Council. (2020). Survey. https://e.test/wec
"""


def outline(text):
    return parse(text.encode(), ".md")


def stated(text):
    return [(one.text, one.cites) for one in outline(text).assertions]


def checked(tmp_path, text, docs=None):
    (path := tmp_path / "memo.md").write_text(text)
    return Researcher(docs, model="none").check(path)


@pytest.mark.parametrize(
    ("citation", "numbers"),
    [
        ("(Lee, 2024)", [1]),
        ("(Lee 2024, p. 9)", [1]),
        ("(Lee et al., 2024)", [2]),
        ("(Lee, Kim & Park, 2024)", [2]),
        ("(see van Dijk, 2021b; World Energy Council, 2020)", [4, 5]),
        ("(van Dijk, 2021a, 2021b)", [3, 4]),
        ("[Lee, 2024]", [1]),
    ],
)
def test_authors_and_years_in_brackets_lead_to_their_entries(citation, numbers):
    assert stated(f"Output rose {citation}. Fish left.{LIST}") == [
        ("Output rose.", numbers),
        ("Fish left.", []),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Output rose (March 2024).",
        "Output rose (Q2, 2023).",
        "It ran on an old system (Windows 2000).",
        "Revenue (2022) was high.",
    ],
)
def test_a_year_in_brackets_need_not_cite(text):
    assert stated(text + LIST) == [(text, [])]


def test_authors_within_a_sentence_stay_in_it():
    [one] = outline(
        f"However, Lee et al. (2024, pp. 123–45) found that fish left.{LIST}"
    ).assertions
    assert (one.text, one.cites) == ("However, Lee et al. found that fish left.", [2])
    assert (one.authors, one.pages) == ({2: "Lee et al."}, {2: (123, 145)})


def test_works_are_found_among_the_files_and_an_invented_one_is_named(tmp_path):
    (papers := tmp_path / "papers").mkdir()
    (papers / "Lee_2024.txt").write_text(f"{TRUE}.")
    (papers / "b.md").write_text("# Salmon at the tidal barrage\n\nA fish pass was added in 2019.")
    report = checked(
        tmp_path,
        f"Lee et al. (2024) found that the{TRUE[3:]}. According to Lee (2024), the{TRUE[3:]}.\n\n"
        "A fish pass was added in 2019 (Kim, 2020). Salmon have doubled (Nobody, 2023).\n\n"
        "## References\n\nKim, B. (2020). Salmon at the tidal barrage. Fish Letters, 3, 1–9.",
        papers,
    )
    assert [s.verdict for s in report.statements] == [*["supported"] * 3, "unchecked"]
    [problem] = report.problems
    assert problem.kind == "missing_reference" and "Nobody, 2023" in problem.message


def test_a_work_that_fits_two_files_is_not_guessed(tmp_path):
    (papers := tmp_path / "papers").mkdir()
    for name in ("Lee_2024_fish.txt", "Lee_2024_tides.txt"):
        (papers / name).write_text(f"{TRUE}.")
    [statement] = checked(tmp_path, f"{TRUE} (Lee, 2024).", papers).statements
    assert statement.verdict == "unchecked" and "Lee_2024_fish.txt" in statement.reason


def test_short_notes_lead_to_the_full_ones():
    found = outline(
        "A rose.[^1] B rose.[^2] C rose.[^3] D rose.[^4] E rose.[^5] F rose.[^6]\n\n"
        "[^1]: Ann Lee, Tidal Power in Europe (2024), p. 3, https://e.test/lee\n[^2]: Ibid., 12.\n"
        "[^3]: Bo Kim, Fish, https://e.test/kim\n[^4]: Lee, Tidal Power, 7–8.\n"
        "[^5]: Supra note 3.\n[^6]: Lee, Wind Power, 2."
    )
    assert [one.cites for one in found.assertions] == [[1], [1], [2], [1], [2], [3]]
    assert [one.pages.get(1) for one in found.assertions[:4]] == [(3, 3), (12, 12), None, (7, 8)]


@pytest.mark.parametrize(
    ("page", "verdict"), [(1, "supported"), (41, "supported"), (2, "partial"), (9, "partial")]
)
def test_the_right_page_is_named(tmp_path, page, verdict):
    texts = [f"{TRUE}.", "Salmon numbers have recovered.", "The town has a harbour."]
    pages = [[*files.column(t), *files.column(str(41 + n), 300, 40)] for n, t in enumerate(texts)]
    (tmp_path / "plant.pdf").write_bytes(files.pdf(pages))
    [statement] = checked(tmp_path, f"{TRUE} [1, p. {page}].\n\n[1] plant.pdf").statements
    assert statement.verdict == verdict
    assert ("page 41 (page 1 of the file)" in statement.reason) == (verdict == "partial")


def test_a_link_that_has_died_since_it_was_cached_is_noticed(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("CITEWELL_ALLOW_HOSTS", "127.0.0.1")
    served = {"/plant": world.html("plant")}
    text = f"{TRUE} [1].\n\n[1] {serve(site(served)).url}/plant"
    assert checked(tmp_path, text).statements[0].verdict == "supported"
    served["/plant"] = Reply("Gone", 404)
    assert [problem.kind for problem in checked(tmp_path, text).problems] == ["dead_reference"]


@pytest.mark.parametrize(
    "front",
    ["By Jane Doe, 3 March 2026", "Prepared by J. Doe.", "To: Board\nFrom: Jo", "3 May 2026"],
)
def test_a_byline_states_nothing(front):
    assert stated(f"# Memo\n\n{front}\n\nOutput rose.") == [("Output rose.", [])]


def test_an_opening_sentence_is_no_byline():
    assert len(stated("# Memo\n\nBy March, output had doubled.\n\nTo: the sea it went.")) == 2


@pytest.mark.parametrize("source", ["Lee 2024", "Lee (2024), p. 4", "[Study](https://e.test/lee)"])
def test_a_source_column_cites_and_states_nothing(source):
    table = f"| Plant | Output | Source |\n|---|---|---|\n| Marlow | 412 | {source} |"
    assert stated(table + LIST) == [("Plant: Marlow; Output: 412", [1])]


def test_a_column_of_energy_sources_is_a_claim():
    assert stated("| Plant | Source |\n|---|---|\n| Marlow | Tide |") == [
        ("Plant: Marlow; Source: Tide", [])
    ]


@pytest.mark.parametrize("listed", [LIST, "\n\n## Sources\n\n1. https://e.test/1\n"])
def test_text_after_the_sources_is_checked(listed):
    found = stated(f"Output rose.{listed}\nThe plant closed in 2019.\n\n- It made 5 GWh.")
    assert [text for text, _ in found][1:] == ["The plant closed in 2019.", "It made 5 GWh."]


@pytest.mark.parametrize(("numbers", "cited"), [((1, 2, 5), 5), ((1, 1, 1), 3)])
def test_a_lists_written_numbers_hold_if_they_rise(numbers, cited):
    entries = "\n".join(f"{n}. https://e.test/{at}" for at, n in enumerate(numbers))
    assert stated(f"It rose [{cited}].\n\n\f## Sources\n\n{entries}") == [("It rose.", [3])]


@pytest.mark.parametrize(
    ("citation", "pages"),
    [
        ("(Lee, 2024, Table 3)", None),
        ("(Lee, 2024, ch. 2, p. 8)", (8, 8)),
        ("(Lee, 2024, pp. 3, 7)", (3, 7)),
        ("(as reported in Lee, 2024)", None),
        ("(Lee 10-K, FY2024, p. 4)", (4, 4)),
        ("(Lee, 2024 Annual Report)", None),
        ("(Lée, 2024)", None),
        ("(ibid., p. 7)", (7, 7)),
    ],
)
def test_a_citation_may_say_more_than_author_and_year(citation, pages):
    _, second = outline(f"Fish left (Lee, 2024). Output rose {citation}.{LIST}").assertions
    assert (second.text, second.cites, second.pages.get(1)) == ("Output rose.", [1], pages)


def test_a_remark_in_a_citations_bracket_stays_in_the_claim():
    assert stated(f"Output rose (by 4%; Lee, 2024).{LIST}") == [("Output rose (by 4%).", [1])]


def test_each_number_keeps_its_own_page():
    text = "A rose [1, p. 9; 2, p. 3]. B rose [2] (p. 4).\n\n[1] a.pdf\n\n[2] b.pdf"
    assert [one.pages for one in outline(text).assertions] == [{1: (9, 9), 2: (3, 3)}, {2: (4, 4)}]


def test_where_a_table_is_from_is_no_claim_however_it_is_said():
    text = (
        "Jane Doe, Equity Research\n\n| Source | Plant |\n|-|-|\n| Company filings | Marlow |\n\n"
        f"Source: Lee (2024).{LIST}\nIn 2019, the plant closed."
    )
    assert stated(text) == [("Plant: Marlow", [1]), ("In 2019, the plant closed.", [])]


def test_a_heading_is_held_to_what_its_section_quotes(tmp_path):
    (tmp_path / "a.txt").write_text(f"{TRUE}.\n\nThe Kelby plant produced 950 gigawatt-hours.")
    text = "## Top 5 risks\n\n## Q4 2024 results\n\n## Marlow Point produced 590 gigawatt-hours"
    report = checked(tmp_path, f"{text}\n\n{TRUE} [1].\n\n[1] a.txt")
    assert [s.verdict for s in report.statements] == ["contradicted", "supported"]
    assert report.statements[0].correction == "Marlow Point produced 412 gigawatt-hours"
    assert "1 of 2 statements of fact are supported (50%)" in report.markdown
