"""Servers whose window is smaller than was assumed."""

import asyncio
import re

import pytest
from standins import world
from standins.calls import BEDROCK, CLAUDE, GEMINI, OPENROUTER, OTHER, passages, scope
from standins.models import Failure
from standins.overflow import OVERFLOWS

from citewell import Researcher
from citewell.llm import judging, tabling, tasks
from citewell.llm.errors import PromptTooLongError

LONG = "The tide turns twice a day here. " * 2000
OWNERS = {"anthropic": CLAUDE, "gemini": GEMINI, "bedrock": BEDROCK, "openrouter": OPENROUTER}


def anything(call):
    numbers = re.findall(r"^(\d+)\. Statement", call.text, re.MULTILINE)
    verdicts = [{"number": n, "reason": "Yes.", "verdict": "supported"} for n in numbers]
    lists = dict.fromkeys(["topics", "sentences", "rewrites", "conditions", "rows"], ())
    return lists | {"brief": "B", "question": "Q", "summary": "S", "verdicts": verdicts}


def long_scope(model):
    return tasks.scope(model, LONG)


@pytest.mark.parametrize("server", OVERFLOWS)
def test_each_servers_refusal_is_understood_and_remembered(vendors, run, record, server):
    standin = vendors(anything)
    standin.server, standin.window = server, 6000
    name = OWNERS.get(server.split()[0], OTHER)

    async def work(model):
        await long_scope(model)
        return model.window

    window = run(name, work)
    if "{window}" in OVERFLOWS[server].message or "llama" in server:
        assert (window, len(standin.calls)) == (6000, 2)
    else:
        assert 4000 <= window < 12_000
    assert record.usage.model_calls == len(standin.answered) <= 1 + (server == "bedrock")
    standin.calls.clear()
    run(name, lambda model: tasks.scope(model, f"Resumed. {LONG}"))
    assert len(standin.calls) == 1


def extract(model, found):
    return tabling.Extractor(model, LONG, [], []).rows({f"E{n}": p for n, p in enumerate(found)})


TASKS = {
    "scope": lambda m, found: long_scope(m),
    "plan": lambda m, found: tasks.plan(m, LONG, [], LONG, [], 2026),
    "reword": lambda m, found: tasks.reword(m, LONG[:1500], LONG[:1500], [p.text for p in found]),
    "step": lambda m, found: tasks.step(m, LONG, "Q", LONG, found, {"finish": "stop"}, 1),
    "critique": lambda m, found: tasks.critique(m, "B", [], [p.text for p in found], []),
    "condense": lambda m, found: tasks.condense(m, "Q", [p.text for p in found], 4000),
    "repair": lambda m, found: judging.rewrite(m, [judging.Fault("S", "R", [p]) for p in found]),
    "judge": lambda m, found: judging.judge(
        m, [judging.Item(n, "S", [p]) for n, p in enumerate(found, 1)], m.documents
    ),
    "table": lambda m, found: tabling.design(m, LONG, [], "2026-01-01"),
    "extract": extract,
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("server", ["vLLM", "Groq 400"])
def test_every_task_is_asked_again_smaller_and_once_only(model, run, record, task, server):
    standin, found = model(anything), passages(record, 30)
    standin.server, standin.window = server, 3000
    result = run(OTHER, lambda model: TASKS[task](model, found))
    assert standin.answered and standin.calls[0] not in standin.answered
    assert task != "judge" or list(result) == [*range(1, 31)]
    standin.calls.clear()
    assert repr(run(OTHER, lambda model: TASKS[task](model, found))) == repr(result)
    assert not standin.calls


@pytest.mark.parametrize("task", TASKS)
def test_what_was_answered_before_the_window_shrank_is_not_paid_again(model, run, record, task):
    standin, found = model(anything), passages(record, 30)
    run(OTHER, lambda model: TASKS[task](model, found))
    standin.window = 3000
    run(OTHER, lambda model: tasks.scope(model, f"Another. {LONG}"))
    standin.calls.clear()
    run(OTHER, lambda model: TASKS[task](model, found))
    assert not standin.calls


def test_a_reply_that_fills_the_window_shows_its_size(model, run):
    standin = model(lambda call: {"brief": "The tide turns. " * 60})
    standin.server, standin.window = "llama.cpp", 5500  # holds the prompt, but not the reply too

    async def work(model):
        return (await tasks.scope(model, LONG[:20_000])).brief, model.window

    assert run(OTHER, work) == run(OTHER, work) == ("The tide turns. " * 60, 5500)
    assert len(standin.calls) == len(standin.answered) == 2


def test_refusals_at_the_same_time_do_not_compound(model, run):
    standin = model(anything)
    standin.server, standin.window = "Groq 400", 20_000

    async def work(model):
        await asyncio.gather(*(tasks.scope(model, f"{n} {LONG}") for n in range(8)))
        return model.window

    assert run(OTHER, work) > 15_000


def test_a_server_that_counts_more_tokens_than_the_estimate_is_given_less(model, run, monkeypatch):
    monkeypatch.setenv("CITEWELL_CONTEXT_TOKENS", "6000")
    refusal = Failure(400, "This model's maximum context length is 6000 tokens.")
    standin = model(lambda call: refusal if len(call.text) > 12_000 else anything(call))
    assert run(OTHER, long_scope).brief == "B" and len(standin.calls) == 2


def test_a_window_too_small_for_any_task_is_named_and_not_remembered(model, run):
    standin = model(anything)
    standin.server, standin.window = "llama.cpp", 128
    with pytest.raises(PromptTooLongError, match="Its window is 128 tokens"):
        run(OTHER, scope)
    standin.window = None
    assert run(OTHER, scope) == "B"


def test_a_stated_window_replaces_the_learned_one(model, run, monkeypatch):
    model(anything).window = 3000
    run(OTHER, long_scope)
    monkeypatch.setenv("CITEWELL_CONTEXT_TOKENS", "16000")

    async def window(model):
        return model.window

    assert run(OTHER, window) == 16_000


def stations(folder):
    folder.mkdir()
    for number in range(24):
        rest = " ".join(f"Tidal turbine {number}-{k} was cleaned in spring." for k in range(16))
        text = f"Tidal station {number} produced {500 + number} megawatt-hours. {rest}"
        (folder / f"{number}.md").write_text(f"# Tidal station {number}\n\n{text}")
    return folder


def first_finding(call):
    notes = [line[2:] for line in call.turns[0].splitlines() if line[:2] == "- " and "[E" in line]
    quoted = [f"{found['claim']} [{found['evidence'][0]}]" for found in world.findings(call)]
    return (notes or quoted)[0]


def test_a_run_finishes_in_a_small_window_and_keeps_it_after_a_resume(tmp_path, model):
    standin = model(
        world.script(Failure(401), sentences=lambda c: {"sentences": [first_finding(c)]})
    )
    standin.server, standin.window = "vLLM", 3500
    question = "What did the tidal stations produce?"
    failed = Researcher(docs=[stations(tmp_path / "docs")], model=OTHER).ask(question)
    assert failed.status == "failed" and len(standin.calls) > len(standin.answered)
    standin.script = world.script(first_finding)
    standin.calls.clear()
    report = Researcher().resume(failed.id)
    assert (report.status, report.statements[0].verdict) == ("done", "supported")
    assert sum("verdicts" not in call.fields for call in standin.calls) == 1


def test_a_table_reads_every_passage_in_a_small_window(tmp_path, model):
    def rows(call):
        said = {label: text.split(". ")[0] for label, text in call.evidence.items()}
        return {
            "rows": [
                {"subject": claim.split(" produced")[0], "claim": f"{claim}.", "evidence": [label]}
                for label, claim in said.items()
                if "produced" in claim
            ]
        }

    standin = model(world.script(rows=rows))
    standin.server, standin.window = "Groq 413", 3000
    researcher = Researcher(docs=[stations(tmp_path / "docs")], model=OTHER)
    report = researcher.table("Which tidal stations produced electricity?")
    assert (report.problems, report.status, len(report.table.rows)) == ([], "done", 24)
    assert len(standin.calls) > len(standin.answered)
