"""Deleting one run of a group breaks no other, whether that is finished, queued or resumed."""

import asyncio
from contextlib import closing

import pytest
from standins import world

from citewell import Researcher
from citewell.report import formats
from citewell.researcher.wiring import Wiring, load_settings
from citewell.service import requests
from citewell.service.actions import Service
from citewell.service.attempts import Attempts
from citewell.service.capabilities import Capabilities
from citewell.service.watching import actions
from citewell.service.watching.watcher import Watcher
from citewell.store.runs import Store
from citewell.store.tables import baseline_documents, baselines, watches


@pytest.fixture
def service(new_database, tmp_path, monkeypatch):
    if url := new_database():
        monkeypatch.setenv("CITEWELL_DATABASE_URL", url)
    (tmp_path / "notes").mkdir()
    says(tmp_path, 412)
    settings = load_settings()
    capabilities = Capabilities(Wiring(settings), model="none", docs=[str(tmp_path / "notes")])
    with closing(Store.of(settings)) as store:
        yield Service(capabilities, store, lambda run_id: None)


def says(tmp_path, figure):
    text = "\n\n".join(world.PLANT).replace("412", str(figure))
    (tmp_path / "notes" / "plant.md").write_text(f"Output: {figure}\n\n{text}")


def worked(service, run_id):
    for attempt in service.queue.undispatched():
        asyncio.run(Attempts(service.capabilities, service.store, "worker").work(*attempt))
    report = service.store.report(run_id)
    assert report.status == "done", report.problems
    return report


def copies(service):
    return [len(service.store.database.rows(t.select())) for t in (baselines, baseline_documents)]


def test_a_watch_and_its_refreshes_outlive_each_run_before_them(service, tmp_path):
    store, watcher = service.store, Watcher(service)
    first = service.research("", requests.Research(topic=world.QUESTION, depth="quick"))
    worked(service, first)
    actions.start(service.capabilities, store, "", first, actions.Watching(every="1d"))
    says(tmp_path, 388)
    store.database.change(watches.update().values(next_at=0))
    watcher.tick()
    queued = actions.listed(store, "")[0].refreshing
    service.delete("", first)
    assert copies(service) == [1, 1]
    report = worked(service, queued)
    change = next(c for c in report.changes if c.real and "412 giga" in c.before.text)
    assert "388" in change.after.text and report.previous == first and copies(service) == [0, 0]
    watcher.tick()
    [watch] = actions.listed(store, "")
    assert (watch.run, watch.last_outcome) == (queued, "changed")
    assert store.summary(queued).scheduled

    for suffix in (".html", ".md", ".zip"):
        formats.save(report, tmp_path / f"run{suffix}", store.documents)
    assert "412 giga" in (tmp_path / "run.md").read_text("utf-8")
    assert Researcher(model="none").check(tmp_path / "run.zip", offline=True).problems == []

    resumed, dropped = (service.refresh("", queued, requests.Spending(), None) for _ in range(2))
    service.cancel("", dropped)
    service.cancel("", resumed)
    service.delete("", queued)
    service.delete("", dropped)
    assert copies(service) == [1, 1]
    service.retry("", resumed, requests.Spending())
    assert {change.change for change in worked(service, resumed).changes} == {"confirmed"}


def test_a_table_is_extended_and_refreshed_after_its_deletion(service):
    asked = requests.Tabling(topic="Output", columns=["output:number"], per_document=True)
    table = worked(service, service.table("", asked)).id
    wider = service.extend("", table, requests.Extending(columns=["owner"]), None)
    fresh = service.refresh("", table, requests.Spending(), None)
    service.delete("", table)
    [row] = worked(service, wider).table.rows
    assert ([cell.value for cell in row.cells["output"]], "owner" in row.cells) == ([412], True)
    assert {change.change for change in worked(service, fresh).changes} == {"confirmed"}
    assert [run.group_size for run in service.grouped("", "", 10, "")[0]] == [2]
    assert copies(service) == [0, 0]
