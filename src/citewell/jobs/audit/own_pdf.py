"""Mending what a page's layout breaks in a PDF that citewell exported without tags."""

import re
from collections.abc import Container, Iterator, Sequence

from citewell.jobs.audit import marks
from citewell.reading.markup import Part
from citewell.reading.sentences import ends_sentence

_FOOTER = re.compile(r"citewell run \w+(?: · [^·]{1,60}){0,2} \d+")
_TABLE_HEAD = re.compile(r"Subject .* Quotation")
_CLOSED = re.compile(r"(?:\[\d+(?:, p[^\]]*)?\](?: p\. \d+)?|\(⚠[^()]*\)|:)$")
_NUMBER = re.compile(r"([0-9]{1,4})\. ")
_PATH = re.compile(r"(?<=\. )(?:(?:/|[A-Z]:\\).*?|(?:(?!\. ).)+?)\.[a-z]\w{1,7}(?=\. |$)")


def mended(parts: Sequence[Part], page_tops: Container[int]) -> list[Part]:
    """`page_tops` are the places in `parts` of those that open a page."""
    body: list[Part] = []
    for at, part in enumerate(parts):
        text = marks.plain(part.text)
        if _FOOTER.fullmatch(text) or _TABLE_HEAD.fullmatch(text):
            continue
        if at in page_tops and part.kind == "paragraph" and body and _is_open(body[-1]):
            body[-1] = body[-1]._replace(text=f"{body[-1].text} {marks.LINE}{part.text}")
        else:
            body.append(part)
    headings = (at for at, p in enumerate(body) if (p.kind, p.text) == ("heading", "Sources"))
    first = max(headings, default=len(body)) + 1
    return [*body[:first], *_entries(body[first:])]


def _is_open(part: Part) -> bool:
    text = marks.plain(part.text)
    return part.kind != "heading" and not (ends_sentence(text) or _CLOSED.search(text))


def _entries(parts: Sequence[Part]) -> Iterator[Part]:
    """One for each number, however its lines were grouped."""
    entries: list[str] = []
    last = 0
    for line in (line.strip() for part in parts for line in part.text.split(marks.LINE)):
        # A wrapped line may open with a year or a page, but hardly with one of the next numbers.
        if (number := _NUMBER.match(line)) and last < int(number[1]) <= last + 3:
            last = int(number[1])
            entries.append(line)
        elif line and entries:
            entries[-1] += f" {line}"
    for entry in entries:
        yield Part("paragraph", entry if marks.LINK.search(entry) else _PATH.sub(_as_code, entry))


def _as_code(path: re.Match[str]) -> str:
    unwrapped = re.sub(r"(?<=/) |\u200b ?", "", path[0])
    return f"{marks.CODE}{unwrapped}{marks.END_CODE}"
