"""How much is done for a question, and what the writer is given and gives back."""

import json
import random

import pytest
from pydantic import BaseModel
from standins import world
from standins.world import QUESTION, SALMON, planning

from citewell import Researcher, UsageError
from citewell.jobs.research.shaping import Filled, answer
from citewell.report.framing import unframed

GPT = "openai:gpt-4o-mini"
FACT = "The Marlow Point tidal plant produced 412 gigawatt-hours of electricity in 2024"
NARROW = {"brief": QUESTION, "size": "figure", "searches": [{"query": "electricity produced"}]}


def fact(call):
    return f"{FACT} [{call.label_of('412 gigawatt')}]."


def test_one_figure_needs_no_planner_or_critic_and_gets_a_few_sentences(docs, model):
    standin = model(world.script(fact, brief=NARROW))
    report = Researcher(docs=[docs], model=GPT).ask(QUESTION)
    scope, _, writing = standin.calls
    assert "- Baking sourdough" in scope.text and "two or three sentences" in writing.text
    assert [statement.verdict for statement in report.statements] == ["supported"]


def test_a_disputed_figure_goes_to_the_critic(docs, model):
    noting = lambda call: {"findings": world.findings(call), "disputed": True}  # noqa: E731
    standin = model(world.script(fact, brief=NARROW, findings=noting))
    Researcher(docs=[docs], model=GPT).ask(QUESTION)
    assert any("follow_ups" in call.fields for call in standin.calls)


def test_the_writer_gets_the_whole_passage_behind_a_finding(docs, model):
    terse = lambda call: {"findings": [{"claim": "It has figures.", "evidence": [*call.evidence]}]}  # noqa: E731
    standin = model(world.script(fact, findings=terse))
    Researcher(docs=[docs], model=GPT).ask(QUESTION)
    assert world.PLANT[0] in next(call for call in standin.calls if not call.fields).text


@pytest.mark.parametrize(
    ("line", "gaps"), [("none", []), ("Its cost; its age", ["Its cost", "its age"])]
)
def test_the_writer_names_the_title_and_the_gaps(docs, model, line, gaps):
    critic = {"summary": "", "gaps": ["Its output"]}
    write = lambda call: f"# Output at Marlow Point\n\n{fact(call)}\n[GAPS: {line}]"  # noqa: E731
    model(world.script(write, follow_ups=critic))
    events = list(Researcher(docs=[docs], model=GPT).stream(QUESTION))
    report = events[-1].report
    assert report.markdown.startswith("# Output at Marlow Point\n") and report.gaps == gaps
    assert "GAPS" not in "".join([report.markdown, *(e.text for e in events if e.kind == "draft")])
    assert Researcher().refresh(report.id).markdown.startswith("# Output at Marlow Point\n")


@pytest.mark.parametrize(("title", "taken"), [("Output in 2024", True), ("Output up 99%", False)])
def test_a_title_brings_no_figure_of_its_own(title, taken):
    assert unframed(f"# {title}\n\nText.", "What of 2024?").title == title * taken


def test_a_deep_report_is_outlined_and_written_section_by_section(docs, model):
    def outline(call):
        sections = [
            {"heading": "", "evidence": [call.label_of("412 gigawatt")], "words": 9000},
            {"heading": "Fish", "evidence": [call.label_of("Salmon numbers")], "words": 3000},
        ]
        return {"title": "Marlow Point", "sections": sections, "gaps": ["Its cost"]}

    def section(call):
        if "“Fish”" not in call.text:
            return fact(call)
        return f"A fish pass was added in 2019 [{call.label_of('fish pass')}]."

    standin = model(world.script(section, sections=outline, topics=planning(QUESTION, SALMON)))
    report = Researcher(docs=[docs], model=GPT).ask(QUESTION, depth="deep")
    first, second = (call for call in standin.calls if not call.fields)
    assert "about 4500 words" in first.text and "Salmon numbers" not in first.text
    assert FACT in second.text.partition("Already written:")[2]
    assert report.markdown.startswith("# Marlow Point\n") and "\n## Fish\n" in report.markdown
    assert [s.verdict for s in report.statements] == ["supported"] * 2
    assert report.gaps == ["Its cost"]


def test_a_deep_report_whose_outline_is_unusable_is_written_in_one_reply(docs, model):
    model(world.script(fact, sections=lambda call: "Sorry.", topics=planning(QUESTION, SALMON)))
    report = Researcher(docs=[docs], model=GPT).ask(QUESTION, depth="deep")
    assert [s.text for s in report.statements] == [f"{FACT}."]
    assert "without an outline" in report.problems[0].message


class Output(BaseModel):
    gigawatt_hours: float
    years: list[int]


def entries(**values):
    paths = {name.replace("__", "/"): value for name, value in values.items()}
    return {"entries": [{"path": f"/{p}", "value": v, "statement": "s1"} for p, v in paths.items()]}


def test_the_answer_comes_in_the_callers_shape_with_its_statements(docs, model):
    replies = iter([entries(gigawatt_hours="412"), entries(gigawatt_hours="412", years__0=2023)])
    standin = model(world.script(fact, entries=lambda call: next(replies)))
    report = Researcher(docs=[docs], model=GPT).ask(QUESTION, schema=Output)
    assert Output.model_validate(report.answer.data) == Output(gigawatt_hours=412, years=[2023])
    assert [field.statement for field in report.answer.fields] == [report.statements[0]] * 2
    assert [bool(field.doubt) for field in report.answer.fields] == [False, True]
    assert (
        "gigawatt_hours" in standin.calls[0].text and "'years' is a req" in standin.calls[-1].text
    )
    assert (report.status, report.usage.model_calls) == ("done", len(standin.calls))


def test_a_schema_that_cannot_be_filled_leaves_the_report(docs, model, tmp_path):
    (tmp_path / "shape.json").write_text(json.dumps(Output.model_json_schema()), "utf-16")
    model(world.script(fact, entries=entries(years="[]")))
    report = Researcher(docs=[docs], model=GPT).ask(QUESTION, schema=tmp_path / "shape.json")
    assert (report.status, report.answer) == ("partial", None) and FACT in report.markdown
    assert "gigawatt_hours" in report.problems[0].message


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ("absent.json", "absent.json"),
        ({"type": "numbr"}, "no valid JSON Schema"),
        ({"items": {"$ref": "http://127.0.0.1:9/a.json"}}, "must be copied into it"),
        (Output, "--model"),
    ],
)
def test_an_unusable_schema_is_named(docs, schema, said):
    with pytest.raises(UsageError, match=said):
        Researcher(docs=[docs], model="none").ask(QUESTION, schema=schema)


def test_any_document_is_put_together_again_from_its_pointers():
    chance = random.Random(1)

    def document(depth):
        if depth == 0 or chance.random() < 0.3:
            return chance.choice([1, -2.5, "a/b", None, True, []])
        children = [document(depth - 1) for _ in range(chance.randint(1, 3))]
        names = chance.sample(["a", "b/c", "~d", "2019", ""], len(children))
        return chance.choice([children, dict(zip(names, children, strict=True))])

    def leaves(node, path=""):
        if not (node and isinstance(node, dict | list)):
            yield Filled(path=path, value=json.dumps(node))
            return
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}")

    for whole in (document(4) for _ in range(200)):
        assert answer(list(leaves(whole)), [], {}).data == whole
