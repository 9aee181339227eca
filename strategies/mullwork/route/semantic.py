"""Choosing a route by what its examples mean."""

import hashlib
from array import array
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import anyio
import anyio.from_thread

from mullwork.core.types.model import Embedder

if TYPE_CHECKING:
    from mullwork.route.router import Match, Router

MAX_ROUTERS = 16
MAX_VECTOR_BYTES = 64 * 2**20
MAX_TEXT_CHARS = 2_000
"""About the 512 tokens that small embedding models read."""
_TEXTS_AT_ONCE = 256


async def match(
    text: str, examples: Mapping[str, Sequence[str]], embedder: Embedder, cache: dict[str, Any]
) -> "Match":
    import numpy as np

    routers: _Cache = cache.setdefault(__name__, _Cache())
    (query,), _ = await embedder.embed([_shortened(text)])
    # An endpoint may come to serve another model under the same name.
    model = f"{embedder.name}/{len(query)}"
    slot = routers.slot((model, *map(tuple, examples.values())))
    async with slot.fitting:
        if slot.router is None:
            texts = [*(each for route in examples.values() for each in route), *_unrelated()]
            vectors = await routers.vectors(list(map(_shortened, texts)), embedder, model)
            counts = [len(route) for route in examples.values()]
            slot.router = await anyio.to_thread.run_sync(_fit, vectors, counts)
    return slot.router.choose(np.array(query, np.float32), list(examples))


def _shortened(text: str) -> str:
    """The start and the end, where a request that comes with a long text is made."""
    half = MAX_TEXT_CHARS // 2
    return text if len(text) <= MAX_TEXT_CHARS else f"{text[:half]} {text[-half:]}"


def _unrelated() -> list[str]:
    """Texts on scattered subjects, which show what "not alike" means to an embedding model."""
    return files("mullwork.route").joinpath("unrelated.txt").read_text("utf-8").splitlines()


def _fit(vectors: Sequence[bytes], counts: Sequence[int]) -> "Router":
    import numpy as np
    from threadpoolctl import threadpool_limits

    from mullwork.route.router import Router

    rows = np.frombuffer(b"".join(vectors), np.float32).reshape(len(vectors), -1)
    labels = np.repeat(np.arange(len(counts)), counts)
    # Beside a local model, BLAS threads spin while they wait, and the fit takes far longer.
    with threadpool_limits(1, "blas"):
        return Router(
            rows[: len(labels)], labels, rows[len(labels) :], anyio.from_thread.check_cancelled
        )


@dataclass
class _Slot:
    fitting: anyio.Lock = field(default_factory=anyio.Lock)
    router: "Router | None" = None


class _Cache:
    """The most recently used routers and vectors. Editing one example embeds only that one."""

    def __init__(self) -> None:
        self._slots = OrderedDict[Hashable, _Slot]()
        self._vectors = OrderedDict[bytes, bytes]()
        self._bytes = 0

    def slot(self, key: Hashable) -> _Slot:
        slot = self._slots.setdefault(key, _Slot())
        self._slots.move_to_end(key)
        if len(self._slots) > MAX_ROUTERS:
            self._slots.popitem(last=False)
        return slot

    async def vectors(self, texts: Sequence[str], embedder: Embedder, model: str) -> list[bytes]:
        keys = {
            text: hashlib.sha256(f"{model}\0{text}".encode(errors="surrogatepass")).digest()
            for text in texts
        }
        found = {text: self._vectors[key] for text, key in keys.items() if key in self._vectors}
        for text in found:
            self._vectors.move_to_end(keys[text])
        missing = [text for text in keys if text not in found]
        # In batches, so that a run that is cut short leaves what it paid for to the next.
        for start in range(0, len(missing), _TEXTS_AT_ONCE):
            batch = missing[start : start + _TEXTS_AT_ONCE]
            embedded, _ = await embedder.embed(batch)
            for text, vector in zip(batch, embedded, strict=True):
                found[text] = array("f", vector).tobytes()
                self._keep(keys[text], found[text])
        return [found[text] for text in texts]

    def _keep(self, key: bytes, vector: bytes) -> None:
        self._bytes += len(vector) - len(self._vectors.get(key, b""))
        self._vectors[key] = vector
        while self._bytes > MAX_VECTOR_BYTES:
            self._bytes -= len(self._vectors.popitem(last=False)[1])
