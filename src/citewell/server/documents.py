"""The routes for uploads."""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import quote

from fastapi import HTTPException, Query, Request

from citewell.domain.documents import Document
from citewell.domain.errors import UnreadableError, UsageError
from citewell.reading.pool import ReaderPool
from citewell.report.bundle import archive
from citewell.report.escaping import plain
from citewell.server.routing import Id, Owner, Runs, api
from citewell.store.uploads import Upload

LONGEST_NAME, LONGEST_NAME_BYTES = 200, 240

router = api()


@router.post(
    "/documents",
    status_code=201,
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {
                "application/octet-stream": {"schema": {"type": "string", "format": "binary"}}
            },
        }
    },
)
async def upload(
    request: Request,
    name: Annotated[str, Query(min_length=1)],
    service: Runs,
    owner: Owner,
) -> Upload:
    """Store a file, sent as the body. The extension of `name` says what type it is.

    A `.zip` must be an evidence bundle.
    """
    _require_name(name)
    try:
        data = await request.body()
        document = await _read(name, data, request.app.state.pool)
        return await asyncio.to_thread(service.uploads.add, owner, name, data, document)
    except UnreadableError as error:
        raise UsageError(f"Cannot read {name}: {error}.") from None
    except UsageError as error:
        raise UsageError(f"Cannot add {name}. {error}") from None
    except HTTPException as error:
        raise HTTPException(error.status_code, f"Cannot add {name}. {error.detail}") from None


def _require_name(name: str) -> None:
    cannot = f"Cannot add {plain(name, 80, keep_urls=True)}."
    if re.search(r"[/\\]", name):
        raise UsageError(f"{cannot} Give the file's name alone, without a folder.")
    if re.search(r"^\.|[\x00-\x1f]", name):
        raise UsageError(f"{cannot} Its name opens with a dot or has a control sign; rename it.")
    if len(name) > LONGEST_NAME or len(name.encode()) > LONGEST_NAME_BYTES:
        raise UsageError(f"{cannot} Its name is too long; rename it.")


async def _read(name: str, data: bytes, pool: ReaderPool) -> Document:
    """As a source, a bundle is its report."""
    if name.lower().endswith(archive.SUFFIX):
        name, data = f"{name}.md", await asyncio.to_thread(_report_in, data)
    return await pool.read_bytes(data, f"file:///{quote(name)}")


def _report_in(bundle: bytes) -> bytes:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "bundle.zip")).write_bytes(bundle)
        return archive.unpack(path).report.markdown.encode()


@router.get("/documents")
def uploads(service: Runs, owner: Owner) -> list[Upload]:
    """This key's uploads, newest first."""
    return service.uploads.all(owner)


@router.delete("/documents/{upload_id}", status_code=204)
def delete_upload(upload_id: Id, service: Runs, owner: Owner) -> None:
    """Delete an upload. Runs that have read it keep its text."""
    service.uploads.delete(owner, upload_id)
