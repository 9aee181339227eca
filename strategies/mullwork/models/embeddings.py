"""An embedding model behind an OpenAI-compatible endpoint."""

import math
from collections.abc import Sequence
from typing import Any

from mullwork.core.types.model import Spend, current_meter, estimate_tokens
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Cause, Failure
from mullwork.models.http.retries import Retries
from mullwork.models.lenient_json import as_count, as_dict, as_list
from mullwork.models.pricing import Pricing, reports_usage

BATCH_SIZE = 64
_MAY_BE_TOO_LARGE = (Cause.REFUSED, Cause.OVERFLOW, Cause.OVER_MINUTE_LIMIT)


class RemoteEmbedder:
    """Embeds in batches. If one fails, those already paid for are still charged."""

    def __init__(self, name: str, endpoint: Endpoint, timeout: float) -> None:
        self.name = name
        self._endpoint = endpoint
        self._timeout = timeout
        self._batch_size = BATCH_SIZE
        self._pricing = Pricing(name, endpoint.address, None)

    async def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], Spend]:
        vectors: list[list[float]] = []
        spends: list[Spend] = []
        try:
            while batch := list(texts[len(vectors) : len(vectors) + self._batch_size]):
                vectors += await self._embed_batch(batch, spends)
        except BaseException:
            if spends:
                current_meter().charge(_total(spends), "The texts were not all embedded.")
            raise
        return vectors, _total(spends)

    async def _embed_batch(self, batch: list[str], spends: list[Spend]) -> list[list[float]]:
        """The vectors of the batch, or of its start if it is refused whole.

        Adds to `spends` each request that was, or may have been, billed.
        """
        batch, wanted = [text or " " for text in batch], len(batch)  # "" is refused
        retries = Retries(self._endpoint, self.name)
        while True:
            try:
                body = {"model": self.name, "input": batch}
                reply, _ = await self._endpoint.ask("embeddings", body, self._timeout)
                spends.append(self._spend(batch, as_dict(reply.get("usage"))))
                if len(batch) < wanted:
                    self._batch_size = len(batch)
                return _vectors(reply, len(batch))
            except Failure as failure:
                if failure.may_be_billed or reports_usage(failure.usage):
                    spends.append(self._spend(batch, failure.usage))
                if failure.cause in _MAY_BE_TOO_LARGE and len(batch) > 1:
                    batch = batch[: len(batch) // 2]
                else:
                    await retries.wait(failure)

    def _spend(self, batch: list[str], usage: dict[str, Any]) -> Spend:
        counted = as_count(usage.get("prompt_tokens") or usage.get("total_tokens"))
        tokens = counted or sum(map(estimate_tokens, batch))
        return self._pricing.priced(Spend(input_tokens=tokens, estimated=not counted), usage, {})


def _total(spends: list[Spend]) -> Spend:
    costs = [spend.usd for spend in spends]
    return Spend(
        input_tokens=sum(spend.input_tokens for spend in spends),
        usd=None if None in costs else sum(filter(None, costs)),
        estimated=any(spend.estimated for spend in spends),
    )


def _vectors(body: dict[str, Any], wanted: int) -> list[list[float]]:
    rows = list(map(as_dict, as_list(body.get("data"))))
    rows.sort(key=lambda row: as_count(row.get("index")))
    vectors = [as_list(row.get("embedding")) for row in rows]
    numeric = all(v and all(isinstance(x, int | float) for x in v) for v in vectors)
    if len(vectors) != wanted or not numeric or len(set(map(len, vectors))) != 1:
        raise Failure(Cause.BAD_SAMPLE, "the reply does not have one vector for each text", 200)
    lengths = [math.hypot(*vector) or 1.0 for vector in vectors]
    return [[x / length for x in vector] for vector, length in zip(vectors, lengths, strict=True)]
