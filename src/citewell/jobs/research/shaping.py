"""The answer in the caller's own shape, taken from the report's checked statements."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, field_validator

from citewell.checking import figures
from citewell.domain.options import Options
from citewell.domain.report import Answer, AnswerField, Report, Statement
from citewell.llm import tasks
from citewell.llm.errors import AVOIDABLE, UnusableReplyError
from citewell.session.context import Context

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

REPLY_TOKENS = 3000
MAX_DEPTH = 20
# A field may ask for a share as a fraction, or for an amount in thousands, millions and so on.
SCALES = (0.01, 1, 100, 1e3, 1e6, 1e9, 1e12)


class Filled(BaseModel):
    path: str
    value: str  # JSON, because vendors' strict schemas allow no field of any type
    statement: str | None = ""

    @field_validator("value", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)


class Form(BaseModel):
    entries: list[Filled]


def wanted_fields(options: Options) -> str:
    """For the prompts that decide what is looked for and what is written."""
    if options.answer_schema is None:
        return ""
    schema = json.dumps(options.answer_schema, ensure_ascii=False)
    return f"A form will be filled from the report, so it must state each of these values: {schema}"


async def shaped(report: Report, context: Context) -> Answer | None:
    """None if no schema was given, or if it could not be filled, which is noted."""
    schema = context.options.answer_schema
    model = await context.roles.get("summary") if schema is not None else None
    if schema is None or not (model and report.statements):
        return None
    context.record.say("writer", "Filling in the schema")
    try:
        async with context.budget.until(1):
            return await model.fitted(
                ["shape", [each.text for each in report.statements]],
                lambda fitted: _fill(fitted, report, schema),
            )
    except AVOIDABLE as error:
        context.went_without("schema_failed", error, "The report stands without it.")
        return None


async def _fill(model: LanguageModel, report: Report, schema: Mapping[str, Any]) -> Answer:
    given = {"question": report.question, "schema": json.dumps(schema, ensure_ascii=False)}
    reply = min(REPLY_TOKENS, model.window // 4)
    room = model.room("shape", 2 * reply, listed="", **given)
    listed = tasks.lines("", (f"{each.id}: {each.text}" for each in report.statements), room)
    prompt = model.prompt("shape", listed=listed, **given)
    for _ in range(2):
        form = await model.fill(prompt, Form, reply)
        try:
            return answer(form.entries, report.statements, schema)
        except ValueError as error:
            fault = str(error)[:300]
        prompt = prompt.then(form.model_dump_json(), f"That does not fit: {fault}. Correct it.")
    raise UnusableReplyError(f"The schema could not be filled from the report: {fault}.")


def answer(
    entries: Sequence[Filled], statements: Sequence[Statement], schema: Mapping[str, Any]
) -> Answer:
    """Raises ValueError if the values do not fit the schema."""
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    by_id = {statement.id: statement for statement in statements}
    values = {entry.path: (_value(entry.value), entry.statement or "") for entry in entries}
    data = _nested({path: value for path, (value, _) in values.items()})
    validator = validators.validator_for(schema, Draft202012Validator)
    try:
        # With an empty registry, no reference is ever fetched.
        error = exceptions.best_match(validator(schema, registry=Registry()).iter_errors(data))
    except (Unresolvable, RecursionError):
        raise ValueError("a $ref of the schema leads nowhere") from None
    if error:
        raise ValueError(f"at {error.json_path}, {error.message}")
    fields = [
        AnswerField(path=path, value=value, statement=own, doubt=doubt_of(value, own))
        for path, (value, name) in values.items()
        for own in [by_id.get(name.strip().lower())]
    ]
    return Answer(data=data, fields=fields)


def _value(text: str) -> Any:
    """A model may leave the quotation marks off a string."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def _nested(values: Mapping[str, Any]) -> Any:
    """The document that JSON Pointers and their values describe."""
    root: dict[str, Any] = {}
    for path, value in values.items():
        steps = path.removeprefix("/").split("/") if path else []
        if len(steps) > MAX_DEPTH:
            raise ValueError(f"{path[:80]} is nested more than {MAX_DEPTH} deep")
        *outer, last = ["", *(step.replace("~1", "/").replace("~0", "~") for step in steps)]
        node = root
        for step in outer:
            if not isinstance(node := node.setdefault(step, {}), dict):
                raise ValueError(f"{path} lies inside another value")
        node[last] = value
    return _with_lists(root.get("", {}))


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and node.keys() == {str(number) for number in range(len(node))}:
        return [_with_lists(node[str(number)]) for number in range(len(node))]
    return {key: _with_lists(child) for key, child in node.items()}


def doubt_of(value: Any, statement: Statement | None) -> str:
    if value is None or value in ([], {}):
        return ""
    if statement is None:
        return "No statement of the report gives this."
    if statement.verdict not in ("supported", "uncited"):
        return f"Its statement is {statement.verdict}. {statement.reason}".strip()
    stated = figures.find(statement.text)
    if isinstance(value, int | float) and not isinstance(value, bool):
        sizes = [abs(size) for figure in stated for size in figure.values]
        decimals = len(re.sub(r"^[^.]*\.?|e.*", "", repr(value)))
        scaled = (size / scale for size in sizes for scale in SCALES)
        holds = any(
            math.isclose(size, abs(value)) or (value and round(size, decimals) == abs(value))
            for size in scaled
        )
    else:
        own = [figure for figure in figures.find(str(value)) if figure.in_digits]
        holds = all(any(figures.agrees(one, other) for other in stated) for one in own)
    return "" if holds else "Its statement does not give this figure."
