"""Input schemas in the plain form that every host accepts, and as short as they can be."""

from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from mullwork.core.json_schema import inline_refs
from mullwork.core.strategy import Strategy
from mullwork_server.calls.common_arguments import CommonArguments
from mullwork_server.recipes import presets_of

if TYPE_CHECKING:
    from mullwork_server.services import Services

Schema = dict[str, Any]

_KEPT = ("type", "enum", "format", "pattern", "required", "description", "default")
"""Bounds are left out: a refusal names them."""
_FOR_RECIPES = ("task", "files", "edit", "each", "rows", "from_run", "wait")
"""A recipe accepts the other arguments too, but its point is that they are set."""


def input_schema(services: "Services", tool: str) -> Schema:
    registry = services.runtime.strategies
    name = registry.spelling(tool)
    whole = with_wait(strategy_schema(registry.behind(name)), services.config.runs.wait)
    if name not in registry.recipes:
        return whole
    shown = {argument: whole["properties"][argument] for argument in _FOR_RECIPES}
    wait = presets_of(services, name).get("wait", services.config.runs.wait)
    return with_wait(whole | {"properties": shown}, wait)


def with_wait(schema: Schema, seconds: float) -> Schema:
    """With this default for `wait`."""
    properties = schema["properties"]
    return schema | {"properties": properties | {"wait": properties["wait"] | {"default": seconds}}}


def strategy_schema(strategy: Strategy) -> Schema:
    """Only `task` is required of a call, since `from_run` can supply any option."""
    common, own = model_schema(CommonArguments), options_schema(strategy)
    options = own["properties"]
    for name in own["required"]:
        description = f"Required. {options[name].get('description', '')}".strip()
        options[name] = options[name] | {"description": description}
    return common | {"properties": common["properties"] | options}


def options_schema(strategy: Strategy) -> Schema:
    """A strategy's own arguments. Those that an instance was configured with are its defaults."""
    schema, presets = model_schema(strategy.Options), strategy._presets
    options = dict(schema["properties"])
    for name in options.keys() & presets.keys():
        options[name] = {key: part for key, part in options[name].items() if key != "default"}
        if isinstance(presets[name], str | int | float):
            options[name]["default"] = presets[name]
    required = [name for name in schema.get("required", ()) if name not in presets]
    return {"type": "object", "properties": options, "required": required}


@cache
def model_schema(model: type[BaseModel]) -> Schema:
    """Shared between callers, so not to be changed."""
    schema = model.model_json_schema()
    # A class's docstring is written for programmers.
    for each_class in (schema, *schema.get("$defs", {}).values()):
        each_class.pop("description", None)
    return {"type": "object", "properties": {}} | _plain(inline_refs(schema))


def _plain(schema: Any) -> Schema:
    if not isinstance(schema, dict):
        return {}
    plain: Schema = {"type": "object"} if "$ref" in schema else _union(schema)
    plain |= {key: schema[key] for key in _KEPT if key in schema}
    if "const" in schema:
        plain["enum"] = [schema["const"]]
    if "default" in plain and _says_nothing(plain["default"]):
        del plain["default"]
    if schema.get("type") == "array":
        plain["items"] = _plain(schema.get("items"))
    if values := _plain(schema.get("additionalProperties")):
        plain["additionalProperties"] = values
    if "properties" in schema:
        plain["properties"] = {name: _plain(part) for name, part in schema["properties"].items()}
    return plain


def _union(schema: Schema) -> Schema:
    members = schema.get("anyOf") or schema.get("oneOf") or ()
    choices = [_plain(each) for each in members if each.get("type") != "null"]
    return {"anyOf": choices} if len(choices) > 1 else choices[0] if choices else {}


def _says_nothing(default: Any) -> bool:
    if isinstance(default, dict):
        return all(value is None for value in default.values())
    return default is None or default in ("", [])
