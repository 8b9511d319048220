"""Watches from turn to turn, over real refreshes, without the scheduler."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from standins import world
from standins.server import Reply
from standins.world import QUESTION

from citewell.domain.report import Problem, Usage
from citewell.jobs.interrupted import stopped
from citewell.researcher.wiring import Wiring, load_settings
from citewell.service import requests
from citewell.service.actions import Service
from citewell.service.attempts import Attempts
from citewell.service.capabilities import Capabilities
from citewell.service.watching import actions
from citewell.service.watching.watcher import Watcher
from citewell.store.keys import Limits
from citewell.store.runs import Store
from citewell.store.tables import runs, watches

WEEK = 7 * 86_400


class Watched:
    """A watched run on one page, which says what `page` holds or answers with that status."""

    def __init__(self, store, serve):
        self.store, self.page = store, world.html("plant")
        self.url = serve(lambda request: self._reply()).url + "/plant"

    def _reply(self):
        return Reply("Sorry.", self.page) if isinstance(self.page, int) else Reply(self.page)

    def start(self, owner="", docs=None, model="none", **caps):
        sources = {"docs": [str(docs)]} if docs else {"urls": [self.url]}
        self.capabilities = Capabilities(Wiring(load_settings()), model=model, **sources)
        self.service = Service(self.capabilities, self.store, lambda run_id: None)
        self.watcher = Watcher(self.service)
        self.run = self.service.research(owner, requests.Research(topic=QUESTION, depth="quick"))
        self.work()
        report = self.store.report(self.run)
        assert report.status == "done", report.problems
        request = actions.Watching(every="7d", **caps)
        return actions.start(self.capabilities, self.store, owner, self.run, request)

    def says(self, figure):
        self.page = world.html("plant").replace("412", str(figure))

    def work(self):
        for attempt in self.service.queue.undispatched():
            asyncio.run(Attempts(self.capabilities, self.store, "worker").work(*attempt))

    def begin(self, weeks=1):
        earlier = watches.c.next_at - weeks * WEEK
        self.store.database.change(watches.update().values(next_at=earlier))
        self.watcher.tick()
        return self.watch.refreshing

    def turn(self, meanwhile=None):
        refresh = self.begin()
        self.work()
        if meanwhile:
            meanwhile(refresh)
        self.watcher.tick()
        return self.watch.last_outcome

    def fail(self):
        report = self.store.report(self.begin())
        self.service.queue.stop(stopped(report, "failed", "The model's key is wrong."))
        self.watcher.tick()
        return self.watch.last_outcome

    def cut_short(self, status, kind, run_id):
        ending = {"status": status, "problems": [Problem(kind=kind, message="It ran out.")]}
        report = self.store.report(run_id).model_copy(update=ending).model_dump(mode="json")
        own = runs.update().where(runs.c.id == run_id)
        self.store.database.change(own.values(status=status, report=report))

    @property
    def watch(self):
        [watch] = actions.listed(self.store, None)
        return watch


@pytest.fixture
def watched(slack, serve, monkeypatch):
    monkeypatch.setenv("CITEWELL_ALLOW_HOSTS", "127.0.0.1")
    with closing(Store.of(load_settings())) as store:
        yield Watched(store, serve)


def kinds(slack):
    return [message["type"] for message in slack.posted]


def test_each_change_is_announced_once_within_the_caps(watched, slack, model):
    model(world.script())
    watched.start(model="openai:gpt-4o-mini", max_cost=0.25)
    watched.watcher.tick()
    assert watched.watch.refreshing is None
    assert watched.turn() == "unchanged" and slack.posted == []
    quiet = watched.watch.latest
    options = watched.store.options(quiet)
    assert (options.max_cost, options.max_tokens) == (0.25, 100_000)

    watched.says("388 <b>&lt;!channel&gt;</b>")
    assert watched.turn() == "changed"
    moved = watched.store.summary(watched.watch.latest)
    assert watched.turn() == "unchanged" and (moved.previous, moved.changed) == (quiet, 1)
    [message] = slack.posted
    assert "412" in message["text"] and "388 &lt;!channel&gt;" in message["text"]
    assert (message["data"]["run"], message["data"]["refresh"]) == (watched.run, moved.id)
    assert message["data"]["changes"][0]["quotes"][0]["url"] == watched.url

    watched.page = 403
    assert watched.turn() == "unreachable"
    watched.says("388 <b>&lt;!channel&gt;</b>")
    assert watched.turn() == "unchanged" and len(slack.posted) == 1


def test_a_figure_that_goes_back_and_forth_is_news_each_time(watched):
    watched.start()
    for figure in (388, 412, 388):
        watched.says(figure)
        assert watched.turn() == "changed"


@pytest.mark.parametrize("how", [("partial", "budget"), ("done", "judge_failed")])
def test_a_change_outlasts_an_outage_a_failure_and_a_cut(watched, slack, how):
    watched.start()
    watched.page = 403
    assert (watched.turn(), watched.fail()) == ("unreachable", "failed")
    assert watched.watch.failures == 2 and slack.posted == []
    watched.says(388)
    assert watched.turn(partial(watched.cut_short, *how)) == "changed"
    cut = watched.store.summary(watched.watch.latest)
    assert watched.turn() == "unchanged" and watched.watch.failures == 0
    assert watched.store.summary(watched.watch.latest).previous == cut.previous
    assert kinds(slack) == ["watch.changed"] and "388" in slack.posted[0]["text"]


def test_each_lasting_trouble_is_announced_once(watched, slack):
    watched.start()
    watched.page = 403
    assert [(watched.turn(), len(slack.posted))[1] for _ in range(4)] == [0, 0, 1, 1]
    assert [(watched.fail(), len(slack.posted))[1] for _ in range(4)] == [1, 1, 2, 2]
    problems = [message["data"]["problems"] for message in slack.posted]
    assert problems == [[f"{watched.url} could not be read."], ["The model's key is wrong."]]
    assert (watched.watch.failures, watched.watch.last_problem) == (8, problems[1][0])
    watched.page = 410
    assert [watched.turn(), watched.turn()] == ["changed", "unchanged"]
    assert kinds(slack) == ["watch.failing", "watch.failing", "watch.changed"]


def test_a_refresh_by_hand_joins_the_watch_and_deleting_repeats_nothing(watched, slack):
    watched.start()
    watched.says(388)
    by_hand = watched.service.refresh("", watched.run, requests.Spending(), None)
    watched.work()
    watched.watcher.tick()
    assert watched.turn(watched.store.delete) == "cancelled"
    assert watched.turn() == "unchanged"
    latest = watched.store.summary(watched.watch.latest)
    assert latest.previous == by_hand
    for run_id in (latest.id, by_hand):
        watched.store.delete(run_id)
    assert watched.turn() == "unchanged" and kinds(slack) == ["watch.changed"]
    watched.store.delete(watched.run)
    watched.says(400)
    assert watched.turn() == "changed" and watched.watch.failures == 0


def test_a_folder_that_comes_back_is_searched_again(watched, docs):
    watched.start(docs=docs)
    away = docs.rename(docs.with_name("unmounted"))
    assert watched.turn() == "changed" and "is missing" in watched.watch.last_problem
    away.rename(docs)
    assert watched.turn() == "unchanged"
    assert watched.store.options(watched.watch.latest).docs == [str(docs)]


def test_workers_at_once_make_one_refresh_for_all_missed_turns(watched):
    first = watched.start().next_at
    watched.store.database.change(watches.update().values(next_at=watches.c.next_at - 9 * WEEK))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: Watcher(watched.service).tick(), range(12)))
    assert len(watched.store.summaries()) == 2 and watched.watch.next_at >= first
    under_way = watched.watch.refreshing
    assert watched.begin(weeks=2) == under_way and len(watched.store.summaries()) == 2


def test_a_refresh_waits_for_its_keys_limits(watched):
    keys = watched.store.keys
    key = keys.create("ada", Limits(runs=1, tokens=1000))[0]
    watched.start(key)
    other = watched.service.research(key, requests.Research(topic=QUESTION))
    assert watched.begin() is None and watched.watch.failures == 0
    watched.service.cancel(key, other)
    assert watched.store.summary(watched.begin(), key).previous == watched.run
    watched.service.cancel(key, watched.watch.refreshing)
    watched.store.database.run(lambda c: keys.charge(c, key, Usage(input_tokens=1000)))
    assert watched.begin() is None
    assert (watched.watch.last_outcome, watched.watch.failures) == ("over_limit", 1)
