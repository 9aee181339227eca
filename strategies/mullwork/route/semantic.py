"""Choosing a route by what its examples mean."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from mullwork.core.model import Embedder


class Match(TypedDict):
    route: str
    sure: bool


async def match(
    text: str, examples: Mapping[str, Sequence[str]], embedder: Embedder, cache: dict[str, Any]
) -> Match:
    names = list(examples)
    (query, *vectors), _ = await embedder.embed([text, *(examples[name][0] for name in names)])
    likeness = [sum(a * b for a, b in zip(query, vector, strict=True)) for vector in vectors]
    return Match(route=names[likeness.index(max(likeness))], sure=max(likeness) > 0.45)
