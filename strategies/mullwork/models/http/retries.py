"""When to retry, how long to back off, and which exception to raise on giving up."""

import random
from collections import Counter

import anyio

from mullwork.core.types.errors import ContextOverflow, FatalModelError, ModelError, MullworkError
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Failure, Kind

MAX_TRIES = 8
"""If 30% of requests fail, 1 call in 15,000 uses them all."""
FEW_TRIES = 3
MAX_PROVIDER_DELAY_SECONDS = 120.0
MAX_BACKOFF_SECONDS = 16.0
_BACKOFF = {Kind.RATE_LIMIT: 0.4, Kind.TRANSIENT: 0.1, Kind.UNREACHABLE: 0.1, Kind.BAD_SAMPLE: 0.1}
"""For each kind that is retried, the first delay in seconds."""

_FIXES = {
    Kind.UNREACHABLE: "Check the base URL, and that the server is running.",
    Kind.KEY: "Check the key in {key}.",
    Kind.CREDIT: "The account has no credit or quota left: add some, or use another model.",
    Kind.MODEL: "Check the model's name.",
    Kind.PATH: "Check the base URL: most end in /v1.",
    Kind.RATE_LIMIT: "Try again later, or lower the profile's concurrency.",
    Kind.TRANSIENT: "Try again later, or give the profile a fallback.",
    Kind.BAD_SAMPLE: "Try again, or use another model.",
    Kind.OVERFLOW: (
        "The input does not fit in the model's context window: "
        "send less, or use a model with a larger window."
    ),
    Kind.OVER_MINUTE_LIMIT: (
        "One request is above the per-minute allowance, so waiting cannot help: lower the "
        "output cap (max_output_tokens, or MULLWORK_MAX_OUTPUT_TOKENS) or shorten the input."
    ),
    Kind.REFUSED: "Change the request or the profile to suit it.",
}
_FATAL = (Kind.UNREACHABLE, Kind.KEY, Kind.CREDIT, Kind.MODEL, Kind.PATH)
_ERRORS = {Kind.OVERFLOW: ContextOverflow, Kind.OVER_MINUTE_LIMIT: ContextOverflow}


class Retries:
    """Counts the failures of one call, and waits between its tries."""

    def __init__(self, endpoint: Endpoint, model: str, tries: int = MAX_TRIES) -> None:
        self._endpoint = endpoint
        self._model = model
        self._tries = tries
        self._failures: Counter[Kind] = Counter()

    async def wait(self, failure: Failure) -> None:
        """Return when it is time to retry, or raise the exception that ends the call."""
        self._failures[failure.kind] += 1
        if not self._should_retry(failure.kind):
            raise self._error(failure) from None
        doubled = _BACKOFF[failure.kind] * 2 ** (self._failures[failure.kind] - 1)
        delay = min(MAX_BACKOFF_SECONDS, doubled) * random.uniform(0.5, 1)
        if failure.delay:
            delay = failure.delay + random.uniform(0, min(1.0, failure.delay / 4))
        if (failure.delay or 0) > MAX_PROVIDER_DELAY_SECONDS:
            raise self._error(failure, f"It asks for a wait of {failure.delay:.0f} s. ") from None
        if anyio.current_time() + delay >= anyio.current_effective_deadline():
            await anyio.lowlevel.checkpoint_if_cancelled()
            raise self._error(failure, f"The run has no time to wait {delay:.1f} s. ") from None
        await anyio.sleep(delay)

    def _should_retry(self, kind: Kind) -> bool:
        if kind not in _BACKOFF or self._failures.total() >= self._tries:
            return False
        # An endpoint that has answered before is more likely restarting than misspelt.
        maybe_wrong_url = kind is Kind.UNREACHABLE and not self._endpoint.has_answered
        return self._failures[kind] < FEW_TRIES or not (maybe_wrong_url or kind is Kind.BAD_SAMPLE)

    def _error(self, failure: Failure, remark: str = "") -> MullworkError:
        tries = self._failures.total()
        what = f"{self._model} at {self._endpoint.address} failed"
        what += f" {tries} times" if tries > 1 else ""
        what += f" (HTTP {failure.status})" if failure.status else ""
        counts = "".join(f", {name} {count}" for name, count in failure.counts.items())
        reason = (failure.text or failure.labels or "no reason given")[:500].rstrip(".")
        fix = _FIXES[failure.kind].format(key=self._endpoint.key_name)
        error = FatalModelError if failure.kind in _FATAL else _ERRORS.get(failure.kind, ModelError)
        return error(f"{what}: {reason}{counts}. {remark}{fix}")
