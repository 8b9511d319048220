"""The footnotes of a Word document, for which python-docx has no part."""

from collections.abc import Iterable
from typing import Any

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import XmlPart
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from citewell.report.formats.word_styles import NAMESPACES

_RAISED = '<w:rPr><w:rStyle w:val="FootnoteReference"/></w:rPr>'
OWN_NUMBER = f'<w:r>{_RAISED}<w:footnoteRef/></w:r><w:r><w:t xml:space="preserve"> </w:t></w:r>'
_SEPARATORS = {-1: "separator", 0: "continuationSeparator"}


def call(number: str) -> str:
    return f'<w:r>{_RAISED}<w:footnoteReference w:id="{number}"/></w:r>'


def new_part(document: Any) -> Any:
    name, root = PackURI("/word/footnotes.xml"), parse_xml(f"<w:footnotes {NAMESPACES}/>")
    part = XmlPart(name, CONTENT_TYPE.WML_FOOTNOTES, root, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    listed = "".join(f'<w:footnote w:id="{number}"/>' for number in _SEPARATORS)
    setting = parse_xml(f"<w:footnotePr {NAMESPACES}>{listed}</w:footnotePr>")
    document.settings.element.find(qn("w:compat")).addprevious(setting)
    return part


def fill(part: Any, paragraphs: Iterable[str]) -> None:
    notes = [
        f'<w:footnote w:type="{kind}" w:id="{number}">'
        f"<w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>"
        for number, kind in _SEPARATORS.items()
    ]
    notes += (f'<w:footnote w:id="{n}">{xml}</w:footnote>' for n, xml in enumerate(paragraphs, 1))
    part._element = parse_xml(f"<w:footnotes {NAMESPACES}>{''.join(notes)}</w:footnotes>")
