"""The versions of a product that a question names, by which a report may then call them."""

import re

from citewell.checking.spellings import MONTHS

_NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,2}(?![\d,%]*[\d%]|\.\d)"
# After a name that does not open its sentence, where any word has a capital.
_NAMED = re.compile(rf"(?<=[\w,] )[A-Z][A-Za-z]+ ({_NUMBER})")


def named_in(question: str) -> tuple[str, ...]:
    found = (name for name in _NAMED.finditer(question) if name[0].split()[0].lower() not in MONTHS)
    return tuple(dict.fromkeys(name[1] for name in found))
