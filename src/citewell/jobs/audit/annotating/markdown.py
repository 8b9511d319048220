"""Comments in Markdown, as `<!-- citewell: … -->`. Deleting them gives the original bytes."""

import codecs
import re
from collections.abc import Sequence

import chardet

from citewell.jobs.audit.annotating.comments import AUTHOR, Comment
from citewell.jobs.audit.annotating.placing import places

# Words that are not shown: front matter, fenced code, comments, tags and a link's destination.
_UNSHOWN = re.compile(
    r"\A\ufeff?---\r?\n\w[\w-]*:.*?\n---|^```.*?^```|<!--.{0,10000}?-->|</?[a-z][^<>\n]{0,2000}>"
    r"|(?<=\]\()(?:[^()\n]|\([^()\n]{0,200}\)){1,2000}+(?=\))",
    re.DOTALL | re.MULTILINE,
)
# A source's words must not end the comment, or a table's cell, or open markup around it.
_INERT = str.maketrans("<>|`", "‹›¦'")
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def annotate(data: bytes, comments: Sequence[Comment]) -> tuple[bytes, list[Comment]]:
    encoding = _encoding(data)
    text = data.decode(encoding, "surrogateescape")
    shown = _UNSHOWN.sub(lambda unshown: " " * len(unshown[0]), text)
    spans = places([comment.statement for comment in comments], shown)
    doubts = [(span, each) for span, each in zip(spans, comments, strict=True) if each.lines]
    unplaced = [comment for span, comment in doubts if not span]
    added = [(span[1], _written(comment.lines)) for span, comment in doubts if span]
    added += [(len(text), _written(comment.unplaced())) for comment in unplaced]
    pieces, position, offset = [], 0, 0
    for at, comment in sorted(added, key=lambda each: each[0]):
        size = len(text[position:at].encode(encoding, "surrogateescape"))
        pieces += [data[offset : offset + size], comment.encode(encoding, "xmlcharrefreplace")]
        position, offset = at, offset + size
    return b"".join([*pieces, data[offset:]]), unplaced


def _written(lines: Sequence[str]) -> str:
    said = re.sub("-{2,}", "–", " • ".join(lines).translate(_INERT))
    return f"<!-- {AUTHOR}: {said} -->"


def _encoding(data: bytes) -> str:
    """One that reads a byte order mark as a character, and writes none of its own."""
    if wide := [name for name in _WIDE if data.startswith("\ufeff".encode(name))]:
        return wide[0]
    if data.startswith(codecs.BOM_UTF8) or data.decode(errors="ignore").encode() == data:
        return "utf-8"
    return chardet.detect(data, prefer_superset=True)["encoding"] or "utf-8"
