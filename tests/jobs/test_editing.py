import json
import random
from contextlib import closing

import pytest
from standins import reports, world
from standins.reports import said

from citewell import CitewellError, Researcher, UsageError
from citewell.domain.body import Code, Run, text_of
from citewell.domain.drafts import Part, fixed
from citewell.domain.errors import ConflictError, NotFoundError
from citewell.domain.report import Problem
from citewell.jobs.editing.wording import restyled
from citewell.report.bundle import archive, consistency
from citewell.report.bundle.shown import Shown
from citewell.report.formats import render
from citewell.store import revisions
from citewell.store.runs import Store

GPT = "openai:gpt-4o-mini"
MENDED = "Output rose 12% from the year before."


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "home")) as opened:
        yield opened


@pytest.fixture
def edit(store, tmp_path):
    """Edits, and makes sure that the revision is stored and that its bundle holds."""

    def change(report, *arguments, **how):
        new = Researcher().edit(report.id, *arguments, **how)
        assert store.report(report.id) == new
        (path := tmp_path / "bundle.zip").write_bytes(render(new, path.name, store.documents)[0])
        bundle = archive.unpack(path)
        shown = Shown(bundle.report)
        assert (bundle.faults, shown.faults, [*consistency.other_faults(bundle)]) == ([], [], [])
        assert consistency.statement_faults(bundle, shown.places) == {}
        return new

    return change


@pytest.fixture
def write(docs, model):
    """A report with these words, in which {plant} and {fish} cite, checked by the local model."""

    def run(text):
        def reply(call):
            labels = {"plant": call.label_of("412 gigawatt"), "fish": call.label_of("Salmon num")}
            return text.format(**{name: f"[{label}]" for name, label in labels.items()})

        model(world.script(reply))
        return Researcher(docs=[docs], model=GPT).ask(world.QUESTION)

    return run


def standing(report):
    return {each.id: each.standing for each in report.all_statements()}


def test_new_words_are_checked_and_the_earlier_revision_stays(store, edit):
    old = reports.stored(store, reports.written())
    new = edit(old, "s2", MENDED)
    assert (new.revision, standing(new)) == (2, standing(old) | {"s2": "supported"})
    assert "Output rose 12% from the year before [1]. That" in new.markdown
    assert "21%" not in new.markdown + new.brief.model_dump_json()
    [made] = new.edits
    assert (made.action, made.statement, made.before, made.after) == (
        *("text", "s2"),
        *(old.statements[1].text, MENDED),
    )
    assert made.by and revisions.read(store, old.id, 1) == old
    wrong = edit(old, "s1", "In 2024 the Marlow Point tidal plant produced 999 gigawatt-hours.")
    assert wrong.statements[0].verdict == "contradicted"
    assert wrong.statements[0].correction == old.statements[0].text


def test_a_fact_that_quotes_nothing_cannot_be_reworded_into_reasoning(store, edit):
    invented = said("The plant was sold.", None, "unsupported")
    old = reports.stored(store, reports.written(Part(kind="paragraph", sentences=[invented])))
    assert edit(old, "s7", "The plant was shut for good.").statements[-1].verdict == "unsupported"


def test_a_citation_can_be_typed_and_markup_stays_text(store, edit):
    old = reports.stored(store, reports.written())
    new = edit(old, "s3", "A fish pass was added in 2019 [2].")
    assert (new.statements[2].verdict, new.statements[2].quotes[0].source) == ("supported", 2)
    assert "\\<b" in edit(old, "s3", "See <b>[this](https://a.example)</b>.").markdown
    with pytest.raises(UsageError, match="no source 9"):
        edit(old, "s3", "It rose [9].")


def test_removing_keeps_ids_and_drops_what_only_served_the_statement(store, edit):
    old = reports.stored(store, reports.written())
    for name in ("s4", "s5", "s6"):
        new = edit(old, name, remove=True)
    assert list(standing(new)) == ["s1", "s2", "s3"]
    assert "Wildlife" not in new.markdown and len(new.sources) == 1
    assert "paywall" in new.markdown
    with pytest.raises(NotFoundError, match="no statement 's4'"):
        edit(old, "s4", remove=True)


def test_steps_close_up_and_a_step_keeps_its_command(store, edit):
    steps = [
        Part(kind="item", depth=1, number=n, sentences=[said(f"Do thing {n}.", None, "uncited")])
        for n in (1, 2, 3)
    ]
    command = fixed(Code(text="open sluice")).model_copy(update={"depth": 1})
    old = reports.stored(store, reports.written(*steps, command))
    assert "1. Do thing 2.\n2. Do thing 3." in edit(old, "s7", remove=True).markdown
    edit(old, "s9", remove=True)
    assert "2. \n\n   ```\n   open sluice" in edit(old, "s8", "Do thing two.").markdown


def test_an_accepted_statement_keeps_its_verdict_and_reads_as_accepted(store, edit):
    old = reports.stored(store, reports.written())
    new = edit(old, "s2", accept="The operator confirmed it.")
    assert (new.statements[1].verdict, new.statements[1].accepted) == (
        *("contradicted", "The operator confirmed it."),
    )
    assert "before [1]. **(accepted by a person)**" in new.markdown and "⚠" not in new.markdown
    assert "4 of 5 statements" in new.markdown and "The operator confirmed it." in new.markdown
    before, after = ("".join(each.brief.action_items) for each in (old, new))
    assert "Verify before use" in before and "Verify before use" not in after
    assert edit(old, "s2", "Output rose 31%.").statements[1].accepted is None


def test_undo_goes_back_step_by_step(store, edit):
    old = reports.stored(store, reports.written())
    titled = edit(old, "title", "Tidal output")
    assert titled.markdown.startswith("# Tidal output\n") and titled.question == old.question
    edit(old, "s2", remove=True)
    assert Researcher().undo(old.id).markdown == titled.markdown
    last = Researcher().undo(old.id)
    assert (last.revision, last.markdown, len(last.edits)) == (5, old.markdown, 4)
    with pytest.raises(ConflictError, match="no edit to undo"):
        Researcher().undo(old.id)


def test_an_edit_of_an_earlier_revision_is_refused(store, edit):
    old = reports.stored(store, reports.written())
    first = edit(old, "s2", accept="Seen.", revision=1)
    with pytest.raises(ConflictError, match="changed meanwhile"):
        edit(old, "s2", remove=True, revision=1)
    with pytest.raises(ConflictError):  # one that was under way at the same time
        revisions.add(store, old.model_copy(update={"revision": 2}))
    assert store.report(old.id) == first


@pytest.mark.parametrize(
    ("name", "how", "cause"),
    [
        ("s1", {}, "Give one of these"),
        ("s1", {"text": "A.", "remove": True}, "Give one of these"),
        ("s1", {"text": " "}, "text is empty"),
        ("s1", {"accept": ""}, "Say why"),
        ("s1", {"text": "x" * 2001}, "over the limit"),
        ("s6", {"text": "Salmon thrived."}, "source's own words"),
        ("title", {"remove": True}, "only be given a new text"),
    ],
)
def test_a_wrong_edit_changes_nothing(store, edit, name, how, cause):
    old = reports.stored(store, reports.written())
    with pytest.raises(UsageError, match=cause):
        edit(old, name, **how)
    assert store.report(old.id) == old


def test_what_rests_on_a_statement_is_checked_again(store, edit):
    fact = "The plant has 24 bulb turbines."
    view = said("So the turbines matter.", None, "uncited", kind="judgement", rests_on=[fact])
    old = reports.stored(store, reports.written(Part(kind="paragraph", sentences=[view])))
    assert standing(edit(old, "s5", "The plant has 42 bulb turbines."))["s7"] != "uncited"
    mended = edit(old, "s5", fact).statements[-1]
    assert mended.verdict == "uncited" and "s5" in mended.rests_on
    Researcher().undo(old.id), Researcher().undo(old.id)
    assert standing(edit(old, "s5", remove=True))["s7"] == "unsupported"


def test_totals_follow_a_row_that_is_removed(store, edit):
    old = reports.stored(store, reports.written(with_table=True))
    assert "145 MW" in old.markdown
    new = edit(old, old.statements[-1].id, remove=True)
    assert "Supported rows found: 1" in new.markdown
    assert "145" not in new.markdown and "Torness" not in new.markdown


def test_a_cell_moves_between_the_values_that_hold_and_those_that_failed(store, edit):
    old = reports.stored(store, reports.table())
    row = edit(old, "c1", "70 MW").table.rows[0]
    [failed] = row.failed["capacity"]
    assert (row.cells["capacity"], failed.value, failed.statement.id) == ([], 70, "c1")
    row = edit(old, "c1", failed.statement.correction).table.rows[0]
    assert ([cell.value for cell in row.cells["capacity"]], row.failed) == ([60], {})
    edit(old, "c1", "70 MW")
    assert "70 MW [1] **(accepted by a person)**" in edit(old, "c1", accept="Uprated.").markdown
    with pytest.raises(UsageError, match="not one number"):
        edit(old, "c2", "a lot")
    assert [row.subject for row in edit(old, "s1", remove=True).table.rows] == ["Torness Race"]
    assert set(standing(edit(old, "s2", "Orle Bay")).values()).isdisjoint({"supported"})


def test_a_cell_of_a_written_table_takes_its_value_or_its_statement(write, edit):
    old = write(
        "| Plant | Turbines | Opened |\n|---|---|---|\n| Marlow Point | 42 {plant} | 2011 {plant} |"
    )
    cell = old.statements[0]
    assert cell.verdict != "supported"
    for text in ("24", "Plant: Marlow Point; Turbines: 24"):
        new = edit(old, cell.id, text)
        assert new.statements[0].text == "Plant: Marlow Point; Turbines: 24"
        assert "| Marlow Point | 24 [1]" in new.markdown
    with pytest.raises(UsageError, match="Only this cell"):
        edit(old, cell.id, "Plant: Kelby; Turbines: 24")
    assert "| Marlow Point | – | 2011" in edit(old, cell.id, remove=True).markdown


def test_a_doubt_in_a_check_can_be_mended_or_accepted(store, edit):
    old = reports.stored(store, reports.check())
    assert "## Accepted by a person" in edit(old, "s2", accept="Known.").markdown
    edit(old, "s1", remove=True)
    assert standing(edit(old, "s2", MENDED))["s2"] == "supported"


def test_the_command_corrects_and_a_refresh_starts_from_the_latest(write, cli, docs):
    old = write(
        "Output rose 21% from the year before {plant}. A fish pass was added in 2018 {fish}."
    )
    assert f"Suggested: {MENDED}" in cli("edit", old.id).stdout
    assert cli("edit", old.id, "s1", "--correct").stdout.split()[:2] == ["s1", "supported"]
    assert json.loads(cli("edit", old.id, "s2", "--accept", "Seen.", "--json").stdout)["edits"][1]
    assert "21%" in cli("show", old.id, "--revision", 1).stdout
    assert "21%" not in cli("show", old.id).stdout
    assert cli("edit", old.id, "s1").returncode == 2
    fresh = Researcher().refresh(old.id)
    assert [(s.text, s.accepted) for s in fresh.statements[:2]] == [
        (MENDED, None),
        (old.statements[1].text, "Seen."),
    ]
    fish = docs / "fish.md"
    fish.write_text(fish.read_text().replace("2019", "2020"))
    assert Researcher().refresh(fresh.id).statements[1].accepted is None


def test_an_edited_run_is_not_written_over_by_going_on(store, edit):
    cut = {"status": "partial", "problems": [Problem(kind="cut_off", message="It was cut off.")]}
    old = reports.stored(store, reports.written().model_copy(update=cut))
    new = edit(old, "s2", MENDED)
    with pytest.raises(CitewellError, match="has been edited"):
        Researcher().resume(old.id)
    assert store.report(old.id) == new


def test_code_stays_code_whatever_is_typed_around_it():
    runs = [Run("Set "), Run("work_mem", "code"), Run(" to 4 MB.")]
    assert restyled(runs, "Set work_mem to 8 MB.")[1] == runs[1]
    chance = random.Random(17)
    for _ in range(200):
        text = "".join(chance.choices("Set work_m4*`[ ", k=chance.randint(1, 30)))
        assert text_of(restyled(runs, text)) == text
