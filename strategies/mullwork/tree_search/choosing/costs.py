"""What an attempt will take: its quote, times what past attempts really took for theirs."""

import math
from collections.abc import Mapping
from statistics import fmean, median

from mullwork.core.ledger import Amount
from mullwork.core.types.track_record import ModelRecord, MoveKind, Quote, Tally, total

_PRIOR_ATTEMPTS = 2
"""How many attempts' weight a broader average has beside a narrower one."""


class Costs:
    """Estimates from faded records."""

    def __init__(self, records: Mapping[str, ModelRecord]) -> None:
        self._records = records
        ever = {model: total(record.ever.values()) for model, record in records.items()}
        self._ever = {model: tally for model, tally in ever.items() if tally.work}

    def of(self, quote: Quote, move: MoveKind, longer: float = 1) -> Amount:
        """`longer` is the prior for this move: how many times a fresh attempt's tokens it takes."""
        if quote.key not in self._ever:
            return self._untried(quote)
        ever, recent = self._ever[quote.key], self._records[quote.key].recent
        usual = ever * (_PRIOR_ATTEMPTS / ever.work)
        prior = usual.model_copy(
            update={"tokens": usual.tokens * longer, "usd": usual.usd * longer}
        )
        return _for_quote(prior + total(recent.get(move, {}).values()), quote)

    def doubt(self, quote: Quote) -> float:
        """The standard deviation of the logarithm of its cost."""
        return 1 / math.sqrt(1 + self._ever.get(quote.key, Tally()).work)

    def _untried(self, quote: Quote) -> Amount:
        """It is taken to write as much as the others did, at its own list price."""
        if not self._ever:
            return Amount(calls=quote.calls, tokens=quote.tokens, usd=quote.usd or 0)
        others = [_for_quote(tally, quote) for tally in self._ever.values()]
        tokens = fmean(other.tokens for other in others)
        charged = [other.usd for other in others if other.usd]
        listed = (quote.usd or 0) * tokens / quote.tokens
        return Amount(
            calls=fmean(other.calls for other in others),
            tokens=tokens,
            usd=median(charged) if charged and quote.usd else listed,
            seconds=fmean(other.seconds for other in others),
        )


def _for_quote(tally: Tally, quote: Quote) -> Amount:
    priced = 1 - tally.unpriced / tally.work
    rate = tally.usd / (tally.quoted_usd * priced) if priced > 0 else None
    return Amount(
        calls=tally.calls / tally.work,
        tokens=tally.tokens / tally.quoted_tokens * quote.tokens,
        usd=quote.usd or 0 if rate is None else rate * quote.nominal_usd,
        seconds=tally.seconds / tally.work,
    )
