"""What a release stored opens, whole, in every later one. The files in `released` never change."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from standins import world

from citewell import Researcher
from citewell.report import formats
from citewell.store.runs import Store

FORMAT_1 = Path(__file__).parent / "released" / "format-1"


@pytest.fixture
def runs(tmp_path):
    """Each run's result as that release printed it, by what kind of run it is."""
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home" / "citewell.db")) as database:
        database.executescript((FORMAT_1 / "citewell.sql").read_text("utf-8"))
    return json.loads((FORMAT_1 / "results.json").read_text("utf-8"))


def holds(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_runs_and_their_sources_open(runs, tmp_path):
    with closing(Store(tmp_path / "home")) as store:
        for then in runs.values():
            report = store.report(then["id"])
            assert holds(report.model_dump(mode="json"), then) and report.statements
            for quote in (quote for statement in report.statements for quote in statement.quotes):
                assert (
                    store.source_text(report.id, quote.source)[quote.start : quote.end]
                    == quote.text
                )


def test_a_paused_run_resumes_with_only_the_writer_and_the_judge_left_to_call(runs, model):
    standin = model(world.script())
    report = Researcher().resume(runs["paused"]["id"])
    assert (report.status, [c.fields for c in standin.calls]) == ("done", [set(), {"verdicts"}])
    assert [statement.verdict for statement in report.statements] == ["supported"] * 2


@pytest.mark.parametrize("kind", ["report", "table"])
def test_a_run_can_be_refreshed(runs, model, kind):
    model(world.script())
    new = Researcher().refresh(runs[kind]["id"])
    # Their sources are uploads, of which there is no new version.
    assert {change.change for change in new.changes} == {"unreachable"}
    assert [s.text for s in new.statements] == [s["text"] for s in runs[kind]["statements"]]


@pytest.mark.parametrize("kind", ["report", "table", "paused"])
def test_a_run_is_exported_in_every_format_and_its_bundle_holds(runs, kind, reword, tmp_path):
    reword()
    with closing(Store(tmp_path / "home")) as store:
        stored = store.report(runs[kind]["id"])
        for suffix in formats.available():
            formats.save(stored, tmp_path / f"run{suffix}", store.documents)
    assert (tmp_path / "run.md").read_text("utf-8") == runs[kind]["markdown"]
    saved = json.loads((tmp_path / "run.json").read_text("utf-8"))
    assert holds(saved, runs[kind])
    assert [s["id"] for s in saved["statements"]] == [
        f"s{n + 1}" for n in range(len(stored.statements))
    ]
    page = (tmp_path / "run.html").read_text("utf-8")
    assert all(f'data-s="{n}"' in page for n in range(len(stored.statements)))
    assert Researcher(model="none").check(tmp_path / "run.zip", offline=True).problems == []


def test_a_bundle_verifies(reword):
    reword()
    report = Researcher(model="none").check(FORMAT_1 / "bundle.zip", offline=True)
    assert report.problems == []
    assert report.status == "done" and {s.verdict for s in report.statements} == {"supported"}


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("run-*.zip")), ids=lambda path: path.stem)
def test_the_bundle_of_each_kind_of_run_holds(path, reword):
    reword()
    assert Researcher(model="none").check(path, offline=True).problems == []
