"""The routes for watches, on a server without a worker."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from standins.deployment import Client

from citewell.domain.events import Finished
from citewell.domain.options import Options
from citewell.domain.report import Change, Report
from citewell.store.keys import Limits
from citewell.store.record import RunRecord
from citewell.store.runs import Served, Store


@pytest.fixture(scope="module")
def deployed(launch, new_database, shared_model, tmp_path_factory):
    url, home = new_database(), tmp_path_factory.mktemp("home")
    arguments = ("serve", "--no-worker", "--port", 0)
    server = launch(
        *arguments, CITEWELL_DATABASE_URL=url, CITEWELL_HOME=home, **shared_model.variables
    )
    address = server.client().url
    with closing(Store(home, url or None)) as store:
        yield address, store
    assert "Traceback" not in server.log


class User(Client):
    def __init__(self, address, store):
        self.key, secret = store.keys.create("ada", Limits())
        super().__init__(address, secret)
        self.store = store

    def run(self, status="done", changes=(), **options):
        options = Options(**options)
        run_id = self.store.create("Why?", options, served=Served(self.key))
        found = [Change(change=kind) for kind in changes]
        report = Report(id=run_id, question="Why?", status=status, kind=options.kind, changes=found)
        RunRecord(self.store, run_id, lambda event: None).emit(Finished(report=report))
        return run_id

    def watch(self, run, every="7d", **caps):
        return self.post(f"/api/research/{run}/watch", json={"every": every, **caps})

    def watches(self):
        return self.get("/api/watches").json()


@pytest.fixture
def ada(deployed):
    with User(*deployed) as user:
        yield user


def test_any_run_of_the_chain_changes_and_stops_the_watch(ada):
    run = ada.run()
    watch = ada.watch(run, "1 week").json()
    first = datetime.fromisoformat(watch.pop("next_at"))
    assert abs(first - datetime.now(UTC) - timedelta(days=7)) < timedelta(hours=1)
    assert {name: value for name, value in watch.items() if value is not None} == {
        **{"run": run, "question": "Why?", "every": "7d", "failures": 0, "max_tokens": 100_000}
    }
    newer = ada.run(refreshes=ada.run(refreshes=run))
    ada.watch(newer, max_cost=0.5, max_tokens=9000)
    changed = ada.watch(newer, "24h").json()
    assert ada.watches() == [changed]
    terms = [changed[name] for name in ("run", "latest", "every", "max_cost", "max_tokens")]
    assert terms == [run, newer, "1d", 0.5, 9000]
    assert datetime.fromisoformat(changed["next_at"]) == first - timedelta(days=6)
    stops = [ada.delete(f"/api/research/{newer}/watch").status_code for _ in range(2)]
    assert stops == [204, 404] and ada.watches() == []


def test_history_shows_what_is_watched_and_what_changed(ada):
    other, run = ada.run(), ada.run()
    quiet = ada.run(refreshes=run, changes=["confirmed", "unreachable"])
    moved = ada.run(refreshes=quiet, changes=["confirmed", "changed", "new"])
    failed = ada.run("failed", refreshes=moved)
    ada.watch(quiet)
    listed = ada.get("/api/research").json()["runs"]
    assert {r["id"]: (r["previous"], r["watched"], r["changed"]) for r in listed} == {
        other: (None, False, None),
        run: (None, True, None),
        quiet: (run, True, 0),
        moved: (quiet, True, 2),
        failed: (moved, True, None),
    }


def test_a_watch_outlives_all_but_the_last_of_its_results(ada):
    first = ada.run()
    second = ada.run(refreshes=first)
    third = ada.run(refreshes=second)
    ada.run("failed", refreshes=third)
    ada.watch(first)
    for deleted, left in ((second, [first]), (first, [third]), (third, [])):
        assert ada.delete(f"/api/research/{deleted}").status_code == 204
        assert [watch["run"] for watch in ada.watches()] == left


def test_a_watch_is_its_keys_alone_and_ends_with_it(ada, deployed):
    run = ada.run()
    ada.watch(run)
    with User(*deployed) as bob:
        assert bob.watch(run).status_code == 404 and bob.watches() == []
        assert bob.delete(f"/api/research/{run}/watch").status_code == 404
    assert ada.store.summary(run).watched
    ada.store.keys.revoke(ada.key)
    assert not ada.store.summary(run).watched


def test_what_cannot_be_watched_is_refused_with_the_reason(ada):
    run, unpriced = ada.run(), ada.run(models={"research": "openai:home-made"})
    for reply, status, words in (
        (ada.watch(run, "often"), 422, "such as 30m"),
        (ada.watch(run, "5s"), 422, "from 1 minute"),
        (ada.watch(run, max_cost=0), 422, "max_cost"),
        (ada.watch(run, webhook="https://hooks.example/x"), 422, "webhook"),
        (ada.watch(unpriced, max_cost=1), 422, "price"),
        (ada.watch(unpriced, max_tokens=10), 422, "too low"),
        (ada.watch(ada.run(audit="report.md")), 422, "is a check"),
        (ada.watch(ada.run("failed")), 409, "once it has a result"),
    ):
        assert reply.status_code == status and words in reply.json()["detail"]
    assert ada.watches() == []


def test_the_list_is_paged_by_groups_and_a_group_by_runs(ada):
    first, other = ada.run(), ada.run()
    second = ada.run(refreshes=first, changes=["new"])

    def page(**query):
        return ada.get("/api/research", params={"limit": 1, **query}).json()

    top = page(grouped=True, q="WHY")
    [head] = top["runs"]
    assert [head[name] for name in ("id", "group", "group_size")] == [second, first, 2]
    rest = page(grouped=True, after=top["next"])
    assert ([run["id"] for run in rest["runs"]], rest["next"]) == ([other], None)
    assert [run["id"] for run in page(group=second, after=second)["runs"]] == [first]
    for wrong in ({"group": first}, {"after": first}):
        assert ada.get("/api/research", params={"grouped": True, **wrong}).status_code == 422
