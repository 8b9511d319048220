"""JSON and JSON Lines: each record is a row, and each value is named by its path of keys."""

import json
import re
from collections.abc import Iterator
from typing import Any

from citewell.domain.errors import UnreadableError
from citewell.reading import tables
from citewell.reading.draft import MAX_COLUMN_NAME, Draft, row_text
from citewell.reading.tables import Row

MAX_DEPTH = 200
MAX_CONTAINERS = 5_000_000

_TOO_DEEP = f"it is nested past the limit of {MAX_DEPTH} levels; flatten it"
_SPACE = re.compile(r"[\s\x1e]*")
# Numbers stay as they were written: 1.10 is not 1.1 to someone who quotes it.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)

Field = tuple[str, str]


def read(text: str) -> Draft:
    if text.count("{") + text.count("[") > MAX_CONTAINERS:
        raise UnreadableError(
            f"it is over the limit of {MAX_CONTAINERS:,} objects and arrays; split it up"
        )
    values = list(_values(text))
    draft = Draft()
    for row in _rows(values[0] if len(values) == 1 else values, "", [], 1):
        draft.add("row", row)
    return draft


def _values(text: str) -> Iterator[Any]:
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            value, at = _DECODER.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise UnreadableError(
                f"it is not valid JSON at line {error.lineno}, column {error.colno} "
                f"({error.msg}); correct it there"
            ) from error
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
