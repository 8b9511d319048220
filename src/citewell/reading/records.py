"""JSON and JSON Lines: each record is a row, and each value is named by its path of keys."""

import json
import re
from collections.abc import Iterator
from typing import Any

from citewell.domain.errors import UnreadableError
from citewell.reading import tables
from citewell.reading.draft import MAX_COLUMN_NAME, Draft, check_outlook, row_text
from citewell.reading.tables import Row

MAX_DEPTH = 200
MAX_CONTAINERS = 5_000_000

_TOO_DEEP = f"it is nested past the limit of {MAX_DEPTH} levels; flatten it"
_SAMPLE = 50_000  # characters
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = r"//[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[][{{}}]", re.DOTALL)
# What people and editors add to JSON: comments, a comma after the last item, a Markdown fence.
_STRING_OR_EXTRA = re.compile(
    rf"({_STRING})|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[]}}])|```\w*", re.DOTALL
)
_SPACE = re.compile(r"[\s\x1e]*")
# Numbers stay as they were written: 1.10 is not 1.1 to someone who quotes it.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)

Field = tuple[str, str]


def read(text: str) -> Draft:
    if (containers := _containers(text)) > MAX_CONTAINERS:
        raise UnreadableError(
            f"it is over the limit of {MAX_CONTAINERS:,} objects and arrays; split it up"
        )
    if len(text) > 10 * _SAMPLE and (opening := _closed(_strict(text[:_SAMPLE]))):
        # Later records may be longer or shorter than these, so the lower estimate counts.
        times = min(len(text) / len(opening), containers / _containers(opening))
        check_outlook(times * sum(len(row) + 2 for row in _all_rows(opening)))
    draft = Draft()
    for row in _all_rows(text):
        draft.add("row", row)
    return draft


def _containers(text: str) -> int:
    return text.count("{") + text.count("[")


def _strict(text: str) -> str:
    """With spaces for what JSON does not allow, so that an error keeps its line and column."""
    return _STRING_OR_EXTRA.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text)


def _closed(opening: str) -> str:
    """The start of a file as JSON of its own: cut after a closing bracket, and the rest closed."""
    end, unclosed, ending = 0, "", ""
    for token in _STRING_OR_BRACKET.finditer(opening):
        if closer := {"{": "}", "[": "]"}.get(token[0]):
            unclosed = closer + unclosed
        elif unclosed and token[0] in ("}", "]"):
            end, unclosed = token.end(), unclosed[1:]
            ending = unclosed
    return opening[:end] + ending


def _all_rows(text: str) -> Iterator[str]:
    try:
        values = list(_values(text))
    except json.JSONDecodeError:
        try:
            values = list(_values(_strict(text)))
        except json.JSONDecodeError as error:
            raise UnreadableError(
                f"it is not valid JSON at line {error.lineno}, column {error.colno} "
                f"({error.msg}); correct it there"
            ) from error
    return _rows(values[0] if len(values) == 1 else values, "", [], 1)


def _values(text: str) -> Iterator[Any]:
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            value, at = _DECODER.raw_decode(text, space.end())
        except RecursionError as error:
            raise UnreadableError(_TOO_DEEP) from error
        yield value


def _rows(value: Any, path: str, owners: list[Field], depth: int) -> Iterator[str]:
    """`owners` are the first fields of the records that hold this value, to say whose it is."""
    if depth > MAX_DEPTH:
        raise UnreadableError(_TOO_DEEP)
    if isinstance(value, list) and _is_grid(value):
        grid = (Row({at: t for at, v in enumerate(row) if (t := _scalar(v))}) for row in value)
        yield from (_text([*owners, (path, text)]) for _, text in tables.blocks(grid))
    elif isinstance(value, list):
        for item in value:
            yield from _rows(item, path, owners, depth + 1)
    elif isinstance(value, dict) and all(isinstance(item, dict) for item in value.values()):
        for key, item in value.items():
            yield from _rows(item, _join(path, key), owners, depth + 1)
    else:
        fields: list[Field] = []
        lists: list[tuple[str, Any, int]] = []
        _flatten(value, path, depth, fields, lists)
        if fields:
            yield _text(owners + fields)
        owners = [*owners, *(field for field in fields[:2] if len(field[1]) <= 60)][-4:]
        for name, items, level in lists:
            yield from _rows(items, name, owners, level)


def _flatten(
    value: Any, path: str, depth: int, fields: list[Field], lists: list[tuple[str, Any, int]]
) -> None:
    """Sort a record into plain fields, and lists whose items need rows of their own."""
    if isinstance(value, dict):
        if depth > MAX_DEPTH:
            raise UnreadableError(_TOO_DEEP)
        for key, item in value.items():
            _flatten(item, _join(path, key), depth + 1, fields, lists)
    elif isinstance(value, list) and not _is_flat(value):
        lists.append((path, value, depth))
    elif isinstance(value, list):
        if text := ", ".join(filter(None, map(_scalar, value))):
            fields.append((path, text))
    elif text := _scalar(value):
        fields.append((path, text))


def _is_flat(items: list[Any]) -> bool:
    return not any(isinstance(item, dict | list) for item in items)


def _is_grid(items: list[Any]) -> bool:
    return len(items) > 1 and all(isinstance(item, list) and _is_flat(item) for item in items)


def _scalar(value: str | bool | None) -> str:
    return json.dumps(value) if isinstance(value, bool) else (value or "").strip()


def _join(path: str, key: str) -> str:
    # The end of a long path says the most.
    return (f"{path}.{key}" if path else key)[-MAX_COLUMN_NAME:]


def _text(fields: list[Field]) -> str:
    return row_text([name for name, _ in fields], [value for _, value in fields])
