"""PowerPoint: each slide is a page, headed by its title and followed by its notes."""

from collections.abc import Iterator

from lxml.etree import _Element as Element

from citewell.reading import number_formats, office, tables
from citewell.reading.draft import Draft, row_text
from citewell.reading.markup import Part
from citewell.reading.office import Link, Package, attribute, name_of
from citewell.reading.tables import Across, Down, Row

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "dt", "ftr", "hdr", "sldImg")
_TRUE = ("1", "true")


def read(data: bytes) -> Draft:
    with office.opened(data) as package:
        draft = package.draft()
        links = package.links(package.main)
        listed = package.tree(package.main).iterfind("{*}sldIdLst/{*}sldId")
        opening = ""
        for number, entry in enumerate(listed, 1):
            draft.start_page()
            parts = list(_slide(package, links[attribute(entry, "id") or ""].part))
            title = " ".join(part.text for part in parts if part.kind == "heading")
            body = [part for part in parts if part.kind != "heading"]
            opening = title if number == 1 else opening
            # A title that stands alone is the slide's statement, and a heading cannot be quoted.
            has_heading = bool(title and body)
            draft.add("heading" if has_heading else "paragraph", title, 2 if has_heading else 1)
            for part in body:
                draft.add(part.kind, part.text, 0 if has_heading else 1)
        draft.title = draft.title or opening
    return draft


def _slide(package: Package, part: str) -> Iterator[Part]:
    root = package.tree(part)
    if root.get("show") in ("0", "false"):
        return
    links = package.links(part)
    yield from _shapes(root, package, links)
    for link in links.values():
        if link.kind == "notesSlide":
            notes = " ".join(note.text for note in _shapes(package.tree(link.part), package, {}))
            if notes:
                yield Part("paragraph", f"Notes: {notes}")


def _shapes(group: Element, package: Package, links: dict[str, Link]) -> Iterator[Part]:
    """In stored order, which is the one that PowerPoint gives to screen readers."""
    for shape in group:
        name = name_of(shape)
        about = shape.find("*/{*}cNvPr") if name in ("sp", "grpSp", "graphicFrame") else None
        if name == "Fallback" or (about is not None and about.get("hidden") in _TRUE):
            continue
        if name == "sp":
            yield from _text_box(shape)
        elif name == "tbl":
            yield from (Part(*found) for found in tables.blocks(_rows(shape)))
        elif name == "chart" and (link := links.get(attribute(shape, "id") or "")):
            yield from _chart(package.tree(link.part))
        elif name == "relIds" and (link := links.get(attribute(shape, "dm") or "")):  # SmartArt
            yield from (Part("item", text) for text in _paragraphs(package.tree(link.part)))
        else:
            yield from _shapes(shape, package, links)


def _text_box(shape: Element) -> Iterator[Part]:
    placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    role = None if placeholder is None else placeholder.get("type", "body")
    if role not in _FURNITURE:
        for text in _paragraphs(shape):
            yield Part(
                "heading" if role in _TITLES else "item" if role == "body" else "paragraph", text
            )


def _paragraphs(element: Element) -> Iterator[str]:
    for paragraph in element.iter("{*}p"):
        if text := "".join(map(_string, paragraph.iter("{*}t", "{*}br"))).strip():
            yield text


def _string(element: Element) -> str:
    if name_of(element) == "br":
        return "\n"
    text, look = element.text or "", element.getprevious()
    is_raised = look is not None and look.get("baseline", "0")[:1] not in "0-"
    return "^" + text if is_raised and text.lstrip("-−+")[:1].isdigit() else text


def _rows(table: Element) -> Iterator[Row]:
    above: dict[int, str] = {}
    for row in table.iterfind("{*}tr"):
        cells: dict[int, str] = {}
        for column, cell in enumerate(row.iterfind("{*}tc")):
            text = " ".join(_paragraphs(cell))
            if cell.get("hMerge") in _TRUE:
                text = Across(cells.get(column - 1, "")[: tables.MAX_MERGED])
            elif cell.get("vMerge") in _TRUE:
                text = Down(above.get(column, "")[: tables.MAX_MERGED])
            if text:
                cells[column] = text
        above = cells
        if cells:
            yield Row(cells)


def _chart(chart: Element) -> Iterator[Part]:
    """The figures that a chart was drawn from, a row for each category."""
    if (title := chart.find("{*}chart/{*}title")) is not None:
        yield Part("paragraph", " ".join(_paragraphs(title)))
    rows: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for series in chart.iter("{*}ser"):
        name = series.findtext("{*}tx//{*}v") or ""
        categories = _points(series.find("{*}cat"))
        for at, value in _points(series.find("{*}val")).items():
            category = categories.get(at, "")
            rows.setdefault((at, category), [("", category)]).append((name, value))
    for fields in rows.values():
        yield Part("row", row_text(*zip(*fields, strict=True)))


def _points(source: Element | None) -> dict[str, str]:
    if source is None:
        return {}
    code = source.findtext(".//{*}formatCode")
    points: dict[str, str] = {}
    for point in source.iter("{*}pt"):
        value = point.findtext("{*}v") or ""
        is_number = code is not None and value and not value.startswith("#")
        shown = number_formats.show(float(value), code or "") if is_number else value
        points.setdefault(point.get("idx", ""), shown)
    return points
