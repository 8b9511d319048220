"""Who owns what, who may read it, and what they have spent."""

from contextlib import closing

import pytest

from citewell.domain.documents import Document, sha256
from citewell.domain.errors import ConflictError, NotFoundError, UsageError
from citewell.domain.options import Options
from citewell.domain.report import Usage
from citewell.service import sharing
from citewell.store import ownership, shares, tables
from citewell.store.collections import Collections
from citewell.store.credentials import KEYLESS, lapsed
from citewell.store.keys import Limits, OverLimitError
from citewell.store.record import RunRecord
from citewell.store.runs import Served, Store
from citewell.store.sessions import Sessions
from citewell.store.shares import Shares
from citewell.store.uploads import Uploads
from citewell.store.watches import Watches


@pytest.fixture
def store(tmp_path, new_database):
    with closing(Store(tmp_path / "home", new_database() or None)) as store:
        yield store


def finished(store, owner):
    run = store.create("Why?", Options(), served=Served(owner))
    store.database.change(tables.runs.update().where(tables.runs.c.id == run).values(status="done"))
    return run


def test_all_that_has_an_owner_is_handed_over_and_outlasts_a_new_secret(store):
    database, run = store.database, finished(store, "")
    upload = Uploads(database).add("", "a.txt", b"A.", Document(url="", title="a", text="A."))
    Collections(database).create("", "Filings", [upload.id])
    Watches(database).put(run, run, 60, None, 1000)
    everything = {name: 1 for name, table in tables.metadata.tables.items() if "owner" in table.c}
    assert lapsed(database, {KEYLESS}) == set() and ownership.hidden_runs(database) == 0

    (ada, old), (bob, _) = (store.keys.create(name, Limits()) for name in ("ada", "bob"))
    assert lapsed(database, {KEYLESS, sha256(old)}) == {KEYLESS}
    assert ownership.hidden_runs(database) == 1
    assert ownership.hand_over(database, "", ada) == everything
    assert ownership.holdings(database, "") == {} and ownership.hidden_runs(database) == 0

    new = store.keys.replace(ada)
    assert (store.keys.identify(old), store.keys.identify(new)) == (None, ada)
    assert ownership.holdings(database, ada) == everything
    store.keys.revoke(bob)
    for giver, taker in ((ada, bob), (ada, ada), ("nobody", ada), (ada, "")):
        with pytest.raises(UsageError):
            ownership.hand_over(database, giver, taker)
    store.keys.replace(bob)
    assert ownership.hand_over(database, ada, bob) == everything


def test_a_share_ends_with_its_run_and_a_link_with_its_owners_key(store, monkeypatch):
    ada, bob, *_ = (store.keys.create(name, Limits())[0] for name in ("ada", "Bob", "two", "two"))
    run, held = finished(store, ada), Shares(store.database)
    for name, words in (("ada", "own"), ("two", "2 keys"), ("eve", "No key"), ("", "No key")):
        with pytest.raises(UsageError, match=words):
            sharing.share(store, ada, run, name, "")
    with pytest.raises(NotFoundError):
        sharing.share(store, bob, run, None, "")
    with pytest.raises(ConflictError, match="queued"):
        sharing.share(store, None, store.create("Soon?", Options()), None, "")
    assert sharing.share(store, ada, run, "bob", "") == sharing.share(store, ada, run, bob, "")
    secret = sharing.share(store, ada, run, None, "").secret
    assert held.open_link(secret) == (run, ada) and held.open_link(secret[:-1]) is None
    assert secret not in str(store.database.rows(tables.shares.select()))

    monkeypatch.setattr(shares, "MOST_PER_RUN", 2)
    with pytest.raises(UsageError, match="2 shares"):
        held.by_link(run)
    monkeypatch.setattr(shares, "LINK_REQUESTS", 0)
    with pytest.raises(OverLimitError):
        held.open_link(secret)

    store.keys.revoke(ada)
    assert held.open_link(secret) is None and held.sharer(run, bob) == ada
    store.delete(run)
    assert held.all() == []


def test_searches_count_towards_the_cost_of_a_key_from_an_earlier_release(store):
    key = store.keys.create("ada", Limits())[0]
    earlier = {"requests": 600, "runs": 10, "cost": 0.01, "tokens": None}
    store.database.change(tables.keys.update().values(limits=earlier))
    record = RunRecord(store, store.create("Why?", Options(), served=Served(key)), lambda _: None)
    record.spend(Usage(searches=1))
    record.admit_search()
    record.spend(Usage(searches=1))
    assert dict(store.keys.get(key).today) == {"cost": 0.01, "tokens": 0, "searches": 2}
    with pytest.raises(OverLimitError, match="US dollars"):
        store.create("More?", Options(), served=Served(key))

    store.database.change(tables.keys.update().values(day=tables.keys.c.day - 1))
    assert store.keys.get(key).today.searches == 0
    store.create("The next day?", Options(), served=Served(key))


def test_a_person_is_known_by_issuer_and_subject_and_a_session_by_its_rule(store):
    ada = store.keys.of_person("https://a", "1", "ada@example.org", Limits(cost=5))
    renamed = store.keys.of_person("https://a", "1", "ada@example.com", Limits())
    assert (renamed.id, renamed.name, renamed.limits.cost) == (ada.id, "ada@example.com", 5)
    assert store.keys.of_person("https://b", "1", renamed.name, Limits()).id != ada.id

    sessions = Sessions(store.database)
    live, over = (sessions.start(ada.id, "@example.org", seconds) for seconds in (3600, -1))
    assert sessions.key_of(live, ["@example.org"]) == ada.id
    assert sessions.key_of(live, ["group:staff"]) is sessions.key_of(over, ["@example.org"]) is None
    assert lapsed(store.database, {sha256(live), sha256(over)}) == {sha256(over)}
