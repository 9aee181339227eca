"""Making room in a long conversation."""

from mullwork.core.types.messages import Message
from mullwork.core.types.model import estimate_tokens
from mullwork.react.protocols import RESULT_TAG

_DROPPED = "[An old result was dropped to make room. Run it again if you need it.]"
_FULL, _AFTER = 0.8, 0.4
"""Shares of the window. Each drop spoils the provider's cache, so drops are few and large."""


def make_room(messages: list[Message], window: float) -> bool:
    """If the window is nearly full, drop the oldest results but never the last. Whether it did."""
    total = size_of(messages)
    if total <= window * _FULL:
        return False
    dropped = False
    for at, turn in enumerate(messages[:-1]):
        is_result = turn.role == "tool" or (
            turn.role == "user" and turn.content.startswith(RESULT_TAG)
        )
        if is_result and len(turn.content) > 2 * len(_DROPPED) and total > window * _AFTER:
            total -= estimate_tokens(turn.content) - estimate_tokens(_DROPPED)
            messages[at], dropped = turn.model_copy(update={"content": _DROPPED}), True
    return dropped


def size_of(messages: list[Message]) -> int:
    calls = (str(call.arguments) for turn in messages for call in turn.tool_calls)
    return sum(map(estimate_tokens, [*(turn.content for turn in messages), *calls]))
