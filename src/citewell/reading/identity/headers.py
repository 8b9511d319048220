"""Fields at the head of a document, as memos, proposals and standards have them: "From: …"."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from citewell.domain.documents import Document
from citewell.reading.draft import iso_date
from citewell.reading.identity import opening
from citewell.reading.periods import first_date

TOP = 16  # blocks; in a header, each field may be one
LONGEST_VALUE = 1000

_KNOWN = "to|from|cc|bcc|date|subject|re|title|authors?|status|created|type|version|owner|sponsor"
_FIELD = re.compile(
    rf"(?:^|(?<=\s))((?i:{_KNOWN})|[A-Z]\w{{0,15}}(?:-\w{{1,15}}){{1,2}}|^\w+) ?:\s"
)
_SERIES = re.compile(r"[A-Z]{2,5}")
_STATES = re.compile(
    r"(?:draft|proposed|provisional|accepted|approved|adopted|active|final|deferred|rejected"
    r"|withdrawn|superseded|obsolete|deprecated|replaced|expired|in review|under review)\b",
    re.IGNORECASE,
)
# Any label, of up to four words. Within a line, only its first word may have a capital.
_FIRST_LABEL = r"[^\W\d][\w-]*(?: [\w&/-]+){0,3}"
_LATER_LABEL = r"[A-Z][\w-]*(?: [a-z]+){0,3}"
_LATER_SMALL_LABEL = r"[^\W\d][\w-]*"  # after one in small letters, a capital tells nothing
_DATE_LABEL = "(?:start|end|due|effective|expiry|issue|invoice|renewal|delivery) date"


class Labelled(NamedTuple):
    label: str
    value: str
    start: int  # of the label
    end: int


def labelled(document: Document, expected: Iterable[str] = ()) -> Iterator[Labelled]:
    """The fields of the header, and those that are a paragraph or an item to themselves.

    A reader joins lines, so only an `expected` label tells where "Acme Ltd Notice Period:" parts.
    """
    known = "|".join([_DATE_LABEL, *map(re.escape, filter(None, expected))])
    usual, small = (_label(known, later) for later in (_LATER_LABEL, _LATER_SMALL_LABEL))
    for number, block in enumerate(document.blocks):
        if block.kind not in ("paragraph", "item", "row"):
            continue
        text = document.text[block.start : min(block.end, block.start + 4 * LONGEST_VALUE)]
        labels = (
            list((small if text[:1].islower() else usual).finditer(text)) if ":" in text else []
        )
        if not labels or labels[0].start():
            continue
        if len(labels) > 1 and (number >= TOP or _is_one_of_several_rows(document, number)):
            continue
        # Two capitals in a row may be one label, and then it is not plain where the value ends.
        worded = any(" " in label[1] and label[1].istitle() for label in labels if label[1])
        for label, following in zip(labels, [*labels[1:], None], strict=True):
            value = text[label.end() : following.start() if following else None].rstrip(" ;\n")
            if (
                value
                and len(value) <= LONGEST_VALUE
                and not (worded and following and following[3])
            ):
                end = block.start + label.end() + len(value)
                name = label[1] or label[2] or label[3]
                yield Labelled(name, value, block.start + label.start(), end)


def _label(known: str, later: str) -> re.Pattern[str]:
    """Its groups are a label that opens a line, a known one, and any other."""
    return re.compile(
        rf"(?:^({_FIRST_LABEL})|(?<=\s)(?:((?i:{known}))|({later})))(?: \([^():]{{1,40}}\))? ?:\s+",
        re.MULTILINE,
    )


def _is_one_of_several_rows(document: Document, number: int) -> bool:
    """Such a row is about one of many things, and not about the document."""
    around = document.blocks[max(number - 1, 0) : number + 2]
    return document.blocks[number].kind == "row" and sum(b.kind == "row" for b in around) > 1


def told(document: Document, name: str) -> dict[str, Any]:
    fields = _fields(document)
    known = {label.lower(): value for label, value in reversed(fields)}
    state = _STATES.match(known.get("status", ""))
    if not state and sum(bool(re.fullmatch(_KNOWN, label)) for label in known) < 2:
        return {}
    is_memo = "from" in known and "to" in known
    title = (known.get("subject") or known.get("re")) if is_memo else known.get("title")
    label, number = fields[0]
    if is_numbered := bool(title and _SERIES.fullmatch(label) and number.isdecimal()):
        title = f"{label} {number} – {title}"
    is_untitled = document.title == name or re.fullmatch(
        r"(?i)(\w+ )?memo(randum)?", document.title
    )
    # What follows a sender's comma is a job, and not a second sender.
    authors = opening.people(known["from"])[:1] if is_memo else []
    authors = authors or opening.people(known.get("author") or known.get("authors", ""))
    date = known.get("date") or known.get("created", "")
    status = state and state[0].lower()
    if status and (successor := known.get("superseded-by")):
        successor = re.split(r"\s\w+:\s", successor)[0]  # a field with an unknown label may follow
        status += f" by {f'{label} ' * is_numbered}{successor[:40]}"
    kind = "memo" if is_memo else "proposal" if is_numbered else None
    return {
        "title": title if title and (is_untitled or is_memo or is_numbered) else None,
        "authors": authors or None,
        "published": first_date(date) or iso_date(date),
        "document_type": document.document_type or kind,
        "status": status,
    }


def _fields(document: Document) -> list[tuple[str, str]]:
    """A reader joins the lines of a header, so a field ends where the next label begins."""
    fields: list[tuple[str, str]] = []
    for block, text in opening.lines(document)[:TOP]:
        labels = list(_FIELD.finditer(text))
        is_header = labels and (labels[0].start() == 0 or len(labels) > 2)
        if is_header and block.kind != "code":
            ends = [*(label.start() for label in labels[1:]), len(text)]
            for label, end in zip(labels, ends, strict=True):
                fields.append((label[1], text[label.end() : end].strip(" ;")[:LONGEST_VALUE]))
        elif fields or text.endswith((".", ":")):
            break  # the body has begun, and what it quotes is not its own header
    return fields
