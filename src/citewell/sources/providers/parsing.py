"""Reading replies: JSON in which anything may be null, XML, and marked-up snippets."""

import html
import re
from typing import Any

from lxml import etree
from pydantic import BaseModel, model_validator

Element = etree._Element

_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|span|mark|su[bp]|scp|p|jats:\w+)(?:\s[^<>]*)?>")


class Shape(BaseModel):
    """A null field counts as absent, and a null in a list is skipped."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            name: [item for item in value if item is not None] if isinstance(value, list) else value
            for name, value in data.items()
            if value is not None
        }


def plain(marked_up: str) -> str:
    return " ".join(html.unescape(_INLINE_TAG.sub("", marked_up)).split())


def xml(body: bytes, root: str) -> Element:
    """The document, whose root must be `root`. No entity is expanded and nothing is fetched."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        element = etree.fromstring(body.strip(), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(str(error)) from None
    if etree.QName(element).localname != root:
        raise ValueError(f"expected {root}")
    etree.strip_elements(element, etree.Entity, with_tail=False)
    return element


def text(element: Element | None, path: str = ".") -> str:
    """All the text at `path`, with that of inner markup."""
    found = None if element is None else element.find(path)
    return "" if found is None else " ".join("".join(map(str, found.itertext())).split())
