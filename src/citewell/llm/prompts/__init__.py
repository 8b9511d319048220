"""Prompts are files. Above a line of `---` stand the instructions, and below it the material.

Keeping what varies below the line leaves a stable prefix that providers can cache.
"""

from dataclasses import dataclass
from importlib.resources import files
from string import Template


def tokens(text: str) -> int:
    """A cautious estimate: English runs near four bytes a token, Chinese near three."""
    return len(text.encode()) // 3 + 1


@dataclass(frozen=True)
class Prompt:
    instructions: str
    turns: tuple[str, ...]  # the user's and the model's, alternating

    @property
    def tokens(self) -> int:
        return sum(tokens(text) + 8 for text in (self.instructions, *self.turns))

    def then(self, reply: str, follow_up: str) -> "Prompt":
        return Prompt(self.instructions, (*self.turns, reply, follow_up))


def render(name: str, **variables: object) -> Prompt:
    text = files(__package__).joinpath(f"{name}.md").read_text(encoding="utf-8")
    instructions, material = (
        Template(part).substitute(variables) for part in text.split("\n---\n")
    )
    return Prompt(instructions.strip(), (material.strip(),))
