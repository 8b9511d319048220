"""Comments in a Word file, beside any that it has.

python-docx is an extra, and rewrites every part that it knows. Here the others keep their bytes.
"""

import io
import posixpath
import zipfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from itertools import accumulate

from lxml import etree
from lxml.etree import _Element as Element

from citewell.jobs.audit.annotating.comments import AUTHOR, Comment
from citewell.jobs.audit.annotating.placing import places
from citewell.jobs.audit.limits import require_within
from citewell.reading import office
from citewell.reading.office import attribute, name_of

_TYPES = "[content_types].xml"
_COMMENTS_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_UNSEEN = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}rt")
_BREAKS = ("{*}p", "{*}tab", "{*}br", "{*}cr", "{*}noBreakHyphen")


def annotate(data: bytes, comments: Sequence[Comment]) -> tuple[bytes, list[Comment]]:
    with office.opened(data) as package:
        document = etree.fromstring(
            package.content(package.main), etree.XMLParser(resolve_entities=False)
        )
        changed = {package.main: document}
        listing = _comments_part(package, document, changed)
        pieces = list(_pieces(document))
        starts = [0, *accumulate(len(text) for _, text in pieces)]
        spans = places([c.statement for c in comments], "".join(text for _, text in pieces))
        doubts = [(span, each) for span, each in zip(spans, comments, strict=True) if each.lines]
        cuts = {at for span, _ in doubts if span for at in span}
        runs = _cut(pieces, starts, sorted(cuts))
        offsets = sorted(runs)
        used = [attribute(comment, "id") or "" for comment in listing]
        first_id = max((int(each) for each in used if each.isdecimal()), default=-1) + 1
        for number, (span, comment) in enumerate(doubts, first_id):
            start, end = span or (offsets[0], offsets[0] + 1)
            first, last = (runs[offsets[bisect_right(offsets, at) - 1]] for at in (start, end - 1))
            _anchor(first, last, str(number))
            _add_comment(listing, str(number), comment.lines if span else comment.unplaced())
        return _repacked(data, changed), [comment for span, comment in doubts if not span]


def _pieces(document: Element) -> Iterator[tuple[Element, str]]:
    for element in document.iter(_named(document, "t"), *_BREAKS):
        if next(element.iterancestors(*_UNSEEN), None) is None:
            yield element, (element.text or "") if name_of(element) == "t" else " "


def _cut(
    pieces: Sequence[tuple[Element, str]], starts: Sequence[int], cuts: Sequence[int]
) -> dict[int, Element]:
    """Part the runs at these offsets. Gives the run of each piece of text, by its offset."""
    texts: dict[int, Element] = {}
    for (element, text), start in zip(pieces, starts, strict=False):
        if name_of(element) != "t" or not text:
            continue
        texts[start] = element
        # Word takes no comment in a text box, so the box as a whole gets it.
        if _outermost_run(element) is not element.getparent():
            continue
        own = cuts[bisect_right(cuts, start - 1) : bisect_right(cuts, start + len(text) - 1)]
        for cut in reversed(own):
            texts[cut] = _split(element, cut - start)
    return {start: _outermost_run(element) for start, element in texts.items()}


def _outermost_run(text: Element) -> Element:
    return [text, *text.iterancestors("{*}r")][-1]


def _split(text: Element, at: int) -> Element:
    """Move what follows this character into a run of its own. Gives that run's first text."""
    run, words = _outermost_run(text), text.text or ""
    before = [each for each in text.itersiblings(preceding=True) if name_of(each) != "rPr"]
    if not (at or before):
        return text
    second = run.makeelement(run.tag, dict(run.attrib))
    second.extend([*map(deepcopy, run.iterfind("{*}rPr"))])
    rest, following = text, list(text.itersiblings())
    if at:
        rest = text.makeelement(text.tag)
        text.text, rest.text = words[:at], words[at:]
        for each in (text, rest):
            each.set(_SPACE, "preserve")
    second.extend([rest, *following])
    run.addnext(second)
    return rest


def _named(beside: Element, name: str) -> str:
    """In the file's own namespace, which is another in strict files."""
    return etree.QName(etree.QName(beside).namespace, name).text


def _made(beside: Element, name: str, **attributes: str) -> Element:
    named = {_named(beside, key): value for key, value in attributes.items()}
    return beside.makeelement(_named(beside, name), named)


def _anchor(first: Element, last: Element, number: str) -> None:
    first.addprevious(_made(first, "commentRangeStart", id=number))
    call = _made(last, "r")
    call.append(_made(last, "commentReference", id=number))
    last.addnext(call)
    last.addnext(_made(last, "commentRangeEnd", id=number))


def _add_comment(listing: Element, number: str, lines: Sequence[str]) -> None:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    listing.append(comment := _made(listing, "comment", id=number, author=AUTHOR, date=now))
    for line in lines:
        inner = comment
        for name in ("p", "r", "t"):
            inner = etree.SubElement(inner, _named(listing, name))
        inner.text = line


def _comments_part(
    package: office.Package, document: Element, changed: dict[str, Element]
) -> Element:
    """The file's own, or a new one. Each part that this touches is added to `changed`."""
    if part := package.linked(package.main, "comments"):
        return changed.setdefault(part, package.tree(part))
    folder, name = posixpath.split(package.main)
    part = posixpath.join(folder, "comments.xml")
    links_part = posixpath.join(folder, "_rels", f"{name}.rels")
    links = changed[links_part] = (
        package.tree(links_part)
        if links_part in package
        else etree.fromstring(f'<Relationships xmlns="{_RELATIONSHIPS}"/>')
    )
    kinds = (link.get("Type", "") for link in package.tree("_rels/.rels"))
    family = next(kind for kind in kinds if kind.endswith("/officeDocument")).rpartition("/")[0]
    link = {"Id": f"{AUTHOR}Comments", "Type": f"{family}/comments", "Target": "comments.xml"}
    etree.SubElement(links, _named(links, "Relationship"), link)
    if _TYPES in package:
        types = changed[_TYPES] = package.tree(_TYPES)
        if all(entry.get("PartName") != f"/{part}" for entry in types):
            declared = {"PartName": f"/{part}", "ContentType": _COMMENTS_TYPE}
            etree.SubElement(types, _named(types, "Override"), declared)
    namespace = etree.QName(document).namespace or ""
    changed[part] = etree.Element(_named(document, "comments"), nsmap={"w": namespace})
    return changed[part]


def _repacked(data: bytes, changed: dict[str, Element]) -> bytes:
    """`changed` is keyed by names in lower case."""
    new = {
        name: etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
        for name, root in changed.items()
    }
    written = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as before,
        zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED) as after,
    ):
        unpacked = sum(entry.file_size for entry in before.infolist())
        require_within(unpacked, office.MAX_UNPACKED, "bytes when unpacked")
        for entry in before.infolist():
            content = new.pop(entry.filename.replace("\\", "/").lower(), None)
            after.writestr(entry, before.read(entry) if content is None else content)
        for name, content in new.items():
            after.writestr(name, content)
    return written.getvalue()
