"""Collections: named sets of a key's uploads. In each, one name stands for one file."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, unquote

import sqlalchemy as sa

from citewell.domain.documents import COLLECTION, Frozen
from citewell.domain.errors import ConflictError, NotFoundError, UsageError
from citewell.store.database import Database, take_turn
from citewell.store.tables import collection_files as files
from citewell.store.tables import collections, uploads
from citewell.store.uploads import TURN

MOST_PER_KEY = 200


class CollectionFile(Frozen):
    upload: str
    name: str
    size: int
    added_at: datetime


class Collection(Frozen):
    id: str
    name: str
    files: list[CollectionFile]


class Collections:
    """Wherever an `owner` is given, a collection may be called by its id or by its name."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, owner: str, name: str, upload_ids: Sequence[str]) -> Collection:
        new = secrets.token_hex(8)

        def work(connection: sa.Connection) -> None:
            take_turn(connection, TURN)
            held = _names(connection, owner)
            if new in held:  # the connection dropped after the commit
                return
            if len(held) >= MOST_PER_KEY:
                raise UsageError(f"A key may hold {MOST_PER_KEY} collections. Delete one.")
            _require_free(name, held)
            row = {"id": new, "owner": owner, "name": name, "created_at": datetime.now(UTC)}
            connection.execute(collections.insert().values(row))
            _add(connection, owner, new, upload_ids)

        self._database.run(work)
        return self.get(owner, new)

    def change(
        self,
        owner: str,
        called: str,
        name: str | None = None,
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
    ) -> Collection:
        """All of it or none. An added upload takes the place of the file that has its name."""

        def work(connection: sa.Connection) -> str:
            take_turn(connection, TURN)
            held = _names(connection, owner)
            own = _find(called, held)
            renamed = name or held[own]
            if renamed != held.pop(own):
                _require_free(renamed, held)
            revising = collections.update().where(collections.c.id == own)
            connection.execute(revising.values(name=renamed, revision=collections.c.revision + 1))
            for each in dict.fromkeys(remove):
                meant = (files.c.upload_id == each) | (files.c.name == each)
                removing = files.delete().where(files.c.collection_id == own, meant)
                if not connection.execute(removing).rowcount:
                    raise NotFoundError(f"The collection has no file {each!r}.")
            _add(connection, owner, own, add)
            return own

        return self.get(owner, self._database.run(work))

    def delete(self, owner: str, called: str) -> str:
        """Gives its id. Its uploads stay."""

        def work(connection: sa.Connection) -> str:
            take_turn(connection, TURN)
            own = _find(called, _names(connection, owner))
            connection.execute(collections.delete().where(collections.c.id == own))
            return own

        return self._database.run(work)

    def all(self, owner: str) -> list[Collection]:
        """By name."""
        return sorted(self._listed(collections.c.owner == owner), key=lambda c: c.name.casefold())

    def get(self, owner: str, called: str) -> Collection:
        held = self._database.run(lambda connection: _names(connection, owner))
        if found := self.by_id(_find(called, held)):
            return found
        raise _missing(called)

    def by_id(self, collection_id: str) -> Collection | None:
        return next(iter(self._listed(collections.c.id == collection_id)), None)

    def upload_at(self, url: str) -> str | None:
        """The id of the upload that a collection now has at this URL."""
        own, _, name = url.removeprefix(COLLECTION).partition("/")
        wanted = (files.c.collection_id == own, files.c.name == unquote(name))
        found: str | None = self._database.value(sa.select(files.c.upload_id).where(*wanted))
        return found

    def revisions(self) -> dict[str, int]:
        """Of every key's collections, by id."""
        return dict(self._database.rows(sa.select(collections.c.id, collections.c.revision)))

    def _listed(self, where: sa.ColumnElement[bool]) -> list[Collection]:
        query = sa.select(collections.c.id, collections.c.name.label("title"), uploads.c.size)
        query = query.add_columns(files.c.upload_id, files.c.name, files.c.added_at)
        query = query.select_from(collections.outerjoin(files).outerjoin(uploads)).where(where)
        found: dict[tuple[str, str], list[CollectionFile]] = {}
        for row in self._database.rows(query.order_by(files.c.name)):
            held = found.setdefault((row.id, row.title), [])
            held += [_file(row)] if row.upload_id else []
        return [Collection(id=own, name=name, files=held) for (own, name), held in found.items()]


def url_of(collection_id: str, name: str) -> str:
    """It stays the same when the file is replaced, as the path of a folder's file does."""
    return f"{COLLECTION}{collection_id}/{quote(name)}"


def _add(connection: sa.Connection, owner: str, own: str, upload_ids: Sequence[str]) -> None:
    named: dict[str, str] = {}
    for upload_id in dict.fromkeys(upload_ids):
        query = sa.select(uploads.c.name).where(uploads.c.owner == owner, uploads.c.id == upload_id)
        if (name := connection.scalar(query)) is None:
            raise NotFoundError(f"There is no upload {upload_id!r}.")
        if named.setdefault(name, upload_id) != upload_id:
            raise UsageError(f"Two of the files are called {name}. Rename one, or add only one.")
        place = (files.c.collection_id == own, files.c.name == name)
        if connection.scalar(sa.select(files.c.upload_id).where(*place)) != upload_id:
            connection.execute(files.delete().where(*place))
            row = {"collection_id": own, "name": name, "upload_id": upload_id}
            connection.execute(files.insert().values(added_at=datetime.now(UTC), **row))


def _file(row: Any) -> CollectionFile:
    added_at = row.added_at.replace(tzinfo=UTC)
    return CollectionFile(upload=row.upload_id, name=row.name, size=row.size, added_at=added_at)


def _names(connection: sa.Connection, owner: str) -> dict[str, str]:
    query = sa.select(collections.c.id, collections.c.name).where(collections.c.owner == owner)
    return {row.id: row.name for row in connection.execute(query)}


def _find(called: str, held: dict[str, str]) -> str:
    if called in held:
        return called
    found = [own for own, name in held.items() if name.casefold() == called.strip().casefold()]
    if len(found) > 1:  # one was handed over from another key
        raise UsageError(f"Several collections are called {called!r}. Give its id, or rename one.")
    if not found:
        raise _missing(called)
    return found[0]


def _require_free(name: str, held: dict[str, str]) -> None:
    if name.casefold() in map(str.casefold, held.values()):
        raise ConflictError(f"There is a collection called {name!r} already. Choose another name.")


def _missing(called: str) -> NotFoundError:
    return NotFoundError(f"There is no collection {called!r}.")
