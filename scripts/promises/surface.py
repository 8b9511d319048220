"""Describe what the imported citewell offers to programs: in Python, as commands and over HTTP."""

import inspect
import json
import typing
from pathlib import Path

import pydantic
import typer

import citewell
from citewell.cli import app


def save(name, client):
    described = {
        "python": {each: _exported(getattr(citewell, each)) for each in citewell.__all__},
        "commands": _command(typer.main.get_command(app)),
        "http": _routes(client.get("/openapi.json").raise_for_status().json()),
    }
    Path(name).write_text(json.dumps(described, default=repr))


def _exported(thing):
    if not inspect.isclass(thing):
        return {"members": dict.fromkeys(each.__name__ for each in typing.get_args(thing))}
    own = [base for base in thing.__mro__ if base.__module__.startswith("citewell")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    public = {name for name in names if not name.startswith(("_", "model_")) or name == "__init__"}
    described = {"members": {name: _signature(getattr(thing, name, None)) for name in public}}
    if issubclass(thing, pydantic.BaseModel):
        schema = thing.model_json_schema()
        described["fields"] = _inlined(schema, schema)
    return described


def _signature(function):
    if not inspect.isfunction(function):
        return None
    parameters = {}
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD and (shapes := typing.get_args(each.annotation)):
            parameters |= {name: {"needed": False} for name in shapes[0].__annotations__}
            continue
        parameters[each.name] = {"needed": each.default is each.empty}
        if each.kind is not each.KEYWORD_ONLY:
            parameters[each.name]["position"] = position
        if each.default is not each.empty:
            parameters[each.name]["default"] = repr(each.default)
    return {"async": inspect.iscoroutinefunction(function), "parameters": parameters}


def _command(command):
    parameters = {}
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        described = {"needed": each.required, "default": each.default, "repeats": each.multiple}
        described["flag"] = getattr(each, "is_flag", False)
        for name, attribute in {"minimum": "min", "maximum": "max"}.items():
            if (limit := getattr(each, attribute)) is not None:
                described[name] = limit
        names = [*each.opts, *each.secondary_opts]
        names = [f"argument {arguments.index(each) + 1}"] if each in arguments else names
        parameters |= dict.fromkeys(names, described)
    below = getattr(command, "commands", {})
    return {"parameters": parameters} | {name: _command(each) for name, each in below.items()}


def _routes(document):
    routes = {}
    for path, methods in document["paths"].items():
        for method, route in _inlined(methods, document).items():
            routes[f"{method.upper()} {path}"] = {
                "parameters": {
                    f"{each['in']} {each['name']}": {"needed": each["required"], **each["schema"]}
                    for each in route.get("parameters", [])
                },
                "request": route.get("requestBody", {}).get("content", {}),
                "responses": route["responses"],
            }
    return routes


def _inlined(schema, document, within=()):
    """Without references, because a type may be renamed."""
    if isinstance(schema, list):
        return [_inlined(each, document, within) for each in schema]
    if not isinstance(schema, dict):
        return schema
    rest = {
        k: _inlined(v, document, within) for k, v in schema.items() if k not in ("$ref", "$defs")
    }
    if (reference := schema.get("$ref")) is None or reference in within:
        return rest
    target = document
    for part in reference.split("/")[1:]:
        target = target[part]
    return _inlined(target, document, (*within, reference)) | rest
