"""Validating what users write, with errors that name the key and the nearest right spelling."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from mullwork.core.types.errors import Refused, unknown_name

M = TypeVar("M", bound=BaseModel)
_MAX_PROBLEMS = 5


def validate(model: type[M], values: Mapping[str, Any], where: str, kind: str = "argument") -> M:
    """Build `model` from `values`, or raise Refused. Values are never quoted: one may be a key."""
    try:
        extra = model.model_config.get("extra")
        return model.model_validate(values, extra=None if extra else "forbid")
    except ValidationError as error:
        problems = [_describe(model, problem, kind) for problem in error.errors()[:_MAX_PROBLEMS]]
        raise Refused(f"{where}: {' '.join(problems)}") from None


def _describe(model: type[BaseModel], problem: Mapping[str, Any], kind: str) -> str:
    path = [str(part)[:100] for part in problem["loc"]]
    if problem["type"] == "extra_forbidden":
        inside = f"In {'.'.join(path[:-1])}: " if path[:-1] else ""
        return inside + unknown_name(kind, path[-1], _fields_at(model, path[:-1]))
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{'.'.join(path)}: {message}." if path else f"{message}."


def _fields_at(model: type[BaseModel], path: list[str]) -> list[str]:
    for part in path:
        if part in model.model_fields:
            model = next(_models_in(model.model_fields[part].annotation), model)
    return [name for name, field in model.model_fields.items() if not field.exclude]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
