"""Showing what a refresh changed, down to the words in which two quotations differ."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup, escape

from citewell.report import changes

LONGEST = 900  # characters
CHANGE_HELPERS = {  # for the templates
    "tally_of_changes": changes.tally,
    "is_outdated": changes.is_outdated,
    "current_quotes": changes.current_quotes,
    "not_reworded": changes.NOT_REWORDED,
}


def differing(text: str, other: str) -> Markup:
    """`text`, with what `other` lacks marked, unless the two have little in common."""
    own, others = (re.findall(r"\w+|\W", each[:LONGEST]) for each in (text, other))
    matcher = SequenceMatcher(None, own, others, autojunk=False)
    edited = matcher.ratio() >= 0.6
    pieces = [
        Markup("<mark>%s</mark>") % words if edited and kind != "equal" else escape(words)
        for kind, start, end, _, _ in matcher.get_opcodes()
        if (words := "".join(own[start:end]))
    ]
    return Markup().join(pieces) + "…" * (len(text) > LONGEST)
