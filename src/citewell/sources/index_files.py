"""Where a folder's index is kept, and taking text out of it again."""

import hashlib
import os
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import url2pathname

from filelock import FileLock

from citewell.ranking.index import PassageIndex


def index_path(folder: Path, home: Path) -> Path:
    """`folder` is resolved."""
    return home / "indexes" / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.sqlite"


def erase_folder(folder: Path, home: Path, wholly: bool) -> None:
    """Erase from its index all of the folder, or else the files that it no longer has."""
    path = index_path(folder, home)
    if not path.exists():
        return
    with closing(PassageIndex(path)) as index:
        if wholly:
            index.erase(None)
        elif gone := [url for url in index.receipts() if not _exists(url)]:
            index.erase(gone)
    if wholly:
        with FileLock(f"{path}.lock"):  # which keeps others from opening it
            # While it has a log, another process has it open, and will fill it again.
            if not Path(f"{path}-wal").exists():
                remove_index(path)


def remove_index(path: Path) -> None:
    """With its log, its seal and its locks."""
    for each in sorted(path.parent.glob(f"{path.stem}.*"), key=lambda p: p.suffix == ".lock"):
        with suppress(PermissionError):  # Windows keeps a file that is open, which is empty by now
            each.unlink(missing_ok=True)


def _exists(url: str) -> bool:
    address = urlsplit(url)
    if os.name == "nt":
        return Path(
            url2pathname(f"//{address.netloc}" * bool(address.netloc) + address.path)
        ).exists()
    return Path(os.fsdecode(unquote_to_bytes(address.path))).exists()
