"""Judgements and the judge, through whole runs and through `check`."""

import re

import pytest
from standins import world
from standins.models import Failure
from standins.world import QUESTION

from citewell import Researcher
from citewell.domain.documents import Passage
from citewell.domain.report import FAILING
from citewell.llm import judging

GPT = "openai:gpt-4o-mini"
ROSE = "Output rose 12% from the year before, after two turbines were replaced"
OTHER_WORDS = "Swapping a pair of turbines came before the gain in output"


def ask(docs, model, text, **replies):
    def report(call):
        if ". Statement: " in call.text:  # asked again in words, after a schema was refused
            return replies["verdicts"]
        ids = {"plant": call.label_of("412 gigawatt"), "fish": call.label_of("Salmon numbers")}
        return text.format(**ids)

    standin = model(world.script(report, **replies))
    return Researcher(docs=[docs], model=GPT).ask(QUESTION), standin


def answering(answers):
    """A judge with a verdict, and the words of its basis, for statements with these beginnings."""

    def verdicts(call):
        lines = re.findall(r"^(\d+)\. \w+: (.*)", call.turns[0], re.MULTILINE)
        texts = [*lines, *call.evidence.items()]
        return {
            "verdicts": [
                {
                    "number": number,
                    "verdict": verdict,
                    "reason": "" if verdict not in FAILING else "It is not so.",
                    "basis": [next(n for n, said in texts if words in said) for words in basis],
                }
                for number, text in world.statements(call).items()
                for start, (verdict, *basis) in answers.items()
                if text.startswith(start)
            ]
        }

    return verdicts


def asked(standin):
    return [call for call in standin.calls if "verdicts" in call.fields]


@pytest.mark.parametrize("mark", ["", " [J]", " [J: {plant}]"])
def test_a_conclusion_holds_on_its_premises(docs, model, mark):
    report, _ = ask(docs, model, f"Yes, output is improving{mark}. {ROSE} [{{plant}}].")
    answer, premise = report.statements
    assert (answer.kind, answer.verdict, answer.quotes) == ("judgement", "uncited", [])
    assert answer.rests_on == [premise.id] and "⚠" not in report.markdown


@pytest.mark.parametrize("mark", ["", " [J]"])
def test_the_writers_word_does_not_make_a_fact_a_judgement(docs, model, mark):
    invented = f"The operator could not meet its debts and was wound up{mark}."
    report, _ = ask(docs, model, f"{ROSE} [{{plant}}]. {invented}")
    assert (report.statements[1].kind, report.statements[1].verdict) == ("fact", "unsupported")


@pytest.mark.parametrize(
    "verdicts", [world.judging("unsure"), answering({"So": ("follows", "rose 21%")})]
)
def test_a_judgement_fails_with_its_premise(docs, model, verdicts):
    text = f"{ROSE} [{{plant}}].\n\n## Trend\n\nOutput rose 21% [{{plant}}]. So growth is strong."
    report, _ = ask(docs, model, text, verdicts=verdicts)
    _, wrong, conclusion = report.statements
    assert conclusion.kind == "judgement" and conclusion.verdict in FAILING
    assert wrong.id in conclusion.rests_on


def test_a_judgement_is_judged_again_when_its_premise_is_mended(docs, model):
    def rewrites(call):
        assert "So growth" not in call.turns[0].partition("\n1. ")[2]
        return {"rewrites": [{"number": 1, "text": f"{ROSE} [{call.label_of('rose 12%')}]."}]}

    text = "Output rose 21% from the year before [{plant}]. So growth is strong [J]."
    verdicts = answering({"So": ("follows", "Output rose")})
    report, standin = ask(docs, model, text, verdicts=verdicts, rewrites=rewrites)
    assert [s.verdict for s in report.statements] == ["supported", "uncited"]
    assert report.statements[1].rests_on == ["s1"] and len(asked(standin)) == 2


def test_the_judge_marks_what_does_not_follow(docs, model):
    verdicts = answering({"The plant is": ("unsupported", "Output rose")})
    report, _ = ask(docs, model, ROSE + " [{plant}]. The plant is failing [J].", verdicts=verdicts)
    wrong = report.statements[1]
    assert (wrong.kind, wrong.verdict, wrong.rests_on) == ("judgement", "unsupported", ["s1"])


@pytest.mark.parametrize("verdict", ["supported", "follows", "advice"])
@pytest.mark.parametrize(
    "text", ["Output rose 21% [{plant}].", "It employs 300 people.", "## A rise of 21%\n\nSo."]
)
def test_no_verdict_of_the_judge_passes_a_figure_from_nowhere(docs, model, verdict, text):
    report, _ = ask(docs, model, f"{ROSE} [{{plant}}].\n\n{text}", verdicts=world.judging(verdict))
    assert report.statements[1].verdict in FAILING


def test_the_judge_reads_each_passage_once_and_not_what_code_has_settled(docs, model):
    text = f"{ROSE} [{{plant}}]. {OTHER_WORDS} [{{plant}}]. Generation went up [{{plant}}]."
    report, standin = ask(docs, model, text, verdicts=world.judging("supported"))
    [call] = asked(standin)
    assert list(world.statements(call)) == [2, 3] and QUESTION in call.text
    assert call.text.count(world.PLANT[0]) == 1 and "] Marlow Point tidal plant" in call.text
    assert [statement.judge for statement in report.statements] == [None, GPT, GPT]
    assert all("Output rose" in statement.quotes[0].text for statement in report.statements)


def test_with_a_judge_the_entailment_model_is_not_needed(model, monkeypatch, tmp_path):
    monkeypatch.setenv("CITEWELL_CHECKER", str(tmp_path / "missing"))
    model(world.script(verdicts=world.judging("supported")))
    assert Researcher(model=GPT).check_claim(OTHER_WORDS, world.PLANT[0]).verdict == "supported"


@pytest.mark.parametrize("reply", [Failure(400), {"verdicts": []}])
def test_if_the_judge_fails_the_local_verdict_stands_and_the_report_says_so(docs, model, reply):
    report, _ = ask(docs, model, "Orle Energy runs the plant [{plant}].", verdicts=reply)
    assert [(s.verdict, s.judge) for s in report.statements] == [("supported", None)]
    assert "The local checker's verdicts stand." in report.markdown


def test_a_citation_that_supports_nothing_is_dropped(docs, model):
    verdicts = answering({"Swapping": ("supported", "412 gigawatt"), "Seals": ("unsupported",)})
    text = f"{OTHER_WORDS} [{{plant}}][{{fish}}]. Seals avoid the barrage [{{fish}}]."
    report, _ = ask(docs, model, text, verdicts=verdicts)
    assert [{quote.source for quote in s.quotes} for s in report.statements] == [{1}, set()]
    assert report.statements[1].verdict == "unsupported"


def test_a_heading_whose_figure_holds_is_left_plain(docs, model):
    report, _ = ask(docs, model, f"## A rise of 12%\n\n{ROSE} [{{plant}}].")
    assert "## A rise of 12%\n" in report.markdown and report.statements[0].rests_on == ["s2"]


def test_someone_elses_text_is_sorted_too(docs, tmp_path):
    path = tmp_path / "report.md"
    path.write_text(
        f"## A rise of 21%\n\n{ROSE} [1]. So output is improving. Replace the other turbines. "
        "The operator could not meet its debts and was wound up.\n\n[1] docs/plant.md"
    )
    heading, fact, conclusion, advice, invented = Researcher(model="none").check(path).statements
    assert heading.verdict in FAILING and invented.verdict in FAILING
    assert (conclusion.verdict, conclusion.rests_on) == ("uncited", [fact.id])
    assert (advice.kind, advice.verdict) == ("judgement", "uncited")


def test_batches_are_even_and_keep_their_order():
    passage = Passage(url="u", title="T", text="Words.", start=0, end=6)
    items = [judging.Item(number, "S", [passage]) for number in range(judging.BATCH + 2)]
    first, second = judging.batches(items)
    assert [*first, *second] == items and len(first) == len(second)


@pytest.mark.parametrize(("verdict", "given"), [("follows", "supported"), ("partial", "partial")])
def test_the_judge_says_only_whether_a_calculation_is_the_right_one(docs, model, verdict, given):
    text = "Each turbine produced {{= 412 [{plant}] / 24 [{plant}] | 1}} on average in 2024."
    report, standin = ask(docs, model, text, verdicts=world.judging(verdict))
    [said] = report.statements
    assert (said.kind, said.verdict) == ("calculation", given) and "17.2" in said.text
    assert "Code has worked out 17.2" in asked(standin)[0].text


def test_a_citation_moves_to_the_passage_that_the_judge_names(docs, model):
    verdicts = answering({"The": ("supported", "Salmon numbers")})
    text = "The turbines of the tidal plant affect fish [{plant}]. The fish are counted [{fish}]."
    report, standin = ask(docs, model, text, verdicts=verdicts)
    moved = report.statements[0]
    assert "affect fish. [E1]\n" in asked(standin)[0].text
    assert moved.verdict == "supported"
    assert report.sources[moved.quotes[0].source - 1].url.endswith("fish.md")


def test_what_goes_against_other_statements_is_not_contradicted_by_a_source(docs, model):
    verdicts = answering({"The plant is": ("contradicted", "Output rose")})
    report, _ = ask(docs, model, ROSE + " [{plant}]. The plant is failing.", verdicts=verdicts)
    wrong = report.statements[1]
    assert (wrong.kind, wrong.verdict, wrong.quotes) == ("judgement", "unsupported", [])
    assert wrong.rests_on == ["s1"] and "It is not so." in wrong.reason


@pytest.mark.parametrize("verdicts", [world.judging("unsure"), world.judging("advice")])
def test_the_number_of_a_step_or_a_form_needs_no_source(docs, model, verdicts):
    text = f"## Both come from the 10-K\n\n{ROSE} [{{plant}}]. If it fails, go back to step 17."
    report, _ = ask(docs, model, text, verdicts=verdicts)
    assert [s.verdict for s in report.statements] == ["supported", "uncited"]


@pytest.mark.parametrize(
    ("verdict", "given"), [("supported", "supported"), ("follows", "unsupported")]
)
def test_a_formula_that_may_be_a_coincidence_needs_the_judges_plain_word(model, verdict, given):
    standin = model(world.script(verdicts=world.judging(verdict)))
    text = "| | 2021 | 2020 |\n|---|---|---|\n| Crates | 437 | 291 |\n| Barrels | 85 | 62 |"
    statement = Researcher(model=GPT).check_claim("Stock grew by 146.", text)
    assert statement.verdict == given and "may fit by coincidence" in standin.calls[0].text


def test_the_judge_sees_a_claim_that_shares_no_word_with_its_source(model):
    model(world.script(verdicts=world.judging("supported")))
    statement = Researcher(model=GPT).check_claim("Profits climbed.", "Earnings went up.")
    assert (statement.verdict, statement.judge) == ("supported", GPT)


@pytest.mark.parametrize(
    ("verdict", "given"),
    [("unsupported", "unsupported"), ("follows", "contradicted"), ("supported", "contradicted")],
)
def test_the_judge_says_whether_a_wrong_figure_is_of_the_same_thing(docs, model, verdict, given):
    said = "Output rose 21% from the year before"
    report, _ = ask(docs, model, said + " [{plant}].", verdicts=world.judging(verdict))
    alone = Researcher(model=GPT).check_claim(f"{said}.", world.PLANT[0])
    assert (report.statements[0].verdict, alone.verdict) == (given, given)


def test_a_page_that_only_shares_a_number_is_not_cited(tmp_path, model):
    (tmp_path / "limits.md").write_text(
        "# Limits\n\nBefore a switchover, copy the current sequence values to the subscriber."
    )
    (tmp_path / "columns.md").write_text(
        "# Columns\n\nA subscriber older than 15 will copy the current values of all columns."
    )

    def report(call):
        return f"Copy the current sequence values to 15 [{call.label_of('switchover')}]."

    verdicts = answering({"Copy": ("supported", "switchover")})
    standin = model(world.script(report, verdicts=verdicts))
    question = "How do I copy current values to a subscriber?"
    found = Researcher(docs=[tmp_path], model=GPT).ask(question)
    assert "older than 15" in asked(standin)[0].text
    assert found.statements[0].verdict == "supported"
    assert [source.title for source in found.sources] == ["Limits"]


@pytest.mark.parametrize(
    ("tag", "shown", "verdict"),
    [(" [J]", "960 GB", "uncited"), (" [{plant}]", "(not calculated) GB", "unsupported")],
)
def test_only_advice_may_calculate_from_its_own_assumptions(docs, model, tag, shown, verdict):
    estimate = "Assuming 20 GB of readings an hour, reserve {{= 20 * 24 * 2 | 0}} GB"
    verdicts = answering({"Assuming": ("advice",)})
    report, _ = ask(docs, model, f"{ROSE} [{{plant}}]. {estimate}.{tag}", verdicts=verdicts)
    assert shown in report.statements[1].text and report.statements[1].verdict == verdict


def test_an_estimate_can_be_named_and_used_again(docs, model):
    estimates = (
        "Assuming 20 GB an hour, reserve {{day = 20 * 24 | 0}} GB a day. [J] "
        "Assuming a week of that, reserve {{= day * 7 | 0}} GB. [J]"
    )
    verdicts = answering({"Assuming": ("advice",)})
    report, _ = ask(docs, model, f"{ROSE} [{{plant}}]. {estimates}", verdicts=verdicts)
    assert "480 GB a day" in report.markdown and "3,360 GB" in report.markdown


@pytest.mark.parametrize(("cited", "shown"), [("412", "16,480"), ("413", "(not calculated)")])
def test_an_estimate_takes_a_cited_figure_only_from_its_source(docs, model, cited, shown):
    estimate = f"Assuming 40 such years, expect {{{{= {cited} [{{plant}}] * 40 | 0}}}} in all. [J]"
    verdicts = answering({"Assuming": ("advice",)})
    report, _ = ask(docs, model, f"{ROSE} [{{plant}}]. {estimate}", verdicts=verdicts)
    assert shown in report.statements[1].text


@pytest.mark.parametrize(
    ("rows", "shown"), [("2 billion", "400 million"), ("2000", "(not calculated)")]
)
def test_a_scale_never_rounds_a_result_away(docs, model, rows, shown):
    estimate = f"Assuming a fifth, expect {{{{= {rows} * 0.2 | 0}}}} million rows. [J]"
    verdicts = answering({"Assuming": ("advice",)})
    report, _ = ask(docs, model, f"{ROSE} [{{plant}}]. {estimate}", verdicts=verdicts)
    assert f"expect {shown} rows" in report.statements[1].text


def test_a_calculation_that_the_judge_takes_for_an_estimate_holds(docs, model):
    estimate = "Assuming even tides, the plant produced {{= 412 [{plant}] / 12 | 0}} a month. [J]"
    report, _ = ask(docs, model, estimate, verdicts=answering({"Assuming": ("advice",)}))
    assert [(s.kind, s.verdict) for s in report.statements] == [("calculation", "supported")]


def test_reasoning_without_figures_of_its_own_brings_the_judge_no_further_passage(docs, model):
    text = f"{ROSE} [{{plant}}]. The fish pass matters most to salmon. [J]"
    _, standin = ask(docs, model, text, verdicts=answering({"salmon": ("follows",)}))
    assert "Salmon numbers" not in asked(standin)[0].text
