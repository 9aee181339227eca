"""Making any JSON value fit in a given room, keeping its shape."""

from itertools import islice
from typing import Any

from mullwork_server.protocol.replies import size

_STEPS = ((4_000, 200), (1_000, 50), (400, 24), (200, 12), (100, 8), (60, 4), (30, 2), (10, 1))
"""Characters of a text and items of a list, from mild to harsh."""
_FEWEST_KEYS = 8
_MOST_DEPTH = 12


def shrunk(value: Any, room: int) -> Any:
    if isinstance(value, str):
        steps = [(room // share, 0) for share in (1, 2, 4, 8, 16)]
    else:
        steps = [(room, room), *_STEPS]
    for characters, items in steps:
        smaller = _cut(value, characters, items, _MOST_DEPTH)
        if size(smaller) <= room:
            return smaller
    return type(value)()


def _cut(value: Any, characters: int, items: int, depth: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= characters else f"{value[:characters]}…"
    if isinstance(value, list):
        return [_cut(item, characters, items, depth - 1) for item in value[: items if depth else 0]]
    if isinstance(value, dict):
        kept = islice(value.items(), max(items, _FEWEST_KEYS) if depth else 0)
        return {
            _cut(key, max(characters, 100), 0, 0): _cut(item, characters, items, depth - 1)
            for key, item in kept
        }
    return value
