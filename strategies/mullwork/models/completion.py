"""Read a chat completion."""

import json
from collections.abc import Iterator
from typing import Any

from mullwork.core.json_schema import compile_schema
from mullwork.core.types.errors import Refused
from mullwork.core.types.model import Reply, Request, Spend
from mullwork.models import loose
from mullwork.models.calls import sent_call, with_names_and_ids, written_calls
from mullwork.models.control_tokens import without_control_tokens
from mullwork.models.dialect import ECHOES
from mullwork.models.failures import Failure, Kind, read_failure
from mullwork.models.history import keep_echo
from mullwork.models.thinking import split_thinking
from mullwork.models.usage import read_tokens
from mullwork.parsing.tool_calls import UNCLEAR

_CUT_OFF = (
    "length",
    "model_length",
    "max_tokens",
    "content_filter",
    "model_context_window_exceeded",
)
_MOST_CHARACTERS_A_TOKEN = 6.5
_SMALLEST_TRUNCATED_PROMPT = 8000


def read_reply(body: dict[str, Any], request: Request, model: str, origin: str) -> Reply:
    """The reply in `body`, with no price yet. Raises Failure if it holds none."""
    choice = _choice(body)
    message = loose.table(choice.get("message")) or {"content": choice.get("text")}
    finish = loose.string(choice.get("finish_reason")).lower()
    text, reasoning, unfinished = split_thinking(message, request.text)
    cut_off = unfinished or finish in _CUT_OFF
    sent = loose.items(message.get("tool_calls")) or [*filter(None, [message.get("function_call")])]
    written = text + reasoning + (json.dumps(sent) if sent else "")
    spend = read_tokens(loose.table(body.get("usage")), request, written)
    before, calls = written_calls(text, request)
    if sent:
        calls = [sent_call(call, origin) for call in sent]
    elif request.tools and not (text.strip() or cut_off):
        calls = [call for call in written_calls(reasoning, request)[1] if call.error != UNCLEAR]
    text = without_control_tokens(before, request.text)
    if not (text.strip() or calls or cut_off) and _fits(reasoning, request.json_schema):
        text, reasoning = reasoning, ""
    return Reply(
        text=text,
        tool_calls=with_names_and_ids(calls, request),
        reasoning=reasoning,
        cut_off=cut_off,
        echo=keep_echo(message, ECHOES, origin) if calls else {},
        model=model,
        spend=spend,
        notes=tuple(_notes(message, finish, request, spend, model)),
    )


def _choice(body: dict[str, Any]) -> dict[str, Any]:
    choice = loose.table(next(iter(loose.items(body.get("choices"))), None))
    if not choice:
        raise Failure(Kind.BAD_SAMPLE, "the endpoint returned no choices", 200)
    failure = None
    if choice.get("error"):
        failure = read_failure(200, {}, choice["error"])
    elif choice.get("finish_reason") in ("error", "insufficient_system_resource"):
        failure = Failure(Kind.BAD_SAMPLE, "the model ended its reply with an error", 200)
    if failure:
        failure.may_be_billed |= bool(loose.table(choice.get("message")).get("content"))
        raise failure
    return choice


def _fits(text: str, schema: dict[str, Any] | None) -> bool:
    """Whether all of `text` is JSON of the wanted shape, and so an answer in the wrong field."""
    if not schema or not text.startswith(("{", "[")):
        return False
    try:
        return not compile_schema(schema)(loose.load(text))
    except (ValueError, Refused):
        return False


def _notes(
    message: dict[str, Any], finish: str, request: Request, spend: Spend, model: str
) -> Iterator[str]:
    if refusal := loose.string(message.get("refusal")):
        yield f"{model} declined to answer: {refusal[:300]}"
    if finish == "content_filter":
        yield f"The provider's content filter cut off a reply from {model}."
    if not spend.estimated and _seems_truncated(request.text, spend.input_tokens):
        yield (
            f"The server probably read only part of the input: {model} counted far fewer tokens "
            "than were sent. Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH)."
        )


def _seems_truncated(prompt: str, tokens: int) -> bool:
    most = max(_SMALLEST_TRUNCATED_PROMPT, tokens * _MOST_CHARACTERS_A_TOKEN)
    return len(prompt) > most and len(" ".join(prompt.split())) > most  # indents cost few tokens
