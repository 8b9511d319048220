"""The zip of XML parts that Word, PowerPoint and Excel files share.

Elements are matched by local name, because strict and transitional files differ in namespaces.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple
from urllib.parse import unquote

from lxml import etree
from lxml.etree import _Element as Element

from citewell.domain.errors import UnreadableError
from citewell.reading.draft import Draft

MAX_UNPACKED = 400_000_000  # bytes of XML; pictures are never unpacked
MAX_TREE = 100_000_000  # bytes of a part that is held whole, at ten times that in memory
MAX_DEPTH = 256  # libxml2's own

ZIP = b"PK\x03\x04"
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # holds the old formats, and encrypted new ones

_DAMAGED = "it is damaged, or not an Office file; open it in Office and save it again"
_ENCRYPTED = "it is encrypted; save a copy without the password"
_READERS = {"document": "word", "presentation": "slides", "workbook": "workbook"}
_PLACEHOLDER = re.compile(
    r"(?:powerpoint )?presentation|word document|untitled|slide 1|title|author|user"
    r"|admin(?:istrator)?|(?:microsoft office|windows) user|python-\w+|openpyxl|unknown|apache poi",
    re.IGNORECASE,
)


class Link(NamedTuple):
    kind: str  # such as "styles" or "slide"
    part: str


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._parts = {i.filename.replace("\\", "/").lower(): i for i in archive.infolist()}
        self._unpacked = 0
        _check_size(
            sum(i.file_size for name, i in self._parts.items() if name.endswith((".xml", ".rels"))),
            MAX_UNPACKED,
        )
        main = self.linked("", "officeDocument")
        if main is None:
            raise UnreadableError(
                "it is an archive, but not a Word, PowerPoint or Excel file; unpack or convert it"
            )
        self.main = main

    def open(self, part: str) -> IO[bytes]:
        if part not in self._parts:
            raise UnreadableError(_DAMAGED)
        entry = self._parts[part]
        if entry.flag_bits & 1:
            raise UnreadableError(_ENCRYPTED)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError(_DAMAGED)  # zipfile unpacks the other methods without a bound
        return self._archive.open(entry)

    def tree(self, part: str) -> Element:
        with self._counted(part, MAX_TREE) as file:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
            return etree.parse(file, parser).getroot()

    def stream(self, part: str, *names: str, counted: bool = True) -> Iterator[Element]:
        """The elements with these names, each of which is dropped once the next is asked for."""
        with self._counted(part, MAX_UNPACKED) if counted else self.open(part) as file:
            tags = [f"{{*}}{name}" for name in names]
            for _, element in etree.iterparse(
                file, tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True
            ):
                yield element
                element.clear()
                if (before := element.getprevious()) is not None:
                    element.getparent().remove(before)  # type: ignore[union-attr]

    def links(self, part: str) -> dict[str, Link]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self._parts:
            return {}
        return {
            link.get("Id", ""): Link(
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))
                .lstrip("/")
                .lower(),
            )
            for link in self.tree(listing)
            if link.get("TargetMode") != "External"
        }

    def linked(self, part: str, kind: str) -> str | None:
        links = self.links(part).values()
        return next((to.part for to in links if to.kind == kind and to.part in self._parts), None)

    def draft(self) -> Draft:
        """With the title and authors. The dates stored beside them only say when it was saved."""
        draft = Draft()
        if core := self.linked("", "core-properties"):
            root = self.tree(core)
            title, authors = (root.findtext(f"{{*}}{name}") or "" for name in ("title", "creator"))
            draft.title = "" if _PLACEHOLDER.fullmatch(title.strip()) else title
            draft.authors = [a for a in authors.split(";") if not _PLACEHOLDER.fullmatch(a.strip())]
        return draft

    def _counted(self, part: str, limit: int) -> IO[bytes]:
        """A part can have any name and be linked many times, so what is read is counted too."""
        if entry := self._parts.get(part):
            self._unpacked += entry.file_size
            _check_size(entry.file_size, limit)
            _check_size(self._unpacked, MAX_UNPACKED)
        return self.open(part)


@contextmanager
def opened(data: bytes) -> Iterator[Package]:
    """The package. Damage that shows while it is being read becomes an `UnreadableError`."""
    if data.startswith(COMPOUND):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise UnreadableError(_ENCRYPTED)
        raise UnreadableError(
            "it is in an old Office format (.doc, .xls or .ppt); save it as .docx, .xlsx or .pptx"
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield Package(archive)
    except etree.XMLSyntaxError as error:
        if "depth" in str(error):
            message = f"its markup is nested past the limit of {MAX_DEPTH} levels"
            raise UnreadableError(message) from error
        raise UnreadableError(_DAMAGED) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise UnreadableError(_DAMAGED) from error
    except (ValueError, LookupError) as error:  # a number, index or id that makes no sense
        raise UnreadableError(_DAMAGED) from error


def reader_of(data: bytes) -> str:
    """The module that reads this file, going by what is inside it."""
    with opened(data) as package:
        if package.main.endswith(".bin"):
            raise UnreadableError("it is a binary workbook (.xlsb); save it as .xlsx")
        with package.open(package.main) as file:
            _, root = next(iter(etree.iterparse(file, events=("start",), resolve_entities=False)))
        return _READERS[name_of(root)]


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """An attribute in any namespace, such as `w:val` or `r:id`."""
    items = () if element is None else element.items()
    return next((value for key, value in items if key.endswith("}" + name)), None)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableError(f"unpacked, it is over the limit of {limit // 10**6} MB; split it up")
