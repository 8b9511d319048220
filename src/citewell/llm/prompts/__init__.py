"""Prompts are files. Above a line of `---` stand the instructions, and below it the material.

Keeping what varies below the line leaves a stable prefix that providers can cache.
`$statements` includes statements.md, which tells a writer how to give formulas and judgements.
"""

import re
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from string import Template

from citewell.domain.errors import UsageError, unknown_name

_DIVIDER = re.compile(r"^---[ \t]*\n", re.MULTILINE)
_DATE_LINE = re.compile(r"^.*\$date\b.*\n?", re.MULTILINE)
_PUBLISHED = re.compile(r" \(published [\d-]+\)")


def tokens(text: str) -> int:
    """A cautious estimate: English runs near four bytes a token, Chinese three, digits less."""
    return len(text.encode()) // 3 + sum(map(text.count, "0123456789")) // 2 + 1


def clip(text: str, room: int) -> str:
    """The start of `text`, in at most `room` tokens."""
    while text and tokens(text) > room:
        text = text[: min(len(text) * max(room, 0) // tokens(text), len(text) - 1)]
    return text


@dataclass(frozen=True)
class Prompt:
    instructions: str
    turns: tuple[str, ...]  # the user's and the model's, alternating
    task: str = ""
    undated: str | None = None  # the first turn without the line that gives today's date
    repeated: int = (
        0  # characters at the start of the first turn, with which the next prompt begins
    )

    def repeating(self, text: str) -> "Prompt":
        """The same, knowing that the next prompt will be like it up to the end of `text`."""
        text = text.strip()
        at = self.turns[0].find(text) if text else -1
        return replace(self, repeated=at + len(text)) if at >= 0 else self

    @property
    def key(self) -> list[str]:
        """What tells this prompt from the others in a run's journal.

        Dates are fixed for a run, and leaving them out matches the journals of earlier versions.
        """
        first = self.turns[0] if self.undated is None else self.undated
        return [self.instructions, _PUBLISHED.sub("", first), *self.turns[1:]]

    @property
    def tokens(self) -> int:
        return sum(tokens(text) + 8 for text in (self.instructions, *self.turns))

    def then(self, reply: str, follow_up: str) -> "Prompt":
        return replace(self, turns=(*self.turns, reply, follow_up))


class Prompts:
    """The built-in prompts, except where `folder` has a file of the same name."""

    def __init__(self, folder: Path | None = None) -> None:
        self._texts = {p.stem: p.read_text("utf-8") for p in Path(__file__).parent.glob("*.md")}
        if folder is not None and not folder.is_dir():
            raise UsageError(f"CITEWELL_PROMPTS names {folder}, which is not a folder.")
        for path in sorted(folder.glob("[!.]*.md")) if folder else []:
            self._texts[path.stem.lower()] = self._override(path)

    def _override(self, path: Path) -> str:
        built_in = self._texts.get(path.stem.lower())
        if built_in is None:
            raise unknown_name("prompt", path.name, [f"{name}.md" for name in self._texts])
        try:
            text = path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise UsageError(f"Cannot read {path} ({error}). Save it as UTF-8.") from None
        if not _DIVIDER.search(text) and _DIVIDER.search(built_in):
            # The instructions alone were written, and the material stays as it is.
            text = f"{text}\n---\n{_DIVIDER.split(built_in)[-1]}"
        known = [*Template(built_in).get_identifiers(), "date"]
        for variable in Template(text).get_identifiers():
            if variable not in known:
                raise unknown_name(f"variable in {path}:", f"${variable}", [f"${k}" for k in known])
        return text

    def render(self, name: str, day: date, /, **variables: object) -> Prompt:
        variables["date"] = f"{day:%A} {day}"
        variables["statements"] = self._texts["statements"].strip()
        *above, below = _DIVIDER.split(self._texts[name])
        template = Template(self._texts[name])
        assert variables.keys() >= set(template.get_identifiers()), name

        def material(text: str) -> str:
            return re.sub(r"\n{3,}", "\n\n", Template(text).safe_substitute(variables)).strip()

        # Safe substitution leaves a price such as $5 in a user's prompt as it is.
        instructions = Template("---\n".join(above)).safe_substitute(variables).strip()
        # In a user's prompt the line may hold more than the date, and must then stay in the key.
        undated = _DATE_LINE.sub(lambda line: line[0] * (line[0].count("$") > 1), below)
        return Prompt(instructions, (material(below),), name, material(undated))
