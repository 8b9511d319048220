"""Documents, their passages and the passages' vectors, searchable by word."""

import json
import math
import re
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from citewell.domain.documents import Document, Origin, Passage
from citewell.domain.report import Problem
from citewell.onnx.runtime import Floats
from citewell.ranking import language, words
from citewell.ranking.cache_file import CacheDatabase
from citewell.ranking.naming import Card, card_of
from citewell.ranking.sketches import Sketches
from citewell.ranking.vectors import Ids, VectorCache, Vectors
from citewell.reading import passages as cutting

VERSION = 7  # raise it when the schema, `words.searchable` or `corpus.in_context` changes

# Passage ids are never used again, so one that a process holds cannot come to mean another text.
SCHEMA = """
CREATE TABLE documents (
    id INTEGER PRIMARY KEY, url TEXT UNIQUE, title TEXT, about TEXT, lapse TEXT, cleanness REAL,
    english INTEGER, body BLOB
);
-- Apart from the bodies, which are slow to step over.
CREATE TABLE identities (url TEXT PRIMARY KEY, origin TEXT, card TEXT);
CREATE INDEX identities_with_cards ON identities (url, card) WHERE card IS NOT NULL;
CREATE INDEX documents_by_language ON documents (english);
CREATE INDEX documents_by_cleanness ON documents (cleanness);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, document INTEGER REFERENCES documents,
    start INTEGER, stop INTEGER, page INTEGER, headings TEXT, text TEXT, caption TEXT
);
CREATE INDEX passages_of_document ON passages (document);
CREATE VIRTUAL TABLE words USING fts5 (
    title, headings, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER, model TEXT, vector BLOB,
    UNIQUE (passage, model)
);
CREATE TABLE labels (model TEXT, label TEXT, vector BLOB, UNIQUE (model, label));
CREATE TABLE receipts (url TEXT PRIMARY KEY, stamp TEXT, kind TEXT, cause TEXT);
CREATE TABLE totals (passages INTEGER, removals INTEGER);
INSERT INTO totals VALUES (0, 0)
"""
_CONTENTS = ("vectors", "sketches", "passages", "identities", "documents", "receipts")
_CARD = TypeAdapter(Card)
# A receipt for no file. If a killed process leaves it, the next one erases that too, and so ends
# the work.
_ERASING = "unfinished-erasure"
_BM25 = "bm25(words, 2.0, 1.0, 1.0)"  # the weights of title, headings and text
# A word in more passages than this says little, and to weigh each use of it would be slow.
COMMON_WORD = 10_000
LANGUAGE_SAMPLES = 9
_SOURCE_SUFFIXES = (".txt", ".rst", ".md", ".markdown")
_IN_FORCE = frozenset(("final", "active", "accepted", "approved", "adopted", "provisional"))
_LABELS = re.compile(r"\bstatus: |\bpublished |(?<=\d{4})(?:-\d\d)+")
_MARKUP = re.compile(r"`|\*\*|::|\]\(|\n\.\. |</\w+>|\\[a-z]+\{|&\w+;|\ufffd")


class Receipt(NamedTuple):
    """Which state of a file was read, and what kind of problem it had, if any."""

    stamp: str
    kind: str = ""
    cause: str = ""


class IndexedPassage(NamedTuple):
    passage: Passage
    cleanness: float  # of its document: among copies of one text, the cleanest has the most
    lapse: str = ""  # the word by which its document says that it is not in force: "superseded"


class IndexedSection(NamedTuple):
    title: str
    headings: tuple[str, ...]
    ids: list[int]


class PassageIndex:
    """In a file that threads and processes may share, or in memory when `path` is None."""

    def __init__(self, path: Path | None) -> None:
        self._database = CacheDatabase(path, SCHEMA, VERSION)
        self.sketches = Sketches(self._database)
        self._vectors: dict[str, VectorCache] = {}
        self.problems: list[Problem] = []
        if reason := self._database.discarded:
            message = f"The index {path} {reason}, so it was rebuilt."
            self.problems.append(Problem(kind="index_rebuilt", message=message))

    def __len__(self) -> int:
        """The number of passages."""
        with self._database.reading() as db:
            return int(db.execute("SELECT passages FROM totals").fetchone()[0])

    def __bool__(self) -> bool:
        return True  # also when empty

    def document_count(self) -> int:
        with self._database.reading() as db:
            return int(db.execute("SELECT count(*) FROM documents").fetchone()[0])

    def close(self) -> None:
        self._database.close()

    def add(self, document: Document, receipt: Receipt | None = None) -> None:
        """Cut `document` into passages, in place of any earlier one with its URL."""
        passages = cutting.cut(document)
        body = zlib.compress(document.model_dump_json().encode(), 1)
        title, about, english = document.title, document.about(), _is_english(passages)
        row = (document.url, title, about, _lapse(document), _cleanness(document), english, body)
        with self._database.writing() as db:
            if receipt and self.receipt(document.url) == receipt:
                return  # another process was quicker, and may be searching what it stored
            _replace(db, document.url, receipt)
            owner = db.execute(
                "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row
            ).lastrowid
            db.execute("INSERT INTO identities VALUES (?, ?, ?)", _identity(document))
            for passage in passages:
                said = json.dumps(passage.headings), passage.text, passage.caption
                number = db.execute(
                    "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                    (owner, passage.start, passage.end, passage.page, *said),
                ).lastrowid
                db.execute(
                    "INSERT INTO words (rowid, title, headings, text) VALUES (?, ?, ?, ?)",
                    (number, *_columns(title, about, *said)),
                )
            db.execute("UPDATE totals SET passages = passages + ?", (len(passages),))

    def remove(self, url: str, receipt: Receipt | None = None) -> None:
        """Forget `url`. A `receipt` is kept in its place, to say why it has no text."""
        with self._database.writing() as db:
            _replace(db, url, receipt)

    def erase(self, urls: Iterable[str] | None) -> None:
        """Remove these documents, or all, and leave nothing of their text in the file."""
        with self._database.writing() as db:
            db.execute("PRAGMA secure_delete = ON")
            if urls is None:
                db.execute("INSERT INTO words (words) VALUES ('delete-all')")
                for table in _CONTENTS:
                    db.execute(f"DELETE FROM {table}")
                db.execute("UPDATE totals SET passages = 0, removals = removals + 1")
            for url in urls or ():
                _replace(db, url, None)
            db.execute("DELETE FROM labels")  # they do not say whose headings they are
            # Until its segments are merged, the word table only notes that a word is gone.
            db.execute("INSERT INTO words (words) VALUES ('optimize')")
            _replace(db, _ERASING, Receipt(""))
        self._database.compact()
        self.remove(_ERASING)

    def document(self, url: str) -> Document:
        """Raises KeyError for a URL that is not in the index."""
        with self._database.reading() as db:
            row = db.execute("SELECT body FROM documents WHERE url = ?", (url,)).fetchone()
        if row is None:
            raise KeyError(url)
        return Document.model_validate_json(zlib.decompress(row[0]))

    def origins(self, urls: Iterable[str] | None = None) -> list[Origin]:
        """Of these documents, or of all."""
        among = "" if urls is None else "WHERE url IN (SELECT value FROM json_each(:urls))"
        with self._database.reading() as db:
            rows = db.execute(
                f"SELECT origin FROM identities {among} ORDER BY url",
                {"urls": json.dumps(list(urls or ()))},
            ).fetchall()
        return [Origin.model_validate_json(origin) for (origin,) in rows]

    def cards(self) -> dict[str, Card]:
        """Of the companies' reports, by URL."""
        with self._database.reading() as db:
            rows = db.execute("SELECT url, card FROM identities WHERE card IS NOT NULL").fetchall()
        return {url: _CARD.validate_json(card) for url, card in rows}

    def urls(self, prefix: str = "") -> list[str]:
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT url FROM identities WHERE url BETWEEN ? AND ?",
                (prefix, f"{prefix}\U0010ffff"),
            )
            return [url for (url,) in rows]

    def passages_of(self, urls: Iterable[str], span: tuple[int, int] | None) -> dict[str, Ids]:
        """The ids in the order of the text, for those of the documents that are here."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT url, json_group_array(p.id)"
                " FROM documents d JOIN passages p ON d.id = p.document"
                " WHERE url IN (SELECT value FROM json_each(?))"
                f" {'AND stop > ? AND start < ?' if span else ''} GROUP BY url",
                (json.dumps(list(urls)), *(span or ())),
            ).fetchall()
        return {url: np.sort(np.array(json.loads(ids), np.int64)) for url, ids in rows}

    def receipt(self, url: str) -> Receipt | None:
        with self._database.reading() as db:
            row = db.execute("SELECT * FROM receipts WHERE url = ?", (url,)).fetchone()
        return Receipt(*row[1:]) if row else None

    def receipts(self) -> dict[str, Receipt]:
        with self._database.reading() as db:
            return {url: Receipt(*rest) for url, *rest in db.execute("SELECT * FROM receipts")}

    def entries(self, ids: Iterable[int]) -> dict[int, IndexedPassage]:
        """The passages with these ids, but for any that were removed meanwhile."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT p.id, url, title, about, text, start, stop, headings, caption, page,"
                " cleanness, lapse"
                " FROM passages p JOIN documents d ON d.id = p.document"
                " WHERE p.id IN (SELECT value FROM json_each(?))",
                (json.dumps(list(ids)),),
            ).fetchall()
        found = {}
        for number, url, title, about, text, start, end, headings, caption, page, *rest in rows:
            passage = Passage(
                url=url,
                title=title,
                about=about,
                text=text,
                start=start,
                end=end,
                headings=tuple(json.loads(headings)),
                caption=caption,
                page=page,
            )
            found[number] = IndexedPassage(passage, *rest)
        return found

    def matches(self, phrase: str, at_most: int | None = None) -> dict[int, float]:
        """BM25's frequency part for each passage with `phrase`; none if over `at_most` have it.

        The rarity part is divided out, because it has to be reckoned over all the indexes that
        are searched together, and because FTS5 makes it nil in a small one.
        """
        quoted = _quoted(phrase)
        with self._database.reading() as db:
            (listed,) = db.execute(
                "SELECT json_group_array(rowid)"
                " FROM (SELECT rowid FROM words WHERE words MATCH ? LIMIT ?)",
                (quoted, -1 if at_most is None else at_most + 1),
            ).fetchone()
            ids = json.loads(listed)
            if not ids or (at_most is not None and len(ids) > at_most):
                return {}
            if len(ids) > COMMON_WORD:
                return dict.fromkeys(ids, 1.0)
            rows = db.execute(
                f"SELECT rowid, -{_BM25} FROM words WHERE words MATCH ?", (quoted,)
            ).fetchall()
            size = max(len(self), len(rows))
        rarity = max(math.log((size - len(rows) + 0.5) / (len(rows) + 0.5)), 1e-6)
        return {number: score / rarity for number, score in rows}

    def having_all(self, terms: Sequence[str], limit: int) -> list[int]:
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?",
                (" ".join(map(_quoted, terms)), limit),
            )
            return [number for (number,) in rows]

    def best_cleanness(self) -> float:
        with self._database.reading() as db:
            return float(db.execute("SELECT max(cleanness) FROM documents").fetchone()[0] or 0)

    def openings(self, limit: int) -> list[int]:
        """The first passage of each document, then the second of each, and so on."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT p.id FROM passages p JOIN documents d ON d.id = p.document"
                " ORDER BY row_number() OVER (PARTITION BY document ORDER BY p.id),"
                " length(url), url LIMIT ?",
                (limit,),
            )
            return [number for (number,) in rows]

    def not_english(self) -> Ids:
        """The passages of documents in other languages."""
        with self._database.reading() as db:
            (listed,) = db.execute(
                "SELECT json_group_array(id) FROM passages"
                " WHERE document IN (SELECT id FROM documents WHERE english = 0)"
            ).fetchone()
        return np.array(json.loads(listed), np.int64)

    def titles(self, english: bool | None) -> dict[str, str]:
        """By URL: of the documents that are in English, of those that are not, or of all."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT url, title FROM documents WHERE english = coalesce(?, english)", (english,)
            )
            return dict(rows)

    def sections(self, urls: Iterable[str]) -> list[IndexedSection]:
        """The passages under each path of headings, those of the cleanest documents first."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT title, headings, json_group_array(p.id)"
                " FROM passages p JOIN documents d ON d.id = p.document"
                " WHERE url IN (SELECT value FROM json_each(?))"
                " GROUP BY document, headings ORDER BY cleanness DESC, url, min(p.id)",
                (json.dumps(list(urls)),),
            ).fetchall()
        return [
            IndexedSection(title, tuple(json.loads(path)), json.loads(ids))
            for title, path, ids in rows
        ]

    def label_vectors(self, model: str, labels: Sequence[str]) -> dict[str, Floats]:
        """The stored vectors of titles and headings."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT label, vector FROM labels"
                " WHERE model = ? AND label IN (SELECT value FROM json_each(?))",
                (model, json.dumps(labels)),
            ).fetchall()
        return {label: np.frombuffer(blob, np.float16).astype(np.float32) for label, blob in rows}

    def add_label_vectors(self, model: str, labels: Sequence[str], matrix: Floats) -> None:
        rows = zip(labels, matrix.astype(np.float16), strict=True)
        with self._database.writing() as db:
            db.executemany(
                "INSERT OR IGNORE INTO labels VALUES (?, ?, ?)",
                [(model, label, row.tobytes()) for label, row in rows],
            )

    def vectors(self, model: str) -> Vectors:
        """Every stored vector of `model`. Only those added since the last call are read."""
        with self._database.reading() as db:
            passages, removals = db.execute("SELECT passages, removals FROM totals").fetchone()
            if model not in self._vectors or self._vectors[model].removals != removals:
                self._vectors[model] = VectorCache(model, removals)
            return self._vectors[model].read(db, passages)

    def vectors_of(self, model: str, ids: Sequence[int]) -> dict[int, Floats]:
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT passage, vector FROM vectors"
                " WHERE model = ? AND passage IN (SELECT value FROM json_each(?))",
                (model, json.dumps(ids)),
            ).fetchall()
        return {number: np.frombuffer(blob, np.float16).astype(np.float32) for number, blob in rows}

    def without_vector(self, model: str, among: Sequence[int] | None = None) -> list[int]:
        source = "passages" if among is None else "(SELECT value AS id FROM json_each(:among))"
        with self._database.reading() as db:
            (listed,) = db.execute(
                f"SELECT json_group_array(id) FROM {source} p WHERE NOT EXISTS"
                " (SELECT 1 FROM vectors WHERE passage = p.id AND model = :model)",
                {"model": model, "among": json.dumps(among)},
            ).fetchone()
        return sorted(json.loads(listed))

    def add_vectors(self, model: str, ids: Sequence[int], matrix: Floats) -> None:
        halves = matrix.astype(np.float16)
        with self._database.writing() as db:
            db.executemany(
                "INSERT OR IGNORE INTO vectors SELECT NULL, id, ?, ? FROM passages WHERE id = ?",
                [(model, row.tobytes(), number) for number, row in zip(ids, halves, strict=True)],
            )


def cards_of(indexes: Iterable[PassageIndex]) -> dict[str, Card]:
    return {url: card for index in indexes for url, card in index.cards().items()}


def _replace(db: sqlite3.Connection, url: str, receipt: Receipt | None) -> None:
    db.execute("DELETE FROM receipts WHERE url = ?", (url,))
    if receipt:
        db.execute("INSERT INTO receipts VALUES (?, ?, ?, ?)", (url, *receipt))
    found = db.execute("SELECT id, title, about FROM documents WHERE url = ?", (url,)).fetchone()
    if found is None:
        return
    owner, title, about = found
    rows = db.execute(
        "SELECT id, headings, text, caption FROM passages WHERE document = ?", (owner,)
    ).fetchall()
    for number, *said in rows:
        # The word table keeps no text of its own, so it has to be told what it once indexed.
        db.execute(
            "INSERT INTO words (words, rowid, title, headings, text) VALUES ('delete', ?, ?, ?, ?)",
            (number, *_columns(title, about, *said)),
        )
        db.execute("DELETE FROM vectors WHERE passage = ?", (number,))
    db.execute("DELETE FROM sketches WHERE document = ?", (owner,))
    db.execute("DELETE FROM passages WHERE document = ?", (owner,))
    db.execute("DELETE FROM identities WHERE url = ?", (url,))
    db.execute("DELETE FROM documents WHERE id = ?", (owner,))
    db.execute("UPDATE totals SET passages = passages - ?, removals = removals + 1", (len(rows),))


def _lapse(document: Document) -> str:
    status = words.split(document.status or "")
    return "" if not status or status[0] in _IN_FORCE else status[0]


def _identity(document: Document) -> tuple[str, str, str | None]:
    card = card_of(document)
    origin = document.model_dump_json(include=set(Origin.model_fields))
    return document.url, origin, json.dumps(card) if card else None


def _columns(title: str, about: str, headings: str, text: str, caption: str) -> list[str]:
    above = "\n".join(json.loads(headings))
    if caption not in above and caption not in text:
        above += f"\n{caption}"
    # The labels are in every description, so they would match any query that has such a word.
    identity = f"{title}\n{_LABELS.sub('', about)}"
    return [words.searchable(part) for part in (identity, above, text)]


def _quoted(phrase: str) -> str:
    """`phrase` as FTS5 wants it: outside quotes, `GPT-4` or `NOT` would be syntax."""
    tokens = words.split(phrase)
    # In the index, a last ideograph may be the first half of a pair.
    prefix = "*" if tokens and words.is_one_ideograph(tokens[-1]) else ""
    return f'"{" ".join(tokens)}"{prefix}'


def _is_english(passages: Sequence[Passage]) -> bool:
    """Judged on passages from all through it, so that a foreign quotation does not decide."""
    sample = passages[:: math.ceil(len(passages) / LANGUAGE_SAMPLES) or 1]
    foreign = sum(len(each.text) for each in sample if not language.is_english(each.text))
    return 3 * foreign <= sum(len(each.text) for each in sample)


def _cleanness(document: Document) -> float:
    """Higher for a whole, rendered text with structure, and without markup left in it."""
    markup = 1000 * len(_MARKUP.findall(document.text)) / max(len(document.text), 1)
    kinds = {block.kind for block in document.blocks}
    rendered = not document.url.lower().endswith(_SOURCE_SUFFIXES)
    return round(0.1 * len(kinds) + 2 * (document.read == "full") + rendered - markup, 2)
