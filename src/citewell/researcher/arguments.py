"""What a caller may say about one run, and the checks on it."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, get_args, get_type_hints

from citewell.domain.errors import UsageError, unknown_name
from citewell.domain.options import Depth, Earlier, Options
from citewell.domain.report import ENDED, Report
from citewell.researcher.schemas import Schema, json_schema

MAX_QUESTION_CHARACTERS = 10_000
SOURCE_FIELDS = (
    *("docs", "urls", "search", "model_search", "catchall"),
    *("filters", "results_per_query"),
)


class Caps(TypedDict, total=False):
    """Hard limits. A run that meets one ends as `partial`, with what it has."""

    max_cost: float | None  # US dollars, for models
    max_tokens: int | None
    timeout: float | None  # seconds


class Asking(Caps, total=False):
    depth: Depth | None
    review: bool  # pause with the critique before writing
    clarify: bool  # pause with questions if the request is vague, instead of assuming
    strict: bool  # remove statements that fail their check, instead of marking them
    follow: str | None  # the id of a run whose brief and evidence are reused
    schema: Schema | None  # the shape of `Report.answer`


def chosen(how: Mapping[str, Any], shape: type) -> dict[str, Any]:
    """The keywords that were given, checked, as fields of `Options`."""
    known = get_type_hints(shape)
    for name in how.keys() - known.keys():
        raise unknown_name("argument", name, known)
    given = {name: value for name, value in how.items() if value is not None and name != "follow"}
    for name in given.keys() & Caps.__optional_keys__:
        if not isinstance(given[name], int | float) or not 0 < given[name] < math.inf:
            flag = name.replace("_", "-")
            raise UsageError(f"--{flag} must be a number above 0, not {given[name]!r}.")
    if "depth" in given:
        given["depth"] = str(given["depth"]).strip().lower()
        if given["depth"] not in get_args(Depth):
            raise unknown_name("depth", given["depth"], get_args(Depth))
    if "schema" in given:
        given["answer_schema"] = json_schema(given.pop("schema"))
    return given


def following(report: Report, options: Options) -> Options:
    """What a follow-up inherits: the earlier run's sources, models and understanding."""
    if report.status not in ENDED or options.audit:
        raise UsageError(f"Run {report.id} is not finished research, so it cannot be followed.")
    summary = " ".join([report.brief.summary, *report.brief.key_insights])[:2000]
    earlier = Earlier(question=report.question, brief=report.scope, summary=summary)
    inherited = {
        name: getattr(options, name)
        for name in (*SOURCE_FIELDS, "models", "uploads", "collections", "tools")
    }
    return Options(follows=earlier, **inherited)


def refreshing(report: Report, options: Options, topics: Sequence[str]) -> Options:
    """What a refresh inherits. A folder or file that is gone is a finding, not a mistake."""
    if options.audit:
        raise UsageError(f"Run {report.id} is a check. Run `citewell check` again instead.")
    if report.status not in ENDED:
        raise UsageError(f"Run {report.id} is {report.status}. Resume it before refreshing it.")
    update = {
        "refreshes": report.id,
        "extends": None,
        "queries": options.queries or list(topics) or [report.question],
        "docs": [path for path in options.docs if Path(path).exists()],
    }
    return options.model_copy(update=update)


def tidy(text: str, what: str = "question") -> str:
    text = " ".join(text.encode(errors="replace").decode().replace("\0", " ").split())
    if not any(character.isalnum() for character in text):
        raise UsageError(f"The {what} is empty. Say what you want to know.")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise UsageError(
            f"The {what} is over the limit of {MAX_QUESTION_CHARACTERS:,} characters. "
            "Put long material in a file and give it with --docs."
        )
    return text
