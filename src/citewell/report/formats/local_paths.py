"""Taking local folders and uploads' ids out of a report that is about to be sent to someone.

The words of statements and sources stay as they are, because a bundle verifies them.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any
from urllib.parse import quote, unquote

from pydantic import BaseModel

from citewell.domain import body
from citewell.domain.body import Run, text_of
from citewell.domain.documents import COLLECTION, UPLOAD, Document
from citewell.domain.report import Report
from citewell.report.building import file_name
from citewell.report.formats.markdown import rendered

_ADDRESS = re.compile(rf"\b(?:file://\S*/|(?:{UPLOAD}|{COLLECTION})[0-9a-f]+/)([^\s/]*)")
# A folder's name may have spaces, but does not end in one, and a colon ends it unless in a time.
_WORD = r"(?:[^\s/\\:“”\"]|:\d)+"
_FOLDERS = re.compile(
    rf"(?<![^\s(\[“\"'`=])(?:~?/|[A-Za-z]:[\\/]|\\\\)(?:{_WORD}(?: {_WORD}){{0,5}}[/\\]+)+(?=\S)"
)
_VERBATIM = frozenset(("text", "quotes", "summary", "key_insights", "markdown", "value", "data"))


def without_paths(
    report: Report, documents: Mapping[str, Document]
) -> tuple[Report, Mapping[str, Document]]:
    """The report with each file known by its name alone, and its documents by the new addresses."""
    addresses: dict[str, str] = {}
    for source in report.sources:
        if (name := file_name(source.url)) and source.url not in addresses:
            # Two files may have one name, and a bundle tells them apart by their addresses.
            is_taken = f"file:///{quote(name)}" in addresses.values()
            addresses[source.url] = f"file:///{f'{source.number}/' * is_taken}{quote(name)}"
    hidden: Report = _Hider(addresses, set(_folders(report))).copy(report)
    if hidden.body and hidden.body is not report.body:
        hidden = rendered(hidden, hidden.body.model_copy(update={"from_markdown": False}))
    cited = (source.url for source in report.sources if source.url in documents)
    return hidden, {addresses.get(url, url): documents[url] for url in cited}


def _folders(report: Report) -> Iterator[str]:
    """Those of the sources, and those that code's own messages name."""
    messages = [problem.message for problem in report.problems]
    messages += (s.reason for s in report.all_statements() if s.verdict == "unchecked")
    if not report.statements and report.body:
        messages += (text_of(b.runs) for b in report.body.blocks if b.kind == "paragraph")
    messages += [report.question] * (report.kind == "check")
    for source in report.sources:
        messages += [*source.unread, *[source.title] * (source.read == "none")]
        if source.url.startswith("file:"):
            folder = unquote(re.sub(r"^file:(?://(?=/))?", "", source.url).rpartition("/")[0])
            # An earlier release wrote the path as the system that it ran on does.
            windows = re.sub(r"^/(?=[A-Za-z]:)", "", folder).replace("/", "\\")
            yield from (f"{folder}/", f"{windows}\\") if folder else ()
    for message in messages:
        yield from _FOLDERS.findall(message)


class _Hider:
    def __init__(self, addresses: Mapping[str, str], folders: set[str]) -> None:
        self._addresses = addresses
        longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
        self._folders = re.compile(rf"(?<![\w/.])(?:{longest_first or '(?!)'})")

    def copy(self, value: Any, field: str = "") -> Any:
        """The very same object if it has nothing to hide."""
        if field in _VERBATIM or isinstance(value, (body.Quotation, body.Grid)):
            return value
        if isinstance(value, str):
            shown = self._address(value) if field in ("url", "sources") else self._text(value)
            return value if shown == value else shown
        if isinstance(value, BaseModel):
            changed = self._changed(value.__dict__, named=True)
            return value.model_copy(update=changed) if changed else value
        if isinstance(value, dict):
            return value | changed if (changed := self._changed(value, named=False)) else value
        if isinstance(value, (list, tuple)) and value:
            if isinstance(value[0], Run):
                return self._line(value)
            items = [self.copy(item, field) for item in value]
            same = all(new is old for new, old in zip(items, value, strict=True))
            return value if same else type(value)(items)
        return value

    def _changed(self, fields: Mapping[str, Any], named: bool) -> dict[str, Any]:
        return {
            name: new
            for name, old in fields.items()
            if old and (new := self.copy(old, name if named else "")) is not old
        }

    def _line(self, runs: Any) -> Any:
        """A path may lie across runs of one style, as it does where Markdown had escapes in it."""
        joined = [Run(text_of(own), *look) for look, own in groupby(runs, lambda run: run[1:])]
        shown = [r if r.statement else r._replace(text=self._text(r.text)) for r in joined]
        return runs if shown == joined else shown

    def _address(self, url: str) -> str:
        name = file_name(url)
        return self._addresses.get(url) or (f"file:///{quote(name)}" if name else self._text(url))

    def _text(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        return self._folders.sub("", _ADDRESS.sub(lambda found: unquote(found[1]), text))
