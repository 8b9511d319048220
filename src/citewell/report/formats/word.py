"""A report as a Word document.

The body is written as XML and parsed once: python-docx takes a millisecond for each cell it adds.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.sax.saxutils import escape

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.shared import Mm
from lxml import etree

from citewell.domain import body
from citewell.domain.body import Element, Line, Run
from citewell.domain.documents import now
from citewell.domain.report import Report
from citewell.report.escaping import plain
from citewell.report.formats import pages, word_notes
from citewell.report.formats.charts import Chart
from citewell.report.formats.citing import printed
from citewell.report.formats.layout import Layout
from citewell.report.formats.pages import NOTE, RAISED, clean, is_right_to_left
from citewell.report.formats.word_styles import HAIRLINE, NAMESPACES, blank_document

# In twentieths of a point. The page is A4.
SHORT_SIDE, LONG_SIDE, MARGIN, INDENT = 11906, 16838, 1247, 400
DEEPEST_LIST = 8
LONGEST_PROPERTY = 255

_RUN_STYLES = {
    "bold": "<w:b/><w:bCs/>",
    "italic": "<w:i/><w:iCs/>",
    "bold italic": "<w:b/><w:bCs/><w:i/><w:iCs/>",
}
_NAMED_STYLES = {"code": "InlineCode", "citation": "Citation", "mark": "Doubt"}
_RULE = f'<w:pBdr><w:bottom w:val="single" w:sz="4" w:space="1" w:color="{HAIRLINE}"/></w:pBdr>'
_GAP = '<w:spacing w:before="0" w:after="0" w:line="160" w:lineRule="exact"/>'


def as_docx(report: Report, layout: Layout) -> bytes:
    blocks, notes, appendix, charts = printed(report, layout)
    document = blank_document(pages.language(report))
    footer = document.sections[0].footer.paragraphs[0]
    footer.text = f"{pages.byline(report)} · Page "
    field = f'<w:fldSimple {NAMESPACES} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
    footer._p.append(parse_xml(field))
    writer = _Writer(document, pages.is_landscape(report), charts)
    xml = "".join(writer.blocks(blocks))
    xml += "".join(writer.blocks(appendix)).replace("</w:pPr>", "<w:pageBreakBefore/></w:pPr>", 1)
    xml += writer.section(writer.landscape)
    if notes:
        writer.footnotes(word_notes.new_part(document), notes)
    # Moving a long body into another tree is slow, so the document gets the new tree as a whole.
    document.part._element = parse_xml(
        f"<w:document {NAMESPACES}><w:body>{xml}</w:body></w:document>"
    )
    about = document.core_properties
    about.title = plain(pages.title_of(report), LONGEST_PROPERTY, keep_urls=True)
    about.author = about.last_modified_by = "citewell"
    about.comments = ""
    about.created = about.modified = now()
    out = io.BytesIO()
    document.save(out)
    return out.getvalue()


class _Writer:
    def __init__(self, document: Any, landscape: bool, charts: Mapping[int, list[Chart]]) -> None:
        self.landscape = landscape
        self._drawn, self._pictures = charts, 0
        self._part = document.part
        self._numbering = document.part.numbering_part.element
        [self._footer] = document.element.xpath("//w:footerReference/@r:id")
        self._links: dict[str, str] = {}
        self._bullets = self._new_numbering(None, 0)

    def blocks(
        self,
        blocks: Sequence[Element],
        style: str = "Normal",
        depth: int = 0,
        sources: bool = False,
    ) -> Iterator[str]:
        """`depth` counts the lists that these blocks are in."""
        indent = f'<w:ind w:left="{depth * INDENT + 240 * (style == "Quote")}"/>' if depth else ""
        for block in blocks:
            match block:
                case body.Section():
                    name = f"Heading{block.level - 1}" if block.level > 1 else "Title"
                    yield self._paragraph(block.heading, name)
                    yield from self.blocks(block.blocks, style, depth, block.role == "sources")
                case body.Paragraph():
                    leads = "<w:keepNext/>" * pages.leads_in(block)
                    yield self._paragraph(
                        block.runs, "Bibliography" if sources else style, leads, indent
                    )
                case body.Code():
                    code = Run(block.text.expandtabs(4), "break")  # which keeps its line ends
                    yield self._paragraph([code], "Code", after=indent)
                case body.Quotation():
                    yield from self.blocks(block.blocks, "Quote", depth)
                case body.Dispute():
                    yield from self.blocks(body.children(block), style, depth)
                case body.Rule():
                    yield f"<w:p><w:pPr>{_RULE}{_GAP}</w:pPr></w:p>"
                case body.Grid():
                    yield from self._tables(block)
                    yield from self._charts(block)
                case body.Items():
                    yield from self._list(block, style, depth, sources)

    def footnotes(self, part: Any, notes: Sequence[Line]) -> None:
        """Last, because from here on links are listed in the footnotes' part."""
        self._part, self._links = part, {}
        own = word_notes.OWN_NUMBER
        word_notes.fill(part, [self._paragraph(n, "FootnoteText", anchor=own) for n in notes])

    def section(self, landscape: bool) -> str:
        size = f'w:w="{SHORT_SIDE}" w:h="{LONG_SIDE}"'
        if landscape:
            size = f'w:w="{LONG_SIDE}" w:h="{SHORT_SIDE}" w:orient="landscape"'
        margins = " ".join(f'w:{side}="{MARGIN}"' for side in ("top", "right", "bottom", "left"))
        return (
            f'<w:sectPr><w:footerReference w:type="default" r:id="{self._footer}"/><w:pgSz {size}/>'
            f'<w:pgMar {margins} w:header="600" w:footer="600" w:gutter="0"/></w:sectPr>'
        )

    def _list(self, block: body.Items, around: str, depth: int, sources: bool) -> Iterator[str]:
        level = min(depth, DEEPEST_LIST)
        counted = block.start is not None
        number = self._new_numbering(block.start, level) if counted else self._bullets
        marker = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>'
        style = "Quote" if around == "Quote" else "ListNumber" if counted else "ListBullet"
        for count, item in enumerate(block.items, block.start or 0):
            rest = list(pages.item_blocks(item))
            runs = rest.pop(0).runs if rest and rest[0].kind == "paragraph" else []  # type: ignore[union-attr]
            if sources:
                address = pages.address(item)
                runs = [*runs, Run("\n", "break"), address._replace(target="")] if address else runs
                anchor = (
                    f'<w:bookmarkStart w:id="{count}" w:name="source_{count}"/>'
                    f'<w:bookmarkEnd w:id="{count}"/>'
                )
                yield self._paragraph(runs, "Bibliography", f"<w:keepLines/>{marker}", "", anchor)
            else:
                yield self._paragraph(runs, style, marker)
            inner = "Quote" if around == "Quote" else "Normal"
            yield from self.blocks(rest, inner, depth + 1)

    def _new_numbering(self, start: int | None, at: int) -> int:
        """Each numbered list has its own, or it would count on from the one before."""
        identity = 1 + max(map(int, self._numbering.xpath("w:abstractNum/@w:abstractNumId")))
        levels = []
        for level in range(DEEPEST_LIST + 1):
            kind, sign = ("decimal", f"%{level + 1}.")
            if start is None:
                kind, sign = "bullet", "•–"[level % 2]
            wider = 0 if start is None else 100  # for three digits
            levels.append(
                f'<w:lvl w:ilvl="{level}"><w:start w:val="{(start or 0) if level == at else 1}"/>'
                f'<w:numFmt w:val="{kind}"/><w:lvlText w:val="{sign}"/><w:lvlJc w:val="left"/>'
                f'<w:pPr><w:ind w:left="{(level + 1) * INDENT + wider}" '
                f'w:hanging="{500 if wider else 280}"/></w:pPr></w:lvl>'
            )
        xml = f'<w:abstractNum {NAMESPACES} w:abstractNumId="{identity}">{"".join(levels)}'
        self._numbering.xpath("w:num")[0].addprevious(parse_xml(f"{xml}</w:abstractNum>"))
        return int(self._numbering.add_num(identity).numId)

    def _tables(self, block: body.Grid) -> Iterator[str]:
        grids = pages.pieces(block, self.landscape)
        turned = grids[0].landscape and not self.landscape
        if turned:
            yield f"<w:p><w:pPr>{_GAP}{self.section(False)}</w:pPr></w:p>"
        for grid in grids:
            room = (LONG_SIDE if grid.landscape else SHORT_SIDE) - 2 * MARGIN
            widths = [round(share * room) for share in grid.shares]
            yield (
                f'<w:tbl><w:tblPr><w:tblStyle w:val="ReportTable"/><w:tblW w:w="{room}" '
                'w:type="dxa"/><w:tblLayout w:type="fixed"/><w:tblLook w:val="0620" '
                'w:firstRow="1"/></w:tblPr><w:tblGrid>'
            )
            yield "".join(f'<w:gridCol w:w="{width}"/>' for width in widths) + "</w:tblGrid>"
            for at, row in enumerate(grid.rows):
                yield f"<w:tr><w:trPr><w:cantSplit/>{'' if at else '<w:tblHeader/>'}</w:trPr>"
                for cell, width in zip(row, widths, strict=True):
                    text = self._paragraph(cell, "TableText" if at else "TableHeading")
                    yield f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr>{text}</w:tc>'
                yield "</w:tr>"
            ending = self.section(True) if turned and grid is grids[-1] else ""
            yield f"</w:tbl><w:p><w:pPr>{_GAP}{ending}</w:pPr></w:p>"

    def _charts(self, grid: body.Grid) -> Iterator[str]:
        for chart in self._drawn[id(grid)]:
            from citewell.report.formats.chart_picture import WIDTH_MM, png  # which loads Typst

            picture = self._part.new_pic_inline(io.BytesIO(png(chart)), Mm(WIDTH_MM))
            self._pictures += 1
            picture.docPr.set("id", str(self._pictures))
            picture.docPr.set("descr", clean(chart.description))
            drawing = etree.tostring(picture, encoding="unicode")
            yield f"<w:p><w:r><w:drawing>{drawing}</w:drawing></w:r></w:p>"

    def _paragraph(
        self, runs: Line, style: str, before: str = "", after: str = "", anchor: str = ""
    ) -> str:
        """`before` and `after` are settings, which Word wants on either side of the direction."""
        direction = "<w:bidi/>" * (style != "Code" and is_right_to_left(runs))
        settings = f'<w:pPr><w:pStyle w:val="{style}"/>{before}{direction}{after}</w:pPr>'
        return f"<w:p>{settings}{anchor}{''.join(map(self._run, map(pages.printed, runs)))}</w:p>"

    def _run(self, run: Run) -> str:
        if run.target == NOTE:
            return word_notes.call(run.text)
        name = _NAMED_STYLES.get(run.style) or (run.target and "Hyperlink")
        if run.target == RAISED:
            name, run = "FootnoteReference", Run(run.text)
        settings = (f'<w:rStyle w:val="{name}"/>' if name else "") + _RUN_STYLES.get(run.style, "")
        settings += "<w:rtl/>" * (not run.text.isascii() and is_right_to_left([run]))
        lines = (f'<w:t xml:space="preserve">{escape(t)}</w:t>' for t in run.text.split("\n"))
        xml = f"<w:r>{settings and f'<w:rPr>{settings}</w:rPr>'}{'<w:br/>'.join(lines)}</w:r>"
        if run.style == "citation" and run.target:
            return f'<w:hyperlink w:anchor="source_{run.target}">{xml}</w:hyperlink>'
        if not run.target:
            return xml
        if run.target not in self._links:
            kind = RELATIONSHIP_TYPE.HYPERLINK
            self._links[run.target] = self._part.relate_to(run.target, kind, is_external=True)
        return f'<w:hyperlink r:id="{self._links[run.target]}">{xml}</w:hyperlink>'
