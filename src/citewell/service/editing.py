"""Edits that clients make. They are checked in the server, since a person waits for each."""

import asyncio
from functools import partial

from citewell.domain.report import Report
from citewell.jobs.editing.editor import Editor, Request
from citewell.service import requests
from citewell.service.actions import Service
from citewell.store.record import Record

NO_KEY = "a user of this server"


def edit(service: Service, owner: str, run_id: str, request: requests.Editing) -> Report:
    store, editor = service.store, _editor(service, owner, run_id)
    change = Request(request.statement, request.text, request.remove, request.accept)
    try:
        return asyncio.run(editor.edit(run_id, change, request.revision))
    finally:
        if (spent := editor.record.usage).model_calls:
            store.database.run(lambda connection: store.keys.charge(connection, owner, spent))


def undo(service: Service, owner: str, run_id: str, revision: int | None) -> Report:
    return _editor(service, owner, run_id).undo(run_id, revision)


def _editor(service: Service, owner: str, run_id: str) -> Editor:
    store = service.store
    store.summary(run_id, owner)
    by = next((key.name for key in store.keys.all() if key.id == owner), NO_KEY)
    # A key that has spent its day's allowance can still edit, with the local checker alone.
    overspent = store.database.run(partial(store.keys.overspent, owner=owner, searching=False))
    models = {} if overspent else store.options(run_id).models
    opening = partial(service.capabilities.wiring.open_judge, models)
    return Editor(store, by, Record(lambda _: None), opening)
