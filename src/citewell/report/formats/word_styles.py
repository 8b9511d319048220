"""An empty Word document with the styles, page and footer of an export."""

from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt, RGBColor

NAMESPACES = nsdecls("w", "r")
INK, ACCENT, GREY, WASH, HAIRLINE = "1C2430", "1D4E89", "5A6472", "F1F4F8", "C9D0D9"
BODY_FONT, CODE_FONT = "Arial", "Consolas"

_LOCALES = {"zh": "zh-CN", "ja": "ja-JP", "ko": "ko-KR"}
_PARAGRAPHS = {  # size, space before and after, colour
    "Normal": (10.5, 0, 8, INK),
    "Title": (21, 0, 14, INK),
    "Heading 1": (14, 18, 6, ACCENT),
    "Heading 2": (12, 14, 4, ACCENT),
    "Heading 3": (11, 12, 3, ACCENT),
    "Heading 4": (11, 10, 3, GREY),
    "Heading 5": (11, 10, 3, GREY),
    "List Bullet": (10.5, 0, 4, INK),
    "List Number": (10.5, 0, 4, INK),
    "List Continue": (10.5, 0, 4, INK),
    "Quote": (10.5, 0, 8, INK),
    "Code": (9, 0, 8, INK),
    "Table Text": (8.5, 0, 0, INK),
    "Table Heading": (8.5, 0, 0, INK),
    "Bibliography": (9, 0, 5, INK),
    "Footnote Text": (8, 0, 2, INK),
    "Footer": (8, 0, 0, GREY),
}
_TABLE_STYLE = f"""
<w:style {NAMESPACES} w:type="table" w:customStyle="1" w:styleId="ReportTable">
  <w:name w:val="Report Table"/><w:basedOn w:val="TableNormal"/>
  <w:tblPr>
    <w:tblBorders>
      <w:bottom w:val="single" w:sz="4" w:space="0" w:color="{HAIRLINE}"/>
      <w:insideH w:val="single" w:sz="4" w:space="0" w:color="{HAIRLINE}"/>
    </w:tblBorders>
    <w:tblCellMar>
      <w:top w:w="60" w:type="dxa"/><w:left w:w="90" w:type="dxa"/>
      <w:bottom w:w="60" w:type="dxa"/><w:right w:w="90" w:type="dxa"/>
    </w:tblCellMar>
  </w:tblPr>
  <w:tblStylePr w:type="firstRow"><w:tcPr>
    <w:tcBorders><w:bottom w:val="single" w:sz="8" w:space="0" w:color="{ACCENT}"/></w:tcBorders>
    <w:shd w:val="clear" w:color="auto" w:fill="{WASH}"/>
  </w:tcPr></w:tblStylePr>
</w:style>"""


def blank_document(language: str) -> Any:
    document: Any = docx.Document()
    styles = document.styles
    for name, (size, before, after, colour) in _PARAGRAPHS.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        # A theme's font would win over the one that is named here.
        for old in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
            old.getparent().remove(old)
        style.font.name = CODE_FONT if name == "Code" else BODY_FONT
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(colour)
        style.font.bold = name == "Title" or "Heading" in name
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.15 if size == 10.5 else 1.0
    _decorate(styles["Title"], _border("bottom", 10, 8, ACCENT))
    _decorate(styles["Quote"], _border("left", 18, 8, "9DB4D1"))
    _decorate(styles["Code"], _shading(WASH))
    styles["Quote"].paragraph_format.left_indent = Pt(12)
    styles["Footer"].paragraph_format.tab_stops.clear_all()
    _character_styles(styles)
    styles.element.append(parse_xml(_TABLE_STYLE))
    for setting in styles.element.xpath("w:docDefaults//w:lang") if language else []:
        setting.set(qn("w:eastAsia"), _LOCALES[language])
    _leave_compatibility_mode(document)
    return document


def _character_styles(styles: Any) -> None:
    link, citation, mark, code = (
        styles.add_style(name, WD_STYLE_TYPE.CHARACTER, builtin=name == "Hyperlink")
        for name in ("Hyperlink", "Citation", "Doubt", "Inline Code")
    )
    raised = styles.add_style("Footnote Reference", WD_STYLE_TYPE.CHARACTER, builtin=True)
    raised.font.superscript = True
    link.font.color.rgb = citation.font.color.rgb = RGBColor.from_string(ACCENT)
    link.font.underline = mark.font.bold = True
    mark.font.color.rgb = RGBColor.from_string("7A3300")
    mark.element.rPr.append(parse_xml(_shading("FDECCB")))
    code.font.name, code.font.size = CODE_FONT, Pt(9)


def _border(side: str, eighths: int, gap: int, colour: str) -> str:
    line = f'w:val="single" w:sz="{eighths}" w:space="{gap}" w:color="{colour}"'
    return f"<w:pBdr {NAMESPACES}><w:{side} {line}/></w:pBdr>"


def _shading(colour: str) -> str:
    return f'<w:shd {NAMESPACES} w:val="clear" w:color="auto" w:fill="{colour}"/>'


def _decorate(style: Any, xml: str) -> None:
    """Word insists on the order of a paragraph's settings: these go before its spacing."""
    style.element.pPr.find(qn("w:spacing")).addprevious(parse_xml(xml))


def _leave_compatibility_mode(document: Any) -> None:
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")
