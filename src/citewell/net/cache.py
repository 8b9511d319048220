"""Pages that were downloaded lately, one file each."""

import hashlib
import json
import os
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from citewell.domain.documents import sha256

MAX_CACHE_BYTES = 1000 * 2**20


@dataclass(frozen=True)
class Page:
    url: str  # after redirects
    content_type: str | None
    body: bytes
    retrieved_at: datetime
    # The rest is not stored: a page is cached only after it was found to be the content.
    status: int = field(default=200, compare=False)
    challenged: bool = field(default=False, compare=False)  # a header says that it is a bot check
    storable: bool = field(default=False, compare=False)
    cached: bool = field(default=False, compare=False)


class PageCache:
    def __init__(self, folder: Path, seconds: float, scope: str) -> None:
        """Only caches with the same `scope` share pages."""
        self._folder = folder
        self._seconds = seconds
        self._scope = scope
        self._swept = False

    def get(self, url: str) -> Page | None:
        path = self._path(url)
        try:
            if time.time() - path.stat().st_mtime >= self._seconds:
                return None
            head, _, body = path.read_bytes().partition(b"\n")
            final, content_type, retrieved_at, size, *_ = json.loads(head)
        except (FileNotFoundError, ValueError):  # absent or torn: either way it is fetched again
            return None
        page = Page(final, content_type, body, datetime.fromisoformat(retrieved_at), cached=True)
        return page if size == len(body) else None

    def put(self, url: str, page: Page) -> None:
        if not self._seconds:
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._swept:
            self._swept = True
            _sweep(self._folder, self._seconds)
        head = [page.url, page.content_type, page.retrieved_at.isoformat(), len(page.body)]
        head.append(hashlib.sha256(page.body).hexdigest())
        unfinished = self._folder / secrets.token_hex(8)
        unfinished.write_bytes(json.dumps(head).encode() + b"\n" + page.body)
        unfinished.replace(self._path(url))

    def forget(self, url: str) -> None:
        self._path(url).unlink(missing_ok=True)

    def _path(self, url: str) -> Path:
        return self._folder / sha256(f"{self._scope} {url}")


def forget_pages(home: Path, marks: Collection[str]) -> None:
    """Drop, in every scope, the pages whose final URL or content's SHA-256 is among `marks`."""
    for path in (home / "pages").glob("*") if marks else ():
        try:
            with path.open("rb") as file:
                head = json.loads(file.readline())
                # Earlier releases stored no hash.
                digest = head[4] if len(head) > 4 else hashlib.sha256(file.read()).hexdigest()
        except (FileNotFoundError, ValueError):  # just dropped, or not yet written
            continue
        if head[0] in marks or digest in marks:
            path.unlink(missing_ok=True)


def sweep_pages(home: Path, seconds: float) -> None:
    _sweep(home / "pages", seconds)


def _sweep(folder: Path, seconds: float) -> None:
    """Drop what has expired, and the oldest of the rest while the cache is too large."""
    files: list[tuple[os.stat_result, Path]] = []
    for path in folder.glob("*"):
        try:
            files.append((path.stat(), path))
        except FileNotFoundError:  # another process got there first
            continue
    total = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        total += status.st_size
        if total > MAX_CACHE_BYTES or time.time() - status.st_mtime >= max(seconds, 60):
            path.unlink(missing_ok=True)
