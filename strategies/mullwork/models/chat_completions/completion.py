"""Read a chat completion: its text, tool calls and usage, however the server spelt them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from mullwork.core.json_schema import compile_schema
from mullwork.core.types.errors import Refused
from mullwork.core.types.messages import ToolCall
from mullwork.core.types.model import Reply, Request, Spend
from mullwork.models.chat_completions.history import HistoryStyle, keep_echo, short_id, wire_name
from mullwork.models.chat_completions.thinking import split_thinking, without_control_tokens
from mullwork.models.http.failures import Cause, Failure, read_failure
from mullwork.models.lenient_json import as_dict, as_list, as_str, load_json
from mullwork.models.pricing import read_tokens
from mullwork.parsing.call_markup import bare_name
from mullwork.parsing.tool_calls import UNCLEAR, calls_in_text

_CUT_OFF_REASONS = (
    "length",
    "model_length",
    "max_tokens",
    "content_filter",
    "model_context_window_exceeded",
)
_MAX_CHARACTERS_PER_TOKEN = 6.5
_MIN_TRUNCATED_CHARACTERS = 4000


def read_reply(body: dict[str, Any], request: Request, model: str, style: HistoryStyle) -> Reply:
    """The reply in `body`, with no price yet. Raises Failure if it holds none."""
    choice = _choice(body)
    message = as_dict(choice.get("message")) or {"content": choice.get("text")}
    finish = as_str(choice.get("finish_reason")).lower()
    text, reasoning, unfinished = split_thinking(message, request.text)
    cut_off = unfinished or finish in _CUT_OFF_REASONS
    native = as_list(message.get("tool_calls")) or [*filter(None, [message.get("function_call")])]
    generated = text + reasoning + (json.dumps(native) if native else "")
    spend = read_tokens(as_dict(body.get("usage")), request, generated)
    before, calls = _calls_in_content(text, request)
    if native:
        calls = [_native_call(call, style.origin) for call in native]
    elif request.tools and not (text.strip() or cut_off):
        calls = [call for call in _calls_in_content(reasoning, request)[1] if call.error != UNCLEAR]
    text = without_control_tokens(before, request.text)
    if not (text.strip() or calls or cut_off) and _matches_schema(reasoning, request.json_schema):
        text, reasoning = reasoning, ""  # the server put the answer in the wrong field
    return Reply(
        text=text,
        tool_calls=_with_names_and_ids(calls, request),
        reasoning=reasoning,
        cut_off=cut_off,
        echo=keep_echo(message, style.echoes, style.origin) if calls or request.tools else {},
        model=model,
        spend=spend,
        notes=tuple(_notes(message, finish, request, spend, model)),
    )


def _choice(body: dict[str, Any]) -> dict[str, Any]:
    choice = as_dict(next(iter(as_list(body.get("choices"))), None))
    if not choice:
        raise Failure(Cause.BAD_SAMPLE, "the endpoint returned no choices", 200)
    failure = None
    if choice.get("error"):
        failure = read_failure(200, {}, choice["error"])
    elif choice.get("finish_reason") in ("error", "insufficient_system_resource"):
        failure = Failure(Cause.BAD_SAMPLE, "the model ended its reply with an error", 200)
    if failure:
        written = ("content", "reasoning", "reasoning_content", "tool_calls")
        failure.may_be_billed |= any(map(as_dict(choice.get("message")).get, written))
        raise failure
    return choice


def _matches_schema(text: str, schema: dict[str, Any] | None) -> bool:
    if not schema or not text.startswith(("{", "[")):
        return False
    try:
        return not compile_schema(schema)(load_json(text))
    except (ValueError, Refused):
        return False


def _notes(
    message: dict[str, Any], finish: str, request: Request, spend: Spend, model: str
) -> Iterator[str]:
    if refusal := as_str(message.get("refusal")):
        yield f"{model} declined to answer: {refusal[:300]}"
    if finish == "content_filter":
        yield f"The provider's content filter cut off a reply from {model}."
    if not spend.estimated and _seems_truncated(request.text, spend.input_tokens):
        yield (
            f"The server probably read only part of the input: {model} counted far fewer tokens "
            "than were sent. Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH)."
        )


def _seems_truncated(prompt: str, tokens: int) -> bool:
    limit = max(_MIN_TRUNCATED_CHARACTERS, tokens * _MAX_CHARACTERS_PER_TOKEN)
    return len(prompt) > limit and len(" ".join(prompt.split())) > limit  # indents cost few tokens


def _native_call(sent: Any, origin: str) -> ToolCall:
    """An item of a message's `tool_calls`."""
    call = as_dict(sent)
    function = as_dict(call.get("function")) or call
    arguments, error = _arguments(function.get("arguments", function.get("parameters")))
    return ToolCall(
        id=as_str(call.get("id")),
        name=as_str(function.get("name")).strip(),
        arguments=arguments,
        error=error,
        echo=keep_echo(call, ("extra_content",), origin),
    )


def _calls_in_content(text: str, request: Request) -> tuple[str, list[ToolCall]]:
    """The tool calls that the server left unparsed in `text`, and the text before them."""
    renamed = [tool.model_copy(update={"name": wire_name(tool.name)}) for tool in request.tools]
    before, calls = calls_in_text(text, [*request.tools, *renamed], request.messages)
    return before, list(map(_storable, calls))


def _with_names_and_ids(calls: Sequence[ToolCall], request: Request) -> tuple[ToolCall, ...]:
    """Map wire names back to the tools' own names, and give each call a unique id."""
    names = {wire_name(tool.name): tool.name for tool in request.tools}
    taken = {call.id for message in request.messages for call in message.tool_calls}
    named = []
    for call in calls:
        name, call_id = names.get(call.name) or names.get(bare_name(call.name), call.name), call.id
        while not call_id.strip() or call_id in taken:
            call_id = short_id(f"{call_id} {len(taken)}")
        taken.add(call_id)
        error = call.error if name else 'The call has no "name", or is not valid JSON.'
        named.append(
            call.model_copy(update={"id": call_id, "name": name or "unnamed", "error": error})
        )
    return tuple(named)


def _storable(call: ToolCall) -> ToolCall:
    arguments, error = _arguments(json.dumps(call.arguments))
    return call.model_copy(update={"arguments": arguments, "error": call.error or error})


def _arguments(sent: Any) -> tuple[dict[str, Any], str | None]:
    """Broken arguments are never repaired, since the tool would then run on a guess."""
    try:
        for _ in range(2):  # some servers encode them twice
            if isinstance(sent, str):
                sent = load_json(sent) if sent.strip() else None
    except ValueError as error:
        return {}, f"The arguments are not valid JSON ({error}). Send the call again."
    if sent is None or sent == [] or isinstance(sent, dict):
        return sent or {}, None
    return {}, "The arguments must be a JSON object. Send the call again."
