"""Which runs and collections use a key's uploads."""

from collections import defaultdict

import sqlalchemy as sa

from citewell.domain.documents import UPLOAD, sha256
from citewell.store.collections import Collections, url_of
from citewell.store.database import Database
from citewell.store.tables import documents, runs
from citewell.store.uploads import Upload, Uploads

_AT_ONCE = 5000  # well within either database's limit on parameters


class UsedUpload(Upload):
    runs: list[str]  # that have read or checked it. Each keeps its text until it is deleted
    collections: list[str]  # their names


def used_uploads(database: Database, owner: str) -> list[UsedUpload]:
    """Newest first."""
    held = Uploads(database).all(owner)
    by_hash = {sha256(upload.url): upload.id for upload in held}
    names: defaultdict[str, list[str]] = defaultdict(list)
    for collection in Collections(database).all(owner):
        for file in collection.files:
            by_hash[sha256(url_of(collection.id, file.name))] = file.upload
            names[file.upload].append(collection.name)

    readers: defaultdict[str, set[str]] = defaultdict(set)
    hashes = list(by_hash)
    for start in range(0, len(hashes), _AT_ONCE):
        among = documents.c.url_hash.in_(hashes[start : start + _AT_ONCE])
        query = sa.select(documents.c.run_id, documents.c.url_hash).join(runs)
        for run_id, url_hash in database.rows(query.where(among, runs.c.owner == owner)):
            readers[by_hash[url_hash]].add(run_id)
    audited = runs.c.options["audit"].as_string()
    checks = sa.select(runs.c.id, audited).where(runs.c.owner == owner, audited.startswith(UPLOAD))
    for run_id, url in database.rows(checks):
        readers[url.removeprefix(UPLOAD)].add(run_id)
    return [
        UsedUpload(**dict(upload), runs=sorted(readers[upload.id]), collections=names[upload.id])
        for upload in held
    ]
