"""Notes that point to an earlier one: "Ibid., 12", "Lee, Tidal Power, 9", "Supra note 3"."""

import re
from collections.abc import Sequence

from citewell.jobs.audit import pages
from citewell.jobs.audit.author_year import names_in
from citewell.jobs.audit.pages import Pages
from citewell.jobs.audit.references import ListedSource

_SAME = re.compile(r"(?i)(?:see )?(?:ibid(?:em)?|idem|id|ebd|ebenda)\b")
_NOTE = re.compile(r"(?i)(?:supra,? (?:note|n\.?)|\(n\.?|above,? (?:note|n\.)) ?(\d{1,4})\)?")
_BARE_PAGE = re.compile(rf"[,.] (?!(?:1[89]|20)\d\d$)({pages.RANGE})$")
_NO_TITLE = frozenset("op loc cit supra see also pp page pages".split())


def meant_by(entry: ListedSource, earlier: Sequence[ListedSource]) -> ListedSource | None:
    """The earlier entry that this one stands for, if it does."""
    if entry.addresses or not entry.label:
        return None
    if _SAME.match(entry.title):
        return earlier[-1] if earlier else None
    if note := _NOTE.search(entry.title):
        return next((e for e in reversed(earlier) if e.label.lstrip("^") == note[1]), None)
    own = _words(entry)
    if not entry.is_note or not own:
        return None
    # A year that differs makes it another work by the same author.
    return next((each for each in reversed(earlier) if own <= _words(each)), None)


def pages_of(entry: ListedSource, is_short: bool) -> Pages | None:
    """In a list of references, pages are those of a whole article, and not of one statement."""
    if not (entry.is_note or is_short):
        return None
    bare = _BARE_PAGE.search(_NOTE.sub("", entry.title)) if is_short else None
    return pages.named_in(entry.title) or (pages.range_in(bare[1]) if bare else None)


def _words(entry: ListedSource) -> set[str]:
    text = re.sub(rf"(?<!\w)(?:{pages.SIGN}|at) ?{pages.RANGE}", "", entry.title)
    return set(names_in(_BARE_PAGE.sub("", text))) - _NO_TITLE
