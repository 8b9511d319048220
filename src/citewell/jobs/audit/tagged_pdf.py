"""A PDF that citewell exported, read by its tags, which say what is a cell, a note or a footer."""

import ctypes
import re
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from html import escape
from typing import Any

from pypdfium2 import raw

from citewell.jobs.audit import own_exports
from citewell.reading.markup import MAX_DEPTH

_ELEMENTS = {
    **{f"H{level}": f"h{level + 1}" for level in range(1, 6)},
    **{name: name.lower() for name in ("P", "Table", "TR", "TH", "TD", "LI")},
    "L": "ul",
}
# A line may break after these signs without a space.
_UNSPACED_BREAK = re.compile(r"(?<=\S[-–/])\r\n|(?<=[\u200b\u2e80-\ud7ff\uff00-\uffef])\r\n|\u200b")
# A source's address has a line of its own, and is still a part of its entry.
_ADDRESS_BENEATH = re.compile(r"<p>(<a [^<>]*>[^<>]*</a>)\s*</p>$")
_HYPHENS = str.maketrans("\x02\ufffe", "--")


@dataclass
class _Node:
    """An element, or a stretch of text. A page has only some of an element's children."""

    kind: str = ""
    text: str = ""
    is_code: bool = False
    children: defaultdict[int, "_Node"] = field(default_factory=lambda: defaultdict(_Node))

    @property
    def inner(self) -> list["_Node"]:
        return [self.children[at] for at in sorted(self.children)]

    @property
    def leaves(self) -> list["_Node"]:
        own = [leaf for child in self.inner if child.kind != "Lbl" for leaf in child.leaves]
        return own if self.kind else [self]

    @property
    def words(self) -> str:
        return _UNSPACED_BREAK.sub("", "".join(leaf.text for leaf in self.leaves))


def as_html(file: Any) -> str:
    """Empty if the file has no tags."""
    root = _Node("Document")
    for number in range(len(file)):
        with closing(file[number]) as page:
            if tree := raw.FPDF_StructTree_GetForPage(page):
                texts = _texts(page)
                for at in range(raw.FPDF_StructTree_CountChildren(tree)):
                    if element := raw.FPDF_StructTree_GetChildAtIndex(tree, at):
                        _gather(element, root, texts, 0)
                raw.FPDF_StructTree_Close(tree)
    if not root.children:
        return ""
    root.inner[0].kind = "H1"  # the title, for which PDF/A-2 has no tag
    notes: list[str] = []
    text = _html(root, notes)
    return text + "".join(f"<p>[^{n}]: {note}</p>" for n, note in enumerate(notes, 1))


def _texts(page: Any) -> dict[int, _Node]:
    """By the id of their marked content."""
    texts: defaultdict[int, _Node] = defaultdict(_Node)
    node, font = _Node(), ctypes.create_string_buffer(200)
    with closing(page.get_textpage()) as chars:
        for at in range(chars.count_chars()):
            # The spaces and line ends that PDFium infers belong to no object.
            if drawn := raw.FPDFText_GetTextObject(chars, at):
                node = texts[raw.FPDFPageObj_GetMarkedContentID(drawn)]
            sign = chr(min(raw.FPDFText_GetUnicode(chars, at), 0x10FFFF)).translate(_HYPHENS)
            if not (sign.isspace() or node.text.strip()):
                raw.FPDFText_GetFontInfo(chars, at, font, len(font), None)
                node.is_code = b"Mono" in font.value
            node.text += sign
    return texts


def _gather(element: Any, node: _Node, texts: dict[int, _Node], depth: int) -> None:
    name = ctypes.create_string_buffer(100)
    size = raw.FPDF_StructElement_GetType(element, name, len(name))
    node.kind = name.raw[: max(size - 2, 0)].decode("utf-16-le", "replace") or "Span"
    for at in range(raw.FPDF_StructElement_CountChildren(element) * (depth < MAX_DEPTH)):
        if child := raw.FPDF_StructElement_GetChildAtIndex(element, at):
            _gather(child, node.children[at], texts, depth + 1)
        elif (content := raw.FPDF_StructElement_GetChildMarkedContentID(element, at)) >= 0:
            node.children[at] = texts.get(content) or _Node(text=" ")


def _html(node: _Node, notes: list[str]) -> str:
    if not node.kind:
        return f"<code>{escape(node.text)}</code>" if node.is_code else escape(node.text)
    if node.kind == "Lbl":  # a footnote's number or a bullet; an item's number is kept
        return f"{node.words.strip()} " if re.fullmatch(r"\d+\.\s*", node.words) else ""
    if node.kind == "Span":  # such as a doubt's mark, whose font may be that of code
        return escape(node.words)
    if node.kind == "Link" and re.match("https?://", url := "".join(node.words.split())):
        return f'<a href="{escape(url)}">{escape(url)}</a> '
    if node.kind == "Note" and (citation := own_exports.cited_in_note(node.words)):
        return escape(citation)
    if node.kind == "P" and all(leaf.is_code or leaf.text.isspace() for leaf in node.leaves):
        return f"<pre>{escape(node.words)}</pre>"
    inner = _UNSPACED_BREAK.sub("", "".join(_html(child, notes) for child in node.inner))
    inner = re.sub(r"</code>(\s*)<code>", r"\1", inner)
    if node.kind == "Note":
        notes.append(inner)
        return f"[^{len(notes)}]"
    if node.kind == "LBody":  # its first paragraph goes on after the item's number
        inner = _ADDRESS_BENEATH.sub(r" \1", inner)
        return inner.replace("<p>", "", 1).replace("</p>", "", 1) if inner[:3] == "<p>" else inner
    tag = _ELEMENTS.get(node.kind)
    return f"<{tag}>{inner}</{tag}>" if tag else inner
