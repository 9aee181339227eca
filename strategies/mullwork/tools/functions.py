"""A typed Python function as a tool."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any, get_type_hints, overload

from anyio import to_thread
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic_core import to_json

from mullwork.core.json_schema import inline_refs
from mullwork.core.types.errors import Refused, ToolError
from mullwork.core.types.model import ToolSpec
from mullwork.core.types.tool import Tool

_Function = Callable[..., Any]


@overload
def as_tool(
    function: _Function,
    *,
    name: str | None = None,
    read_only: bool = False,
    allow_repeats: bool = False,
    timeout: float = 60.0,
    ask: bool = False,
) -> Tool: ...


@overload
def as_tool(
    *,
    name: str | None = None,
    read_only: bool = False,
    allow_repeats: bool = False,
    timeout: float = 60.0,
    ask: bool = False,
) -> Callable[[_Function], Tool]: ...


def as_tool(
    function: _Function | None = None,
    *,
    name: str | None = None,
    read_only: bool = False,
    allow_repeats: bool = False,
    timeout: float = 60.0,
    ask: bool = False,
) -> Tool | Callable[[_Function], Tool]:
    """Make a tool of a function, or decorate one.

    Its signature gives the schema and its docstring the description. A result that is not text
    is sent as JSON, and an exception is shown to the model. With `ask`, a call waits for approval.
    """

    def build(function: _Function) -> Tool:
        plain = function.func if isinstance(function, partial) else function
        title = name or getattr(plain, "__name__", "")
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", title):
            raise Refused(f"{title!r} cannot name a tool. Pass name= with letters, digits, _ or -.")
        try:
            model = _arguments_model(function, plain, title)
            schema = inline_refs(model.model_json_schema())
        except (PydanticUserError, NameError) as error:
            reason = str(error).splitlines()[0]
            raise Refused(f"The arguments of {title} cannot be given as JSON: {reason}") from None
        spec = ToolSpec(name=title, description=inspect.getdoc(plain) or "", parameters=schema)
        call = partial(_call, function, model)
        return Tool(spec, call, read_only, allow_repeats, timeout, ask=ask)

    return build if function is None else build(function)


def _arguments_model(function: _Function, plain: _Function, title: str) -> type[BaseModel]:
    annotated = plain if inspect.isroutine(plain) else type(plain).__call__
    hints = get_type_hints(annotated, include_extras=True)
    bound = function.keywords if isinstance(function, partial) else {}
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise Refused(f"{title} takes *{name}. Give each argument of a tool its own name.")
        if name in bound:
            continue
        default = ... if parameter.default is parameter.empty else parameter.default
        field = default if isinstance(default, FieldInfo) else Field(default)
        # The prefix lets an argument be called `schema`, `copy` or `_id`, which pydantic reserves.
        fields[f"arg_{name}"] = (hints.get(name, Any), field)
    config = ConfigDict(extra="forbid", alias_generator=lambda field: field.removeprefix("arg_"))
    return create_model(title, __config__=config, **fields)


async def _call(function: _Function, model: type[BaseModel], arguments: dict[str, Any]) -> str:
    try:
        values = {k.removeprefix("arg_"): v for k, v in model.model_validate(arguments)}
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
        raise ToolError(f"Wrong arguments. {'; '.join(problems)}.") from None
    parameters = inspect.signature(function).parameters.values()
    positional = [values.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
    call = partial(function, *positional, **values)
    try:
        if inspect.iscoroutinefunction(function):
            result = call()
        else:
            # A thread cannot be stopped, so at the deadline it is left to finish alone.
            result = await to_thread.run_sync(call, abandon_on_cancel=True)
        if inspect.isawaitable(result):
            result = await result
    except (ToolError, Refused) as error:
        raise ToolError(str(error)) from error
    except Exception as error:
        raise ToolError(f"{type(error).__name__}: {error}") from error
    if result is None or isinstance(result, str):
        return result or ""
    return to_json(result, fallback=str, bytes_mode="base64").decode()
