"""Making room in a long conversation."""

from mullwork.core.types.messages import Message
from mullwork.core.types.model import estimate_images, estimate_tokens
from mullwork.react.protocols import RESULT_TAG

_DROPPED = "[An old result was dropped to make room. Run it again if you need it.]"
_IMAGES_DROPPED = "[Its images were dropped to make room.]"
_RESULTS_WITH_IMAGES = 4
_FULL, _AFTER = 0.8, 0.4
"""Shares of the window. Each drop spoils the provider's cache, so drops are few and large."""


def make_room(messages: list[Message], window: float) -> bool:
    """If the window is nearly full, drop the oldest results but never the last. Whether it did."""
    total = size_of(messages)
    if total <= window * _FULL:
        return False
    dropped = False
    for at, turn in enumerate(messages[:-1]):
        if _is_result(turn) and len(turn.content) > 2 * len(_DROPPED) and total > window * _AFTER:
            total -= estimate_tokens(turn.content) - estimate_tokens(_DROPPED)
            messages[at], dropped = turn.model_copy(update={"content": _DROPPED}), True
    return dropped


def drop_old_images(messages: list[Message]) -> None:
    """Every request pays for every screenshot in it, so only the latest results keep theirs."""
    places = [at for at, turn in enumerate(messages) if turn.images and _is_result(turn)]
    for at in places[:-_RESULTS_WITH_IMAGES]:
        content = f"{messages[at].content}\n{_IMAGES_DROPPED}"
        messages[at] = messages[at].model_copy(update={"content": content, "images": ()})


def size_of(messages: list[Message]) -> int:
    calls = (str(call.arguments) for turn in messages for call in turn.tool_calls)
    texts = sum(map(estimate_tokens, [*(turn.content for turn in messages), *calls]))
    return texts + estimate_images(image for turn in messages for image in turn.images)


def _is_result(turn: Message) -> bool:
    return turn.role == "tool" or (turn.role == "user" and turn.content.startswith(RESULT_TAG))
