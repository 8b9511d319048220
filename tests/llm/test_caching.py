"""Prompt caches, against a stand-in that keeps one as Anthropic's documentation describes."""

import pytest

from citewell.jobs.research.briefing import Briefing
from citewell.jobs.research.sections import PlannedSection, ReportPlan, write_in_sections

SECTION = "The tide turns twice a day, and the turbines turn with it. " * 100


def written(name, run):
    plan = ReportPlan(title="Tides", sections=[PlannedSection(heading=h) for h in "ABCD"])
    briefing = Briefing(None, {}, 4000, {"question": "Why?"}, in_sections=True)
    return run(name, lambda model: write_in_sections(model, briefing, plan, lambda _: None))


def test_each_section_reads_the_earlier_ones_from_the_cache_and_pays_less(model, run, record):
    standin = model(lambda call: SECTION)
    written("anthropic:claude-sonnet-4-5", run)
    assert "cache_control" in standin.calls[0].body["system"][-1]
    totals = [event.usage for event in record.events if event.kind == "usage"]
    read, cost = (
        getattr(totals[3], n) - getattr(totals[2], n) for n in ("input_tokens", "cost_usd")
    )
    assert read == standin.billed[3][0]  # cached tokens still count towards a cap
    for_reading = cost - standin.billed[3][1] * 15e-6
    # Two of the three sections are read at a tenth, and the third is stored at a quarter more.
    assert for_reading == pytest.approx(0.42 * read * 3e-6, rel=0.1)


def test_a_compatible_server_gets_plain_text_and_no_marks(model, run):
    standin = model(lambda call: SECTION)
    written("openai:gpt-4.1", run)
    assert {type(m["content"]) for call in standin.calls for m in call.body["messages"]} == {str}
    assert standin.calls[3].text.startswith(standin.calls[2].text.partition("\n\nToday")[0])
