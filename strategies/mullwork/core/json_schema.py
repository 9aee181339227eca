"""JSON Schemas: validating against one that somebody else wrote, and inlining `$ref`s."""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, NoReturn

from mullwork.core.types.errors import Refused

MAX_SCHEMA_CHARS = 200_000
MAX_SCHEMA_DEPTH = 64
MAX_ERRORS = 10
_MAX_MESSAGE_CHARS = 300


def compile_schema(schema: Mapping[str, Any]) -> Callable[[Any], list[str]]:
    """Return a function that lists what is wrong with a value: nothing, if it fits."""
    import jsonschema_rs

    _refuse_past_limits(schema)
    try:
        validator = jsonschema_rs.validator_for(
            dict(schema),
            pattern_options=jsonschema_rs.RegexOptions(),
            retriever=_refuse_remote,
            validate_formats=True,
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise Refused(_explain_bad_schema(error)) from None

    def problems(value: Any) -> list[str]:
        try:
            if validator.is_valid(value):
                return []
            errors = islice(validator.iter_errors(value), MAX_ERRORS)
            return [f"{_path(error.instance_path)}: {_shorten(error.message)}" for error in errors]
        except ValueError as error:  # Such as half of a surrogate pair.
            return [f"$: not JSON that can be checked ({_shorten(str(error))})"]

    return problems


def inline_refs(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Drop titles and put each definition in place, since some endpoints and hosts refuse `$ref`.

    A definition's reference to itself stays, and so then does `$defs`.
    """
    root = dict(schema)
    definitions = root.pop("$defs", {})
    recursive = []

    def visit(node: Any, within: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [visit(item, within) for item in node]
        if not isinstance(node, dict):
            return node
        own = {key: keyword(key, value, within) for key, value in node.items() if key != "title"}
        name = str(own.get("$ref", "")).removeprefix("#/$defs/")
        if name in within:
            recursive.append(name)
        elif name in definitions:
            del own["$ref"]
            return visit(definitions[name], (*within, name)) | own
        return own

    def keyword(key: str, value: Any, within: tuple[str, ...]) -> Any:
        if key == "properties" and isinstance(value, dict):  # A property may have any name.
            return {name: visit(part, within) for name, part in value.items()}
        return value if key in ("default", "const", "enum") else visit(value, within)

    inlined: dict[str, Any] = visit(root, ())
    return inlined | ({"$defs": definitions} if recursive else {})


def _refuse_past_limits(schema: Mapping[str, Any]) -> None:
    level: list[Any] = [schema]
    for _ in range(MAX_SCHEMA_DEPTH):
        children = (node.values() if isinstance(node, Mapping) else node for node in level)
        level = [item for items in children for item in items if isinstance(item, Mapping | list)]
    if level:
        raise Refused(
            f"The JSON Schema nests more than {MAX_SCHEMA_DEPTH} levels deep. "
            "Flatten it with $defs and $ref."
        )
    size = len(json.dumps(dict(schema), separators=(",", ":"), ensure_ascii=False, default=str))
    if size > MAX_SCHEMA_CHARS:
        raise Refused(
            f"The JSON Schema has {size:,} characters; the limit is {MAX_SCHEMA_CHARS:,}. "
            "Leave out descriptions, or share repeated parts with $defs and $ref."
        )


def _refuse_remote(uri: str) -> NoReturn:
    raise ValueError("a $ref outside the schema is never fetched; copy its target into $defs")


def _explain_bad_schema(error: Exception) -> str:
    message = _shorten(getattr(error, "message", str(error)))
    where = _path(getattr(error, "instance_path", ()))
    hint = " Patterns run in linear time, so they have no look-around or back-references."
    return f"The JSON Schema is not valid at {where}: {message}.{hint * ('regex' in message)}"


def _path(steps: Iterable[str | int]) -> str:
    return "$" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)


def _shorten(message: str) -> str:
    """Cut the middle: a message begins with the value, however long, and ends with the fault."""
    half = _MAX_MESSAGE_CHARS // 2
    return message if len(message) <= 2 * half else f"{message[:half]} … {message[-half:]}"
