"""Citations and a list of references in a CSL style, which citeproc-py formats."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import citeproc
from citeproc.source import LiteralDate, Locator
from citeproc.source.json import CiteProcJSON

from citewell.domain.body import Line, Run, Style, text_of
from citewell.domain.errors import UsageError
from citewell.domain.report import Report
from citewell.report.formats.bibliography import csl_items
from citewell.report.formats.pages import RAISED

AUTHOR_YEAR = Path(__file__).with_name("author-year.csl")

# A style may set an entry's number in a column of its own, and so put no space after it.
_LABEL = re.compile(r"^(?:\[\d+\]|\(\d+\)|\d+\.)(?=[^\s\d])")


class _LetteredYear(int):
    """citeproc-py prints a year as `str(abs(year))`, and sorts by its number."""

    letters = ""

    def __abs__(self) -> "_LetteredYear":
        return self

    def __str__(self) -> str:
        return f"{int(self)}{self.letters}"


class CslStyle:
    def __init__(self, path: Path, report: Report) -> None:
        self._name = path.name
        self._cited: dict[tuple[tuple[int, str], ...], Line] = {}
        items = [item | {"id": str(n)} for n, item in enumerate(csl_items(report), 1)]
        for item in items:
            del item["note"], item["citation-key"]
        with self._explained():
            data = path.read_bytes()
            if b"independent-parent" in data:
                raise ValueError("it only points to a parent style, so give that one")
            self._style = citeproc.CitationStylesStyle(io.BytesIO(data), validate=False)
            self.in_notes = self._style.root.get("class") == "note"
            self._load(items)
            if self._style.root.citation.get("disambiguate-add-year-suffix") == "true":
                self._tell_apart()

    def cite(self, pages: Mapping[int, str]) -> Line:
        """`pages` has each source's number, with its pages if it has any."""
        key = tuple(pages.items())
        if key not in self._cited:
            with self._explained():
                self._cited[key] = self._formatted(pages)
        return self._cited[key]

    def references(self) -> list[tuple[int, Line]]:
        """Each source's number and entry, in the style's order. A style may have no such list."""
        if not self._style.has_bibliography():
            return []
        with self._explained():
            return [
                (int(item.key), _runs(_LABEL.sub(r"\g<0> ", str(entry))))
                for item in self._works.items
                for entry in self._style.render_bibliography([item])
            ]

    def _load(self, items: list[dict[str, Any]]) -> None:
        self._works = citeproc.CitationStylesBibliography(self._style, CiteProcJSON(items))
        self._works.register(citeproc.Citation([citeproc.CitationItem(i["id"]) for i in items]))
        if self._style.has_bibliography():
            self._works.sort()

    def _formatted(self, pages: Mapping[int, str]) -> Line:
        citation = citeproc.Citation(
            [
                citeproc.CitationItem(str(n), **({"locator": Locator("page", at)} if at else {}))
                for n, at in pages.items()
            ]
        )
        self._works.register(citation)
        self._works._cites.clear()  # each citation stands alone, so none becomes "ibid."
        return _runs(str(self._works.cite(citation, lambda item: None)))

    def _tell_apart(self) -> None:
        """Works that would be cited alike become 2024a and 2024b, which citeproc-py does not do."""
        alike = defaultdict(list)
        for key in self._works.keys:
            alike[text_of(self._formatted({int(key): ""}))].append(self._works.source[key])
        for works in (works for works in alike.values() if len(works) > 1):
            for at, work in enumerate(works):
                letters = chr(ord("a") + at % 26) * (at // 26 + 1)
                if "issued" in work:
                    year = work["issued"]["year"] = _LetteredYear(work["issued"]["year"])
                    year.letters = letters
                else:
                    work["issued"] = LiteralDate(f"n.d.-{letters}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # citeproc-py has no error of its own for a style it cannot use
            raise UsageError(
                f"{self._name} cannot be used as a citation style ({error}). "
                "Give another CSL 1.0 style, or numbered or author-year."
            ) from error


def _runs(html: str) -> Line:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    return reader.runs


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.runs: Line = []
        self._open: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        del self._open[-1:]

    def handle_data(self, data: str) -> None:
        style: Style = "italic" if "i" in self._open else "bold" if "b" in self._open else ""
        self.runs.append(Run(data, "citation", RAISED) if "sup" in self._open else Run(data, style))
