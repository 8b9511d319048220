"""What happens to a writer's mistakes, through whole runs."""

import re

import pytest
from standins import world
from standins.models import Failure
from standins.world import QUESTION

from citewell import Researcher, UsageError

GPT = "openai:gpt-4o-mini"
TRUE = "The Marlow Point tidal plant produced 412 gigawatt-hours of electricity in 2024"


def run(docs, model, sentence, strict=False, **replies):
    """A true sentence, then `sentence`, in which {plant} and {fish} are those passages' ids."""

    def report(call):
        if "Checker:" in call.text:  # asked again in words, after a schema was refused
            return replies["rewrites"]
        ids = {"plant": call.label_of("412 gigawatt"), "fish": call.label_of("Salmon numbers")}
        return f"{TRUE} [{ids['plant']}].\n\n{sentence.format(**ids)}"

    standin = model(world.script(report, **replies))
    researcher = Researcher(docs=[docs], model=GPT)
    return researcher.ask(QUESTION, strict=strict), standin


def body(report):
    return report.markdown.partition("## Checks")[0]


@pytest.mark.parametrize(
    "sentence",
    [
        "Output fell 12% from the year before [{plant}].",
        "Output rose 21% from the year before [{plant}].",
        'Orle Energy called the year "a triumph of engineering" [{plant}].',
        "The plant opened in 2011 and was designed by Siemens [{plant}].",
        "The plant employs 300 people.",
        "The plant won a national award in 2020 [99].",
        "The plant won a national award in 2020 [E77].",
        "The plant won a [national award](https://evil.test/prize) in 2020.",
        "- The plant has 42 bulb turbines [{plant}]",
        "| Plant | Turbines |\n|---|---|\n| Marlow Point | 42 [{plant}] |",
    ],
)
def test_a_wrong_statement_is_marked_and_accounted_for(docs, model, sentence):
    report, _ = run(docs, model, sentence)
    true, wrong = report.statements
    assert true.verdict == "supported"
    assert wrong.verdict in ("contradicted", "unsupported", "partial") and wrong.reason
    assert body(report).count("⚠") == 1
    assert "1 of 2 statements" in report.markdown
    assert not re.search(r"evil|\[99|E77", report.markdown)


def test_the_reason_names_both_figures(docs, model):
    report, _ = run(docs, model, "Output rose 21% from the year before [{plant}].")
    assert "12%" in report.statements[1].reason and "21%" in report.statements[1].reason


@pytest.mark.parametrize("citation", ["[{plant}]", "[E77]", "[3]", ""])
def test_a_true_sentence_gets_the_source_that_supports_it(docs, model, citation):
    report, standin = run(
        docs, model, f"A fish pass was added in 2019 {citation}.".replace(" .", ".")
    )
    assert "A fish pass was added in 2019 [2]." in report.markdown
    assert report.sources[1].url.endswith("fish.md")
    assert not any("rewrites" in call.fields for call in standin.calls)


def test_analysis_is_left_alone(docs, model):
    report, _ = run(docs, model, "Readers should weigh these points with care.")
    assert report.statements[1].verdict == "uncited"
    assert "⚠" not in report.markdown


def test_failures_are_reworded_in_one_call_and_checked_again(docs, model):
    def rewrites(call):
        plant = call.label_of("412 gigawatt")
        mended = f"Output rose 12% from the year before [{plant}]."
        still_wrong = f"The plant has 25 bulb turbines [{plant}]."
        return {"rewrites": [{"number": 1, "text": mended}, {"number": 2, "text": still_wrong}]}

    report, standin = run(
        docs,
        model,
        "Output rose 21% from the year before [{plant}]. The plant has 42 bulb turbines [{plant}].",
        rewrites=rewrites,
    )
    assert [s.verdict == "supported" for s in report.statements] == [True, True, False]
    assert "rose 12% from the year before [1]. The plant has 42" in report.markdown
    assert sum("rewrites" in call.fields for call in standin.calls) == 1


def test_a_table_row_is_reworded_as_a_row(docs, model):
    def rewrites(call):
        row = f"Marlow Point tidal plant | 24 [{call.label_of('24 bulb')}]"
        return {"rewrites": [{"number": 1, "text": row}]}

    table = "| Plant | Bulb turbines |\n|---|---|\n| Marlow Point tidal plant | 42 [{plant}] |"
    report, _ = run(docs, model, table, rewrites=rewrites)
    assert "| --- | --- |\n| Marlow Point tidal plant | 24 [1] |" in report.markdown


def test_strict_removes_what_fails_and_says_so(docs, model):
    report, _ = run(docs, model, "## Growth\n\nOutput rose 21% [{plant}].", strict=True)
    assert [statement.verdict for statement in report.statements] == ["supported"]
    assert "21%" not in report.markdown and "Growth" not in report.markdown
    assert "removed" in [problem.kind for problem in report.problems]


def test_a_failed_rewrite_costs_nothing_but_itself(docs, model):
    report, _ = run(docs, model, "Output rose 21% [{plant}].", rewrites=Failure(400))
    assert len(report.statements) == 2
    assert "repair_failed" in [problem.kind for problem in report.problems]


def test_headings_and_code_cannot_carry_inventions_unmarked(docs, model):
    report, _ = run(
        docs, model, "## 1. A rise of 21%\n\n```\noutput = 999\n```\n\n## In 2024\n\nSo."
    )
    assert "A rise of 21% (⚠" in report.markdown and "In 2024\n" in report.markdown
    assert "code above is the model's own" in report.markdown


def test_without_a_checker_the_report_is_delivered_unchecked(docs, model, monkeypatch, tmp_path):
    monkeypatch.setenv("CITEWELL_CHECKER", str(tmp_path / "missing"))
    report, _ = run(docs, model, "Two of the turbines were swapped for new ones [{plant}].")
    assert report.statements[1].verdict == "unchecked" and report.statements[1].quotes
    assert "(⚠ unchecked)" in report.markdown
    assert any("missing" in problem.message for problem in report.problems)


GERMAN = "Das Kraftwerk wurde im Jahr {} eröffnet und wird von der Firma Orle Energy betrieben."
YES = {"verdicts": [{"number": 1, "reason": "It says so.", "verdict": "supported"}]}


def test_another_language_goes_to_the_judge_or_stays_unchecked(model):
    claim, text = GERMAN.format(2011), world.PLANT[1]
    assert Researcher().check_claim(claim, text).verdict == "unchecked"
    standin = model(world.script(verdicts=YES))
    statement = Researcher(model=GPT).check_claim(claim, text)
    assert statement.verdict == "supported" and GPT in statement.reason
    assert "opened in 2011" in standin.calls[0].text


def test_the_judge_cannot_overrule_a_wrong_figure_or_a_false_quotation(model):
    model(world.script(verdicts=YES))
    researcher = Researcher(model=GPT)
    for claim in (GERMAN.format(2013), 'The plant is "the largest in the world".'):
        assert researcher.check_claim(claim, world.PLANT[1]).verdict != "supported"


def test_check_claim_quotes_the_text_as_it_was_given():
    text = f"  {world.BREAD[0]}\r\n\r\n{world.PLANT[1]}\n"
    statement = Researcher().check_claim("Orle Energy runs the plant.", text)
    [quote] = statement.quotes
    assert statement.verdict == "supported"
    assert text[quote.start : quote.end] == quote.text and "Orle Energy" in quote.text
    assert Researcher().check_claim("Orle Energy runs the plant.", "").verdict == "unsupported"
    with pytest.raises(UsageError, match="claim is empty"):
        Researcher().check_claim(" ", text)


STEP = "Wait until the plant has 42 bulb turbines running"


@pytest.mark.parametrize(
    "rewrite",
    [
        "",
        "The plant has 24 bulb turbines in a barrage across the Orle estuary [{}].",
        "The evidence does not say whether the plant has bulb turbines running [J].",
    ],
)
def test_a_step_is_never_blanked_or_turned_into_something_else(docs, model, rewrite):
    def rewrites(call):
        assert QUESTION in call.text and "Open the gates." in call.text
        return {"rewrites": [{"number": 1, "text": rewrite.format(call.label_of("24 bulb"))}]}

    report, _ = run(docs, model, f"1. Open the gates. {STEP} [{{plant}}].", rewrites=rewrites)
    assert report.statements[2].text == f"{STEP}." and body(report).count("⚠") == 1


def test_repair_may_keep_a_sentence_as_a_judgement(docs, model):
    rewrites = {"rewrites": [{"number": 1, "text": "Wait until the turbines are running [J]."}]}
    report, _ = run(docs, model, f"{STEP} [{{plant}}].", rewrites=rewrites)
    assert (report.statements[1].kind, report.statements[1].verdict) == ("judgement", "uncited")


def test_repair_is_given_what_the_writer_lacked(docs, model):
    def rewrites(call):
        mended = f"A starter needs fresh flour and water every day [{call.label_of('starter')}]."
        return {"rewrites": [{"number": 1, "text": mended}]}

    said = "A sourdough starter needs fresh flour and milk every day [{plant}]."
    report, _ = run(docs, model, said, rewrites=rewrites)
    assert report.statements[1].verdict == "supported"
    assert report.sources[1].url.endswith("bread.md")


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("# first\ngatectl open --sluice north \\\n  --rate slow --log gates.log", None),
        ("gatectl open --sluice south --rate slow --log gates.log", "adapted from the sources"),
        ("rm -rf /var/gates", "the model's own"),
    ],
)
def test_code_is_called_the_models_own_only_if_it_is(docs, model, code, note):
    with (docs / "plant.md").open("a") as file:
        file.write("\n\n```\n$ gatectl open --sluice north --rate slow --log gates.log\n```\n")
    report, _ = run(docs, model, f"```\n{code}\n```")
    assert note in report.markdown if note else "code above" not in report.markdown


def test_many_blocks_of_code_share_one_note(docs, model):
    blocks = ["rm -rf /var/gates", "ls /var/gates", "df -h"]
    report, _ = run(docs, model, "\n\n".join(f"```\n{code}\n```" for code in blocks))
    text, _, checks = report.markdown.partition("## Checks")
    assert "model" not in text and "Its blocks: 3 written by the model." in checks


def test_the_answer_is_not_mended_by_dropping_its_figure(docs, model):
    def rewrites(call):
        vague = f"Output rose from the year before [{call.label_of('rose 12%')}]."
        return {"rewrites": [{"number": 1, "text": vague}]}

    def report(call):
        return f"Output rose 21% from the year before [{call.label_of('rose 12%')}]."

    model(world.script(report, rewrites=rewrites))
    [answer] = Researcher(docs=[docs], model=GPT).ask(QUESTION).statements
    assert "21%" in answer.text and answer.verdict == "contradicted"


def test_a_heading_is_mended_as_a_heading(docs, model):
    rewrites = {"rewrites": [{"number": 1, "text": "A rise of 12%"}]}
    text = "## A rise of 21%\n\nOutput rose 12% from the year before [{plant}]."
    report, _ = run(docs, model, text, rewrites=rewrites)
    assert "## A rise of 12%\n" in report.markdown and "21%" not in report.markdown


def test_a_command_is_not_mended_by_dropping_an_option(docs, model):
    rewrites = {"rewrites": [{"number": 1, "text": "Run `gatectl open` [J]."}]}
    report, _ = run(docs, model, "Run `gatectl open --rate 42` [{plant}].", rewrites=rewrites)
    assert "`gatectl open --rate 42`" in body(report) and body(report).count("⚠") == 1
