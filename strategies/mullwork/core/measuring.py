"""Journaled readings: of the budget, of a command's figure, and of embeddings."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from mullwork.core.checking import prepared
from mullwork.core.effects.once import next_entry, once
from mullwork.core.ledger import Amount
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Measurement
from mullwork.core.types.errors import Refused
from mullwork.core.types.model import Embedder, Meter, Spend, estimate_tokens, metered_by

if TYPE_CHECKING:
    from mullwork.core.context import Context

NO_COMMANDS = "No commands are configured. Run `mullwork init` in the repository to add one."


async def remaining(ctx: "Context") -> Budget:
    async def work() -> dict[str, Any]:
        left = asdict(ctx._shared.ledger.left(ctx._frame.tier))
        finite = {part: max(value, 0) for part, value in left.items() if value < math.inf}
        return {p: int(v) if p in ("calls", "tokens") else v for p, v in finite.items()}

    return Budget.model_construct(**await once(ctx, "effect", "budget left", None, work))


async def measure(ctx: "Context", command: str, attempt: Attempt | None) -> Measurement:
    meter = ctx._shared.runtime.commands
    if meter is None:
        raise Refused(NO_COMMANDS)
    edits = (await prepared(ctx._frame.suite, attempt.answer)).edits if attempt else {}

    async def work() -> Any:
        return (await meter.measure(command, ctx.task, edits)).model_dump(mode="json")

    return Measurement.model_validate(await once(ctx, "effect", "measure", [command, edits], work))


class _Metered(Meter):
    """An embedder that the run pays for."""

    def __init__(self, ctx: "Context", embedder: Embedder) -> None:
        self._ctx = ctx
        self._embedder = embedder
        self._label = ""
        self.name = embedder.name

    async def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], Spend]:
        shared = self._ctx._shared
        tokens = sum(map(estimate_tokens, texts))
        shared.ledger.afford(self._ctx._frame.tier, Amount(tokens=tokens))
        self._label = f"embed {len(texts)} texts"
        with metered_by(self):
            vectors, spend = await self._embedder.embed(texts)
        self.charge(spend, "")
        return vectors, spend

    def charge(self, spend: Spend | None, why: str) -> None:
        shared = self._ctx._shared
        entry, _ = next_entry(self._ctx, "effect", self._label, self.name)
        shared.ledger.charge(shared.journal.end(entry, "dropped" if why else "done", spend=spend))


async def with_embeddings(
    ctx: "Context", label: str, work: Callable[[Embedder, dict[str, Any]], Awaitable[Any]]
) -> Any:
    runtime, inner = ctx._shared.runtime, ctx._child()

    async def derive() -> Any:
        embedder = runtime.models.embedder()
        return await work(_Metered(inner, embedder), runtime.cache) if embedder else None

    return await once(ctx, "effect", label, None, derive)
