"""Rewrites a tree of HTML so that its text says what its looks show.

Struck text goes, symbol fonts and exponents are spelt out, and ordered lists get their numbers.
"""

import re

from lxml import etree
from lxml.etree import _Element as Element

from citewell.reading import mathml
from citewell.reading.typography import (
    Position,
    in_font,
    is_symbol_font,
    kept_from,
    numeral,
    placed,
)

_STRUCK = re.compile(r"text-decoration[\w-]*\s*:[^;]{0,60}line-through", re.IGNORECASE)
_SHIFTED = re.compile(r"vertical-align\s*:\s*(super|sub)", re.IGNORECASE)
# Filings and e-books move small type up by a distance instead.
_MOVED = re.compile(
    r"(?<![\w-])(top|bottom|vertical-align)\s*:\s*(-?[\d.]{0,8}\d)\s*(pt|px|em|ex|%)", re.IGNORECASE
)
_RELATIVE = re.compile(r"position\s*:\s*relative", re.IGNORECASE)
_LEAST_MOVE = {"pt": 2, "px": 3, "em": 0.2, "ex": 0.4, "%": 20}
# What the common style sheets call it, since a page's linked sheets are not fetched.
_STRUCK_CLASSES = "line-through text-decoration-line-through strike strikethrough".split()
_FONT = re.compile(r"font-family\s*:\s*([^;,]{1,40})", re.IGNORECASE)
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)", re.IGNORECASE)
_LIST_STYLES = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_STYLES |= {"lower-roman": "i", "upper-roman": "I", "none": "", "disc": ""}
_CLASS = re.compile(r"\w*\.([\w-]+)")
_NUMBER = re.compile(r"-?\d{1,9}")
_NEAR = 8  # pieces of text that are looked through for what stands before an exponent


def class_styles(css: str) -> dict[str, str]:
    """The rules for single classes that change what text means. Exported documents use them."""
    found: dict[str, str] = {}
    for rule in css.split("}"):
        selectors, _, body = rule.rpartition("{")
        font = _FONT.search(body)
        if _STRUCK.search(body) or _shift(body) or (font and is_symbol_font(font[1])):
            for selector in selectors.rpartition(";")[2].rpartition("*/")[2].split(","):
                if match := _CLASS.fullmatch(selector.strip()):
                    found[match[1]] = body
    return found


def _shift(style: str) -> str | None:
    """The tag that does the same as this style, if it raises or lowers text."""
    if named := _SHIFTED.search(style):
        return named[1].lower()[:3]
    for side, distance, unit in _MOVED.findall(style) if "font-size" in style else ():
        if distance.count(".") < 2 and (side == "vertical-align" or _RELATIVE.search(style)):
            up = -float(distance) if side == "top" else float(distance)
            if abs(up) >= _LEAST_MOVE[unit.lower()]:
                return "sup" if up > 0 else "sub"
    return None


def apply_classes(root: Element, styles: dict[str, str]) -> None:
    named = "" if styles else "[contains(., 'strike') or contains(., 'line-through')]"
    styles = dict.fromkeys(_STRUCK_CLASSES, "text-decoration:line-through") | styles
    for element in root.xpath(f"descendant::*/@class{named}/.."):
        if rules := [styles[name] for name in element.get("class").split() if name in styles]:
            element.set("style", ";".join([element.get("style", ""), *rules]))


def apply_own_sheets(root: Element) -> None:
    css = "".join(sheet.text or "" for sheet in root.getroottree().iter("style"))
    apply_classes(root, class_styles(css))


def spell_out(root: Element, keep_marks: bool) -> None:
    """With `keep_marks`, raised text and lists stay as they are, for they may be citations."""
    for element in root.xpath(".//*[@style or @face]"):
        style = element.get("style", "")
        font = match[1] if (match := _FONT.search(style)) else element.get("face")
        if _STRUCK.search(style):
            _strike(element)
        elif element.tag in ("span", "font", "a") and not keep_marks:
            element.tag = _shift(style) or element.tag
        if is_symbol_font(font):
            _redraw(element, font)
    etree.strip_elements(root, "s", "strike", "del", with_tail=False)
    for formula in list(root.iter("math", "mml:math", "m:math")):
        text = mathml.written(formula)
        _strike(formula)
        formula.text = text
    if not keep_marks:
        for element in list(root.iter("sup", "sub")):
            _place(element)
        for element in root.iter("ol"):
            _number(element)


def _strike(element: Element) -> None:
    """The element stays, emptied, so that a table's other cells keep their columns."""
    element.text = None
    del element[:]


def _redraw(element: Element, font: str) -> None:
    element.text = in_font(element.text or "", font)
    for child in element:
        child.tail = in_font(child.tail or "", font)
        if not (child.get("face") or "font" in child.get("style", "")):
            _redraw(child, font)


def _place(element: Element) -> None:
    if element.tag == "span":  # it went with the one before it
        return
    position: Position = "raised" if element.tag == "sup" else "lowered"
    text, last = "".join(element.itertext()), element
    while not last.tail and (after := last.getnext()) is not None and after.tag == element.tag:
        if after.find("a") is not None:  # a mark of its own
            break
        text += "".join(after.itertext())
        _strike(after)
        after.tag, last = "span", after
    below = last.getnext()
    if (
        position == "raised"
        and last.tail in ("/", "⁄")
        and below is not None
        and below.tag == "sub"
    ):
        written = f" {text}"
    elif position == "raised" and _is_link(element) and _before(element)[-1:].isdigit():
        written = ""  # the mark of a note, which would pass for an exponent
    else:
        written = kept_from(placed(_before(element), text, position), last.tail or "")
    element.tag = "span"
    if written != text or last is not element:
        link = element.find("a")
        holder = element if link is None or last is not element else link
        element.text = None
        _strike(holder)
        holder.text = written


def _is_link(element: Element) -> bool:
    return bool(element.xpath("(. | .. | a)[contains(@href, '#')]"))


def _before(element: Element) -> str:
    text = ""
    for _ in range(_NEAR):
        previous, parent = element.getprevious(), element.getparent()
        if previous is not None:
            inner = "".join(previous.itertext()) if len(previous) < _NEAR else " "
            text, element = inner + (previous.tail or "") + text, previous
        elif parent is not None and parent.tag in ("span", "font", "a", "b", "i", "em", "strong"):
            text, element = (parent.text or "") + text, parent
        else:
            return ("" if parent is None else parent.text or "") + text
        if len(text) > 20:
            break
    return text


def _number(ordered: Element) -> None:
    named = _LIST_STYLE.search(ordered.get("style", ""))
    style = _LIST_STYLES.get(named[1].lower(), "1") if named else ordered.get("type", "1")
    items = ordered.findall("li")
    step = -1 if "reversed" in ordered.attrib else 1
    number = _whole(ordered.get("start"), len(items) if step < 0 else 1)
    for item in items if style else ():
        number = _whole(item.get("value"), number)
        first = item
        while not (first.text or "").strip() and len(first) and first[0].tag in ("p", "div"):
            first = first[0]
        # A list of links is navigation, and one of blocks is layout, such as a page's comments.
        opening = "" if (first.text or "").strip() or not len(first) else str(first[0].tag)
        if opening in ("", "b", "i", "em", "strong", "span", "code", "font") and (
            opening or (first.text or "").strip()
        ):
            first.text = f"{numeral(number, style)}. {first.text or ''}"
        number += step


def _whole(value: str | None, default: int) -> int:
    return int(value) if value and _NUMBER.fullmatch(value) else default
