"""Write a conversation as `messages`, in a form that the strictest chat templates accept."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from mullwork.core.types.messages import Message, ToolCall
from mullwork.core.types.model import Request

OUTPUT_ITEMS = "output_items"
"""The echo field in which a turn keeps what the Responses API wants back."""


@dataclass
class HistoryStyle:
    """The learned settings for one model's `messages`."""

    origin: str
    """Identifies the endpoint and model, so that echo fields go back only to their sender."""
    echoes: tuple[str, ...] = (
        "reasoning_content",
        "reasoning",
        "reasoning_details",
        "extra_content",
    )
    """The fields of a turn that go back as they came."""
    refused_echoes: frozenset[str] = frozenset()
    short_ids: bool = False
    user_first: bool = False
    """No system turn, and no assistant turn before the first user turn."""
    tools_as_text: bool = False
    needs_reasoning: bool = False
    """Every assistant turn has `reasoning_content`, as DeepSeek and Kimi ask when tools are on."""
    breakpoints: bool = False
    """Mark the prefixes to cache, for a model that caches nothing unasked."""


def short_id(seed: str) -> str:
    """Nine letters or digits, the only form of tool call id that Mistral accepts."""
    return hashlib.sha256(seed.encode(errors="surrogatepass")).hexdigest()[:9]


def wire_name(name: str) -> str:
    """A tool's name in the letters and length that OpenAI allows, and still distinct."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:58]}_{short_id(name)[:5]}"


def write_history(request: Request, style: HistoryStyle) -> list[dict[str, Any]]:
    turns = _alternating(request.messages, style)
    earlier = [turn for turn in turns if turn["role"] == "assistant"]
    if style.needs_reasoning:
        for turn in earlier:
            turn.setdefault("reasoning_content", " ")  # Kimi refuses an empty one.
    # A write costs more than plain input, so mark only a conversation, which is sent again.
    if style.breakpoints and (request.tools or earlier):
        task = next((turn for turn in turns if turn["role"] == "user"), turns[-1])
        for turn in (task, turns[-1]):
            if isinstance(text := turn["content"], str) and text.strip():
                mark = {"cache_control": {"type": "ephemeral"}}
                turn["content"] = [{"type": "text", "text": text, **mark}]
    return _with_images(turns)


def _with_images(turns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Only a user's turn may hold images, so those of tools follow the last of their results."""
    written: list[dict[str, Any]] = []
    parts: list[dict[str, Any]] = []
    for turn, following in pairwise([*turns, {"role": ""}]):
        for image in turn.pop("images", ()):
            url = f"data:image/jpeg;base64,{image.data}"
            parts.append({"type": "text", "text": f"{image.name}:"})
            parts.append({"type": "image_url", "image_url": {"url": url}})
        written.append(turn)
        if parts and turn["role"] == "user":
            text = turn["content"]
            own = [{"type": "text", "text": text}] if isinstance(text, str) else text
            turn["content"], parts = [*parts, *own], []
        elif parts and following["role"] != "tool":
            written.append({"role": "user", "content": parts})
            parts = []
    return written


def _alternating(messages: Sequence[Message], style: HistoryStyle) -> list[dict[str, Any]]:
    turns: list[dict[str, Any]] = []
    for message in messages:
        turn = _turn(message, style)
        turn["images"] = message.images
        begun = bool(turns) and turns[-1]["role"] != "system"
        if turn["role"] == "system" and (style.user_first or begun):
            turn["role"] = "user"
        if turn["role"] != "tool" and not turn["content"].strip() and "tool_calls" not in turn:
            continue
        if turns and _must_merge(turns[-1], turn):
            content = "\n\n".join(filter(None, (turns[-1]["content"], turn["content"])))
            images = (*turns[-1]["images"], *turn["images"])
            turns[-1] = {**turn, **turns[-1], "content": content, "images": images}
        else:
            turns.append(turn)
    if style.user_first and turns and turns[0]["role"] == "assistant":
        turns.insert(0, {"role": "user", "content": "Hello."})
    if not turns or turns[-1]["role"] not in ("user", "tool"):
        turns.append({"role": "user", "content": "Continue."})  # or it is taken as a prefill
    return turns


def _must_merge(last: dict[str, Any], turn: dict[str, Any]) -> bool:
    if last["role"] == "tool":
        return bool(turn["role"] == "user")
    return last["role"] == turn["role"] and "tool_calls" not in last


def _turn(message: Message, style: HistoryStyle) -> dict[str, Any]:
    if style.tools_as_text and (message.tool_calls or message.role == "tool"):
        return _as_text(message)
    turn: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        turn["tool_call_id"] = _id(message.tool_call_id or "", style)
    if message.tool_calls:
        turn["tool_calls"] = [_call(call, style) for call in message.tool_calls]
    return turn | _echo(message.echo, style)


def _call(call: ToolCall, style: HistoryStyle) -> dict[str, Any]:
    function = {"name": wire_name(call.name), "arguments": _arguments(call)}
    wire = {"id": _id(call.id, style), "type": "function", "function": function}
    return wire | _echo(call.echo, style)


def _arguments(call: ToolCall) -> str:
    return json.dumps(call.arguments, ensure_ascii=False, default=str)


def _id(given: str, style: HistoryStyle) -> str:
    fits = re.fullmatch(r"[A-Za-z0-9]{9}", given) if style.short_ids else given
    return given if fits else short_id(given)


def _echo(echo: dict[str, Any], style: HistoryStyle) -> dict[str, Any]:
    fields: dict[str, Any] = echo.get(style.origin, {})
    return {name: value for name, value in fields.items() if name not in style.refused_echoes}


def keep_echo(sent: dict[str, Any], names: Iterable[str], origin: str) -> dict[str, Any]:
    """The echo fields of a turn or call: those, such as reasoning, that its model wants back."""
    fields = {name: sent[name] for name in names if sent.get(name)}
    return {origin: fields} if fields else {}


def _as_text(message: Message) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "user", "content": f"The tool returned:\n{message.content}"}
    calls = (f"I called {call.name} with {_arguments(call)}." for call in message.tool_calls)
    return {"role": "assistant", "content": "\n".join((message.content, *calls)).strip()}
