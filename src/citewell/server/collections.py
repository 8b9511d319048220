"""The routes for collections."""

from typing import Annotated

from fastapi import Query
from pydantic import AfterValidator, Field

from citewell.server.routing import Id, Owner, Runs, api
from citewell.service import deleting
from citewell.service.requests import Name, RequestBody
from citewell.store.collections import Collection
from citewell.store.uploads import MOST_PER_KEY

router = api()


def _tidy(name: str) -> str:
    name = " ".join(name.split())
    if not any(map(str.isalnum, name)) or "/" in name:
        raise ValueError("a name needs a letter or a digit, and may not have a slash")
    return name


Title = Annotated[Name, AfterValidator(_tidy)]
Files = Annotated[list[Name], Field(max_length=MOST_PER_KEY)]


class NewCollection(RequestBody):
    name: Title
    uploads: Files = Field([], description="Ids from `POST /api/documents`.")


class CollectionChange(RequestBody):
    name: Title | None = None
    add: Files = Field([], description="Ids of uploads. Each replaces the file that has its name.")
    remove: Files = Field([], description="Names of its files, or their uploads' ids.")


@router.post("/collections", status_code=201)
def create_collection(body: NewCollection, service: Runs, owner: Owner) -> Collection:
    """Make a named set of uploads, which is indexed once and may be asked many times."""
    return service.collections.create(owner, body.name, body.uploads)


@router.get("/collections")
def collections(service: Runs, owner: Owner) -> list[Collection]:
    """This key's collections, by name."""
    return service.collections.all(owner)


@router.get("/collections/{collection}")
def one_collection(collection: Id, service: Runs, owner: Owner) -> Collection:
    """A collection, by its id or its name."""
    return service.collections.get(owner, collection)


@router.post("/collections/{collection}")
def change_collection(
    collection: Id, body: CollectionChange, service: Runs, owner: Owner
) -> Collection:
    """Rename it, or add, replace and remove files. One that leaves it stays an upload."""
    changed = service.collections.change(owner, collection, body.name, body.add, body.remove)
    if body.remove:
        deleting.prune_indexes(service.store)
    return changed


@router.delete("/collections/{collection}", status_code=204)
def delete_collection(
    collection: Id,
    service: Runs,
    owner: Owner,
    uploads: Annotated[bool, Query(description="Also those that no other collection has.")] = False,
) -> None:
    """Delete a collection and its index. Runs keep the text of the files that they have read."""
    deleting.delete_collection(service.store, owner, collection, uploads)
