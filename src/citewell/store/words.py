"""The form in which History compares words: without case or accents, in any script.

A change here needs a migration that fills `tables.search_texts` again.
"""

import re
import unicodedata

# The accents of Latin, Greek and Cyrillic, the vowel points of Hebrew and Arabic, and what is
# invisible inside a word.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670\0\xad\u200c\u200d]"
)
# Unicode does not take these apart into a letter and an accent.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
# Scripts whose words are not set apart: Thai, Lao, Tibetan, Burmese, Korean, Khmer, kana and Han.
_UNSPACED = (
    "\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u1049\u1050-\u109f\u1100-\u11ff\u1780-\u17d3\u3005"
    "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U000323af"
)
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs
# A figure keeps its separators, and "C++" or "40%" its signs.
_WORD = re.compile(
    rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]+|[{_INDIC}]+|(?<=\d)[.,](?=\d))+[+#%]*",
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")


def folded(text: str) -> str:
    whole = text.encode(errors="replace").decode()  # no database takes half a surrogate pair
    # Taking a character apart can give a capital, as with the sign for megahertz.
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", whole).casefold())
    for letter, spelled in _PLAIN.items():
        plain = plain.replace(letter, spelled)
    return plain


def words(text: str) -> list[str]:
    """Each one once, folded. In a script without spaces, a whole phrase counts as one."""
    pieces = " ".join(dict.fromkeys(text.split()))  # most of a long text repeats itself
    return list(dict.fromkeys(_WORD.findall(folded(pieces))))


def word_list(text: str) -> str:
    """The words as they are stored, each after a space."""
    return "".join(f" {word}" for word in words(text))


def in_word_list(word: str) -> str:
    """What a word list holds if one of its words starts with this one."""
    return word if _IS_UNSPACED.match(word) else f" {word}"
