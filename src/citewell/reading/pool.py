"""Parsing on every core, in processes of its own, so that a bad file costs only that file.

The workers are plain subprocesses, because `multiprocessing` would run the user's script again.
Threads wait on their pipes, because a notebook's event loop on Windows cannot.
"""

import asyncio
import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Self

from pydantic import BaseModel

from citewell.domain.documents import Document, PackedDocument
from citewell.domain.errors import CitewellError, UnreadableError
from citewell.domain.threads import cores
from citewell.reading import worker
from citewell.reading.readers import NoTextError, check_size

DEADLINE = 120.0  # seconds for one file or scanned page, not counting the wait for a free worker
# The first worker has this long to itself: a few small files cost less than starting another.
ALONE_SECONDS = 0.2

# With -P, a module in the user's current directory cannot shadow one that the worker imports.
COMMAND = (sys.executable, "-P", "-m", worker.__name__)
# A page among links, which takes the slowest of the parsers to load.
_SAMPLE = b"<html><body>%s<p>This page is read only to load the parser.</p></body></html>" % (
    b'<p><a href="/">Elsewhere</a></p>' * 8
)


class TooSlowError(UnreadableError):
    """The file may be too large, or the machine was busy."""


class _Process:
    def __init__(self, command: Sequence[str]) -> None:
        self._child = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="citewell-reader")
        self._closing: asyncio.Future[None] | None = None

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    async def exchange(self, request: bytes = b"") -> bytes:
        return await asyncio.wrap_future(self._thread.submit(self._exchange, request))

    async def stop(self) -> None:
        if self._closing is None:
            self._child.kill()  # which also ends an exchange that is under way
            self._closing = asyncio.wrap_future(self._thread.submit(self._close))
            self._thread.shutdown(wait=False)
        await asyncio.shield(self._closing)

    def _exchange(self, request: bytes) -> bytes:
        assert self._child.stdin
        self._child.stdin.write(request)
        self._child.stdin.flush()
        (length,) = worker.LENGTH.unpack(self._read(worker.LENGTH.size))
        return self._read(length)

    def _read(self, size: int) -> bytes:
        assert self._child.stdout
        data: bytes = self._child.stdout.read(size)
        if len(data) < size:
            raise BrokenPipeError
        return data

    def _close(self) -> None:
        assert self._child.stdin and self._child.stdout
        with suppress(OSError):  # the rest of a request has nobody to read it
            self._child.stdin.close()
        self._child.stdout.close()
        self._child.wait()


class ReaderPool:
    """Reads files and pages, many at once. Workers start when they are first needed."""

    def __init__(
        self,
        workers: int | None = None,
        deadline: float = DEADLINE,
        command: Sequence[str] = COMMAND,
    ) -> None:
        self._slots = asyncio.Semaphore(1)
        self._more_slots = (workers or cores()) - 1
        self._deadline = deadline
        self._command = command
        self._running: set[_Process] = set()
        self._idle: list[_Process] = []
        self._closed = False

    async def __aenter__(self) -> Self:
        self._closed = False
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        self._idle.clear()
        await asyncio.gather(*map(self._stop, list(self._running)))

    async def warm_up(self) -> None:
        """Have two workers load what they need for HTML."""
        if not self._running:
            await asyncio.gather(*(self.read_bytes(_SAMPLE, "sample.html") for _ in range(2)))

    async def read_file(self, path: Path, skip_photos: bool = False) -> Document:
        """With `skip_photos`, a picture goes to OCR only if it looks like writing at a glance."""
        path = path.absolute()
        header = {"url": path.as_uri(), "path": str(path)} | ({"skim": ""} if skip_photos else {})
        return Document.model_validate_json(await self._read(header, b""))

    async def read_bytes(self, data: bytes, url: str, content_type: str | None = None) -> Document:
        check_size(len(data))
        header = {"url": url, "content_type": content_type or ""}
        return Document.model_validate_json(await self._read(header, data))

    async def read_packed(self, data: bytes, url: str) -> PackedDocument:
        check_size(len(data))
        reply = await self._read({"url": url, "digest": ""}, data)
        return PackedDocument(reply[:64].decode(), reply[64:])

    async def parse(self, path: Path, parser: Callable[[bytes, str], BaseModel]) -> bytes:
        """What a module's function makes of the file's bytes and suffix, as JSON."""
        named = f"{parser.__module__}:{parser.__name__}"
        header = {"parser": named, "argument": path.suffix, "path": str(path.absolute())}
        return await self._read(header, b"")

    async def call(
        self, function: Callable[[bytes, str], BaseModel], data: bytes, argument: str
    ) -> bytes:
        """What a module's function makes of a file's bytes, as JSON."""
        named = f"{function.__module__}:{function.__name__}"
        return await self._read({"parser": named, "argument": argument, "url": ""}, data)

    async def _read(self, header: dict[str, str], data: bytes) -> bytes:
        async with self._slots:
            process = await self._take()
            try:
                reply = await self._ask(process, header, data)
            except BaseException:
                # Also when cancelled: its late reply would be taken for the next file's.
                await self._stop(process)
                raise
            self._idle.append(process)
        kind, body = reply[:1], reply[1:]
        if kind == worker.DOCUMENT:
            return body
        raise (NoTextError if kind == worker.NO_TEXT else UnreadableError)(body.decode())

    async def _ask(self, process: _Process, header: dict[str, str], data: bytes) -> bytes:
        request = worker.frame(json.dumps(header).encode()) + worker.frame(data)
        try:
            while True:
                async with asyncio.timeout(self._deadline):
                    reply = await process.exchange(request)
                if reply != worker.OCR_PAGE:
                    return reply
                request = b""
        except TimeoutError:
            raise TooSlowError(
                f"reading it took over the limit of {self._deadline:g} s; split it up"
            ) from None
        except OSError:
            raise UnreadableError("it crashed its parser; it may be damaged") from None

    async def _take(self) -> _Process:
        while self._idle:
            process = self._idle.pop()
            if process.alive:
                return process
            await self._stop(process)
        self._check_open()
        process = _Process(self._command)
        self._running.add(process)
        try:
            async with asyncio.timeout(DEADLINE):
                await process.exchange()
            self._check_open()
        except BaseException as error:
            await self._stop(process)
            if isinstance(error, OSError):
                # Not an UnreadableError: no file is at fault, and none should be recorded as bad.
                raise CitewellError(
                    f"The file reader did not start. Run `{' '.join(self._command)}` to see why."
                ) from None
            raise
        for _ in range(self._more_slots):
            asyncio.get_running_loop().call_later(ALONE_SECONDS, self._slots.release)
        self._more_slots = 0
        return process

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("The ReaderPool is closed.")

    async def _stop(self, process: _Process) -> None:
        await process.stop()
        self._running.discard(process)
