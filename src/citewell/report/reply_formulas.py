"""Taking the formulas out of a model's Markdown, whose bars and stars would otherwise be markup."""

import re
from collections.abc import Iterator

from citewell.checking.calculations import naming, results
from citewell.checking.calculations.calculator import Calculator
from citewell.checking.calculations.formula import MARKS, labels
from citewell.domain.report import Calculation

_FIRST = 0xF0000  # each formula is replaced by one character for private use
_MOST = 0xFFFD
_STAND_IN = re.compile("([\U000f0000-\U000ffffd])")
_BODY = r"(?:[^{}\n]|\n(?![\s|#-])){0,5000}"
_FORMULA = re.compile(
    r"(?P<sign>[A-Z]{0,2}[$€£¥₹])?(?P<formula>"
    rf"\{{\{{?(?P<body>{_BODY})\}}\}}?"
    # Without its closing brace, it runs to the end of its sentence.
    r"|\{ ?(?:[A-Za-z_]\w{0,40} ?)?=[^{}\n]{0,5000}?(?=[.!?](?:\s|$)|\{|$))"
    r"(?P<unit> ?%| (?:thousand|[mb]illion|trillion|percentage points|basis points|percent|days)\b"
    r"|x\b)?",
    re.MULTILINE,
)
_NAMED = re.compile(r"\{+\s*[A-Za-z_]\w*\s*=")
_OWN = re.compile(r"[^\[]*\[J")  # the next tag calls it a judgement
_FORM = re.compile(r"\|[^|]{0,30}\d\s*\}")  # "| hours, 1}"
_OPERATOR = re.compile(r"[-+*/−×÷^]|\w\(")


class Formulas:
    """`text` is the Markdown with a stand-in for each formula."""

    def __init__(self, markdown: str, calculator: Calculator) -> None:
        self._calculator = calculator
        self._found: list[tuple[str, str | tuple[Calculation, tuple[str, ...]]]] = []
        self._labels: dict[str, tuple[str, ...]] = {}  # that each named formula cites
        calculator.names.clear()
        self.text = _FORMULA.sub(self._stand_in, _STAND_IN.sub("", markdown))

    def _stand_in(self, match: re.Match[str]) -> str:
        written = re.sub(r"\\(?=[|*_\[\]$])", "", match["formula"])
        used = [name for name in re.findall(r"\w+", written) if name in self._labels]
        cites = bool(re.search(r"\[(?:E\d|Q\])", written))
        plain = written.lstrip("{ ").startswith("=")
        named = _NAMED.match(written)
        rests = cites or used or _FORM.search(written)
        if not (plain or (named and rests) or (cites and _OPERATOR.search(written))):
            return match[0]
        if len(self._found) == _MOST:
            return results.NOT_CALCULATED
        text, start, end = match.string, match.start(), match.end()
        before = _FORMULA.sub("", text[max(start - 600, 0) : start].rpartition("\n")[2])
        before = re.split(r"[.!?] (?=[A-Z])", before)[-1]
        rest = _FORMULA.sub("", text[end : end + 600].partition("\n")[0])
        after = re.split(r"[.!?] (?=[A-Z])", rest)[0]
        # A sign or unit beside the braces belongs to the result, which has its own.
        formula, _, form = written.rstrip("}").partition("|")
        beside = (part.strip() for part in (match["sign"], match["unit"]) if part)
        known = form.replace("%", "% percent").replace("points", "percentage points basis points")
        form = " ".join([*(part for part in beside if part not in known), form.strip()])
        form = re.sub(r"^(%|percent) (?=.*(?:%|points))", "", form)
        calculation = self._calculator.calculate(f"{formula}|{form}", before + after)
        cited = (*labels(written), *(label for name in used for label in self._labels[name]))
        if named:
            self._labels[named[0].strip("{= \n")] = cited
        # One tag may close several sentences of reasoning, but none that cites a source.
        is_own = _OWN.match(after) or (_OWN.match(rest) and "[E" not in before + written)
        if calculation.fault and match["body"] and is_own:
            # An estimate from the writer's own assumptions. Code does its arithmetic, but the
            # result is then only text in a judgement, and does not count as a calculation.
            estimate = self._calculator.calculate(f"{formula}|{form}", before + after, True)
            if not estimate.fault:
                self._found.append((match[0], f"{estimate.shown}[J]"))
                return chr(_FIRST + len(self._found) - 1)
        if match["body"] is None:
            calculation = results.failed(calculation, "The formula has no closing brace.")
        before, after = MARKS.sub("", before), MARKS.sub("", after)
        falls = naming.direction(f"{before}0{after}", len(before), len(before) + 1) < 0
        if falls and not calculation.fault:
            calculation = results.computed(calculation.model_copy(update={"unsigned": True}))
        self._found.append((match[0], (calculation, cited)))
        return chr(_FIRST + len(self._found) - 1)

    def pieces(self, text: str) -> Iterator[str | tuple[Calculation, tuple[str, ...]]]:
        """The words, and between them each calculation with the labels that it cites."""
        for index, piece in enumerate(_STAND_IN.split(text)):
            if not index % 2:
                yield piece
            elif ord(piece) - _FIRST < len(self._found):  # an entity can spell any character
                yield self._found[ord(piece) - _FIRST][1]

    def is_one(self, text: str) -> bool:
        return _STAND_IN.fullmatch(text.strip()) is not None

    def restored(self, code: str) -> str:
        """In code, braces are the code's own."""
        return _STAND_IN.sub(lambda own: self._found[ord(own[0]) - _FIRST][0], code)
