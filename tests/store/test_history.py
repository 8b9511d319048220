"""Searching the runs, and listing them in groups."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from citewell.domain.errors import NotFoundError, UsageError
from citewell.domain.events import Finished
from citewell.domain.options import Options
from citewell.domain.report import Change, Report
from citewell.store import revisions
from citewell.store.database import postgres_url
from citewell.store.record import RunRecord
from citewell.store.runs import Served, Store
from citewell.store.tables import runs, search_texts

QUESTION = "How much electricity does Marlow Point make, à 100%?"
TITLE = "L'Économie de Łódź"
MARKDOWN = (
    "It made **3,991** gigawatt-hours [1] with C++ on the Straße.\n\n"
    "2024年潮汐发电站的收入增长了。ΟΔΟΣ, Ёлка, बिजली उत्पादन, 전기를, データ."
)


@pytest.fixture(scope="module")
def shared_store(new_database, tmp_path_factory):
    with closing(Store(tmp_path_factory.mktemp("home"), new_database() or None)) as opened:
        yield opened


@pytest.fixture
def store(shared_store):
    shared_store.database.change(runs.delete())
    return shared_store


def made(store, question="Why?", *, owner="", watch=False, changed=0, said=None, **options):
    options = Options(**options)
    run_id = store.create(question, options, served=Served(owner))
    report = Report(id=run_id, question=question, status="done", kind=options.kind, **said or {})
    report = report.model_copy(update={"changes": [Change(change="new")] * changed})
    RunRecord(store, run_id, lambda _: None).emit(Finished(report=report))
    store.database.change(runs.update().where(runs.c.id == run_id).values(scheduled=watch))
    return run_id


def found(store, having, owner=None, **more):
    return [run.id for run in store.summaries(owner, having, **more)]


def heads(store, having="", owner=None):
    return [(run.id, run.group_size) for run in store.grouped(owner, having, 50)[0]]


def test_words_are_found_in_any_order_case_and_script(store):
    run = made(store, QUESTION, said={"title": TITLE, "markdown": MARKDOWN})
    made(store, "Is 1000 a lot?", said={"markdown": "Carbon and 399 others."})
    for having in (
        *("marlow electricity", "ELECTRICITY, marlow", "lectric", "économie", "ECONOMIE lodz"),
        *("e\u0301conomie", "hours giga", "3,991", "c++", "100%", "%", "STRASSE", "οδός", "елка"),
        *("潮汐", "收入 发电", "2024年", "उत्पादन", "전기", "ﾃﾞｰﾀ"),
        *(run, run[:7].upper(), f" {run[:6]} marlow"),
    ):
        assert found(store, having) == [run], having
    for having in ("marlow carbon", "watt", "_", "\\", "' OR 1=1 --", "水电", run[1:]):
        assert found(store, having) == [], having
    with pytest.raises(UsageError, match="at most 200"):
        found(store, "a" * 201)


def test_every_part_of_a_question_still_finds_it(store):
    rng = random.Random(19)
    letters = "abAB  09.,%_+#-'\\?éİßΣς\u0301\xad\u00a0½㎒潮が한बि\u200d😀"
    for _ in range(25):
        question = "".join(rng.choices(letters, k=20))
        run = store.create(question, Options())
        for _ in range(8):
            start = rng.randrange(20)
            part = question[start : start + rng.randint(1, 8)]
            assert run in found(store, part), (question, part)


def test_the_latest_revision_is_searched_and_a_deleted_run_leaves_nothing(store):
    run = made(store, said={"markdown": "Salmon fell."})
    edited = {"revision": 2, "title": "Trout", "markdown": "Eels rose."}
    revisions.add(store, store.report(run).model_copy(update=edited))
    assert (found(store, "salmon"), found(store, "eels trout")) == ([], [run])
    store.delete(run)
    assert store.database.rows(search_texts.select()) == []


def test_an_id_finds_the_run_and_not_the_refresh_that_names_it(store):
    run = made(store)
    made(store, refreshes=run, said={"previous": run, "markdown": f"Since run {run}: nothing."})
    assert heads(store, run) == [(run, 2)]


def test_a_key_sees_only_its_own_runs(store):
    own = made(store, "Tides?", owner="ada")
    other = made(store, "Tides?", owner="bob", refreshes=own)
    assert found(store, "tides", "ada") == found(store, "", "ada", group=own) == [own]
    assert heads(store, "tides", "bob") == [(other, 1)]
    assert found(store, own, "bob") == found(store, "", "bob", group=own) == []


def test_a_group_holds_together_whichever_run_is_deleted(store):
    table = made(store, columns=[])
    wider = made(store, columns=[], extends=table)
    fresh = made(store, columns=[], refreshes=wider)
    store.delete(wider)
    assert heads(store) == [(fresh, 2)]
    store.delete(table)
    last = made(store, columns=[], extends=fresh)
    assert found(store, "", group=fresh) == found(store, "", group=table) == [last, fresh]
    with pytest.raises(NotFoundError):
        made(store, refreshes=table)
    assert heads(store) == [(last, 2)]


def test_a_watch_lifts_its_group_only_with_a_change(store):
    watched, other = made(store), made(store)
    quiet = made(store, refreshes=watched, watch=True)
    assert heads(store) == [(other, 1), (quiet, 2)]
    change = made(store, refreshes=quiet, watch=True, changed=1)
    quiet = made(store, refreshes=change, watch=True)
    assert heads(store) == [(quiet, 4), (other, 1)]
    assert store.grouped(None, "", 1)[0][0].last_change == change
    by_hand = made(store, refreshes=other)
    assert heads(store) == [(by_hand, 2), (quiet, 4)]


def test_pages_hold_each_group_once_through_ties_and_deletions(store):
    firsts = [made(store) for _ in range(7)]
    for run in firsts[::2]:
        made(store, refreshes=run)
    store.database.change(runs.update().values(created_at=datetime(2025, 1, 1, tzinfo=UTC)))
    listed, after = [], ""
    while after is not None:
        page, after = store.grouped(None, "why", 2, after)
        listed += [run.group for run in page]
        store.delete(page[-1].id)
    assert sorted(listed) == sorted(firsts)
    for after in (firsts[0], "-", "9" * 30 + "-a"):
        with pytest.raises(UsageError, match="`next`"):
            store.grouped(None, "", 2, after)


def test_a_page_is_filled_from_far_down_the_list(store):
    wanted = [made(store, "Tides?") for _ in range(2)]
    for _ in range(12):
        made(store)
    [newer], after = store.grouped(None, "tides", 1)
    [older], end = store.grouped(None, "tides", 1, after)
    assert ([older.id, newer.id], end) == (wanted, None)


def test_the_runs_of_the_release_before_are_searched_and_grouped(new_database, tmp_path):
    url = new_database()
    engine = sa.create_engine(postgres_url(url) if url else f"sqlite:///{tmp_path}/citewell.db")
    stored = {
        "first": {"report": {"title": TITLE, "markdown": MARKDOWN + "\0"}},
        "other": {"report": sa.null()},
        "wider": {"options": {"extends": "first"}},
        "daily": {"options": {"refreshes": "deleted"}, "chain": "wider", "idempotency": "x"},
    }
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "citewell.store:migrations")
        command.upgrade(config, "0003")
        then = sa.MetaData()
        then.reflect(connection)
        for day, (run_id, row) in enumerate(stored.items(), 1):
            moment = datetime(2025, 1, day, tzinfo=UTC)
            base = {"id": run_id, "question": "Why?", "status": "done", "options": {}}
            connection.execute(then.tables["runs"].insert().values(created_at=moment, **base | row))
        watch = dict.fromkeys(("id", "chain", "run", "baseline"), "wider") | {"owner": ""}
        watch |= {"every": 60, "max_tokens": 1, "next_at": 0, "streaks": {}, "announced": {}}
        connection.execute(then.tables["watches"].insert().values(seen_until=moment, **watch))
    engine.dispose()

    with closing(Store(tmp_path, url or None)) as store:
        assert heads(store) == [("daily", 3), ("other", 1)]
        assert found(store, "潮汐 economie why") == ["first"]
        assert [run.id for run in store.summaries() if run.scheduled] == ["daily"]
        assert store.summary("wider").extends == "first"


def test_the_runs_of_the_first_release_are_searched(tmp_path):
    released = Path(__file__).parent / "released" / "format-1"
    with closing(sqlite3.connect(tmp_path / "citewell.db")) as database:
        database.executescript((released / "citewell.sql").read_text("utf-8"))
    report = json.loads((released / "results.json").read_text("utf-8"))["report"]
    with closing(Store(tmp_path)) as store:
        assert found(store, "wildlife marlow ELECTRICITY") == [report["id"]]


def test_the_command_searches_and_folds_a_quiet_watch(cli, tmp_path):
    with closing(Store(tmp_path / "home")) as store:
        first, other = made(store, "Économie?"), made(store, "Tides?")
        quiet = [made(store, "Économie?", refreshes=first, watch=True) for _ in range(3)][::-1]

    def ids(*arguments):
        return [line.split()[0] for line in cli("runs", *arguments).stdout.splitlines()]

    lines = cli("runs").stdout.splitlines()
    assert [line.split()[0] for line in lines] == [other, quiet[0], first]
    assert lines[1].endswith("(refresh, 2 more with no change)")
    assert ids("ECONOMIE", "--all") == ids("--group", first[:8]) == [*quiet, first]
    assert [run["id"] for run in json.loads(cli("runs", "--json").stdout)] == [*quiet, other, first]
