"""What a request costs: by the config's prices, else by genai-prices."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from mullwork.core.types.model import Spend
from mullwork.models.address import Address
from mullwork.models.profile import Prices
from mullwork.models.usage import read_cost


class Pricing:
    def __init__(self, model: str, address: Address, prices: Prices | None) -> None:
        self._model = model
        self._address = address
        self._prices = prices

    def most(self, input_tokens: int, output_tokens: int) -> float | None:
        """The dearest outcome: nothing read from the cache, and perhaps all written to it."""
        plain = Spend(input_tokens=input_tokens, output_tokens=output_tokens)
        cost = self.cost(plain)
        if cost is None:
            return None
        return max(
            cost, self.cost(plain.model_copy(update={"cache_write_tokens": input_tokens})) or 0
        )

    def cost(self, spend: Spend) -> float | None:
        if prices := self._prices:
            cached = prices.input if prices.cached is None else prices.cached
            fresh = spend.input_tokens - spend.cached_tokens
            read = fresh * prices.input + spend.cached_tokens * cached
            return (read + spend.output_tokens * prices.output) / 1e6
        return self._listed(spend) if self._listed else None

    def priced(self, spend: Spend, usage: dict[str, Any], headers: Mapping[str, str]) -> Spend:
        """The endpoint's own figure stands."""
        return spend.model_copy(update={"usd": read_cost(usage, headers, self.cost(spend))})

    @cached_property
    def _listed(self) -> Callable[[Spend], float | None] | None:
        """Found by the provider's URL: the same name elsewhere says nothing about the price."""
        if self._address.is_loopback:
            return None
        from genai_prices import Usage, calc_price

        def listed(spend: Spend) -> float | None:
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

        return None if listed(Spend(input_tokens=1)) is None else listed
