"""Taking uploads in, so that memory does not grow with the number that arrive at once."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO
from urllib.parse import quote

from citewell.domain.errors import DiskFullError, is_disk_full
from citewell.reading.pool import ReaderPool
from citewell.report.bundle import archive
from citewell.store.keys import OverLimitError
from citewell.store.parts import digest_of
from citewell.store.runs import Store
from citewell.store.uploads import Upload, Uploads

MOST_ARRIVING = 64  # for each key
# Reading a file takes many times its size, so large ones are read one at a time. Small ones do
# not wait for them.
LARGE_BYTES = 4 * 10**6
SMALL_AT_ONCE = 2


class Receiver:
    def __init__(self, store: Store, pool: ReaderPool) -> None:
        self._home = store.home
        self._uploads = Uploads(store.database)
        self._pool = pool
        self._arriving: Counter[str] = Counter()
        self._large, self._small = asyncio.Semaphore(1), asyncio.Semaphore(SMALL_AT_ONCE)

    async def receive(self, owner: str, name: str, body: AsyncIterator[bytes]) -> Upload:
        if self._arriving[owner] >= MOST_ARRIVING:
            raise OverLimitError(f"A key may send {MOST_ARRIVING} files at once.", 5)
        self._arriving[owner] += 1
        try:
            # It has no name, so even a killed server leaves nothing. The system's temporary
            # folder may be in memory.
            with TemporaryFile(dir=self._home) as file:
                async for piece in body:
                    await asyncio.to_thread(file.write, piece)
                return await self._store(owner, name, file)
        except OSError as error:
            if is_disk_full(error):
                raise DiskFullError(self._home) from None
            raise
        finally:
            self._arriving[owner] -= 1

    async def _store(self, owner: str, name: str, file: BinaryIO) -> Upload:
        uploads, size = self._uploads, file.tell()
        digest = await asyncio.to_thread(digest_of, file)
        if known := await asyncio.to_thread(uploads.sent_again, owner, name, digest):
            return known
        async with self._large if size > LARGE_BYTES else self._small:
            # Its twin may have been stored while it waited.
            if known := await asyncio.to_thread(uploads.sent_again, owner, name, digest):
                return known
            await asyncio.to_thread(uploads.require_room, owner, size)
            read_as = f"{name}.md" if _is_bundle(name) else name
            document = await self._pool.read_packed(
                await asyncio.to_thread(_content, name, file), f"file:///{quote(read_as)}"
            )
            return await asyncio.to_thread(uploads.add, owner, name, file, document)


def _is_bundle(name: str) -> bool:
    return name.lower().endswith(archive.SUFFIX)


def _content(name: str, file: BinaryIO) -> bytes:
    """As a source, a bundle is its report."""
    file.seek(0)
    if not _is_bundle(name):
        return file.read()
    with TemporaryDirectory() as folder:
        (path := Path(folder, "bundle.zip")).write_bytes(file.read())
        return archive.unpack(path).report.markdown.encode()
