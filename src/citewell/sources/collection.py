"""A collection's index on this machine, which follows what the database says that it holds."""

import asyncio
import threading
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from citewell.domain.errors import NotFoundError
from citewell.domain.events import OnProgress
from citewell.domain.report import Problem, unread_parts
from citewell.ranking.index import PassageIndex, Receipt
from citewell.reading.pool import ReaderPool
from citewell.sources.folder import TURN_SECONDS
from citewell.sources.index_files import remove_index
from citewell.store.collections import Collection, CollectionFile, Collections, url_of
from citewell.store.database import Database
from citewell.store.uploads import Uploads

MOST_OPEN = 8  # an open index holds its vectors in memory


class CollectionIndex:
    """A receipt's stamp is the id of the upload that was indexed."""

    def __init__(self, collection_id: str, database: Database, path: Path | None) -> None:
        self._id = collection_id
        self._database = database
        self._path = path
        self.index = PassageIndex(path)

    async def update(self, pool: ReaderPool, on_progress: OnProgress) -> list[Problem]:
        """As a folder's, but it needs no reader: an upload was read when it was sent."""
        return await asyncio.to_thread(self.fill, on_progress)

    def fill(self, on_progress: OnProgress) -> list[Problem]:
        """Index what is new or replaced, erase what is gone, and say what the index lacks."""
        collection = self.prune()
        if collection is None or self._path is None:
            message = "A collection that this run was to search has been deleted."
            return [Problem(kind="skipped", message=message)]
        if self._lacking(collection):
            turn = FileLock(self._path.with_suffix(".reading.lock"))
            with suppress(Timeout):  # then it indexes beside the other, which may be suspended
                turn.acquire(TURN_SECONDS)
            try:
                self._add_lacking(on_progress)
            finally:
                turn.release()
        noted = [receipt for receipt in self.index.receipts().values() if receipt.kind]
        return [*self.index.problems, *(Problem(kind=r.kind, message=r.cause) for r in noted)]

    def prune(self) -> Collection | None:
        """Erase the files that have left it. Gives the collection, unless it has been deleted."""
        # Receipts come first, so that a file which another process adds meanwhile is not dropped.
        receipts = self.index.receipts()
        collection = Collections(self._database).by_id(self._id)
        held = {self._url(file): file.upload for file in collection.files} if collection else {}
        if gone := [url for url, receipt in receipts.items() if held.get(url) != receipt.stamp]:
            self.index.erase(None if collection is None else gone)
        return collection

    def _add_lacking(self, on_progress: OnProgress) -> None:
        # It looks again after each round, because a file may be deleted while it is indexed.
        while (collection := self.prune()) and (lacking := self._lacking(collection)):
            doing = f"Indexing {collection.name}"
            for done, file in enumerate(lacking):
                on_progress(doing, done, len(lacking))
                with suppress(NotFoundError):  # deleted since the round began
                    self._add(file)
            on_progress(doing, len(lacking), len(lacking))

    def _add(self, file: CollectionFile) -> None:
        document = Uploads(self._database).document(None, file.upload)
        receipt = Receipt(file.upload)
        for problem in unread_parts(file.name, document):
            receipt = Receipt(file.upload, problem.kind, problem.message)
        # By this time, a refresh tells which files are new to it.
        placed = {"url": self._url(file), "retrieved_at": file.added_at}
        self.index.add(document.model_copy(update=placed), receipt)

    def _lacking(self, collection: Collection) -> list[CollectionFile]:
        stamps = {url: receipt.stamp for url, receipt in self.index.receipts().items()}
        return [file for file in collection.files if stamps.get(self._url(file)) != file.upload]

    def _url(self, file: CollectionFile) -> str:
        return url_of(self._id, file.name)


class CollectionIndexes:
    """Those under one home folder. Any thread may use it."""

    def __init__(self, home: Path, database: Database) -> None:
        self._folder = home / "indexes" / "collections"
        self._database = database
        self._open: OrderedDict[str, CollectionIndex] = OrderedDict()
        self._lock = threading.Lock()

    def open(self, collection_id: str) -> CollectionIndex:
        with self._turn(), self._lock:
            if collection_id not in Collections(self._database).revisions():
                return CollectionIndex(collection_id, self._database, None)
            if collection_id not in self._open:
                path = self._path(collection_id)
                self._open[collection_id] = CollectionIndex(collection_id, self._database, path)
            self._open.move_to_end(collection_id)
            if len(self._open) > MOST_OPEN:
                self._open.popitem(last=False)  # it closes when its last run lets go of it
            return self._open[collection_id]

    def prune(self, pruned: dict[str, int]) -> None:
        """Erase what has left any collection.

        `pruned` has the revision of each at the caller's last turn, and is brought up to date.
        """
        with self._turn():
            self._prune(pruned)

    def _turn(self) -> FileLock:
        """So that no thread or process opens an index while another removes its files."""
        return FileLock(self._folder.parent.with_name("collections.lock"))

    def _prune(self, pruned: dict[str, int]) -> None:
        with self._lock:
            opened = list(self._open)
        stored = {path.name.partition(".")[0] for path in self._folder.glob("*")}
        revisions = Collections(self._database).revisions()
        for own in {*opened, *stored}:
            path, revision = self._path(own), revisions.get(own)
            if path.exists() and (revision is None or revision != pruned.get(own)):
                # A connection of its own, so that it does not push a busy index out of memory.
                collection = CollectionIndex(own, self._database, path)
                try:
                    collection.prune()
                finally:
                    collection.index.close()
            if revision is None:
                with self._lock:
                    self._open.pop(own, None)
                pruned.pop(own, None)
                remove_index(path)
            else:
                pruned[own] = revision

    def _path(self, collection_id: str) -> Path:
        return self._folder / f"{collection_id}.sqlite"
