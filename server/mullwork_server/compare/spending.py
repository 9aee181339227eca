"""The most that a comparison can spend, which it says before it starts."""

import math
from collections.abc import Sequence

from mullwork.core.ledger import Amount
from mullwork.core.registry import Runtime
from mullwork.core.runner.run import limits_of
from mullwork.core.types.job import Job
from mullwork.core.types.model import Model


def most_spent(job: Job, runtime: Runtime, models: Sequence[Model | None], single: bool) -> Amount:
    """`single` says that the job makes one call, whatever its budget."""
    limits = limits_of(job, runtime)
    tokens = limits.tokens or math.inf
    prices = [_dearest(model, tokens) for model in models if model]
    usd = max(prices, default=0)
    if usd < math.inf and limits.usd is not None:  # The limit binds only models with a price.
        usd = min(usd, limits.usd)
    return Amount(calls=1 if single else limits.calls or math.inf, tokens=tokens, usd=usd)


def _dearest(model: Model, tokens: float) -> float:
    if tokens == math.inf:
        return math.inf
    read, written = model.price(int(tokens), 0), model.price(0, int(tokens))
    return math.inf if read is None or written is None else max(read, written)


def in_words(most: Amount) -> str:
    limits = f"{most.calls:,.0f} model calls, {most.tokens:,.0f} tokens"
    if most.usd == math.inf:
        return f"{limits} and an unknown sum, since a model has no known price"
    return f"{limits} and ${math.ceil(round(most.usd * 100, 6)) / 100:,.2f}"
