"""The user's own files, kept in an index that follows their changes."""

import asyncio
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from filelock import AsyncFileLock, Timeout

from citewell.domain.errors import UnreadableError, UsageError
from citewell.domain.events import OnProgress
from citewell.domain.report import Problem, unread_parts
from citewell.ranking.index import PassageIndex, Receipt
from citewell.reading import readers, scans
from citewell.reading.identity.reference_files import ReferenceFiles
from citewell.reading.pool import ReaderPool, TooSlowError
from citewell.sources.index_files import index_path

# Each of these types gets a line of its own when it is passed over, with what to save it as.
_CONVERTIBLE = {
    **dict.fromkeys(".doc .dot .pages .wpd .wps".split(), ".docx"),
    **dict.fromkeys(".ppt .pps .key".split(), ".pptx"),
    **dict.fromkeys(".numbers .xlsb".split(), ".xlsx"),
    **dict.fromkeys(".azw3 .chm .djvu .mht .mhtml .mobi .ps .xps .one".split(), ".pdf"),
    **dict.fromkeys(".heic .heif .avif".split(), ".jpg"),
    **dict.fromkeys(".pst .ost".split(), ".eml"),
}
_ARCHIVES = frozenset(".zip .7z .rar .tar .gz .tgz .bz2 .xz".split())
_REFERENCES = frozenset((".bib", ".ris"))
# Photographs must not hold up an answer, so each run looks at only so many bytes of them.
PHOTO_BYTES_PER_RUN = 100_000_000
_LEAST_PHOTO_BYTES = 100_000  # what a look at the smallest one counts for
_PAGE_PICTURES = re.compile(r"(?:^|/)(?:_static|_images|[^/]+_files)/")
_MAY_HOLD_SCANS = tuple(
    suffix
    for known in (readers.PDF, readers.PICTURE, readers.MAIL, readers.OUTLOOK)
    for suffix in known.suffixes
)
# Runs take turns to read a folder, so that each file is parsed once. After this long a run reads
# beside the other, which may have been suspended.
TURN_SECONDS = 300
NAMES_SHOWN = 3
TYPES_SHOWN = 12

# What programs keep for themselves would crowd out what the user wrote or collected.
_MACHINE_FOLDER = re.compile(
    r"node_modules|bower_components|(?:site|dist)-packages|__pycache__|__MACOSX"
    r"|.+\.(?:egg|dist)-info"
)
_MACHINE_MARKS = frozenset(("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"))
_MACHINE_JSON = re.compile(
    r"(?:^|/)(?:_static/.+|[^/]+\.(?:lock|min|map|deps)|package(?:-lock)?|npm-shrinkwrap|composer"
    r"|[jt]sconfig(?:\.[^/]+)?|search[-_]?index)\.json$",
    re.IGNORECASE,
)
_PROGRAMS_OWN = "Skipped what programs keep for their own use: {}."
_NO_OCR = f"Skipped {{}}. To read pictures, {scans.INSTALL}."


class _File(NamedTuple):
    name: str  # relative to the folder
    path: str
    url: str
    stamp: str
    size: int
    references: ReferenceFiles | None = None

    @property
    def is_picture(self) -> bool:
        return self.name.lower().endswith(readers.PICTURE.suffixes)


@dataclass
class _Listing:
    files: list[_File] = field(default_factory=list)
    # The names of what was passed over, by the sentence that says why. "{}" stands for them.
    skipped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    problems: list[Problem] = field(default_factory=list)


class Folder:
    """A folder, or a single file. `index` holds what `update` last found in it."""

    def __init__(self, path: Path, home: Path) -> None:
        try:
            self.path = path.expanduser().resolve(strict=True)
        except (FileNotFoundError, NotADirectoryError):
            raise UsageError(f"{path} does not exist.") from None
        except (OSError, RuntimeError, ValueError) as error:
            raise UsageError(f"Cannot open {path}: {error}") from None
        listing = _Listing()
        if next(self._files(listing), None) is None:
            if listing.problems:
                raise UsageError(f"Cannot read {path}: {listing.problems[0].message}")
            if _NO_OCR in listing.skipped:
                raise UsageError(f"{path} holds only pictures. To read them, {scans.INSTALL}.")
            what = "holds no file" if self.path.is_dir() else "is not a file"
            types = ", ".join(sorted(readers.SUFFIXES))
            raise UsageError(f"{path} {what} of a type that can be read ({types}).")
        place = index_path(self.path, home)
        self.index = PassageIndex(place)
        self._turn = place.with_suffix(".reading.lock")

    @property
    def _reading(self) -> str:
        return f"Reading {_printable(self.path.name)}"

    def close(self) -> None:
        self.index.close()

    async def update(self, pool: ReaderPool, on_progress: OnProgress) -> list[Problem]:
        """Read what is new or changed, drop what is gone, and say what the index lacks."""
        listing, receipts = await asyncio.to_thread(self._survey)
        stale = [
            file
            for file in listing.files
            if file.url not in receipts or receipts[file.url].stamp != file.stamp
        ]
        if stale:
            on_progress(self._reading, 0, len(stale))
            turn = AsyncFileLock(self._turn, run_in_executor=False)
            with suppress(Timeout):
                await turn.acquire(TURN_SECONDS)
            try:
                receipts |= await self._read_all(stale, pool, on_progress)
            finally:
                await turn.release()
        return [*self.index.problems, *_problems(listing, receipts)]

    def _survey(self) -> tuple[_Listing, dict[str, Receipt]]:
        # Receipts come first, so that a file which another process adds meanwhile is not dropped.
        receipts = self.index.receipts()
        listing = _Listing()
        references = ReferenceFiles(self.path)
        listing.files = [
            file._replace(stamp=file.stamp + references.stamp(file.path), references=references)
            for file in sorted(self._files(listing))
        ]
        listing.problems += references.problems
        for url in receipts.keys() - {file.url for file in listing.files}:
            self.index.remove(url)
        return listing, receipts

    async def _read_all(
        self, files: list[_File], pool: ReaderPool, on_progress: OnProgress
    ) -> dict[str, Receipt]:
        waiting = iter(sorted(files, key=lambda file: file.is_picture and file.size))
        photo_bytes = 0
        receipts: dict[str, Receipt] = {}

        async def work() -> None:
            nonlocal photo_bytes
            for file in waiting:
                if photo_bytes >= PHOTO_BYTES_PER_RUN and file.is_picture:
                    receipts[file.url] = Receipt("", "waiting")
                    await asyncio.to_thread(self.index.remove, file.url)
                else:
                    receipts[file.url] = await self._read(file, pool)
                if file.is_picture and receipts[file.url].kind == "no_text":
                    photo_bytes += max(file.size, _LEAST_PHOTO_BYTES)
                on_progress(self._reading, len(receipts), len(files))

        # Enough to keep the parsers busy while results are stored, and few enough to bound memory.
        tasks = [asyncio.create_task(work()) for _ in range(min(2 * (os.cpu_count() or 1), 16))]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        return receipts

    async def _read(self, file: _File, pool: ReaderPool) -> Receipt:
        receipt = await asyncio.to_thread(self.index.receipt, file.url)
        if receipt and receipt.stamp == file.stamp:
            return receipt  # another process has read it since the survey
        try:
            document = await pool.read_file(Path(file.path), skip_photos=self.path.is_dir())
        except UnreadableError as error:
            kind = "no_text" if isinstance(error, readers.NoTextError) else "unreadable"
            # The machine may have been busy, so the next run tries once more.
            once = f"{file.stamp} slow"
            again = isinstance(error, TooSlowError) and not (receipt and receipt.stamp == once)
            receipt = Receipt(once if again else file.stamp, kind, _printable(str(error)))
            await asyncio.to_thread(self.index.remove, file.url, receipt)
        else:
            receipt = Receipt(file.stamp)
            for problem in unread_parts(file.name, document):
                receipt = Receipt(file.stamp, problem.kind, _printable(problem.message))
            if file.references:
                document = await asyncio.to_thread(file.references.described, document, file.path)
            document = document.model_copy(update={"url": file.url})
            await asyncio.to_thread(self.index.add, document, receipt)
        return receipt

    def _files(self, listing: _Listing) -> Iterator[_File]:
        """The readable files. What stands in the way is noted in `listing`."""
        if not self.path.is_dir():
            if self.path.is_file() and self.path.suffix.lower() in readers.SUFFIXES:
                yield _file(self.path.name, str(self.path), self.path.as_uri(), self.path.stat())
            return
        base = self.path.as_uri().removesuffix("/")
        folders = [""]
        while folders:
            prefix = folders.pop()
            try:
                with os.scandir(self.path / prefix) as found:
                    entries = [entry for entry in found if not entry.name.startswith(".")]
            except OSError as error:
                listing.problems.append(_unreadable(prefix or ".", error.strerror))
                continue
            if prefix and any(entry.name in _MACHINE_MARKS for entry in entries):
                listing.skipped[_PROGRAMS_OWN].append(prefix)
                continue
            # No link is followed: its target is either outside, or is met under its own name.
            for entry in entries:
                name = prefix + entry.name
                try:
                    if entry.is_dir(follow_symlinks=False):
                        if _MACHINE_FOLDER.fullmatch(entry.name):
                            listing.skipped[_PROGRAMS_OWN].append(f"{name}/")
                        else:
                            folders.append(f"{name}/")
                    elif not entry.is_file(follow_symlinks=False):
                        listing.skipped["Skipped links and special files: {}."].append(name)
                    elif reason := _why_skipped(name):
                        listing.skipped[reason].append(name)
                    else:
                        url = f"{base}/{quote_from_bytes(os.fsencode(name))}"
                        yield _file(name, entry.path, url, entry.stat())
                except OSError as error:
                    listing.problems.append(_unreadable(name, error.strerror))


def _why_skipped(name: str) -> str | None:
    suffix = name[name.rfind(".") :].lower()
    if _MACHINE_JSON.search(name):
        return _PROGRAMS_OWN
    if suffix in readers.PICTURE.suffixes:
        if _PAGE_PICTURES.search(name):
            return "Skipped the pictures of web pages: {}."
        return None if scans.is_installed() else _NO_OCR
    if suffix in readers.SUFFIXES:
        return None
    if suffix in _CONVERTIBLE:
        return f"Cannot read {suffix} files, so skipped {{}}. Save them as {_CONVERTIBLE[suffix]}."
    if suffix in _REFERENCES:
        return "Lists of references describe the documents beside them, and are not searched: {}."
    if suffix in _ARCHIVES:
        return "Skipped archives, which must be unpacked first: {}."
    return "Skipped files of other types ({types}): {}."


def _file(name: str, path: str, url: str, status: os.stat_result) -> _File:
    # The change time also moves when permissions are mended, or a copy keeps the old date.
    stamp = f"{readers.VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    if name.lower().endswith(_MAY_HOLD_SCANS) and scans.is_installed():
        stamp += " ocr"  # so that it is read again once OCR is installed
    return _File(name, path, url, stamp, status.st_size)


def _problems(listing: _Listing, receipts: dict[str, Receipt]) -> list[Problem]:
    problems = list(listing.problems)
    blank = []
    for file in listing.files:
        receipt = receipts[file.url]
        if receipt.kind == "waiting":
            listing.skipped["The next runs will look for writing in {}."].append(file.name)
        elif receipt.kind == "no_text" and file.is_picture:
            reason = (
                "Skipped pictures that show no document: {}. To try OCR on one, name it itself."
            )
            listing.skipped[reason].append(file.name)
        elif receipt.kind == "no_text":
            blank.append(file.name)
        elif receipt.kind == "partly_read":
            problems.append(Problem(kind=receipt.kind, message=receipt.cause))
        elif receipt.kind:
            problems.append(_unreadable(file.name, receipt.cause))
    if blank:
        message = f"No text was found in {_some(blank)}."
        problems.append(Problem(kind="no_text", message=message))
    for reason, names in sorted(listing.skipped.items()):
        counts = Counter(Path(name).suffix.lower() or "no suffix" for name in names)
        types = ", ".join(sorted(_printable(kind) for kind, _ in counts.most_common(TYPES_SHOWN)))
        message = reason.format(_some(names), types=types + ", …" * (len(counts) > TYPES_SHOWN))
        problems.append(Problem(kind="skipped", message=message))
    return problems


def _unreadable(name: str, cause: str | None) -> Problem:
    return Problem(kind="unreadable", message=f"{_printable(name)}: {cause}")


def _some(names: list[str]) -> str:
    shown = ", ".join(map(_printable, sorted(names)[:NAMES_SHOWN]))
    if len(names) == 1:
        return shown
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return f"{len(names)} files: {shown}{more}"


def _printable(name: str) -> str:
    """A file name may hold line breaks, terminal escapes, or bytes that are not text."""
    return "".join(character if character.isprintable() else "\ufffd" for character in name)
