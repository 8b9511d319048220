"""A digest that quotes a table, after a figure in it has changed."""

from pathlib import Path

import pytest

from citewell import Researcher

EXAMPLE = Path(__file__).parents[3] / "examples" / "filings" / "norvale-2025.md"
COSTS = "".join(f"| Cost of plant {n} | {500 + n} | {600 + n} |\n" for n in range(30))
LONG_TABLE = (
    "# Norvale Foods, Inc. annual report, fiscal year 2025\n\n"
    "## Consolidated statements of income\n\n(In millions)\n\n"
    f"| | 2025 | 2024 |\n|---|---|---|\n{COSTS}| Net income | $ 207 | $ 240 |\n"
)


@pytest.mark.parametrize("text", [EXAMPLE.read_text("utf-8"), LONG_TABLE], ids=["short", "long"])
def test_the_same_rows_are_quoted_again_with_the_new_figure(text):
    report = Path("norvale.md")
    report.write_text(text, "utf-8")
    researcher = Researcher(docs=[report], model="none")
    before = researcher.ask("What was Norvale's net income in 2025?")
    report.write_text(text.replace("207", "198"), "utf-8")
    change = researcher.refresh(before.id).changes[0]
    assert change.change == "changed"
    assert change.after.text == change.before.text.replace("207", "198")
