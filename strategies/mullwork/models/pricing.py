"""What a request used and cost: as the endpoint reports it, else by known prices."""

from collections.abc import Mapping
from typing import Any

from mullwork.core.types.model import Request, Spend, estimate_input, estimate_tokens
from mullwork.models.http.address import Address
from mullwork.models.lenient_json import as_count, as_dict, as_number
from mullwork.models.profile import Prices

CACHE_WRITE_FACTOR = 1.25
"""What Anthropic, OpenAI and Alibaba charge for a write, against plain input."""


class Pricing:
    """One model's prices: those in its profile, else those that genai-prices lists."""

    def __init__(
        self, model: str, address: Address, prices: Prices | None, *, writes_cache: bool = False
    ) -> None:
        self._model = model
        self._address = address
        self._prices = prices
        self._writes_cache = writes_cache or not prices or prices.cache_write is not None

    def max_cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """The worst case: no input is read from the cache, and perhaps all is written to it."""
        plain = Spend(input_tokens=input_tokens, output_tokens=output_tokens)
        cost = self._cost(plain)
        if cost is None or not self._writes_cache:
            return cost
        caching = plain.model_copy(update={"cache_write_tokens": input_tokens})
        return max(cost, self._cost(caching) or 0)

    def _cost(self, spend: Spend) -> float | None:
        if prices := self._prices:
            cached = prices.input if prices.cached is None else prices.cached
            write = prices.cache_write
            write = prices.input * CACHE_WRITE_FACTOR if write is None else write
            fresh = spend.input_tokens - spend.cached_tokens - spend.cache_write_tokens
            read = fresh * prices.input + spend.cached_tokens * cached
            read += spend.cache_write_tokens * write
            return (read + spend.output_tokens * prices.output) / 1e6
        return None if self._address.is_loopback else self._listed_cost(spend)

    def priced(self, spend: Spend, usage: dict[str, Any], headers: Mapping[str, str]) -> Spend:
        """`spend` with its cost filled in. A cost that the endpoint reports takes priority."""
        self._writes_cache |= spend.cache_write_tokens > 0
        return spend.model_copy(update={"usd": _read_cost(usage, headers, self._cost(spend))})

    def _listed_cost(self, spend: Spend) -> float | None:
        """Looked up by the provider's URL, since the same model costs differently elsewhere."""
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=spend.input_tokens,
            output_tokens=spend.output_tokens,
            cache_read_tokens=spend.cached_tokens or None,
            cache_write_tokens=spend.cache_write_tokens or None,
        )
        try:
            price = calc_price(usage, self._model, provider_api_url=str(self._address))
        except (LookupError, ValueError):
            return None
        return float(price.total_price)


def read_tokens(usage: dict[str, Any], request: Request, generated: str) -> Spend:
    """The token counts, with no cost yet. Missing ones are estimated from the two texts."""
    cached = _cache_count(
        usage, "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"
    )
    written = _cache_count(usage, "cache_write_tokens", "cache_creation_input_tokens")
    read = as_count(usage.get("prompt_tokens") or usage.get("input_tokens"))
    output = as_count(usage.get("completion_tokens") or usage.get("output_tokens"))
    total = as_count(usage.get("total_tokens"))
    estimated = not read
    if cached + written > read > 0:  # some gateways count only what the cache has no part in
        read += cached + written
    read = read or (total - output if total > output > 0 else estimate_input(request))
    output = max(output, total - read)  # thinking may be counted in the total alone
    if not output and generated:
        output, estimated = estimate_tokens(generated), True
    return Spend(
        input_tokens=read,
        output_tokens=output,
        cached_tokens=min(cached, read),
        cache_write_tokens=min(written, max(0, read - cached)),
        estimated=estimated,
    )


def _cache_count(usage: dict[str, Any], *names: str) -> int:
    details = as_dict(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    return max(as_count(holder.get(name)) for holder in (details, usage) for name in names)


def _read_cost(
    usage: dict[str, Any], headers: Mapping[str, str], listed: float | None
) -> float | None:
    """The endpoint's own figure in USD, else the cost at the `listed` prices."""
    cost = as_number(usage.get("cost", usage.get("estimated_cost")))
    upstream = as_number(as_dict(usage.get("cost_details")).get("upstream_inference_cost"))
    # With the user's own provider key, OpenRouter's `cost` is its fee alone, and the provider
    # bills the rest. Without one, `upstream_inference_cost` repeats `cost`.
    if usage.get("is_byok", (upstream or 0) > (cost or 0)) is True:
        provider = upstream or listed
        return upstream if provider is None else provider + (cost or 0)
    if cost is None and (ticks := as_number(usage.get("cost_in_usd_ticks"))) is not None:
        cost = ticks / 1e10  # xAI's unit
    if cost is None:
        cost = as_number(headers.get("x-litellm-response-cost"))
    return listed if cost is None else cost


def reports_usage(usage: dict[str, Any]) -> bool:
    """Some servers put a `usage` object of zeros in their errors."""
    counts = (value for value in usage.values() if not isinstance(value, bool))
    return any(map(as_number, counts)) or bool(_read_cost(usage, {}, None))
