"""Web pages: the main content, without the site around it.

trafilatura is good at finding an article among clutter, but it drops terms, code and tables from
manuals. So the blocks always come from `markup`, and it only chooses among them on cluttered pages.
"""

import re

from lxml import etree
from lxml.etree import _Element as Element

from citewell.reading import html_metadata, markup, mediawiki
from citewell.reading.draft import Draft
from citewell.reading.markup import Part
from citewell.reading.sentences import ends_sentence

_NOT_WORD = re.compile(r"\W+")
_SHINGLE = 20  # characters
_MAX_CLUTTERED = 5_000_000  # characters; past it a page is a book, and trafilatura is too slow
_FEW_LINKS = 5
_MARKED_MAIN = "(/descendant::main | /descendant::*/@role[.='main']/..)[not(@hidden)]"
_HAS_TEXT = "descendant::text()[normalize-space() and not(parent::script or parent::style)][1]"


def read(source: str) -> Draft:
    root = markup.load(source)
    draft = Draft()
    html_metadata.describe(draft, root)
    if mediawiki.is_wiki(root) and (article := mediawiki.article(root)) is not None:
        draft.title = mediawiki.title(root) or draft.title
        for part in markup.parts(article):
            draft.add(part.kind, part.text, part.level)
        return draft
    main = _main(root)
    is_manual = _is_manual(main, root)
    found = markup.parts(main)
    has_site_around = len(main.findall(".//a[@href]")) > _FEW_LINKS
    if _is_index(found):
        return draft
    heading = next((part for part in found if (part.kind, part.level) == ("heading", 1)), None)
    if has_site_around and not is_manual and len(source) <= _MAX_CLUTTERED:
        found = _article(found, source)
    # The declared title tends to carry the site's name as well, and an h1 can be only that name.
    if heading and (found[:1] == [heading] or draft.title.startswith(heading.text)):
        draft.title = heading.text
    for part in markup.without_link_lists(found):
        draft.add(part.kind, part.text, part.level)
    return draft


def _main(root: Element) -> Element:
    marked: list[Element] = root.xpath(_MARKED_MAIN)
    if filled := [element for element in marked[:5] if element.xpath(_HAS_TEXT)]:
        return max(filled, key=lambda element: element.xpath("string-length(normalize-space())"))
    for chrome in root.xpath(
        "(//footer | //aside | //header[not(.//h1)])[not(ancestor::article or ancestor::section)]"
    ):
        chrome.tag = "chrome"
    etree.strip_elements(root, "chrome", with_tail=False)
    return root


def _is_manual(main: Element, root: Element) -> bool:
    """Manuals mark their content, and it has code, definitions or headings with permalinks."""
    signs = ".//pre or count(.//dt) > 4 or (.//h1 | .//h2)//a[starts-with(@href, '#')]"
    return main is not root and bool(main.xpath(f"boolean({signs})"))


def _is_index(found: list[Part]) -> bool:
    """True of a page that is mostly links and has not one sentence of its own."""
    body = [part for part in found if part.kind != "heading"]
    mostly_links = sum(part.linked for part in body) > 0.5 * sum(len(part.text) for part in body)
    return mostly_links and not any(
        len(part.text) - part.linked > 10 and ends_sentence(part.text.rstrip(":")) for part in body
    )


def _article(found: list[Part], source: str) -> list[Part]:
    """The parts that trafilatura takes for the article, with the headings and code among them."""
    import trafilatura  # slow to import, and manuals never need it

    article = trafilatura.extract(source, include_comments=False) or ""
    lines = {_letters(line) for line in article.splitlines()}
    letters = _letters(article)
    if not letters:
        return found
    shingles = {letters[at : at + _SHINGLE] for at in range(len(letters))}

    def is_chosen(part: Part) -> bool:
        own = _letters(part.text)
        samples = [own[at : at + _SHINGLE] for at in range(0, len(own) - _SHINGLE, 5)]
        return own in lines or 2 * sum(sample in shingles for sample in samples) > len(samples)

    chosen = [is_chosen(part) for part in found]
    # trafilatura can stop at a quotation or an advert in the middle of an article.
    for at in range(1, len(found)):
        own_words = len(found[at].text) - found[at].linked
        if own_words > 200 and ends_sentence(found[at].text) and any(chosen[max(at - 2, 0) : at]):
            chosen[at] = True
    # Short texts recur in menus and captions, so only long ones show where the article lies.
    sure = [at for at, part in enumerate(found) if chosen[at] and len(part.text) > 80]
    if sum(len(_letters(found[at].text)) for at in sure) < len(letters) / 4 and (
        sum(len(part.text) for part, keep in zip(found, chosen, strict=True) if keep)
        < len(letters) / 2
    ):
        # The article is not in the visible markup, but in a script's data or a hidden element.
        return [Part("paragraph", line) for line in article.splitlines()]
    first, last = (sure[0], sure[-1]) if sure else (0, len(found) - 1)
    while first > 0 and chosen[first - 1]:
        first -= 1
    for at in range(last + 1, len(found)):
        if chosen[at]:
            last = at
        elif at > last + 3:
            break
    kept = []
    for at in range(max(first - 1, 0), last + 1):
        part = found[at]
        heads_chosen = part.kind == "heading" and any(chosen[at + 1 : at + 2])
        if chosen[at] or heads_chosen or (at >= first and part.kind in ("code", "row")):
            kept.append(part)
    return _without_empty_sections([part for part in kept if not part.is_link])


def _without_empty_sections(found: list[Part]) -> list[Part]:
    """Teasers and sign-up boxes leave headings with nothing under them."""
    kept: list[Part] = []
    for part in reversed(found):
        if part.kind != "heading" or (
            kept and (kept[-1].kind != "heading" or kept[-1].level > part.level)
        ):
            kept.append(part)
    return kept[::-1]


def _letters(text: str) -> str:
    return _NOT_WORD.sub("", text)
