"""An embedding model behind an OpenAI-compatible endpoint."""

import math
from collections.abc import Sequence
from typing import Any

from mullwork.core.model import Spend, estimate_tokens
from mullwork.models import loose
from mullwork.models.endpoint import Endpoint
from mullwork.models.failures import Failure, Kind
from mullwork.models.pricing import Pricing
from mullwork.models.retries import Retries

BATCH = 64


class RemoteEmbedder:
    def __init__(self, name: str, endpoint: Endpoint, timeout: float) -> None:
        self.name = name
        self._endpoint = endpoint
        self._timeout = timeout
        self._pricing = Pricing(name, endpoint.address, None)

    async def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], Spend]:
        vectors: list[list[float]] = []
        tokens, estimated, costs = 0, False, []
        for start in range(0, len(texts), BATCH):
            batch = [text or " " for text in texts[start : start + BATCH]]  # "" is refused
            found, usage = await self._ask(batch)
            counted = loose.count(usage.get("prompt_tokens") or usage.get("total_tokens"))
            vectors += found
            tokens += counted or sum(map(estimate_tokens, batch))
            estimated |= not counted
            costs.append(loose.number(usage.get("cost")))
        usd = None if None in costs else sum(filter(None, costs))
        spend = Spend(input_tokens=tokens, usd=usd, estimated=estimated)
        return vectors, self._pricing.priced(spend)

    async def _ask(self, batch: list[str]) -> tuple[list[list[float]], dict[str, Any]]:
        retries = Retries(self._endpoint, self.name)
        while True:
            try:
                body = {"model": self.name, "input": batch}
                answer = await self._endpoint.ask("embeddings", body, self._timeout)
                return _vectors(answer.body, len(batch)), loose.table(answer.body.get("usage"))
            except Failure as failure:
                await retries.wait(failure)


def _vectors(body: dict[str, Any], wanted: int) -> list[list[float]]:
    rows = list(map(loose.table, loose.items(body.get("data"))))
    rows.sort(key=lambda row: loose.count(row.get("index")))
    vectors = [loose.items(row.get("embedding")) for row in rows]
    numeric = all(v and all(isinstance(x, int | float) for x in v) for v in vectors)
    if len(vectors) != wanted or not numeric or len(set(map(len, vectors))) != 1:
        raise Failure(Kind.BAD_SAMPLE, "the reply does not have one vector for each text", 200)
    lengths = [math.hypot(*vector) or 1.0 for vector in vectors]
    return [[x / length for x in vector] for vector, length in zip(vectors, lengths, strict=True)]
