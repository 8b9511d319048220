"""Uploads and collections in the store, and what deleting them leaves."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from standins.leftovers import holding, size_of

from citewell.domain.documents import Document
from citewell.domain.errors import ConflictError, NotFoundError, UsageError
from citewell.domain.options import Options
from citewell.service import deleting
from citewell.sources.collection import CollectionIndexes
from citewell.store import compacting, tables
from citewell.store.collections import Collections
from citewell.store.database import postgres_url
from citewell.store.outbox import Outbox
from citewell.store.runs import Served, Store
from citewell.store.uploads import Uploads

MARKER = "zq7marker"
LARGE = random.Random(1).randbytes(3_000_000) + MARKER.encode()


def text(words):
    return Document(url="", title="Terms", text=words)


@pytest.fixture
def store(new_database, tmp_path):
    with closing(Store(tmp_path / "home", new_database() or None)) as opened:
        yield opened


def stored_bytes(store):
    return store.database.value(sa.select(sa.func.sum(sa.func.length(tables.parts.c.data)))) or 0


def test_the_same_bytes_are_stored_once_and_go_with_their_last_upload(store):
    uploads = Uploads(store.database)
    with ThreadPoolExecutor(4) as pool:
        sent = pool.map(lambda _: uploads.add("ada", "a.pdf", LARGE, text("One.")).id, range(4))
        [first] = set(sent)
    renamed = uploads.add("ada", "b.pdf", LARGE, text("One."))
    theirs = uploads.add("bob", "a.pdf", LARGE, text("One."))
    assert [upload.id for upload in uploads.all("ada")] == [renamed.id, first]
    assert len(LARGE) < stored_bytes(store) < len(LARGE) + 5000

    with pytest.raises(NotFoundError):
        uploads.delete("bob", first)
    for each in (first, renamed.id):
        uploads.delete("ada", each)
    assert uploads.file(theirs.id) == ("a.pdf", LARGE)
    assert uploads.document("bob", theirs.id).url == f"upload:{theirs.id}/a.pdf"
    uploads.delete("bob", theirs.id)
    assert stored_bytes(store) == 0


def test_a_change_to_a_collection_is_whole_or_not_at_all(store):
    uploads, collections = Uploads(store.database), Collections(store.database)
    old, new, other = (
        uploads.add("ada", name, data, text("One.")).id
        for name, data in (("a.md", b"1"), ("a.md", b"2"), ("b.md", b"3"))
    )
    made = collections.create("ada", "Leases", [old, other])
    with pytest.raises(ConflictError, match="already"):
        collections.create("ada", "LEASES", [])
    with pytest.raises(UsageError, match=r"Two of the files are called a\.md"):
        collections.change("ada", "leases", "Renamed", add=[new, old], remove=["b.md"])
    with pytest.raises(NotFoundError, match="no upload"):
        collections.create("bob", "Leases", [old])
    with pytest.raises(NotFoundError, match="no collection"):
        collections.get("bob", made.id)
    assert collections.all("ada") == [made] and collections.all("bob") == []

    changed = collections.change("ada", made.id, "Deeds", add=[new], remove=["b.md"])
    assert (changed.name, [file.upload for file in changed.files]) == ("Deeds", [new])
    uploads.delete("ada", new)
    assert collections.get("ada", "deeds").files == []


def test_uploads_of_an_earlier_release_open_and_its_free_pages_are_wiped(new_database, tmp_path):
    url = new_database()
    engine = sa.create_engine(postgres_url(url) if url else f"sqlite:///{tmp_path}/citewell.db")
    kept, read = LARGE[:-9], text("Café “terms”.").model_dump(mode="json")
    with engine.begin() as connection:
        if not url:
            connection.exec_driver_sql("PRAGMA secure_delete = OFF")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "citewell.store:migrations")
        command.upgrade(config, "0001")
        old = sa.Table("uploads", sa.MetaData(), autoload_with=connection)
        for day, (own, data) in enumerate({"a1": kept, "a2": kept, "gone": LARGE * 3}.items(), 1):
            row = {"id": own, "owner": "", "name": "a b.pdf", "size": len(data), "data": data}
            made = datetime(2025, 1, day, tzinfo=UTC)
            connection.execute(old.insert().values(created_at=made, document=read, **row))
        connection.execute(old.delete().where(old.c.id == "gone"))
    engine.dispose()
    assert url or holding(MARKER, tmp_path) == ["citewell.db"]

    with closing(Store(tmp_path, url or None)) as store:
        uploads = Uploads(store.database)
        assert uploads.file("a1") == uploads.file("a2") == ("a b.pdf", kept)
        document = uploads.document("", "a1")
        assert (document.url, document.text) == ("upload:a1/a%20b.pdf", "Café “terms”.")
        assert uploads.add("", "a b.pdf", kept, document).id == "a2"
        run = store.create("Why?", Options(), [document], Served(""))
        assert [upload.id for upload in deleting.uploads_of(store, run)] == ["a1"]
        assert holding(MARKER, tmp_path) == [] and size_of(tmp_path, "citewell.db*") < 4_000_000


@pytest.mark.parametrize("most_rewritten", [0, compacting.MOST_REWRITTEN_BYTES])
def test_deleting_a_run_gives_back_the_space_of_small_and_large_stores(
    tmp_path, monkeypatch, most_rewritten
):
    monkeypatch.setattr(compacting, "MOST_REWRITTEN_BYTES", most_rewritten)
    with closing(Store(home := tmp_path / "home")) as store:
        uploads = Uploads(store.database)
        upload = uploads.add("", "a.pdf", LARGE, text(f"{MARKER} " * 100_000))
        first, second = (
            store.create("Why?", Options(), [uploads.document("", upload.id)], Served(""))
            for _ in range(2)
        )
        waiting = f'{{"text": "{MARKER}", "data": {{"run": "{first}", "refresh": "{second}"}}}}'
        store.database.run(lambda connection: Outbox(store.database).add(connection, waiting))
        (home / "locks").mkdir()
        (home / "locks" / "0123456789ab").touch()  # as an earlier release left one for each run

        [stays] = deleting.delete_run(store, first, with_uploads=True)
        assert stays.runs == [second] and MARKER in store.documents(second)[upload.url].text
        assert len(store.database.rows(tables.messages.select())) == 1
        assert deleting.delete_run(store, second, with_uploads=True) == []
        assert holding(MARKER, home) == [] and size_of(home, "citewell.db*") < 400_000
        assert list((home / "locks").iterdir()) == []


def test_a_reader_that_holds_the_log_is_reported(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(compacting, "READERS_SECONDS", 0)
    with (
        closing(Store(tmp_path)) as store,
        closing(sqlite3.connect(tmp_path / "citewell.db")) as db,
    ):
        upload = Uploads(store.database).add("", "a.md", MARKER.encode(), text(MARKER))
        db.executescript("BEGIN; SELECT count(*) FROM parts")
        deleting.delete_upload(store, "", upload.id)
        assert "Another program is reading" in caplog.text and holding(MARKER, tmp_path)
        db.rollback()
        store.database.compact()
        assert holding(MARKER, tmp_path) == []


def test_a_file_is_indexed_once_and_leaves_no_word_in_another_machines_index(store, tmp_path):
    uploads, collections = Uploads(store.database), Collections(store.database)
    said = {"a.md": f"The rent is {MARKER} pounds.", "b.md": "The term is five years."}
    ids = [uploads.add("", name, words.encode(), text(words)).id for name, words in said.items()]
    made, elsewhere, steps = collections.create("", "Leases", ids), tmp_path / "elsewhere", []
    for _ in range(2):
        indexes = CollectionIndexes(elsewhere, store.database)
        assert indexes.open(made.id).fill(lambda *step: steps.append(step)) == []
    assert steps == [("Indexing Leases", done, 2) for done in range(3)]
    index, pruned = indexes.open(made.id).index, {}
    index.add_label_vectors("model", [MARKER], np.ones((1, 4)))
    indexes.prune(pruned)
    assert index.matches(MARKER) and holding(MARKER, elsewhere)

    deleting.delete_upload(store, "", ids[0])
    indexes.prune(pruned)
    assert holding(MARKER, tmp_path) == [] and index.matches("five years")
    deleting.delete_collection(store, "", "Leases")
    indexes.prune(pruned)
    assert list((elsewhere / "indexes" / "collections").iterdir()) == []
    assert [upload.name for upload in uploads.all("")] == ["b.md"]
