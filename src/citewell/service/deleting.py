"""Deleting runs, uploads and collections, so that their text is gone and so is the space."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from citewell.domain.errors import NotFoundError
from citewell.net import cache
from citewell.sources.collection import CollectionIndexes
from citewell.sources.index_files import erase_folder
from citewell.store import run_locks
from citewell.store.collections import Collections
from citewell.store.runs import Store
from citewell.store.tables import documents, messages, runs
from citewell.store.uploads import Uploads
from citewell.store.uses import UsedUpload, used_uploads

PASTED = "pasted report.md"  # the name of the upload that holds a report pasted for a check


class UploadOfRun(UsedUpload):
    """Its `runs` are the others that use it."""

    @property
    def shared(self) -> bool:
        return bool(self.runs or self.collections)


def uploads_of(store: Store, run_id: str) -> list[UploadOfRun]:
    """Those that the run has read or checked, and that are still stored."""
    owner = store.database.value(sa.select(runs.c.owner).where(runs.c.id == run_id))
    return [
        UploadOfRun.model_validate(dict(upload) | {"runs": sorted({*upload.runs} - {run_id})})
        for upload in used_uploads(store.database, owner or "")
        if run_id in upload.runs
    ]


def delete_run(store: Store, run_id: str, with_uploads: bool = False) -> list[UploadOfRun]:
    """Gives the run's uploads that stay. One that another run or a collection uses always does."""
    database, folders = store.database, store.options(run_id).docs
    found = database.rows(sa.select(runs.c.owner, runs.c.leg).where(runs.c.id == run_id))
    if not found:
        raise NotFoundError(f"There is no run {run_id!r}.")
    [(owner, served)] = found
    own = uploads_of(store, run_id)
    details = (documents.c.details[name].as_string() for name in ("url", "file_sha256"))
    read = database.rows(sa.select(*details).where(documents.c.run_id == run_id))

    store.delete(run_id)
    going = [u for u in own if not u.shared and (with_uploads or u.name == PASTED)]
    _delete_uploads(store, owner, [upload.id for upload in going])
    _drop_messages(store, run_id)
    database.compact()

    cache.forget_pages(store.home, {mark for marks in read for mark in marks if mark})
    run_locks.sweep(store.home, database)
    if folders:
        named = database.rows(sa.select(runs.c.options["docs"]))
        in_use = {folder for (others,) in named for folder in others or ()}
        for folder in folders:
            # A server's folders are its operator's, whose other users will search them.
            erase_folder(Path(folder), store.home, wholly=not served and folder not in in_use)
    return [upload for upload in own if upload not in going]


def delete_upload(store: Store, owner: str, upload_id: str) -> None:
    Uploads(store.database).delete(owner, upload_id)
    store.database.compact()
    prune_indexes(store)


def delete_collection(store: Store, owner: str, called: str, with_uploads: bool = False) -> None:
    """`with_uploads` deletes too those of its files that no other collection has."""
    collections = Collections(store.database)
    collection = collections.get(owner, called)
    collections.delete(owner, collection.id)
    elsewhere = {file.upload for other in collections.all(owner) for file in other.files}
    if with_uploads:
        _delete_uploads(store, owner, {file.upload for file in collection.files} - elsewhere)
    store.database.compact()
    prune_indexes(store)


def prune_indexes(store: Store) -> None:
    """At once on this machine. The others follow by themselves: see `indexing.py`."""
    CollectionIndexes(store.home, store.database).prune({})


def _delete_uploads(store: Store, owner: str, upload_ids: Iterable[str]) -> None:
    for upload_id in upload_ids:
        with suppress(NotFoundError):  # another request has just deleted it
            Uploads(store.database).delete(owner, upload_id)


def _drop_messages(store: Store, run_id: str) -> None:
    """Those that still wait for the webhook quote the run."""
    waiting = sa.select(messages.c.id, messages.c.body).where(messages.c.body.contains(run_id))
    for message_id, body in store.database.rows(waiting):
        about = json.loads(body)["data"]
        if (about.get("refresh") or about.get("run")) == run_id:
            store.database.change(messages.delete().where(messages.c.id == message_id))
