"""Reading arguments as models and hosts really send them: as JSON in strings, and with nulls."""

import json
from collections import abc
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mullwork.core.registry import Registry
from mullwork.core.text import fix_surrogates, map_strings
from mullwork.core.types.errors import Refused, unknown_name
from mullwork_server.calls.limits import refuse_past_limits

Fields = Mapping[str, FieldInfo]

_LISTS = (list, tuple, set, frozenset, abc.Sequence, abc.Set)
_OBJECTS = (dict, abc.Mapping)
_MAX_PATH_DEPTH = 60


def fields_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """The fields that can be sent, by the names under which they are sent."""
    return {
        field.validation_alias if isinstance(field.validation_alias, str) else name: field
        for name, field in model.model_fields.items()
        if not field.exclude
    }


def is_open(model: type[BaseModel]) -> bool:
    return model.model_config.get("extra") == "allow"


class ArgumentCoercer:
    """Reads arguments guided by their types. What cannot be fixed is left to validation."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def arguments(
        self, given: Mapping[str, Any], fields: Fields, *, open_ended: bool = False
    ) -> dict[str, Any]:
        refuse_past_limits(dict(given))
        read = self._fields(map_strings(dict(given), fix_surrogates), fields, (), open_ended)
        refuse_past_limits(read)
        return read

    def _fields(
        self, given: dict[str, Any], fields: Fields, path: tuple[str, ...], open_ended: bool
    ) -> dict[str, Any]:
        if len(path) > _MAX_PATH_DEPTH:
            raise Refused(f"`{path[0]}` nests deeper than the limit of {_MAX_PATH_DEPTH} levels.")
        read = {}
        for name, value in given.items():
            if name not in fields and not open_ended:
                inside = f"In {'.'.join(path)}: " if path else ""
                raise Refused(inside + unknown_name("argument", name, fields))
            if name not in fields:
                read[name] = value
            elif not _is_absent(value, fields[name]):
                read[name] = self._value(value, fields[name].annotation, (*path, name))
        if "strategy" in fields and "options" in fields:
            self._inner(read, path)
        return read

    def _inner(self, read: dict[str, Any], path: tuple[str, ...]) -> None:
        """`options` is typed by the strategy named beside it."""
        name = read.pop("strategy", "")
        if not isinstance(name, str):
            raise Refused(f"{'.'.join((*path, 'strategy'))} must be a strategy's name.")
        if name:
            read["strategy"] = self._registry.spelling(name)
        if isinstance(read.get("options"), dict):
            model = self._registry.behind(name).Options
            # With no name here, a recipe or an earlier run may give one. The rest is checked later.
            open_ended = is_open(model) or not name
            inside = (*path, "options")
            read["options"] = self._fields(read["options"], fields_of(model), inside, open_ended)

    def _value(self, value: Any, annotation: Any, path: tuple[str, ...]) -> Any:
        kinds = _alternatives(annotation)
        if len(kinds) != 1:
            takes_text = str in kinds or Any in kinds
            return value if takes_text else _decoded(value, (dict, list))
        kind, inside = get_origin(kinds[0]) or kinds[0], get_args(kinds[0])
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            value = _decoded(value, dict)
            is_object = isinstance(value, dict)
            return self._fields(value, fields_of(kind), path, is_open(kind)) if is_object else value
        if kind in _OBJECTS:
            return _decoded(value, dict)
        if kind in _LISTS:
            is_uniform = len(inside) == 1 or inside[1:] == (...,)
            return self._list(value, inside[0] if is_uniform else Any, path)
        return _scalar(value, kind, inside)

    def _list(self, value: Any, item: Any, path: tuple[str, ...]) -> Any:
        value = _decoded(value, list)
        items = value if isinstance(value, list) else [value] if value != "" else []
        return [self._value(each, item, (*path, str(at))) for at, each in enumerate(items)]


def _scalar(value: Any, kind: Any, choices: tuple[Any, ...]) -> Any:
    """Validation itself reads a number or a boolean from a string, except among choices."""
    if kind is Literal and value not in choices:
        return next(
            (choice for choice in choices if json.dumps(choice, default=str) == value), value
        )
    if kind is str and isinstance(value, bool | int | float):
        return json.dumps(value)
    # As text it is refused. Validation would take it for 0 or 1.
    return json.dumps(value) if kind in (int, float) and isinstance(value, bool) else value


def _is_absent(value: Any, field: FieldInfo) -> bool:
    """Null, and for what is not text, the ways in which null is sent as a string."""
    kinds = _alternatives(field.annotation)
    if value is None:
        return not (field.is_required() and NoneType in get_args(field.annotation))
    return value in ("null", "") and str not in kinds and Any not in kinds


def _alternatives(annotation: Any) -> list[Any]:
    """The types of a union, without None."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _alternatives(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [kind for part in get_args(annotation) for kind in _alternatives(part)]
    return [] if annotation is NoneType else [annotation]


def _decoded(value: Any, wanted: type | tuple[type, ...]) -> Any:
    """The object or list that a string holds, or else the value as it is."""
    if not isinstance(value, str):
        return value
    try:
        decoded = json.loads(value, strict=False)
    except (ValueError, RecursionError):
        return value
    if not isinstance(decoded, wanted):
        return value
    refuse_past_limits(decoded)
    return map_strings(decoded, fix_surrogates)
