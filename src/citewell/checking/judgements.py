"""Telling a report's own reasoning from a fact that cites nothing, and finding its premises.

All of this goes by wording. Where there is a judge it decides instead, and only the rule about
figures and quotations binds it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from citewell.checking import figures, names
from citewell.checking.figures import Figure
from citewell.checking.mentions import is_period
from citewell.checking.wording import Wording, fold, stems

# A remark is about the report itself. An assertion has no sign of being anything but a fact.
Mood = Literal["remark", "advice", "conclusion", "assertion"]

# An assertion brings in a fact if this share of its words is new to the report and its passages.
NEW_WORDS = 0.45
NEW_WORDS_OF_AN_EVENT = 0.25
# A premise has at least this share of a judgement's words, weighted by their rarity.
SHARED_WORDS = 0.2

_ABOUT_THE_REPORT = re.compile(
    r"\b(?:this|the following|the next|the) (?:report|section|table|list|summary|analysis)"
    r" (?:below |above )?(?:will|covers?|examines?|compares?"
    r"|summari[sz]es?|lists?|looks|gives|sets)\b"
    r"|\b(?:sources?|evidence|documents?|passages?|material|research)\b[^.]{0,40}"
    r"\b(?:do(?:es)? not|did not|don't|doesn't|no|silent|nothing|lacks?|disagrees?|differs?|"
    r"conflicts?|thin|limited|scarce)\b"
    r"|\b(?:tables?|filings?|statements?|documentation|figures|reports?)\b[^.]{0,40}"
    r"\bdo(?:es)? not (?:give|state|say|show|cover|include|mention|specify)\b"
    r"|\b(?:no|little|none of the) (?:\w+ )?(?:sources?|evidence|data|information|figures?)\b"
    r"|\b(?:is|are|remains?) (?:unclear|unknown|uncertain|not known)\b"
    r"|(?:^|\b(?:was|were|be) )not found\b|未找到|没有找到",
    re.IGNORECASE,
)
_COMMANDS = """add adjust adopt agree aim allow analy[sz]e apply ask assume avoid back begin budget
build buy calculate call cap change check choose compare configure confirm consider convert copy
count create decide define delete deploy disable divide do don't drop enable ensure expect fix
follow freeze give go hold increase initiali[sz]e inspect install keep leave let limit list look
lower make measure migrate monitor move multiply never pass pause perform pick pin plan point prefer
prepare promote protect put raise read record reduce refresh rehearse remove repeat replace
reserve resolve restart restore review run save schedule see sell set skip start stay stop
subtract switch take test treat try turn update upgrade use validate verify wait watch weigh
write"""
_COMMAND = re.compile(
    r"(?:^|[;:] |\bso )(?:(?:then|first|next|finally|also|always|now|instead),? )?"
    rf"(?:{'|'.join(_COMMANDS.split())})\b(?![-'’])"
    # Most of these are nouns too: "Use of coal fell", "Test results were poor".
    r"(?! (?:of|by|in|is|are|has|had)\b| (?:\w+ ){0,2}(?:was|were|rose|fell|grew)\b"
    r"| \w+ed\b(?! \w+s\b))",
    re.IGNORECASE,
)
_CLAUSE_BEFORE_COMMAND = re.compile(
    r"(?:if|when|once|before|after|until|unless|for|to|in|on|with|where|while|during|since|despite"
    r"|without|within|among|although|though|given|unlike|like)\b",
    re.I,
)
_ADVICE = re.compile(
    r"\b(?:should|ought|advisable|worth \w+ing|best to|wise|prudent|if you|you (?:need|want|must)"
    r"|(?:we|I) (?:\w+ )?(?:advise|recommend|suggest)|(?:is|are) (?:recommended|advised)(?! by)"
    r"|(?:with|for) caution)(?!\w)|建议|应该|应当|值得|sollte|debería|devrait|nên ",
    re.IGNORECASE,
)
# Many of these words also occur in statements of fact, so they count only in their other sense.
_CONCLUSION = re.compile(
    r"\b(?:(?:un)?likely|probably|perhaps|seems?|appears? (?:to|that)|(?-i:may)|might|would"
    r"|could(?! not|n['’]t)|arguably|depends?|therefore|thus|hence|trade-?offs?|assum(?:es?|ing)"
    r"|(?:this|these|that|which|evidence|findings|results|sources) "
    r"(?:suggests?|impl(?:y|ies)|means?|makes?)"
    r"|(?:this|that|it|what|which) matters|matters? (?:most|more|less|because)"
    r"|(?:is|are) (?:\w+ )?important|on balance|taken together"
    r"|in (?:short|sum|summary|conclusion),)(?!\w)"
    r"|^(?:overall,|(?:yes|no)[,.:]|so |I |I'll |let me |let's )"
    r"|可能|总之|综上|könnte|insgesamt",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|could not|couldn['’]t|ha(?:s|ve) (?:\w+ )?(?:been|\w+ed))\b"
    # A participle after one of these words tells of no event.
    r"|(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\b[Tt]he )(?<!\b[Aa] )(?<!\bnot )(?<=\w )"
    r"(?:rose|fell|grew|won|lost|made|took|gave|became|began|built|sold|bought|led|ran|wrote|held"
    r"|found|said|told|left|met|paid|sent|spent|went|came|got|kept|broke|withdrew"
    r"|[a-z]{2,}[a-df-z]ed)\b"
)
# Any verb gives a command where it opens a sentence and has an object: "Time each step."
_OBJECT_SECOND = re.compile(r"([A-Za-z]+)(?<!ed)(?<!ing)(?<!ly)(?<!s) (?:the|an?|each|your|every) ")
_OPENING_ADVERBS = stems("today yesterday overall meanwhile indeed hence thus later often half")
_REASON = re.compile(
    r"\b(?:because|since|given that|now that|note that|remember that)\b|, as ", re.I
)
_REFERS_BACK = re.compile(
    r"(?:\w+ ){0,2}(?:this|that|these|those|it|they|so|both|neither)\b|.*\b(?:therefore|thus)\b",
    re.IGNORECASE,
)
_THRESHOLD = re.compile(
    r"\b(?:at (?:least|most)|under|below|above|over|within|every|than|to|for|after|exceeds?"
    r"|about|around|of|at|reaches)\W{0,3}$|[<>=≤≥] ?$",
    re.IGNORECASE,
)
_TOP = re.compile(r"(?i)\btop $")  # "Top 5 risks" counts the writer's own list
_HEADING_NUMBER = re.compile(r"^(?:\w+ (?=\d\d?[:.] ))?\d{1,2}(?:\.\d{1,2}){0,3}[.):、]? ")
_QUOTATION = re.compile(r'"([^"]+ [^"]+)"|“([^”]+)”')
# Words with which a writer compares, weighs and calculates. They bring in no subject of their own.
_REASONING = stems(
    """above advantage amount answer apply approach average balance basis below best better bigger
    calculation care case change choice clear close combined compare comparison conclusion
    consistent context contrast decline difference different divided downward drift easier effect
    enough enter estimate exceed explain factor fall far faster fewer figure fit follow formula gain
    gap good greater growth guide help high higher highest improve increase input instead key large
    larger largest least less level limit line little long longer low lower lowest main matter mean
    measure method mixed moderate move much narrow need offer option order outpace overall part
    percentage picture point question rate rather ratio reach reason relative result rise risk safe
    safer share short shorter shortest show similar simple slow slower small smaller somewhat stable
    steady step still strong sum take taken test threshold total trend upward use useful usual value
    way weak well widen worse worst wrong yes"""
)


def mood(text: str, is_step: bool = False) -> Mood:
    text = text.strip()
    if text.endswith(("?", "？")):
        return "remark"
    if _is_command(text) or _ADVICE.search(text):
        return "advice"
    if _ABOUT_THE_REPORT.search(text) or text.endswith((":", "：")):
        return "remark"
    if is_step and not _PAST.search(text):
        return "advice"
    return "conclusion" if _CONCLUSION.search(text) else "assertion"


def _is_command(text: str) -> bool:
    """A command opens its sentence, or follows a condition, a label or a "so"."""
    main = text.partition(", ")[2] if _CLAUSE_BEFORE_COMMAND.match(text) else text
    opening = _OBJECT_SECOND.match(main)
    if opening and stems(opening[1]) - _OPENING_ADVERBS and not _PAST.search(main):
        return True
    return bool(_COMMAND.search(text) or _COMMAND.match(main))


def amounts(text: str) -> list[Figure]:
    """The figures in digits, other than years, dates and the numbers in names."""
    return [f for f in figures.find(text) if f.in_digits and not (f.days or f.in_name)]


def heading_claim(heading: str) -> str:
    """A heading without its number, if it has an amount, or says what happened on a date."""
    text = _HEADING_NUMBER.sub("", heading)
    dated = any(figure.days for figure in figures.find(text)) and _PAST.search(text)
    counted = [f for f in amounts(text) if not (is_period(f) or _TOP.search(text, 0, f.start))]
    return text if counted or dated else ""


def own_detail(text: str, known: Sequence[str], is_advice: bool = False) -> str | None:
    """A figure or quotation that none of the `known` texts has. Advice may set its own limits."""
    for figure in figures.find(text):
        is_limit = is_advice and not _REASON.search(text[: figure.start])
        is_gap = figure.days and _ABOUT_THE_REPORT.search(text)  # "No source covers 2020."
        is_label = figure.in_name and not figure.days  # "step 3", but not "FY2020"
        if not figure.in_digits or is_limit or is_gap or is_label:
            continue
        if not any(gives(each, figure) for each in known):
            return figure.text
    for words in (first or second for first, second in _QUOTATION.findall(text)):
        if not any(fold(words) in fold(each) for each in known):
            return f"“{words}”"
    return None


def gives(text: str, figure: Figure) -> bool:
    return any(_repeats(figure, other) for other in _figures(text))


@lru_cache(maxsize=4096)
def _figures(text: str) -> list[Figure]:
    return figures.find(text)


def _repeats(figure: Figure, other: Figure) -> bool:
    """A table's row gives its figures without the scale and currency that a sentence adds."""
    digits = [re.findall(r"\d[\d,.]*\d|\d", each.text) for each in (figure, other)]
    return figures.agrees(figure, other) or digits[0] == digits[1]


def sets_limits(text: str) -> bool:
    """Whether each of its amounts reads as a threshold or a setting."""
    return all(figure.hedge or _THRESHOLD.search(text[: figure.start]) for figure in amounts(text))


def brings_fact(text: str, mood: Mood, known: set[str]) -> bool:
    """Whether it tells of something that the stems in `known` do not cover."""
    given = reason_given(text)
    if _PAST.search(given) and _is_new(given, known):
        return True
    if mood in ("remark", "advice"):
        return False
    return (mood == "assertion" or bool(_PAST.search(text))) and _is_new(text, known)


def reason_given(text: str) -> str:
    """What follows its "because", if it has one."""
    reason = _REASON.search(text)
    return text[reason.end() :].strip() if reason else ""


def _is_new(text: str, known: set[str]) -> bool:
    wording = Wording(text)
    new = wording.stems - known - _REASONING
    if any(name[0].start and name[-1].stem in new for name in names.names(wording)):
        return True
    share = len(new) / max(len(wording.stems), 1)
    if _PAST.search(text):
        return share >= NEW_WORDS_OF_AN_EVENT and (len(new) > 1 or share >= NEW_WORDS)
    return len(new) > 1 and share >= NEW_WORDS


def refers_back(text: str) -> bool:
    return bool(_REFERS_BACK.match(text))


class Vocabulary:
    """The words of a text's statements, for finding those that another may rest on."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.stems = [stems(text) for text in texts]
        self._counts = Counter(stem for own in self.stems for stem in own)

    def closest(self, index: int, among: Iterable[int]) -> list[int]:
        """Those that share enough of its words: the most first, and of equals the nearest."""
        own = self.stems[index]
        total = self._weight(stem for stem in own if self._counts[stem] > 1) or 1
        shares = {at: self._weight(own & self.stems[at]) / total for at in among if at != index}
        ranked = sorted(shares, key=lambda at: (-shares[at], abs(at - index)))
        return [at for at in ranked if shares[at] >= SHARED_WORDS]

    def _weight(self, words: Iterable[str]) -> float:
        return math.fsum(math.log(1 + len(self.stems) / self._counts[stem]) for stem in words)
