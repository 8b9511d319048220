import random
import re

import pytest
from markdown_it import MarkdownIt

from citewell import Document, Passage
from citewell.checking.calculations.calculator import Calculator
from citewell.report import escaping
from citewell.report.citations import Citations
from citewell.report.formats.markdown import inline, markdown
from citewell.report.reply import read_draft

EVIDENCE = {
    f"E{n}": Passage(url=f"https://site.test/{n}", title="T", text=text, start=0, end=len(text))
    for n, text in enumerate(["One.", "Two reads argv[1] and (E171).", "Three."], 1)
}
VIEWER = MarkdownIt("commonmark").enable("table")


def sentences(text, **options):
    return [s for part in read_draft(text, EVIDENCE, **options) for s in part.sentences]


def cited(sentence):
    return [int(span.url[-1]) for span in sentence.cites]


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        ("It rose [E1].", [1]),
        ("It rose.[E1]", [1]),
        ("It rose. [E1] [E3]", [1, 3]),
        ("It rose [E1, E3].", [1, 3]),
        ("It rose [E1], [E3].", [1, 3]),
        ("It rose [E1-E3].", [1, 2, 3]),
        ("It rose (E2).", [2]),
        ("It rose [source: e2].", [2]),
        ("It rose【E2】.", [2]),
        ("It rose **[E2]**.", [2]),
        ("It [rose](https://site.test/3?utm_source=x).", [3]),
        ("[E1]: It rose.", [1]),
    ],
)
def test_ways_of_citing(written, numbers):
    first, second = sentences(f"{written} Then it fell [E2].")
    assert (first.text, cited(first), first.invented) == ("It rose.", numbers, False)
    assert (second.text, cited(second)) == ("Then it fell.", [2])


@pytest.mark.parametrize(
    "written",
    [
        "It rose [E9].",
        "It rose [1].",
        "It rose [99].",
        "It rose[^2].",
        "It rose [1](https://evil.test).",
        "It [rose](https://evil.test).",
        "It [rose](javascript:evil()).",
        "It rose <https://evil.test>.",
        "It rose (see www.evil.test/page).",
    ],
)
def test_what_was_never_read_is_not_a_citation(written):
    [sentence] = sentences(written)
    assert (sentence.cites, sentence.invented) == ([], True)
    assert "evil" not in inline(sentence.runs) and "[" not in inline(sentence.runs)


def test_brackets_that_are_not_citations_stay():
    [sentence] = sentences("Use `a[1]. B` or argv[1] with (E171) [E2].")
    assert sentence.text == "Use a[1]. B or argv[1] with (E171)."
    assert (cited(sentence), sentence.invented) == ([2], False)


def test_the_models_title_sources_images_and_repeats_are_dropped():
    long = "This sentence is long enough to count as a repeat [E1]."
    found = sentences(
        f"# Title\n\n{long} ![x](https://evil.test/x.png) {long}\n\n## Again\n\n{long}\n\n"
        "## References\n\n1. Made up, 2020.\n\n## More\n\nLast [E3]."
    )
    assert [cited(sentence) for sentence in found] == [[1], [3]]


def test_rows_and_items_are_statements():
    found = sentences("| Year | GWh |\n|---|---|\n| 2024 | 412 [E1] |\n\n- First [E2]\n  - Second")
    assert [(s.text, cited(s)) for s in found] == [
        ("Year: 2024; GWh: 412", [1]),
        ("First", [2]),
        ("Second", []),
    ]


def test_steps_keep_their_numbers_and_what_stands_under_them():
    steps = (
        "9. Stop the writers.\n\n   ```sh\n   pg_ctl stop\n   ```\n"
        "10. Copy the files.\n    - Keep the modes.\n11. [ ] Start them again."
    )
    assert markdown(Citations({}, pending=True).blocks(read_draft(steps, EVIDENCE))) == steps


BITS = [
    *"[]()<>`*_|\\!#&\n ",
    *["[E1]", "[E7]", "[3]", "\n\n", "```", "word", ". ", "<script>", "<img src=x>", "&lt;", "- "],
    *["https://evil.test/a", "](https://evil.test)", "![", "\n|---|---|\n", "\x1b[2J", "    "],
]


def soups(count):
    generator = random.Random(7)
    return ["".join(generator.choices(BITS, k=generator.randint(1, 25))) for _ in range(count)]


def token_types(text):
    return {t.type for block in VIEWER.parse(text) for t in [block, *(block.children or [])]}


def test_no_draft_renders_a_link_an_image_or_html():
    for soup in soups(3000):
        shown = markdown(Citations({}).blocks(read_draft(soup, EVIDENCE)))
        assert not token_types(shown) & {"link_open", "image", "html_inline", "html_block"}, soup
        assert "\x1b" not in shown


def test_escaped_text_reads_back_as_itself():
    for soup in soups(3000):
        text = escaping.one_line(soup)
        blocks = VIEWER.parse(escaping.starting_line(escaping.escape(text)))
        shown = "".join(child.content for block in blocks for child in block.children or [])
        assert re.sub(r"\s", "", shown) == re.sub(r"\s", "", text), soup
        assert {block.type for block in blocks} <= {"paragraph_open", "inline", "paragraph_close"}


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        ("It is weak [J].", []),
        ("It is weak. [J]", []),
        ("It is weak [J: E1, E3].", [1, 3]),
        ("It is weak [J][E2].", [2]),
    ],
)
def test_a_judgement_is_marked_with_the_evidence_of_its_premises(written, numbers):
    before, judgement, after = sentences(f"It fell [E1]. {written} It rose [E3].")
    assert [s.kind for s in (before, judgement, after)] == ["fact", "judgement", "fact"]
    assert (judgement.text, cited(judgement)) == ("It is weak.", numbers)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            "**It is set in `a.conf`.** [E1] It rose [E1].",
            "**It is set in** `a.conf`. It rose [1].",
        ),
        ("**It is set.** [E3] It rose [E1].", "**It is set.** [1] It rose [2]."),
        ("It rose [E1]. **It is set.** [E1]", "It rose [1]. **It is set.** [1]"),
    ],
)
def test_a_bold_opening_leaves_a_shared_citation_to_the_next_sentence(written, shown):
    documents = {p.url: Document(url=p.url, title="T", text=p.text) for p in EVIDENCE.values()}
    blocks = Citations(documents, pending=True).blocks(read_draft(written, EVIDENCE))
    assert markdown(blocks).strip() == shown


def test_one_tag_at_its_end_lets_a_paragraph_work_with_its_own_assumptions():
    said = "With 4 workers at 250 each, expect {= 4 * 250 | lines, 0}. Count them."
    estimate, _ = read_draft(f"{said} [J]", {}, calculator=Calculator({}))[0].sentences
    assert (estimate.text[-19:], estimate.kind) == ("expect 1,000 lines.", "judgement")
    untagged, _ = read_draft(said, {}, calculator=Calculator({}))[0].sentences
    assert untagged.calculation.fault
