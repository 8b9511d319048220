"""What the graph checkpoints."""

import operator
from typing import Annotated, Any, TypedDict

Reference = dict[str, Any]
"""A passage without its text, which stays in the store."""


class Found(TypedDict):
    query: str
    passages: list[Reference]


class State(TypedDict, total=False):
    """Plain JSON values only, so that a checkpoint does not depend on our classes."""

    question: str
    queries: list[str]
    found: Annotated[list[Found], operator.add]
    parts: list[dict[str, Any]]
