"""Read a chat completion."""

import json
from collections.abc import Iterator
from typing import Any

from mullwork.core.errors import Refused
from mullwork.core.model import Reply, Request, Spend, estimate_input, estimate_tokens
from mullwork.core.schemas import compile_schema
from mullwork.models import loose
from mullwork.models.calls import calls_in_text, read_calls
from mullwork.models.dialect import ECHOES
from mullwork.models.failures import Failure, Kind, read_failure
from mullwork.models.history import keep_echo
from mullwork.models.thinking import split_thinking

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
    text, reasoning, unfinished = split_thinking(message)
    cut_off = unfinished or finish in _CUT_OFF
    sent = loose.items(message.get("tool_calls")) or [*filter(None, [message.get("function_call")])]
    spend = read_spend(body, request, text + reasoning + (json.dumps(sent) if sent else ""))
    if request.tools and not sent:
        text, sent = calls_in_text(text, request)
        if not sent and not text.strip() and not cut_off:
            sent = calls_in_text(reasoning, request)[1]
    if not (text.strip() or sent or cut_off) and _fits(reasoning, request.json_schema):
        text, reasoning = reasoning, ""
    return Reply(
        text=text,
        tool_calls=read_calls(sent, request, origin),
        reasoning=reasoning,
        cut_off=cut_off,
        echo=keep_echo(message, ECHOES, origin) if sent else {},
        model=model,
        spend=spend,
        notes=tuple(_notes(message, finish, request, spend, model)),
    )


def _choice(body: dict[str, Any]) -> dict[str, Any]:
    choice = loose.table(next(iter(loose.items(body.get("choices"))), None))
    if not choice:
        raise Failure(Kind.BAD_SAMPLE, "the endpoint returned no choices", 200)
    if choice.get("error"):
        raise read_failure(200, {}, choice["error"])
    if choice.get("finish_reason") in ("error", "insufficient_system_resource"):
        raise Failure(Kind.BAD_SAMPLE, "the model ended its reply with an error", 200)
    return choice


def read_spend(body: dict[str, Any], request: Request, written: str) -> Spend:
    usage = loose.table(body.get("usage"))
    details = loose.table(usage.get("prompt_tokens_details"))
    cached = loose.count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"))
    read = loose.count(usage.get("prompt_tokens") or usage.get("input_tokens"))
    output = loose.count(usage.get("completion_tokens") or usage.get("output_tokens"))
    total = loose.count(usage.get("total_tokens"))
    estimated = not read
    if cached > read > 0:  # some gateways count only what missed the cache
        read += cached
    read = read or (total - output if total > output > 0 else estimate_input(request))
    output = max(output, total - read)  # thinking may be counted in the total alone
    if not output and written:
        output, estimated = estimate_tokens(written), True
    return Spend(
        input_tokens=read,
        output_tokens=output,
        cached_tokens=min(cached, read),
        cache_write_tokens=min(
            loose.count(details.get("cache_write_tokens")), max(0, read - cached)
        ),
        usd=loose.number(usage.get("cost", usage.get("estimated_cost"))),
        estimated=estimated,
    )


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
