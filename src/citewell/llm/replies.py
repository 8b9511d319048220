"""Getting the answer out of what a model sent: no thinking, no wrapping."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel

T = TypeVar("T", bound=BaseModel)

_TAGS = "think|thinking|thought|reasoning"
# A tag in a code span or a JSON string is only spoken of, as in a report on reasoning models.
_SPOKEN_OF = (
    r"(?<!`)`[^`\n]{1,200}`(?!`)"
    r'|(?:(?<=[:,\[])|(?<=[:,\[ ] ))"(?:[^"\\\n]|\\.)*+"(?=\s*[,\]}])'
)
_THOUGHT = re.compile(
    rf"{_SPOKEN_OF}|<(?P<opened>{_TAGS})>.*?(?:</(?P=opened)>|\Z)|(?P<closing></(?:{_TAGS})>)",
    re.DOTALL | re.IGNORECASE,
)
_FENCED_WHOLE = re.compile(r"\A```(?i:markdown|md)?[ \t\r]*\n(.*?)(?:\r?\n```)?\Z", re.DOTALL)


def without_thinking(text: str) -> str:
    kept: list[str] = []
    position = 0
    for found in _THOUGHT.finditer(text):
        if found["closing"]:  # some chat templates open the tag themselves
            kept, position = [], found.end()
        elif found["opened"]:
            kept.append(text[position : found.start()])
            position = found.end()
    return "".join([*kept, text[position:]]).lstrip()


def prose(text: str) -> str:
    """Markdown, out of any code fence around the whole of it. `text` may be unfinished."""
    text = without_thinking(text)
    whole = _FENCED_WHOLE.match(text.rstrip())
    if whole is None or (text.startswith("```\n") and "```" in whole[1]):
        return text
    return whole[1]


def typed(text: str, shape: type[T]) -> T:
    """The first JSON object in the reply. Raises ValueError if it does not fit `shape`."""
    text = without_thinking(text)
    start = re.search(r'\{\s*["}]', text)
    if start is None:
        raise ValueError("the reply holds no JSON object")
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, start.start())
    except RecursionError:
        raise ValueError("the reply's JSON is nested too deeply") from None
    return shape.model_validate(value)


def schema(shape: type[BaseModel]) -> dict[str, Any]:
    """Its JSON schema, in which every field is asked for, though a reply may leave some out."""
    whole = shape.model_json_schema()
    for entry in (whole, *whole.get("$defs", {}).values()):
        entry["required"] = list(entry["properties"])
        for field in entry["properties"].values():
            field.pop("default", None)
            field.pop("title", None)
    return whole
