"""The page that a citation names, and whether the supporting words stand on it."""

import re

from citewell.checking.claims import Excerpt
from citewell.domain.documents import Document
from citewell.reading import outline

Pages = tuple[int, int]  # the first and the last

SIGN = r"(?i:pp?\.?|pages?)"
RANGE = r"\d{1,5}(?: ?[-–] ?\d{1,5})?(?!\d)"

_NAMED = re.compile(rf"(?<!\w)(?:{SIGN}|at) ?({RANGE})")


def range_in(text: str) -> Pages | None:
    """The first number or range. "123–45" ends at 145."""
    if not (found := re.search(RANGE, text)):
        return None
    first, *others = re.findall(r"\d+", found[0])
    last = first[: -len(others[0])] + others[0] if others else first
    return int(first), max(int(first), int(last))


def spanned(text: str) -> Pages | None:
    """From the lowest to the highest page of a list such as "3, 7–9"."""
    ends = [end for each in re.findall(RANGE, text) for end in range_in(each) or ()]
    return (min(ends), max(ends)) if ends else None


def named_in(text: str) -> Pages | None:
    found = _NAMED.findall(text)
    return range_in(found[-1]) if found else None


def meant(document: Document, cited: Pages) -> list[Excerpt]:
    """Writers count a file's pages or go by the numbers printed on them, so both are meant."""
    return [
        Excerpt(document, *outline.page(document, page))
        for page in range(1, len(document.page_starts) + 1)
        if any(cited[0] <= number <= cited[1] for number in (page, _printed(document, page)))
    ]


def shown(document: Document, page: int) -> str:
    printed = _printed(document, page)
    return f"page {page}" if printed == page else f"page {printed} (page {page} of the file)"


def written(cited: Pages) -> str:
    return f"page {cited[0]}" if cited[0] == cited[1] else f"pages {cited[0]} to {cited[1]}"


def _printed(document: Document, page: int) -> int:
    return document.printed_pages.get(page, page)
