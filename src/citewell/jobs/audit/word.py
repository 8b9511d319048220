"""A Word report with its links. Footnotes and endnotes become entries at its end."""

import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile

from lxml import etree
from lxml.etree import _Element as Element

from citewell.domain.documents import Document
from citewell.jobs.audit import own_exports
from citewell.reading import office
from citewell.reading.draft import Draft
from citewell.reading.inline import joined
from citewell.reading.office import attribute, name_of
from citewell.reading.word import Reader

_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\"]\S*))')


def read(data: bytes) -> Document:
    draft = Draft()
    links: dict[Element, str] = {}
    with office.opened(data) as package:

        def tree_of(part: str) -> Element:
            tree = package.tree(part)
            links.update(_links(package, part, tree))
            return tree

        reader, body = Reader(package, links), tree_of(package.main)
        notes = {
            (kind, attribute(note, "id")): [block.text for block in reader.blocks(note)]
            for kind in ("footnote", "endnote")
            if (part := package.linked(package.main, f"{kind}s"))
            for note in tree_of(part)
        }
        is_own = own_exports.MAKER in package.draft().authors
        labels: dict[tuple[str, str | None], int] = {}
        for call in list(body.iter("{*}footnoteReference", "{*}endnoteReference")):
            key = name_of(call).removesuffix("Reference"), attribute(call, "id")
            call.tag = etree.QName(etree.QName(call).namespace, "t").text
            citation = own_exports.cited_in_note(" ".join(notes.get(key, []))) if is_own else ""
            call.text = citation or f"[^{labels.setdefault(key, len(labels) + 1)}]"
        for block in reader.blocks(body):
            draft.add(block.kind, block.text, block.level)
        for key, label in labels.items():
            # The note of a deleted passage is not part of the report.
            if texts := notes.get(key):
                draft.add("paragraph", joined(" ", [f"[^{label}]:", *texts]))
    return draft.finish("", "")


def _links(package: office.Package, part: str, tree: Element) -> Iterator[tuple[Element, str]]:
    named = [(link, name) for link in tree.iter("{*}hyperlink") if (name := attribute(link, "id"))]
    if named:
        folder, file = posixpath.split(part)
        listing = package.tree(posixpath.join(folder, "_rels", f"{file}.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in listing}
        yield from ((link, targets.get(name, "")) for link, name in named)
    fields = [(field, attribute(field, "instr") or "") for field in tree.iter("{*}fldSimple")]
    for field, instruction in [*fields, *_gathered_fields(tree)]:
        if match := _HYPERLINK.match(instruction):
            yield field, match[1] or match[2]


def _gathered_fields(tree: Element) -> Iterator[tuple[Element, str]]:
    """A field can also be loose runs: a beginning, an instruction, a separator, its text, an end.

    The runs of its text are moved into the separator's, which then stands for the field.
    """
    instruction: list[str] = []
    for element in list(tree.iter("{*}fldChar", "{*}instrText")):
        step, run = attribute(element, "fldCharType"), element.getparent()
        if step == "separate" and run is not None:
            run.extend([*takewhile(lambda r: r.find("{*}fldChar") is None, run.itersiblings())])
            yield run, "".join(instruction)
        instruction = [] if step else [*instruction, element.text or ""]
