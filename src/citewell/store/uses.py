"""Which runs and collections use a key's uploads."""

from collections import defaultdict

import sqlalchemy as sa

from citewell.domain.documents import UPLOAD, sha256
from citewell.store.collections import Collections
from citewell.store.database import Database
from citewell.store.tables import documents, runs, uploads
from citewell.store.uploads import Upload, Uploads


class UsedUpload(Upload):
    runs: list[str]  # that have read or checked it. Each keeps its text until it is deleted
    collections: list[str]  # their names


def used_uploads(database: Database, owner: str) -> list[UsedUpload]:
    """Newest first."""
    held = Uploads(database).all(owner)
    names: defaultdict[str, list[str]] = defaultdict(list)
    for collection in Collections(database).all(owner):
        for file in collection.files:
            names[file.upload].append(collection.name)

    readers: defaultdict[str, set[str]] = defaultdict(set)
    by_url = {sha256(upload.url): upload.id for upload in held}
    same_text = sa.select(documents.c.run_id, documents.c.url_hash, uploads.c.id).join_from(
        uploads, documents, documents.c.sha256 == uploads.c.text_sha256
    )
    same_text = same_text.join(runs).where(uploads.c.owner == owner, runs.c.owner == owner)
    for run_id, url_hash, upload_id in database.rows(same_text):
        # A collection's URL does not say which upload it stood for, so the text decides.
        readers[by_url.get(url_hash, upload_id)].add(run_id)
    audited = runs.c.options["audit"].as_string()
    checks = sa.select(runs.c.id, audited).where(runs.c.owner == owner, audited.startswith(UPLOAD))
    for run_id, url in database.rows(checks):
        readers[url.removeprefix(UPLOAD)].add(run_id)
    return [
        UsedUpload(**dict(upload), runs=sorted(readers[upload.id]), collections=names[upload.id])
        for upload in held
    ]
