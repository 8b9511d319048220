"""The stored sketches of an index: a rough vector for each passage, in blocks of one document.

They are scanned from the file for each query, so they take no memory, however large the folder.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from citewell.onnx.runtime import Floats
from citewell.ranking.cache_file import CacheDatabase
from citewell.ranking.vectors import Ids

# Indexes of this version were in use before the table was, so it is added to those that lack it.
SCHEMA = """
CREATE TABLE IF NOT EXISTS sketches (
    model TEXT, document INTEGER, first INTEGER, count INTEGER, matrix BLOB
);
CREATE UNIQUE INDEX IF NOT EXISTS sketches_of_document ON sketches (document, model, first, count)
"""
BLOCK = 256  # passages
ONE = 400  # for a byte; few parts of a unit vector are larger than 127 / 400


class Sketches:
    """Only English documents have them. A block is a range of passages' ids."""

    def __init__(self, database: CacheDatabase) -> None:
        database.extend(SCHEMA)
        self._database = database

    def missing(self, model: str) -> list[range]:
        # The passages of a document are stored together, so their ids follow each other.
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT (SELECT min(id) FROM passages WHERE document = d.id),"
                " (SELECT max(id) FROM passages WHERE document = d.id),"
                " (SELECT max(first + count) FROM sketches WHERE document = d.id AND model = ?)"
                " FROM documents d WHERE english = 1 ORDER BY id",
                (model,),
            ).fetchall()
        return [
            range(start, min(start + BLOCK, last + 1))
            for first, last, done in rows
            if first is not None
            for start in range(max(first, done or 0), last + 1, BLOCK)
        ]

    def add(self, model: str, block: range, matrix: Floats) -> None:
        """Nothing is stored if the block's document was removed meanwhile."""
        packed = np.clip(np.rint(matrix * ONE), -127, 127).astype(np.int8).tobytes()
        with self._database.writing() as db:
            db.execute(
                "INSERT OR IGNORE INTO sketches SELECT ?, document, id, ?, ?"
                " FROM passages WHERE id = ?",
                (model, len(block), packed, block.start),
            )

    def exist(self, model: str) -> bool:
        with self._database.reading() as db:
            return bool(db.execute("SELECT 1 FROM sketches WHERE model = ?", (model,)).fetchone())

    def nearness(
        self, model: str, query: Floats, urls: Collection[str] | None
    ) -> tuple[Ids, Floats]:
        """For the sketched passages of these documents, or of all.

        What they have in common, such as a company's name, is taken out of the query first.
        """
        ids, found = [np.zeros(0, np.int64)], [np.zeros(0, np.float32)]
        common = np.zeros(len(query), np.float32)
        with self._database.reading() as db:
            for _, matrix in _blocks(db, model, urls):
                common += matrix.sum(axis=0, dtype=np.int16)  # which holds a block's worth
            common /= max(float(np.linalg.norm(common)), 1.0)
            rest = (query - np.dot(query, common) * common) / ONE
            for first, matrix in _blocks(db, model, urls):
                ids.append(np.arange(first, first + len(matrix)))
                found.append(np.einsum("ij,j->i", matrix, rest))
        return np.concatenate(ids), np.concatenate(found)


def _blocks(
    db: sqlite3.Connection, model: str, urls: Collection[str] | None
) -> Iterator[tuple[int, NDArray[np.int8]]]:
    among = (
        " AND document IN"
        " (SELECT id FROM documents WHERE url IN (SELECT value FROM json_each(:urls)))"
    )
    for first, count, packed in db.execute(
        "SELECT first, count, matrix FROM sketches WHERE model = :model"
        + ("" if urls is None else among),
        {"model": model, "urls": json.dumps(list(urls or ()))},
    ):
        yield first, np.frombuffer(packed, np.int8).reshape(count, -1)
