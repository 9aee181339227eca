"""What an endpoint says that a request used and cost."""

from collections.abc import Mapping
from typing import Any

from mullwork.core.types.model import Request, Spend, estimate_input, estimate_tokens
from mullwork.models import loose


def read_tokens(usage: dict[str, Any], request: Request, written: str) -> Spend:
    """With no price yet. What is missing is estimated from the request and what was `written`."""
    details = loose.table(usage.get("prompt_tokens_details"))
    cached = loose.count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"))
    read = loose.count(usage.get("prompt_tokens") or usage.get("input_tokens"))
    output = loose.count(usage.get("completion_tokens") or usage.get("output_tokens"))
    total = loose.count(usage.get("total_tokens"))
    estimated = not read
    if cached > read > 0:  # some gateways count only what missed the cache
        read += cached
    read = read or (total - output if total > output > 0 else estimate_input(request))
    output = max(output, total - read)  # thinking may be counted in the total alone
    if not output and written:
        output, estimated = estimate_tokens(written), True
    return Spend(
        input_tokens=read,
        output_tokens=output,
        cached_tokens=min(cached, read),
        cache_write_tokens=min(
            loose.count(details.get("cache_write_tokens")), max(0, read - cached)
        ),
        estimated=estimated,
    )


def read_cost(
    usage: dict[str, Any], headers: Mapping[str, str], listed: float | None
) -> float | None:
    """The endpoint's own figure in USD, else the cost at the `listed` prices."""
    cost = loose.number(usage.get("cost", usage.get("estimated_cost")))
    upstream = loose.number(loose.table(usage.get("cost_details")).get("upstream_inference_cost"))
    # With the user's own provider key, OpenRouter's `cost` is its fee alone, and the provider
    # bills the rest. Without one, `upstream_inference_cost` repeats `cost`.
    if usage.get("is_byok", (upstream or 0) > (cost or 0)) is True:
        provider = upstream or listed
        return upstream if provider is None else provider + (cost or 0)
    if cost is None and (ticks := loose.number(usage.get("cost_in_usd_ticks"))) is not None:
        cost = ticks / 1e10  # xAI's unit
    if cost is None:
        cost = loose.number(headers.get("x-litellm-response-cost"))
    return listed if cost is None else cost


def reports_use(usage: dict[str, Any]) -> bool:
    """Some servers put a table of zeros in their errors."""
    counts = (value for value in usage.values() if not isinstance(value, bool))
    return any(map(loose.number, counts)) or bool(read_cost(usage, {}, None))
