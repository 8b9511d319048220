"""What a run was asked to use. It is stored with the run, so it never holds a key."""

from datetime import date
from typing import Any, Literal

from citewell.domain.documents import Frozen
from citewell.domain.report import Column, RunKind

Depth = Literal["quick", "standard", "deep"]


class Filters(Frozen):
    """What searches are limited to. Both days are included, and a site includes its subdomains."""

    since: date | None = None
    until: date | None = None
    sites: list[str] = []
    exclude_sites: list[str] = []


class Earlier(Frozen):
    """The run that a follow-up builds on."""

    question: str
    brief: str
    summary: str


class Options(Frozen):
    docs: list[str] = []
    urls: list[str] = []
    uploads: list[str] = []  # their names; their texts are among the run's documents
    collections: dict[str, str] = {}  # their names, by id
    tools: list[str] | None = None  # the MCP servers to use, if not all
    undecided: list[str] = []  # "sources" and "models", where they are left to the worker
    search: list[str] = []
    model_search: bool = False  # the research model's own web search
    catchall: bool = False  # records from NewsCatcher CatchAll
    filters: Filters = Filters()
    models: dict[str, str] = {}  # by role
    results_per_query: int = 5
    depth: Depth | None = None  # None is quick for a small model, and standard otherwise
    rounds: int | None = None  # in place of the depth's own number
    review: bool = False
    clarify: bool = False
    strict: bool = False
    answer_schema: dict[str, Any] | None = None  # a JSON Schema
    follows: Earlier | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    timeout: float | None = None  # for each stretch of work, so time spent paused is free
    audit: str | None = None  # the file that is checked, in a run that checks one
    offline: bool = False
    columns: list[Column] | None = None  # in a run that makes a table; none are then chosen for it
    per_document: bool = False  # the table has a row for each document
    rows: list[str] = []  # the subjects that were named for it
    extends: str | None = None  # the id of the run whose table gets more columns or rows
    refreshes: str | None = None  # the id of the run that is brought up to date
    queries: list[str] = []  # with which that run searched
    new_versions: dict[str, str] = {}  # of that run's uploads: each new URL by the old

    @property
    def has_files(self) -> bool:
        return bool(self.docs or self.uploads or self.collections)

    @property
    def kind(self) -> RunKind:
        if self.refreshes or self.audit:
            return "refresh" if self.refreshes else "check"
        return "research" if self.columns is None else "table"
